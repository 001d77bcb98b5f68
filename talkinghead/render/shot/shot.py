"""From an avatar and a take to finished frames: the framing, the background and the overlays around a scene."""

from collections.abc import Callable, Generator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING

import cv2
import numpy as np

from talkinghead.core.options import Options
from talkinghead.core.take.curves import POSE, SHAPES
from talkinghead.core.take.motion import Motion
from talkinghead.face.avatar import Avatar
from talkinghead.media.watermark import Watermark
from talkinghead.render.head.reach import moving_box
from talkinghead.render.matte.people import without_others
from talkinghead.render.matte.split import split
from talkinghead.render.plane import FacePlane
from talkinghead.render.scene import Controls, Picture, Scene, Still
from talkinghead.render.shot.background import Output, covering, on_white, over, planes, premultiplied
from talkinghead.render.shot.framing import frame
from talkinghead.render.shot.padding import Padding

if TYPE_CHECKING:
    from talkinghead.render.renderer import Renderer

Drawer = Callable[[Mapping[str, float]], np.ndarray]


class Shot:
    """An avatar as the options frame it, ready for any take."""

    def __init__(self, avatar: Avatar, options: Options) -> None:
        self._framing = framing = frame(avatar, options.size, options.aspect, options.fit)
        self.avatar, self.size, self.notices = avatar, framing.size, framing.notices
        self._watermark = Watermark.of(options.watermark, self.size) if options.watermark else None
        self._padding, self._background = None, None
        if framing.inner != self.size:
            self._padding = Padding(avatar, framing.inner, self.size, options.background)
        if options.background is not None:
            whole = self._padding.canvas if self._padding else covering(options.background, self.size)
            self._background = whole[self._padding.box] if self._padding else whole
            self.see_through = bool(whole[..., 3].min() < 255)
        else:
            self.see_through = avatar.alpha is not None

    def scene(self, renderer: "Renderer", alpha: bool) -> tuple[Scene, Output]:
        """The person as a layer over a still of their background, and what makes frames of its pictures."""
        keep, neutral, (width, height) = self._background is None, renderer.rig.neutral, self._framing.inner
        avatar, (x, y) = self._framing.with_margin(self.avatar if keep else without_others(self.avatar))
        left, top, right, bottom = box = moving_box(avatar, FacePlane(avatar.points, neutral))
        near, moving, view = avatar.cropped(*box), np.s_[top:bottom, left:right], np.s_[y : y + height, x : x + width]
        with ThreadPoolExecutor(1) as pool:  # the face takes about as long as all the rest
            face = pool.submit(renderer.face, near)
            if renderer.threads == 1:
                face.result()
            person, plate = split(avatar, neutral, box, keep)
            head = renderer.head(near, person[moving], np.array([left - x, top - y]), (width, height))

        if plate is not None:
            behind = cv2.cvtColor(plate[view], cv2.COLOR_RGB2RGBA)
        elif self._background is not None:
            behind = premultiplied(self._background)
        else:
            behind = np.zeros((height, width, 4), np.uint8)
        behind = behind if alpha else on_white(behind)
        rest = over(person[view], behind)
        scenery = rest.copy()  # far from the head, the person stays still too
        scenery[head.window] = behind[head.window]
        source = Still(Picture(*planes(scenery), [avatar.points - (x, y, 0)]))
        mask = None if plate is None or avatar.alpha is None else avatar.alpha[view]
        return Scene(source, [replace(face.result(), head=head)]), Output(rest, head.window, mask, alpha)

    def _finisher(self, renderer: "Renderer", alpha: bool) -> Callable[[int, Controls], np.ndarray]:
        """From a frame's number and controls to the finished frame, RGBA if `alpha`. Threads may share it."""
        scene, output = self.scene(renderer, alpha)
        padded = self._padding.setter(output.still) if self._padding else None

        def finished(n: int, controls: Controls) -> np.ndarray:
            pixels = output.frame(scene.frame(n, [controls]))
            pixels = padded(pixels) if padded else pixels
            return self._watermark.put_on(pixels) if self._watermark else pixels

        return finished

    def frames(self, renderer: "Renderer", motion: Motion, alpha: bool) -> Generator[np.ndarray]:
        yield from renderer.frames(self._finisher(renderer, alpha), motion)

    def drawer(self, renderer: "Renderer", alpha: bool) -> Drawer:
        """From one frame of curves to its picture, for a stream."""
        finished, numbers = self._finisher(renderer, alpha), count()

        def draw(curves: Mapping[str, float]) -> np.ndarray:
            shapes, pose = (np.array([curves.get(name, 0) for name in names], np.float32) for names in (SHAPES, POSE))
            breath, relaxed = np.clip([curves.get("breath", 0), curves.get("relax", 0)], 0, 1).tolist()
            return finished(next(numbers), Controls(shapes.clip(0, 1), pose, breath, relaxed))

        return draw
