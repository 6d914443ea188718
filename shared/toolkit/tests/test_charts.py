import json
import re
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pytest

from assaykit.charts import draw, draw_all


def labelled(label: str, clip: bool = False) -> dict[str, Any]:
    return {
        "data": {"values": [{"label": label, "x": 1 / 3}]},
        "mark": {"type": "text", "clip": clip},
        "encoding": {"text": {"field": "label"}, "x": {"field": "x", "type": "quantitative"}},
    }


@pytest.mark.parametrize("label", ['</text><i id="x">', "a & b", "杭州", "url(#a) 0.123456"])
def test_a_label_stays_the_same_text(label: str) -> None:
    root = ElementTree.fromstring(draw(labelled(label), "chart"))
    assert label in [element.text for element in root.iter("text")]
    assert root.find(".//i") is None


def test_charts_of_one_page_share_no_id(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    for folder in ("inputs", "outputs"):
        Path(folder).mkdir()
    Path("inputs/charts.json").write_text(json.dumps([labelled("a", clip=True)] * 2))
    draw_all()
    drawings = json.loads(Path("outputs/drawings.json").read_text())
    first, second = (set(re.findall(r' id="([^"]+)"', drawing)) for drawing in drawings)
    assert first and second and not first & second
    assert set(re.findall(r"url\(#([^)]+)\)", drawings[1])) == second


def test_a_described_mark_links_to_its_evidence_with_its_description_as_text() -> None:
    tips = ["North\nExactly: 0.3333333333333333", "</title><i>"]
    spec = {
        "usermeta": {"evidence": "chart7"},
        "config": {"aria": False},
        "data": {"values": [{"x": x, "tip": tip} for x, tip in enumerate(tips)]},
        "mark": {"type": "circle", "aria": True},
        "encoding": {"x": {"field": "x", "type": "quantitative"}, "description": {"field": "tip"}},
    }
    links = list(ElementTree.fromstring(draw(spec, "chart")).iter("a"))
    assert [link.findtext("title") for link in links] == tips
    assert all(link.get("href") == "#chart7" and link.find("path") is not None for link in links)


def test_a_drawing_is_repeatable_and_names_no_address() -> None:
    drawing = draw(labelled("a"), "chart")
    assert drawing == draw(labelled("a"), "chart")
    assert drawing.startswith("<svg ") and "http" not in drawing
