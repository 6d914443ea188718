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
    """An `<svg>` element for an HTML page. Its ids start with `name`, since Vega numbers each chart's from one."""
    root = ElementTree.fromstring(vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]))
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {key: _tidy(key, value, name) for key, value in element.items() if key not in DROPPED}
    return ElementTree.tostring(root, encoding="unicode")


def _tidy(key: str, value: str, name: str) -> str:
    if key == "id":
        return f"{name}-{value}"
    if key in GEOMETRY:
        return LONG_FRACTION.sub(r"\1", value)
    return value.replace("url(#", f"url(#{name}-")
