"""Burns captions into finished frames: a few words with the spoken one lit, or plain lines."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import accumulate, pairwise

import cv2
import numpy as np
from PIL import Image, ImageDraw

from talkinghead.core.captions import COLOURS, Caption, Room, captions_of, checked, joined, speakers
from talkinghead.core.words import Word
from talkinghead.media.stamp import Stamp
from talkinghead.render.masks import blurred, disc
from talkinghead.render.overlay import bidi
from talkinghead.render.overlay.fonts import Fonts
from talkinghead.render.overlay.layout import Box, Layout
from talkinghead.render.overlay.typeset import Glyph, coverage, emoji, shaped

# In ems.
_PITCH, _BASELINE = 1.3, 0.3  # from line to line, and from a line's lower edge to its letters' feet
_ABOVE, _BESIDE = 0.18, 0.35  # around the text, for the outline or the plate
_OUTLINE, _SHADOW, _DROP = 0.075, 0.07, 0.04

_SMALLEST_EM = 9  # pixels
_SQUEEZE = 1.5
_HELD_SECONDS = 0.3
_PLATE_OPACITY = 176
_SHADOW_OPACITY = 0.55
_WHITE = (255, 255, 255)


@dataclass(frozen=True)
class _Style:
    em: float  # of the video's shorter side
    ems: float  # the longest line
    lines: int
    seconds: float
    least_seconds: float
    lit: bool  # outlined words that light up, or else steady text on a plate

    @property
    def height(self) -> float:
        return self.lines * _PITCH + 2 * _ABOVE


_STYLES = {"words": _Style(0.068, 13, 1, 2.0, 0.6, lit=True), "lines": _Style(0.042, 25, 2, 6.0, 1.0, lit=False)}


class Captions:
    def __init__(self, words: Sequence[Word], style: str, layout: Layout, fps: Fraction, seconds: float) -> None:
        """Refuses words for which there is no font."""
        text = " ".join(word.text for word in checked(words))
        self._style, self._layout, self._fps, self._fonts = _STYLES[style], layout, fps, Fonts(text)
        self._speakers, sides = speakers(words), Counter(bidi.classes(text))
        self._from_right = sides["R"] + sides["A"] > sides["L"]
        self._lanes = 1 + _talk_at_once(words) * (len(self._speakers) - 1)
        self._height = self._lanes * self._style.height * max(self._style.em * min(layout.size), _SMALLEST_EM)
        self._band = layout.band(self._height)  # one place for the whole video, unless the faces move too far
        band = self._band or self._anywhere()
        width = max(1, min(self._style.ems, band.width / self._em(band) - 2 * _BESIDE))
        measure = cache(lambda text: shaped(text, self._fonts)[1])
        room = Room(
            width, self._style.lines, self._style.seconds, measure, _SQUEEZE, self._style.least_seconds, _HELD_SECONDS
        )
        self._captions = [caption for caption in captions_of(words, seconds, room) if self._frames(caption)]
        bands = [self._band or layout.band(self._height, slice(*self._span(caption))) for caption in self._captions]
        self._bands = [band or self._anywhere() for band in bands]
        crowded = "The captions have no room beside the face, and cover part of it. Use a smaller --zoom, or --fit pad."
        self.notices = [crowded] if None in bands else []

    @staticmethod
    def check(text: str) -> None:
        Fonts(" ".join(word.text for word in checked([Word(0, 0, text)])))

    def _anywhere(self) -> Box:
        safe = self._layout.safe
        return safe._replace(top=max(safe.top, safe.bottom - 0.8 * self._height))

    def _em(self, band: Box) -> float:
        return band.height / self._lanes / self._style.height

    def _frame(self, seconds: float) -> int:
        return math.floor(seconds * self._fps + 0.5)

    def _span(self, caption: Caption) -> tuple[int, int]:
        return self._frame(caption.start), self._frame(caption.end)

    def _frames(self, caption: Caption) -> range:
        return range(*self._span(caption))

    def over(self, frames: Iterable[np.ndarray]) -> Generator[np.ndarray]:
        """Copies of the frames, with the captions that are due. Only those are held as pictures."""
        waiting = list(zip(self._captions, self._bands, strict=True))[::-1]
        shown: dict[int, tuple[range, list[int], list[Stamp]]] = {}  # by lane
        for n, frame in enumerate(frames):
            shown = {lane: each for lane, each in shown.items() if n in each[0]}
            while waiting and self._frame(waiting[-1][0].start) <= n:
                caption, band = waiting.pop()
                lane = next((lane for lane in range(self._lanes) if lane not in shown), 0)
                starts = [self._frame(piece.start) for line in caption.lines for piece in line]
                shown[lane] = (
                    self._frames(caption),
                    starts if self._style.lit else [n],
                    self._stamps(caption, band, lane),
                )
            frame = frame.copy() if shown else frame
            for _, starts, stamps in shown.values():
                stamps[bisect_right(starts, n) - 1].put_on(frame)
            yield frame

    def _stamps(self, caption: Caption, band: Box, lane: int) -> list[Stamp]:
        """The caption with each of its words lit in turn, or just once."""
        pieces, width = self._set(caption)
        em = min(self._em(band), band.width / width)
        size = max(1, int(em * width)), max(1, int(em * (len(caption.lines) * _PITCH + 2 * _ABOVE)))
        glyphs = [glyph for piece in pieces for glyph in piece]
        letters, pictures = coverage(glyphs, size, em), emoji(glyphs, size, em)
        person = None if caption.speaker is None else self._speakers.index(caption.speaker)
        colour = COLOURS[(person or 0) % len(COLOURS)]

        if self._style.lit:
            plain = _inked(_outline(letters, em), letters, _WHITE)
            looks = [_inked(plain, coverage(piece, size, em), colour) for piece in pieces]
        else:
            looks = [_inked(_plate(size, em), letters, _WHITE if person is None else colour)]
        known = person is not None and len(self._speakers) == self._layout.faces.shape[1]  # whose face is whose
        face = self._layout.reach(slice(*self._span(caption))).get(person or 0) if known else None
        middle = (face.left + face.right) / 2 if face else self._layout.size[0] / 2
        left = min(max(middle - size[0] / 2, band.left), band.right - size[0])
        top = band.top + band.height * (self._lanes - lane) / self._lanes - size[1]
        return [Stamp.at(Image.alpha_composite(look, pictures), max(left, 0), max(top, 0)) for look in looks]

    def _set(self, caption: Caption) -> tuple[list[list[Glyph]], float]:
        """The glyphs of each piece, with the lines centred, and the width of it all."""
        sides = set(bidi.classes("".join(caption.texts)))
        from_right = bool(sides & {"R", "A"}) and (self._from_right or "L" not in sides)
        lines = [shaped(joined(line), self._fonts, from_right) for line in caption.lines]
        widest, pieces = max(width for _, width in lines), list[list[Glyph]]()
        for row, (line, (glyphs, width)) in enumerate(zip(caption.lines, lines, strict=True), 1):
            ends = list(accumulate((len(piece.gap + piece.text) for piece in line), initial=-len(line[0].gap)))[1:]
            x, y = _BESIDE + (widest - width) / 2, _ABOVE + _BASELINE + (len(lines) - row) * _PITCH
            own: list[list[Glyph]] = [[] for _ in line]
            for glyph in glyphs:
                own[bisect_right(ends, glyph.cluster)].append(glyph._replace(x=glyph.x + x, y=glyph.y + y))
            pieces += own
        return pieces, widest + 2 * _BESIDE


def _talk_at_once(words: Sequence[Word]) -> bool:
    captions = captions_of(words, 0) if len(speakers(words)) > 1 else []
    return any(later.start < earlier.end for earlier, later in pairwise(captions))


def _outline(letters: np.ndarray, em: float) -> Image.Image:
    """Black around the letters, and a soft shadow under that, so that they can be read on any picture."""
    edge = blurred(cv2.dilate(letters, disc(_OUTLINE * em)), 0.6)
    shadow = _SHADOW_OPACITY * np.pad(blurred(edge, _SHADOW * em), ((round(_DROP * em), 0), (0, 0)))[: len(edge)]
    alpha = edge + shadow * (1 - edge / 255)
    return _inked(Image.new("RGBA", letters.shape[::-1]), alpha.astype(np.uint8), (0, 0, 0))


def _plate(size: tuple[int, int], em: float) -> Image.Image:
    fine = Image.new("L", (2 * size[0], 2 * size[1]))  # Pillow draws corners without smoothing them
    ImageDraw.Draw(fine).rounded_rectangle((0, 0, fine.width - 1, fine.height - 1), 2 * _BESIDE * em, _PLATE_OPACITY)
    return _inked(Image.new("RGBA", size), np.asarray(fine.reduce(2)), (0, 0, 0))


def _inked(under: Image.Image, alpha: np.ndarray, colour: tuple[int, int, int]) -> Image.Image:
    ink = Image.new("RGBA", under.size, colour)
    ink.putalpha(Image.fromarray(alpha))
    return Image.alpha_composite(under, ink)
