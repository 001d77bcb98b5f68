"""Composes a frame: the portrait's own pixels, sampled once, with the mouth and the lids drawn in."""

from dataclasses import replace

import cv2
import numpy as np

from talkinghead.face.avatar import Avatar
from talkinghead.face.rig import Rig
from talkinghead.render import backdrop
from talkinghead.render.face import Face
from talkinghead.render.fill import resized, shrunk, spread
from talkinghead.render.head import Head, moving_box
from talkinghead.render.matting import foreground
from talkinghead.render.painter import Painter
from talkinghead.render.plane import FacePlane, Grid
from talkinghead.render.sampling import Texture

MARGIN = 0.25  # eye spans that may move in from beyond the picture
FAINT = 4  # an opacity, out of 255, under which a premultiplied pixel has lost its colour


def _over(front: np.ndarray, back: np.ndarray) -> np.ndarray:
    """Both are premultiplied RGBA."""
    clear = cv2.bitwise_not(cv2.extractChannel(front, 3))
    return cv2.add(front, cv2.multiply(back, cv2.merge([clear] * 4), scale=1 / 255))


def _layers(
    avatar: Avatar, rig: Rig, background: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, tuple[int, int, int, int]]:
    """The person and what is behind them, as premultiplied RGBA, and the box in which the person moves."""
    plane, (height, width) = FacePlane(avatar.points, rig.neutral), avatar.image.shape[:2]
    box = moving_box(plane, width, height, avatar.head_outline)
    colours = backdrop.own_colours(avatar)
    shown = np.ones((height, width), np.float32) if avatar.alpha is None else avatar.alpha / np.float32(255)
    behind = (
        np.zeros((height, width, 4), np.uint8) if background is None else cv2.cvtColor(background, cv2.COLOR_RGBA2mRGBA)
    )
    if backdrop.is_cut_out(avatar, plane.span):
        return backdrop.premultiplied(colours, shown), behind, box
    avatar = replace(avatar, image=colours)
    if background is not None:
        matte = backdrop.find_matte(avatar, rig.neutral, careful=True)
        return backdrop.premultiplied(foreground(colours, matte), matte * shown), behind, box
    near, window = avatar.cropped(*box), np.s_[box[1] : box[3], box[0] : box[2]]
    matte = backdrop.find_matte(near, rig.neutral, careful=False)
    person, behind = behind, cv2.cvtColor(colours, cv2.COLOR_RGB2RGBA)
    person[window], behind[(*window, slice(3))] = backdrop.split_layers(near.image, matte, plane.span)
    if avatar.alpha is not None:  # the picture's frame stays where it is, so its soft edge belongs to the background
        person[shown < 1] = 0
        behind[shown < 1] = backdrop.premultiplied(colours, shown)[shown < 1]
    return person, behind, box


class Puppet:
    """One portrait at one size, ready to be posed."""

    def __init__(
        self, avatar: Avatar, rig: Rig, painter: Painter, *, background: np.ndarray | None = None, alpha: bool = False
    ) -> None:
        person, behind, (left, top, right, bottom) = _layers(avatar, rig, background)
        self.box, self.alpha = np.s_[top:bottom, left:right], alpha
        if not alpha:
            behind = _over(behind, np.full_like(behind, 255))
        whole = _over(person, behind)
        if alpha:
            # Players blend the colour of transparent pixels into their neighbours, so it must be the edge's own.
            small = cv2.cvtColor(shrunk(whole, 256 / max(whole.shape)), cv2.COLOR_mRGBA2RGBA)
            edge = resized(spread(small[..., :3], small[..., 3] > 32).round().astype(np.uint8), whole.shape[1::-1])
            self.edge_colours = edge[self.box].copy()
            self.still = _straight(whole, edge)
        else:
            self.still = cv2.cvtColor(whole, cv2.COLOR_RGBA2RGB)
        avatar = avatar.cropped(left, top, right, bottom)
        self.plane = FacePlane(avatar.points, rig.neutral)
        self.pixels = Grid(0, 0, 1, right - left, bottom - top).points()
        self.person, self.behind = (
            Texture(person[self.box], round(MARGIN * self.plane.span) + 1),
            behind[self.box].copy(),
        )
        self.head = Head(avatar, self.plane, person[self.box][..., 3].copy())
        self.face = Face(avatar, self.plane, rig, painter)

    def frame(self, shapes: np.ndarray, pose: np.ndarray, breath: float, relaxed: float) -> np.ndarray:
        head_flow = self.head.flow(pose, breath)
        sources: np.ndarray = cv2.add(head_flow, self.pixels)
        posed = self.face.move(sources, head_flow, shapes, relaxed)
        whole = self.behind.copy()
        for strip in self.head.strips(sources):
            whole[strip] = _over(self.person.at(sources[strip]), self.behind[strip])
        moved = cv2.cvtColor(whole, cv2.COLOR_RGBA2RGB)
        self.face.draw(moved, posed)
        if self.alpha:
            cv2.mixChannels([moved], [whole], [0, 0, 1, 1, 2, 2])
            moved = _straight(whole, self.edge_colours)
        if moved.shape == self.still.shape:
            return moved
        frame = self.still.copy()
        frame[self.box] = moved
        return frame


def _straight(premultiplied: np.ndarray, edge_colours: np.ndarray) -> np.ndarray:
    straight, cover = cv2.cvtColor(premultiplied, cv2.COLOR_mRGBA2RGBA), cv2.extractChannel(premultiplied, 3)
    cv2.copyTo(cv2.cvtColor(edge_colours, cv2.COLOR_RGB2RGBA), (cover < FAINT).view(np.uint8), straight)
    return cv2.insertChannel(cover, straight, 3)
