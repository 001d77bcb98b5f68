"""From an avatar and a take to frames of the size and shape asked for."""

from __future__ import annotations

from collections.abc import Callable, Generator, Mapping
from typing import TYPE_CHECKING

import numpy as np

from talkinghead.core.options import Options
from talkinghead.core.take.curves import POSE, SHAPES
from talkinghead.core.take.motion import Motion
from talkinghead.face.avatar import Avatar
from talkinghead.media.watermark import Watermark
from talkinghead.render.matte.people import without_others
from talkinghead.render.shot import framing
from talkinghead.render.shot.padding import Padding, covering

if TYPE_CHECKING:
    from talkinghead.render.renderer import Poser, Renderer

Drawer = Callable[[Mapping[str, float]], np.ndarray]


class Shot:
    """An avatar as the options frame it, ready for any take."""

    def __init__(self, avatar: Avatar, options: Options) -> None:
        if options.background is not None:
            avatar = without_others(avatar)
        self.avatar, self.size = framing.frame(avatar, options.size, options.aspect, options.fit)
        self._watermark = Watermark.of(options.watermark, self.size) if options.watermark else None
        self._inner = framing.room(self.avatar, self.size) if options.fit == "pad" else self.size
        self._padding, self._background = None, None
        if self._inner != self.size:
            self._padding = Padding.around(self.avatar, self._inner, self.size, options.background)
        if options.background is not None:
            whole = self._padding.canvas if self._padding else covering(options.background, self.size)
            self._background = np.ascontiguousarray(whole[self._padding.box]) if self._padding else whole
            self.see_through = bool(whole[..., 3].min() < 255)
        else:
            self.see_through = self.avatar.alpha is not None

    def poser(self, renderer: Renderer, alpha: bool) -> Poser:
        """From (shapes, pose, breath, relaxed) to a finished frame, RGBA if `alpha`. It is thread-safe."""
        plain, watermark = self._unmarked(renderer, alpha), self._watermark
        return plain if watermark is None else lambda *values: watermark.put_on(plain(*values))

    def _unmarked(self, renderer: Renderer, alpha: bool) -> Poser:
        puppet = renderer.puppet(self.avatar, self._inner, background=self._background, alpha=alpha)
        if self._padding is None:
            return puppet.frame
        padded = self._padding.setter(puppet.still)
        return lambda *values: padded(puppet.frame(*values))

    @property
    def notices(self) -> tuple[str, ...]:
        return self.avatar.notices

    def frames(self, renderer: Renderer, motion: Motion, alpha: bool) -> Generator[np.ndarray]:
        yield from renderer.frames(self.poser(renderer, alpha), motion)

    def drawer(self, renderer: Renderer, alpha: bool) -> Drawer:
        """From one frame of curves to its picture, for a stream."""
        poser = self.poser(renderer, alpha)

        def draw(curves: Mapping[str, float]) -> np.ndarray:
            shapes, pose = (np.array([curves.get(name, 0) for name in names], np.float32) for names in (SHAPES, POSE))
            breath, relaxed = np.clip([curves.get("breath", 0), curves.get("relax", 0)], 0, 1).tolist()
            return poser(shapes.clip(0, 1), pose, breath, relaxed)

        return draw
