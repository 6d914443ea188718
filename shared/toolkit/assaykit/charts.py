"""Draws Vega-Lite specs as SVG that can sit side by side in one page."""

import re
from typing import Any
from xml.etree import ElementTree

import vl_convert

from assaykit.job import read_json, write_json

# A pixel's hundredths are as fine as a screen gets, and full precision doubles the page.
LONG_FRACTION = re.compile(r"(\.\d\d)\d+(?![\de])")
GEOMETRY = ("d", "transform")
DROPPED = ("class", "role", "aria-roledescription", "aria-hidden", "pointer-events", "font-family")


def draw_all() -> None:
    """Reads a list of specs from `charts.json`, and writes their drawings, in order, to `drawings.json`."""
    specs = read_json("charts.json")
    write_json("drawings.json", [draw(spec, f"chart{number}") for number, spec in enumerate(specs)])


def draw(spec: dict[str, Any], name: str) -> str:
    """An `<svg>` element for an HTML page. Its ids start with `name`, since Vega numbers each chart's from one.

    Each mark that has a description becomes a link to the id in the spec's `usermeta.evidence`.
    """
    root = ElementTree.fromstring(vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]))
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {key: _tidy(key, value, name) for key, value in element.items() if key not in DROPPED}
    # The links' titles and the chart's table say all that its text does.
    for text in root.iter("text"):
        text.set("aria-hidden", "true")
    if evidence := spec.get("usermeta", {}).get("evidence"):
        _link_marks(root, evidence)
    return ElementTree.tostring(root, encoding="unicode")


def _link_marks(root: ElementTree.Element, evidence: str) -> None:
    for group in list(root.iter("g")):
        for position, mark in enumerate(group):
            if mark.tag == "path" and "aria-label" in mark.attrib:
                link = ElementTree.Element("a", href=f"#{evidence}", tabindex="-1")
                ElementTree.SubElement(link, "title").text = mark.attrib.pop("aria-label")
                link.append(mark)
                group[position] = link


def _tidy(key: str, value: str, name: str) -> str:
    if key == "id":
        return f"{name}-{value}"
    if key in GEOMETRY:
        return LONG_FRACTION.sub(r"\1", value)
    return value.replace("url(#", f"url(#{name}-")
