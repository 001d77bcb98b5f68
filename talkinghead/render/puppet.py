"""Composes a frame: the portrait's own pixels, sampled once, with the mouth and the lids drawn in."""

import cv2
import numpy as np

from talkinghead.face.avatar import Avatar
from talkinghead.face.rig import Rig
from talkinghead.render.backdrop import split_layers
from talkinghead.render.face import Face
from talkinghead.render.head import Head, moving_box
from talkinghead.render.painter import Painter
from talkinghead.render.plane import FacePlane, Grid, remap


def _doubled(image: np.ndarray) -> np.ndarray:
    """Pixel n at 2n, Lanczos values between. Sampled bilinearly, it is quicker than bicubic and almost as sharp."""
    taps = np.sinc(np.arange(-3.5, 4)) * np.sinc(np.arange(-3.5, 4) / 4)
    taps, one = taps / taps.sum(), np.ones(1)
    doubled = np.empty((2 * image.shape[0], 2 * image.shape[1], image.shape[2]), np.uint8)
    for row, down in enumerate((one, taps)):
        for column, across in enumerate((one, taps)):
            anchor = (3 * column, 3 * row)
            doubled[row::2, column::2] = cv2.sepFilter2D(
                image, -1, across, down, anchor=anchor, borderType=cv2.BORDER_REPLICATE
            )
    # Bilinear sampling blurs by a known amount on average, which this undoes in advance.
    boost = np.array([-1, 14, -1]) / 12
    return cv2.sepFilter2D(doubled, -1, boost, boost)


class Puppet:
    """One portrait at one size, ready to be posed."""

    def __init__(
        self, avatar: Avatar, rig: Rig, painter: Painter, *, background: np.ndarray | None = None, alpha: bool = False
    ) -> None:
        self.still, self.background, self.alpha = avatar.image, background, alpha
        if background is not None or alpha:
            from talkinghead.face.tracker import silhouette

            self.cover = np.full(avatar.image.shape[:2], 255, np.uint8) if avatar.alpha is None else avatar.alpha
            if background is not None and avatar.alpha is None:
                self.cover = (255 * silhouette(avatar.image)).astype(np.uint8)
        left, top, right, bottom = moving_box(FacePlane(avatar.points, rig.neutral), *avatar.image.shape[1::-1])
        self.box = np.s_[top:bottom, left:right]
        avatar = avatar.cropped(left, top, right, bottom)
        self.plane = FacePlane(avatar.points, rig.neutral)
        self.pixels = Grid(0, 0, 1, right - left, bottom - top).points()
        person, self.plate = split_layers(avatar.image, self.plane)
        self.person = _doubled(person)
        self.head = Head(self.plane, avatar.points, cv2.extractChannel(person, 3))
        self.face = Face(avatar, self.plane, rig, painter)

    def frame(self, shapes: np.ndarray, pose: np.ndarray, breath: float, relaxed: float) -> np.ndarray:
        head_flow = self.head.flow(pose, breath)
        sources: np.ndarray = cv2.add(head_flow, self.pixels)
        posed = self.face.move(sources, head_flow, shapes, relaxed)
        person = remap(self.person, cv2.add(sources, sources), cv2.INTER_LINEAR)
        behind = cv2.cvtColor(cv2.bitwise_not(cv2.extractChannel(person, 3)), cv2.COLOR_GRAY2RGB)
        moved = cv2.add(cv2.cvtColor(person, cv2.COLOR_RGBA2RGB), cv2.multiply(self.plate, behind, scale=1 / 255))
        self.face.draw(moved, posed)
        frame = self.still.copy()
        frame[self.box] = moved
        if self.background is None and not self.alpha:
            return frame
        cover = self.cover.copy()
        cover[self.box] = remap(self.cover[self.box], sources, cv2.INTER_LINEAR)
        over = cover[..., None] / 255
        back = np.zeros((1, 1, 4)) if self.background is None else self.background
        under = back[..., 3:] / 255 * (1 - over)
        colour, opacity = frame * over + back[..., :3] * under, over + under
        if self.alpha:
            return np.dstack([colour / opacity.clip(1e-6), 255 * opacity]).round().astype(np.uint8)
        return (colour + 255 * (1 - opacity)).round().astype(np.uint8)
