"""What surrounds a portrait that does not fill the video. It is made once, and each frame is set into it."""

from collections.abc import Callable

import cv2
import numpy as np
from PIL import Image, ImageOps

from talkinghead.face.avatar import Avatar
from talkinghead.face.geometry import smoothstep
from talkinghead.render.masks import blurred
from talkinghead.render.matte.fill import spread
from talkinghead.render.scene import Window
from talkinghead.render.shot.background import covering, on_white, planes, premultiplied
from talkinghead.render.shot.framing import Framing

_BLUR_SIDE, _BLUR_SIGMA, _DIMMED = 96, 5, 0.75  # the blur is made at that longer side, and enlarged
_PLAIN_LEVELS = 6  # an edge that varies by no more is one colour
_CUT_LEVELS = 24  # a pixel that differs from the background by more is the person's
# Of the portrait's shorter side. A deep fade at the top would make a bald patch.
_SIDE_FADE, _TOP_FADE, _FOOT_FADE = 0.1, 0.025, 0.16
_SHADED = 0.8  # how much darker it gets below the portrait, where a chest that ran on would be a smear
_RUN_ON_SIGMA = 2.5  # at _BLUR_SIDE


class Padding:
    def __init__(self, avatar: Avatar, framing: Framing, canvas: np.ndarray | None, bars: bool) -> None:
        """`canvas` is the straight RGBA behind a cut-out. A whole portrait gets `bars`, or else runs on, blurred."""
        (left, top), (width, height) = framing.corner, framing.inner
        self.box = np.s_[top : top + height, left : left + width]  # the portrait's place in the canvas
        self._faded = canvas is not None or not bars
        if canvas is not None:
            self.canvas = canvas
        elif bars:
            self.canvas = _bars(avatar.image, framing.size, beside=width < framing.size[0])
        else:
            self.canvas = _run_on(avatar.cropped(*framing.crop).image, framing)

    def setter(self, still: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """A function that sets a frame of the portrait, which at rest is `still`, into the padding."""
        canvas = self.canvas if still.shape[2] == 4 else planes(on_white(premultiplied(self.canvas)))[0]
        behind = canvas[self.box]
        fades = self.fades(still, behind) if self._faded else []

        def padded(portrait: np.ndarray) -> np.ndarray:
            frame = canvas.copy()
            frame[self.box] = portrait
            for strip, weight in fades:
                frame[self.box][strip] = _mixed(frame[self.box][strip], behind[strip], weight)
            return frame

        return padded

    def fades(self, portrait: np.ndarray, behind: np.ndarray) -> list[tuple[Window, np.ndarray]]:
        """Where an edge of the portrait cuts the person in full view, the strip over which they fade out instead."""
        side, top, foot = (_ramp(share * min(portrait.shape[:2])) for share in (_SIDE_FADE, _TOP_FADE, _FOOT_FADE))
        rows, columns = self.box
        edges = [
            (rows.start > 0, np.s_[:1, :], np.s_[: len(top), :], top[:, None]),
            (rows.stop < self.canvas.shape[0], np.s_[-1:, :], np.s_[-len(foot) :, :], foot[::-1, None]),
            (columns.start > 0, np.s_[:, :1], np.s_[:, : len(side)], side[None]),
            (columns.stop < self.canvas.shape[1], np.s_[:, -1:], np.s_[:, -len(side) :], side[None, ::-1]),
        ]
        return [
            (strip, np.broadcast_to(weight, portrait[strip].shape[:2]).astype(np.float32, order="C"))
            for in_view, edge, strip, weight in edges
            if in_view and cv2.absdiff(premultiplied(portrait[edge]), premultiplied(behind[edge])).max() > _CUT_LEVELS
        ]


def _ramp(pixels: float) -> np.ndarray:
    depth = max(1, round(pixels))
    return smoothstep(np.arange(depth) + 0.5, 0, depth)


def _bars(image: np.ndarray, size: tuple[int, int], beside: bool) -> np.ndarray:
    """The portrait's own backdrop carried on if that is plain, or else the portrait enlarged, blurred and dimmed."""
    edges = (image[:, [0, -1]] if beside else image[[0, -1]]).reshape(-1, 3)
    colour = np.median(edges, axis=0)
    if np.percentile(np.abs(edges - colour), 99) <= _PLAIN_LEVELS:
        red, green, blue = colour.round().astype(int).tolist()
        return covering((red, green, blue, 255), size)
    width, height = (max(1, round(side * _BLUR_SIDE / max(size))) for side in size)
    small = np.array(ImageOps.fit(Image.fromarray(image), (width, height), Image.Resampling.BOX), np.float32)
    soft = cv2.resize(blurred(small, _BLUR_SIGMA), size, interpolation=cv2.INTER_CUBIC)
    return cv2.cvtColor(cv2.convertScaleAbs(soft, alpha=_DIMMED), cv2.COLOR_RGB2RGBA)


def _run_on(image: np.ndarray, framing: Framing) -> np.ndarray:
    """The portrait out of focus, with the colours of its edges spread over the rest of the video."""
    shrink = _BLUR_SIDE / max(framing.size)
    size, inner = (np.ceil(np.multiply(sides, shrink)).astype(int) for sides in (framing.size, framing.inner))
    (left, top), (width, height) = (
        np.minimum(np.rint(np.multiply(framing.corner, shrink)).astype(int), size - inner),
        inner,
    )
    colours, known = np.zeros((size[1], size[0], 3), np.float32), np.zeros(size[::-1], bool)
    box = np.s_[top : top + height, left : left + width]
    colours[box], known[box] = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA), True
    colours = blurred(spread(colours, known), _RUN_ON_SIGMA)
    if framing.corner[1] + framing.inner[1] < framing.size[1]:
        depth = _FOOT_FADE * min(inner)
        colours *= 1 - _SHADED * smoothstep(np.arange(size[1]) - top - height, -2 * depth, 0)[:, None, None]
    soft = cv2.resize(colours, framing.size, interpolation=cv2.INTER_CUBIC)
    return cv2.cvtColor(cv2.convertScaleAbs(soft), cv2.COLOR_RGB2RGBA)


def _mixed(front: np.ndarray, back: np.ndarray, weight: np.ndarray) -> np.ndarray:
    if front.shape[2] == 3:
        return cv2.blendLinear(front, back, weight, 1 - weight)
    # Each colour counts as far as it is opaque, or what lies under transparent pixels would show.
    near, far = weight * front[..., 3], (1 - weight) * back[..., 3]
    mixed = cv2.blendLinear(front, back, near, far)
    mixed[..., 3] = near + far + 0.5
    return mixed
