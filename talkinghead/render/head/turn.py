"""Turns the head as one solid, on a neck and shoulders that carry it."""

import cv2
import numpy as np

from talkinghead.face import landmarks as lm
from talkinghead.face.avatar import Avatar
from talkinghead.face.geometry import NECK, attitude_deg, smoothstep
from talkinghead.render.head import body, trunk
from talkinghead.render.head.depth import depth_map
from talkinghead.render.head.flow import backward, hold_to_edges
from talkinghead.render.head.glasses import find_frame
from talkinghead.render.head.overhang import continued
from talkinghead.render.head.reach import reach
from talkinghead.render.head.weights import FIELDS, TRUNK, Build, weigh
from talkinghead.render.kernels.sampling import Texture
from talkinghead.render.masks import blurred, distance_to, polygon_mask, remap
from talkinghead.render.plane import FacePlane, Grid, transform
from talkinghead.render.scene import Controls, Picture
from talkinghead.render.warp import Warp, lattice, resampled

SNUG_ROOM, LOOSE_ROOM = 0.16, 0.5  # eye spans below the jaw that take up a small turn, and a larger one
HAND_RADIUS = 0.55  # eye spans
# The eye spans of made-up hair or shoulder that may move in over the portrait's left and right, top and bottom edges.
OVERHANG = ((0.14, 0.14), (0.12, 0.06))
EDGE_STRETCH = 1.2  # eye spans that stretch to make up the rest


