"""A visible label: drawn once, then blended into the lower right corner of each frame."""

import math
import re

from PIL import Image, ImageDraw, ImageFont

from talkinghead.core.errors import InputError
from talkinghead.core.lettering import font_file
from talkinghead.media.stamp import Stamp

_LETTER_SHARE = 1 / 28  # of the side of a square as large as the frame
_SMALL_LETTER, _SMALLEST_LETTER = 10, 8  # pixels; the second only if the first does not fit
_TALLEST_SHARE = 0.45  # of the frame's height
_PLATE_OPACITY = 168  # white letters keep a contrast of 7 to 1 on a white picture


class Watermark(Stamp):
    """White letters on a dark plate, for frames of one size."""

    @classmethod
    def of(cls, text: str, size: tuple[int, int]) -> "Watermark":
        """`text` has passed `parse_watermark`. It is wrapped, and then made smaller, until it fits."""
        width, height = size
        margin = max(2, min(size) // 40)
        usual = max(_SMALL_LETTER, round(math.sqrt(width * height) * _LETTER_SHARE))
        for letter in range(usual, _SMALLEST_LETTER - 1, -1):
            stamp = _draw(text, letter, width - 2 * margin)
            if stamp.width <= width - 2 * margin and stamp.height <= height * _TALLEST_SHARE:
                right, bottom = width - margin, height - margin
                return cls(stamp, (slice(bottom - stamp.height, bottom), slice(right - stamp.width, right)))
        raise InputError(f"watermark is too long to be read at {width}x{height}. Shorten it, or give a larger size.")


def _draw(text: str, letter: int, room: int) -> Image.Image:
    font, pad = ImageFont.truetype(font_file(), letter), round(letter * 0.35)
    lines = "\n".join(_wrap(text, font, room - 2 * pad - 2))
    spacing = letter // 4
    edges = ImageDraw.Draw(Image.new("L", (1, 1))).textbbox((0, 0), lines, font, spacing=spacing, align="center")
    size = (math.ceil(edges[2] - edges[0]) + 2 * pad, math.ceil(edges[3] - edges[1]) + 2 * pad)
    plate, letters = Image.new("RGBA", size), Image.new("RGBA", size, (255, 255, 255, 0))
    ImageDraw.Draw(plate).rounded_rectangle((0, 0, size[0] - 1, size[1] - 1), pad, (0, 0, 0, _PLATE_OPACITY))
    ImageDraw.Draw(letters).text(
        (pad - edges[0], pad - edges[1]), lines, "white", font, spacing=spacing, align="center"
    )
    return Image.alpha_composite(plate, letters)


def _wrap(text: str, font: ImageFont.FreeTypeFont, room: int) -> list[str]:
    """Breaks after spaces and hyphens. A word that is too wide is left so, for the caller to try smaller letters."""
    lines: list[str] = []
    for word in re.split(r"(?<=[ -])", text):
        if lines and font.getlength((lines[-1] + word).strip()) <= room:
            lines[-1] += word
        else:
            lines.append(word)
    return [line.strip() for line in lines if line.strip()]
