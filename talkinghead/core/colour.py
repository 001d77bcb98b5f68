"""Colours as people write them."""

import re
from numbers import Integral

from PIL import ImageColor

Colour = tuple[int, int, int, int]  # straight sRGB and alpha, from 0 to 255

TRANSPARENT: Colour = (0, 0, 0, 0)


def parse_colour(value: object) -> Colour | None:
    """Reads a CSS colour, `transparent`, or three or four numbers. Gives None for anything else."""
    channels = _spelt(value) if isinstance(value, str) else value
    if not isinstance(channels, tuple | list) or len(channels) not in (3, 4):
        return None
    if not all(isinstance(channel, Integral) and 0 <= int(channel) <= 255 for channel in channels):
        return None
    red, green, blue, alpha = map(int, (*channels, 255)[:4])
    return (red, green, blue, alpha) if alpha else TRANSPARENT


def _spelt(text: str) -> tuple[int, ...] | None:
    text = "".join(text.lower().split())
    if text == "transparent":
        return TRANSPARENT
    # Pillow takes the alpha of rgba() from 0 to 255 and CSS from 0 to 1, so rgba(0,0,0,1) would be a guess.
    if text.startswith("rgba"):
        return None
    try:
        # A shell takes # for the start of a comment, so it may be left out.
        return ImageColor.getrgb(re.sub(r"^(?:0x)?(?=(?:[0-9a-f]{2}){3,4}$)", "#", text))
    except ValueError:
        return None