def _build(
    avatar: Avatar, plane: FacePlane, grid: Grid, image: np.ndarray, person: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """On the grid: the depth, what turns as a solid, and the give of the rest."""
    places, cell = transform(grid.points(), plane.from_pixels), grid.step / plane.span
    solid = body.skull(plane, places)
    marked = avatar.head_outline is not None
    if avatar.head_outline is not None:
        solid |= grid.mask(avatar.head_outline) & (places[..., 1] < plane.points[lm.CHIN, 1])
    depth = depth_map(plane, avatar.points, places, person, not marked and find_frame(plane, avatar.image) is not None)
    give = body.give(image, plane, places, person, solid)
    hand = None if marked else body.touching_hand(avatar.image, plane)
    if hand is not None:  # it goes along in one piece, and the forearm swings
        ends = grid.index(transform(hand, plane.to_pixels))
        held = (distance_to(polygon_mask(ends, solid.shape)) * cell < HAND_RADIUS) & ~solid
        level = depth[tuple(ends[1].round().astype(int).clip(0, np.array(solid.shape[::-1]) - 1)[::-1])]
        depth += (level - depth) * smoothstep(distance_to(held) * cell, 0.15, 0)
        solid |= held
        give[give > body.CLOTH_GIVE] = body.ARM_GIVE
    return depth, solid, give


class Head:
    """The head's motion is a weighted sum of fields on a coarse grid, which are worked out once."""

    def __init__(
        self, avatar: Avatar, plane: FacePlane, cut_out: np.ndarray, corner: np.ndarray, size: tuple[int, int]
    ) -> None:
        """`cut_out` is the avatar's person, as premultiplied RGBA. Its top left pixel lies at the (x, y) `corner` of a
        scene of (width, height) `size`. What lies outside the scene can move in."""
        matte = cut_out[..., 3].copy()
        height, width = matte.shape
        start, end = np.maximum(corner, 0), np.minimum(corner + (width, height), size)
        self.window = np.s_[start[1] : end[1], start[0] : end[0]]  # in the scene
        (left, top), (right, bottom) = start - corner, end - corner
        self.seen = np.s_[top:bottom, left:right]  # the same in the avatar
        self.shape = int(bottom - top), int(right - left)
        nodes = lattice(self.shape, plane.span)
        self.nodes, self.node_step = nodes.points() + np.array([left, top], np.float32), int(nodes.step)  # at rest
        spare = np.array([(left, width - right), (top, height - bottom)]) + plane.span * np.array(OVERHANG)
        margin = round(1.3 * np.max(OVERHANG) * plane.span) + 2
        self.texture = Texture(continued(cut_out, margin, plane.span), margin, plane.span)
        self.step = max(2, min(round(plane.span / 14), min(width, height) // 4))
        inset = (self.step - 1) / 2  # each point is the middle of its pixels
        self.grid = Grid(inset, inset, self.step, -(-width // self.step), -(-height // self.step))
        self.points = self.grid.points()
        places, cell = transform(self.points, plane.from_pixels), self.step / plane.span
        x, y = places[..., 0], places[..., 1]
        image, alpha = (remap(cv2.blur(a, (self.step,) * 2), self.points) for a in (avatar.image, matte))
        person = alpha > 128

        self.cut = (2 * blurred(person.astype(np.float32), 0.3 / cell)).clip(0, 1)
        self.edge_fade = smoothstep(np.arange(max(person.shape), dtype=np.float32) * cell, EDGE_STRETCH, 0)

        depth, solid, give = _build(avatar, plane, self.grid, image, person)
        pivot = plane.placement.to_picture(NECK)[:2]
        arm = np.dstack([self.points - pivot, -depth * plane.span])
        off_axis = (self.points - transform(np.array([0, 0.3]), plane.to_pixels)) / plane.span
        fields = np.dstack([np.ones_like(depth), arm, off_axis[..., :1] * arm, off_axis[..., 1:] * arm])
        left, top, right, bottom = reach(avatar, plane)
        within = smoothstep(x, left, left + 1.4) * smoothstep(x, right, right - 1.4) * smoothstep(y, top, top + 1)
        within *= smoothstep(y, bottom, bottom - 3)
        springs = blurred((distance_to(~person) * cell > 0.07) * (cell / give) ** 2, 0.5)
        springs[-1] += person[-1]  # nothing lies below the picture to be drawn up into it
        below = distance_to(solid) * cell
        snug, loose = (
            body.bent(fields, solid, alpha > 20, springs * smoothstep(below, 0.6 * room, room))
            for room in (SNUG_ROOM, LOOSE_ROOM)
        )
        from_shoulders = (self.points - transform(trunk.SHOULDERS, plane.to_pixels)) / plane.span
        carried = np.dstack([np.ones_like(depth), from_shoulders]) * (1 - loose[..., :1])
        basis = np.dstack([snug, loose, carried, body.hanging(plane, places, give) * loose[..., 0]])
        basis = (basis * within[..., None]).astype(np.float32)  # which also makes the trunk sway about the waist
        self.basis = basis.reshape(depth.size, -1).T.copy()
        head = person & solid
        cuts = [basis[edge][head[edge]] for edge in (np.s_[:, 0], np.s_[:, -1], 0, -1)]
        axes, starts = np.array(plane.placement.rotation, float, order="C"), np.cumsum([0, *map(len, cuts)])
        self.build = Build(np.radians(attitude_deg(axes)), axes, plane.span, spare, np.concatenate(cuts), starts)

    def _weights(self, controls: Controls) -> np.ndarray:
        pose, weights = np.array(controls.pose, float), np.zeros((FIELDS, 2), np.float32)
        lag = np.zeros(len(pose)) if controls.lag is None else np.array(controls.lag, float)
        weigh(self.build, pose, lag, float(controls.breath), weights)
        return weights

    def warp(self, controls: Controls) -> Warp:
        """From the scene's `window` to the avatar."""
        flow = np.empty_like(self.points)
        backward(self.basis, self._weights(controls), self.step, flow)
        hold_to_edges(flow, self.cut, self.edge_fade, self.build.spare)
        nodes = resampled(self.grid.layer(flow), self.nodes[0, :, 0], self.nodes[:, 0, 1])
        return Warp(np.add(nodes, self.nodes, nodes), self.node_step, self.shape)

    def shoulders(self, controls: Controls) -> np.ndarray:
        """The pixels by which they have moved."""
        return self._weights(controls)[TRUNK]

    def draw(self, picture: Picture, warp: Warp) -> None:
        corner = int(self.window[0].start), int(self.window[1].start)
        self.texture.lay(picture.colours, picture.alpha, corner, warp, self.texture.spans(warp))
