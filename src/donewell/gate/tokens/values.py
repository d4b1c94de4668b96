"""Reads colours and lengths, so that two spellings of one value compare equal."""

import colorsys
import math
import re
from typing import NamedTuple

_COMMON_NAMES = (
    "white:fff black:000 red:f00 green:008000 blue:00f yellow:ff0 orange:ffa500 purple:800080 gray:808080 "
    "grey:808080 silver:c0c0c0 lightgray:d3d3d3 darkgray:a9a9a9 navy:000080 teal:008080 pink:ffc0cb "
    "crimson:dc143c tomato:ff6347 gold:ffd700 whitesmoke:f5f5f5 lime:0f0"
)
_NAMED = dict(pair.split(":") for pair in _COMMON_NAMES.split())
COLOUR = re.compile(
    r"#(?:[0-9a-f]{8}|[0-9a-f]{6}|[0-9a-f]{3,4})\b|\b(?:rgba?|hsla?|oklch)\([-\d\s.,%/deg]+\)"
    rf"|(?<![\w$@.#-])(?:{'|'.join(_NAMED)})(?![\w(-])",
    re.IGNORECASE,
)
LENGTH = re.compile(r"(?<![\w.#$])(\d*\.?\d+)(px|rem)\b", re.IGNORECASE)
_PIXELS_IN_A_REM = 16


class Colour(NamedTuple):
    red: int
    green: int
    blue: int
    alpha: float = 1

    def distance(self, other: "Colour") -> float:
        return math.dist(self[:3], other[:3]) + 400 * abs(self.alpha - other.alpha)

    @property
    def is_a_shade(self) -> bool:
        """Translucent black or white, as in shadows and overlays. Few projects have tokens for those."""
        return self.alpha == 0 or (self.alpha < 1 and self[:3] in ((0, 0, 0), (255, 255, 255)))


def colour_of(text: str) -> Colour | None:
    text = text.strip().lower()
    if re.fullmatch(r"[\d.]+ [\d.]+% [\d.]+%", text):  # a token that is used as `hsl(var(--name))`
        text = f"hsl({text})"
    if not COLOUR.fullmatch(text):
        return None
    if "(" not in text:
        digits = _NAMED.get(text) or text[1:]
        red, green, blue, *alpha = bytes.fromhex(
            digits if len(digits) > 4 else re.sub("(.)", r"\1\1", digits)
        )
        return Colour(red, green, blue, round(alpha[0] / 255, 2) if alpha else 1)
    parts = [(float(number), bool(sign)) for number, sign in re.findall(r"(-?\d*\.?\d+)(%?)", text)]
    if len(parts) not in (3, 4):
        return None
    shares = [number / 100 if is_percent else number for number, is_percent in parts]
    if text.startswith("rgb"):
        channels = [number / (100 if is_percent else 255) for number, is_percent in parts[:3]]
    elif text.startswith("hsl"):
        channels = [*colorsys.hls_to_rgb(parts[0][0] / 360 % 1, parts[2][0] / 100, parts[1][0] / 100)]
    else:
        channels = _from_oklch(*(min(max(share, 0), 360) for share in shares[:3]))
    red, green, blue = (round(255 * min(max(channel, 0), 1)) for channel in channels)
    return Colour(red, green, blue, round(shares[3], 2) if shares[3:] else 1)


def pixels_of(text: str) -> float | None:
    found = LENGTH.fullmatch(text.strip())
    return float(found[1]) * (_PIXELS_IN_A_REM if found[2].lower() == "rem" else 1) if found else None


def _from_oklch(lightness: float, chroma: float, hue: float) -> list[float]:
    """To sRGB, with the matrices of CSS Color 4."""
    a, b = chroma * math.cos(math.radians(hue)), chroma * math.sin(math.radians(hue))
    long = (lightness + 0.3963377774 * a + 0.2158037573 * b) ** 3
    medium = (lightness - 0.1055613458 * a - 0.0638541728 * b) ** 3
    short = (lightness - 0.0894841775 * a - 1.2914855480 * b) ** 3
    linear = (
        4.0767416621 * long - 3.3077115913 * medium + 0.2309699292 * short,
        -1.2684380046 * long + 2.6097574011 * medium - 0.3413193965 * short,
        -0.0041960863 * long - 0.7034186147 * medium + 1.7076147010 * short,
    )
    return [12.92 * part if part <= 0.0031308 else 1.055 * part ** (1 / 2.4) - 0.055 for part in linear]
