"""The marks that stay in place throughout a video: a logo and the watermark."""

import math

import numpy as np
from PIL import Image

from talkinghead.core.errors import InputError
from talkinghead.core.options import Options
from talkinghead.media.stamp import Stamp
from talkinghead.media.watermark import Watermark
from talkinghead.render.overlay.layout import Box, Layout, is_tall

# In shares of the video's shorter side. Logos of any shape get the area of one square, so that they weigh alike.
_LOGO_SQUARE, _LOGO_LONGEST = 0.13, 0.3


class Marks:
    def __init__(self, options: Options, layout: Layout) -> None:
        """Each takes its place in `layout`, so that captions keep off it."""
        self._stamps: list[Stamp] = []
        watermark = Watermark.of(options.watermark, layout.size) if options.watermark else None
        in_feed = options.preset is not None and is_tall(layout.size)  # whose own text would hide the usual corner
        if watermark and not in_feed:
            rows, columns = watermark.box
            layout.taken.append(Box(columns.start, rows.start, columns.stop, rows.stop))
        if options.logo is not None:
            logo = _sized(options.logo, min(layout.size))
            self._stamps.append(Stamp.at(logo, *layout.corner(*logo.size)[:2]))
        if watermark:
            label = watermark.stamp
            self._stamps.append(Stamp.at(label, *layout.corner(*label.size)[:2]) if in_feed else watermark)

    def put_on(self, frame: np.ndarray) -> np.ndarray:
        """Marks a uint8 RGB or straight RGBA frame in place, and gives it back. Threads may share it."""
        for stamp in self._stamps:
            stamp.put_on(frame)
        return frame


def _sized(pixels: np.ndarray, side: int) -> Image.Image:
    whole = Image.fromarray(pixels)
    if (shown := whole.getbbox()) is None:
        raise InputError("logo: the picture is wholly transparent, so nothing would show. Export it again.")
    logo = whole.crop(shown)
    scale = side * min(_LOGO_SQUARE / math.sqrt(logo.width * logo.height), _LOGO_LONGEST / max(logo.size))
    size = max(1, round(scale * logo.width)), max(1, round(scale * logo.height))
    return logo.resize(size, Image.Resampling.LANCZOS)
