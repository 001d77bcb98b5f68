"""Composes a frame: the portrait's own pixels, sampled once, with the mouth and the lids drawn in."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np

from talkinghead.face.avatar import Avatar
from talkinghead.face.rig import Rig
from talkinghead.render.face import Face
from talkinghead.render.head.turn import OVERHANG, Head, moving_box
from talkinghead.render.kernels.sampling import Texture
from talkinghead.render.kernels.spans import Cover
from talkinghead.render.matte import backdrop
from talkinghead.render.matte.fill import resized, shrunk, spread
from talkinghead.render.mouth.painter import Painter
from talkinghead.render.plane import FacePlane

FAINT = 4  # an opacity, out of 255, under which a premultiplied pixel has lost its colour


def _over(front: np.ndarray, back: np.ndarray) -> np.ndarray:
    """Both are premultiplied RGBA."""
    clear = cv2.bitwise_not(cv2.extractChannel(front, 3))
    return cv2.add(front, cv2.multiply(back, cv2.merge([clear] * 4), scale=1 / 255))


def _with_alpha(colours: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    return cv2.insertChannel(alpha, cv2.cvtColor(colours, cv2.COLOR_RGB2RGBA), 3)


def _straight(premultiplied: np.ndarray, cover: np.ndarray, edge_colours: np.ndarray) -> np.ndarray:
    straight = cv2.cvtColor(_with_alpha(premultiplied, cover), cv2.COLOR_mRGBA2RGBA)
    cv2.copyTo(edge_colours, (cover < FAINT).view(np.uint8), straight)
    return cv2.insertChannel(cover, straight, 3)


def _edge_colours(premultiplied: np.ndarray) -> np.ndarray:
    """Players blend the colour of transparent pixels into their neighbours, so it must be the nearest edge's own."""
    small = cv2.cvtColor(shrunk(premultiplied, 256 / max(premultiplied.shape)), cv2.COLOR_mRGBA2RGBA)
    colours = spread(small[..., :3], small[..., 3] > 32).round().astype(np.uint8)
    return resized(cv2.cvtColor(colours, cv2.COLOR_RGB2RGBA), premultiplied.shape[1::-1])


class Puppet:
    """One portrait at one size, ready to be posed. `background` and `alpha` are as for `Renderer.puppet`."""

    def __init__(
        self,
        avatar: Avatar,
        rig: Rig,
        painter: Painter,
        *,
        background: np.ndarray | None = None,
        alpha: bool = False,
        threads: int = 1,
    ) -> None:
        height, width = avatar.image.shape[:2]
        box = moving_box(FacePlane(avatar.points, rig.neutral), width, height, avatar.head_outline)
        self.box, near = np.s_[box[1] : box[3], box[0] : box[2]], avatar.cropped(*box)
        self.plane = FacePlane(near.points, rig.neutral)
        with ThreadPoolExecutor(1) as pool:  # the face takes about as long as all the rest
            face = pool.submit(Face, near, self.plane, rig, painter)
            if threads == 1:
                face.result()
            person, behind, self.mount = backdrop.layers(avatar, rig.neutral, box, background)
            self.person = Texture(person[self.box], round(2 * OVERHANG * self.plane.span) + 1)
            matte = person[self.box][..., 3].copy()
            self.head, self.cover = Head(near, self.plane, matte), Cover(matte, self.plane.span)
        self.face = face.result()

        self.alpha = alpha
        if not alpha:
            behind = _over(behind, np.full_like(behind, 255))
        whole = _over(person, behind)
        self.edge_colours = _edge_colours(whole) if alpha else None
        self.still = self._finished(cv2.cvtColor(whole, cv2.COLOR_RGBA2RGB), whole[..., 3], np.s_[:, :])
        self.behind = behind[self.box].copy()

    def _finished(self, colours: np.ndarray, cover: np.ndarray, window: tuple[slice, slice]) -> np.ndarray:
        """That window of the output, from premultiplied RGB `colours` and their alpha."""
        if self.mount is not None:
            shown = self.mount[window]
            if self.alpha:
                return _with_alpha(colours, shown)
            return cv2.bitwise_not(cv2.multiply(cv2.bitwise_not(colours), cv2.merge([shown] * 3), scale=1 / 255))
        if self.edge_colours is None:
            return colours
        return _straight(colours, cover, self.edge_colours[window])

    def frame(self, shapes: np.ndarray, pose: np.ndarray, breath: float, relaxed: float) -> np.ndarray:
        sources = self.head.sources(pose, breath)
        posed = self.face.move(sources, shapes, relaxed)
        colours, cover = self.person.over(self.behind, sources, self.cover.spans(sources))
        self.face.draw(colours, posed)
        moved = self._finished(colours, cover, self.box)
        if moved.shape == self.still.shape:
            return moved
        frame = self.still.copy()
        frame[self.box] = moved
        return frame
