"""Shapes a line of text with HarfBuzz, and draws it. Places and widths are in ems, the size of the letters."""

import io
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import uharfbuzz as hb
from PIL import Image

from talkinghead.render.overlay import bidi
from talkinghead.render.overlay.fonts import CLUSTER, Fonts, has_colour


class Glyph(NamedTuple):
    font: hb.Font
    number: int  # in the font
    x: float
    y: float  # upward
    cluster: int  # where its first character is in the text


def shaped(text: str, fonts: Fonts, from_right: bool = False) -> tuple[list[Glyph], float]:
    """The glyphs from left to right, and their width."""
    levels, script, clusters = bidi.levels(text, from_right), None, []
    for cluster in CLUSTER.finditer(text):
        script = _script(cluster[0]) or script
        clusters.append((levels[cluster.start()], fonts.of(cluster[0]), script, cluster.span()))
    runs = [(key[0], (key[1], [each[3] for each in run])) for key, run in groupby(clusters, lambda each: each[:3])]
    glyphs, x = [], 0.0
    for level, (font, spans) in bidi.reordered(runs):
        buffer, em = hb.Buffer(), font.face.upem
        buffer.add_codepoints(list(map(ord, text)), spans[0][0], spans[-1][1] - spans[0][0])
        buffer.direction, buffer.language = "rtl" if level % 2 else "ltr", fonts.language
        buffer.flags = hb.BufferFlags.REMOVE_DEFAULT_IGNORABLES
        buffer.guess_segment_properties()
        hb.shape(font, buffer)
        for glyph, place in zip(buffer.glyph_infos, buffer.glyph_positions or (), strict=True):
            glyphs.append(Glyph(font, glyph.codepoint, x + place.x_offset / em, place.y_offset / em, glyph.cluster))
            x += place.x_advance / em
    return glyphs, x


def _script(cluster: str) -> str | None:
    """None for what all scripts share, such as spaces and digits."""
    buffer = hb.Buffer()
    buffer.add_codepoints([ord(cluster[0])])
    buffer.guess_segment_properties()
    return buffer.script


def coverage(glyphs: Sequence[Glyph], size: tuple[int, int], em: float) -> np.ndarray:
    """The uint8 alpha of the letters, in a picture of (width, height) `size` whose origin is its lower left corner."""
    pen = hb.RasterDraw()
    pen.extents = hb.RasterExtents(0, 0, *size, 0)
    for glyph in glyphs:
        if not has_colour(glyph.font.face):
            pen.transform = _transform(glyph, em)
            pen.draw_glyph(glyph.font, glyph.number)
    return _pixels(pen.render(), 1)[..., 0]


def emoji(glyphs: Sequence[Glyph], size: tuple[int, int], em: float) -> Image.Image:
    """The glyphs that have colours of their own, as RGBA."""
    picture = Image.new("RGBA", size)
    for glyph in (glyph for glyph in glyphs if has_colour(glyph.font.face)):
        # Noto's and Apple's emoji are PNG files, which HarfBuzz's wheels do not decode. Microsoft's are outlines.
        if png := glyph.font.get_glyph_color_png(glyph.number).data:
            left, top, width, height = np.multiply(
                glyph.font.get_glyph_extents(glyph.number), em / glyph.font.face.upem
            )
            sides = max(1, round(width)), max(1, round(-height))
            drawn = Image.open(io.BytesIO(png), formats=["PNG"]).convert("RGBA").resize(sides, Image.Resampling.LANCZOS)
            picture.alpha_composite(drawn, (round(em * glyph.x + left), round(size[1] - em * glyph.y - top)))
        else:
            brush = hb.RasterPaint()
            brush.extents, brush.transform = hb.RasterExtents(0, 0, *size, 0), _transform(glyph, em)
            brush.foreground = hb.Color(255, 255, 255, 255)
            brush.paint_glyph(glyph.font, glyph.number)
            picture.alpha_composite(Image.frombytes("RGBA", size, _pixels(brush.render(), 4).tobytes(), "raw", "BGRa"))
    return picture


def _transform(glyph: Glyph, em: float) -> tuple[float, ...]:
    scale = em / glyph.font.face.upem
    return scale, 0, 0, scale, em * glyph.x, em * glyph.y


def _pixels(image: hb.RasterImage, channels: int) -> np.ndarray:
    """HarfBuzz stores the lowest row first."""
    _, _, width, height, stride = image.extents
    rows = np.frombuffer(image.buffer, np.uint8).reshape(height, stride)[::-1, : channels * width]
    return np.ascontiguousarray(rows).reshape(height, width, channels)
