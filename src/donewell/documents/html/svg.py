"""Rebuilds a drawing from the parts of SVG that only draw. Nothing of the original markup is copied."""

import re
from html import escape
from typing import NamedTuple
from xml.etree import ElementTree

_SHAPES = "svg g defs marker clipPath linearGradient radialGradient stop"
_SHAPES += " path rect circle ellipse line polyline polygon text tspan"
_TEXT_ONLY = ("title", "desc")  # a browser reads what is inside these as HTML
_GEOMETRY = """x y x1 y1 x2 y2 cx cy r rx ry fx fy dx dy d points width height viewBox preserveAspectRatio
transform offset gradientUnits gradientTransform markerWidth markerHeight markerUnits refX refY orient"""
_PAINT = """fill fill-opacity fill-rule stroke stroke-width stroke-opacity stroke-dasharray stroke-dashoffset
stroke-linecap stroke-linejoin opacity color stop-color stop-opacity marker-start marker-mid marker-end
clip-path paint-order font font-family font-size font-style font-weight letter-spacing text-anchor
text-decoration dominant-baseline alignment-baseline"""
_ELEMENTS = {*_SHAPES.split(), *_TEXT_ONLY}
_PROPERTIES = set(_PAINT.split())
_ATTRIBUTES = {*_GEOMETRY.split(), *_PROPERTIES}
_DEEPEST = 50

_LOCAL_URL = re.compile(r"""url\(['"]?#([\w-]+)['"]?\)""")
_HARMLESS_CALL = re.compile(r"\b(?:rgba?|hsla?|translate|scale|rotate|skew[XY]|matrix) ?\([\w\s.,%/+-]*\)")
_PLAIN = re.compile(r"""[\w\s.,#%/+'"-]*""")


class Drawing(NamedTuple):
    markup: str
    left_out: list[str]  # the names of elements


def clean_svg(text: str, prefix: str, label: str = "") -> Drawing | None:
    """None unless it is well-formed SVG. `prefix` keeps its ids apart from the page's."""
    if "<!DOCTYPE" in text:  # which could declare entities that expand without end
        return None
    try:
        root = ElementTree.fromstring(text.strip())
    except (ElementTree.ParseError, ValueError):
        return None
    if _name(root) != "svg":
        return None
    cleaner = _Cleaner(root, prefix)
    label = label or next((child.text for child in root if _name(child) == "title"), None) or "Drawing"
    for fixed in ("transform", "x", "y"):  # these would move it over the page's text
        root.attrib.pop(fixed, None)
    markup = cleaner.element(root, depth=0).replace(
        "<svg", f'<svg role="img" aria-label="{escape(label)}"', 1
    )
    return Drawing(markup, sorted(cleaner.left_out))


class _Cleaner:
    def __init__(self, root: ElementTree.Element, prefix: str) -> None:
        self.prefix = prefix
        self.left_out: set[str] = set()
        # A <style> would reach the whole page, so its simple rules move onto the elements that they name.
        self.rules: dict[str, dict[str, str]] = {}
        sheet = "".join(element.text or "" for element in root.iter() if _name(element) == "style")
        for rule in sheet.split("}"):
            selectors, _, declarations = rule.rpartition("{")
            paint = self._paint(declarations)
            for selector in selectors.split(","):
                self.rules.setdefault(selector.strip(), {}).update(paint)

    def element(self, element: ElementTree.Element, depth: int) -> str:
        name = _name(element)
        if name not in _ELEMENTS or depth > _DEEPEST:
            self.left_out |= {name} - {"style", "metadata"}
            return ""
        if name in _TEXT_ONLY:
            return f"<{name}>{escape(''.join(element.itertext()))}</{name}>"
        attributes = "".join(f' {key}="{escape(value)}"' for key, value in self._attributes(element).items())
        children = "".join(self.element(child, depth + 1) + escape(child.tail or "") for child in element)
        return f"<{name}{attributes}>{escape(element.text or '')}{children}</{name}>"

    def _attributes(self, element: ElementTree.Element) -> dict[str, str]:
        kept = self._allowed(element.attrib, _ATTRIBUTES)
        if re.fullmatch(r"[\w-]+", element.get("id", "")):
            kept["id"] = self.prefix + element.attrib["id"]
        name, classes = _name(element), element.get("class", "").split()
        paint: dict[str, str] = {}
        for selector in (name, *(f".{each}" for each in classes), *(f"{name}.{each}" for each in classes)):
            paint |= self.rules.get(selector, {})
        paint |= self._paint(element.get("style", ""))
        if paint:
            kept["style"] = "; ".join(f"{key}: {value}" for key, value in paint.items())
        return kept

    def _paint(self, declarations: str) -> dict[str, str]:
        pairs = (declaration.partition(":") for declaration in declarations.split(";"))
        return self._allowed({key.strip(): value.strip() for key, _, value in pairs}, _PROPERTIES)

    def _allowed(self, values: dict[str, str], names: set[str]) -> dict[str, str]:
        kept = {}
        for name in (name for name in values if name in names):
            if local := _LOCAL_URL.fullmatch(values[name]):
                kept[name] = f"url(#{self.prefix}{local[1]})"
            elif _PLAIN.fullmatch(_HARMLESS_CALL.sub("", values[name])):
                kept[name] = values[name]
        return kept


def _name(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]
