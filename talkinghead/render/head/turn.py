"""Turns the head as one solid, on a neck and shoulders that carry it."""

import math

import cv2
import numpy as np

from talkinghead.face import landmarks as lm
from talkinghead.face.avatar import Avatar
from talkinghead.face.geometry import FLIP, NECK, attitude_deg, smoothstep
from talkinghead.render.head import body, trunk
from talkinghead.render.head.depth import depth_map
from talkinghead.render.head.flow import backward
from talkinghead.render.head.glasses import find_frame
from talkinghead.render.head.overhang import continued
from talkinghead.render.head.reach import reach
from talkinghead.render.head.swing import MAX_SWING
from talkinghead.render.kernels.sampling import Texture
from talkinghead.render.masks import blurred, distance_to, polygon_mask, remap
from talkinghead.render.plane import FacePlane, Grid, transform
from talkinghead.render.scene import Controls, Picture
from talkinghead.render.warp import Warp, lattice, resampled

FREE_DEG, LIMIT_DEG = 12.0, 16.0  # a single picture does not hold what larger turns would show
SNUG_DEG = 4.0  # the neck alone takes up a turn this small; a larger one also draws on the collar
SNUG_ROOM, LOOSE_ROOM = 0.16, 0.5  # eye spans below the jaw that do so
MAX_SHIFT = 0.35  # eye spans
CAMERA_DISTANCE = 8.0  # eye spans, for a move toward the camera
LENS_DISTANCE = 13.0  # the same for the perspective of a turn, which is kept mild
HAND_RADIUS = 0.55  # eye spans
# The eye spans of made-up hair or shoulder that may move in over the portrait's left and right, top and bottom edges.
OVERHANG = ((0.14, 0.14), (0.12, 0.06))
EDGE_STRETCH = 1.2  # eye spans that stretch to make up the rest
FLIPS, UNTURNED = np.outer(FLIP, FLIP), np.eye(3)


def _limited(values: np.ndarray, free: float, limit: float) -> np.ndarray:
    """The vector as it is up to a length of `free`, and never as long as `limit`."""
    length = math.hypot(*values)
    if length <= free:
        return values
    return values * (free + (limit - free) * np.tanh((length - free) / (limit - free))) / length


def _turned(rest: np.ndarray, angles_deg: np.ndarray) -> np.ndarray:
    """The rotation of a head whose attitude, in radians, is `rest` plus that of `rotation_of(angles_deg)`.

    SciPy's rotations would take as long as a third of a small frame.
    """
    (sin_p, cos_p), (sin_y, cos_y), (sin_r, cos_r) = ((math.sin(a), math.cos(a)) for a in map(math.radians, angles_deg))
    # Roll after pitch after yaw, as angles about x, then y, then z.
    x, y = math.atan2(sin_p, cos_p * cos_y), math.asin(cos_p * sin_y)
    z = math.atan2(sin_r * cos_y + cos_r * sin_p * sin_y, cos_r * cos_y - sin_r * sin_p * sin_y)
    (sin_x, cos_x), (sin_y, cos_y), (sin_z, cos_z) = ((math.sin(a), math.cos(a)) for a in (rest + (x, y, z)).tolist())
    return np.array(
        [
            [cos_z * cos_y, cos_z * sin_y * sin_x - sin_z * cos_x, cos_z * sin_y * cos_x + sin_z * sin_x],
            [sin_z * cos_y, sin_z * sin_y * sin_x + cos_z * cos_x, sin_z * sin_y * cos_x - cos_z * sin_x],
            [-sin_y, cos_y * sin_x, cos_y * cos_x],
        ]
    )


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
        # For x and then y, how far before and beyond the scene there is something to show.
        self.spare = np.array([(left, width - right), (top, height - bottom)]) + plane.span * np.array(OVERHANG)
        margin = round(1.3 * np.max(OVERHANG) * plane.span) + 2
        self.texture = Texture(continued(cut_out, margin, plane.span), margin, plane.span)
        self.span, self.axes = plane.span, plane.placement.rotation
        self.rest = np.radians(attitude_deg(self.axes))
        self.step = max(2, min(round(plane.span / 14), min(width, height) // 4))
        inset = (self.step - 1) / 2  # so that cv2.resize by `step` lands on the pixels
        self.grid = Grid(inset, inset, self.step, -(-width // self.step), -(-height // self.step))
        self.points = self.grid.points()
        places, cell = transform(self.points, plane.from_pixels), self.step / plane.span
        x, y = places[..., 0], places[..., 1]
        image, alpha = (remap(cv2.blur(a, (self.step,) * 2), self.points) for a in (avatar.image, matte))
        person = alpha > 128

        self.cut = (2 * blurred(person.astype(np.float32), 0.3 / cell)).clip(0, 1)
        self.edge_fade = smoothstep(np.arange(max(person.shape), dtype=np.float32)[:, None] * cell, EDGE_STRETCH, 0)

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
        # For x and then y, the fields where the picture's first and its last edge cut through the head.
        head = person & solid
        self.cuts = [[basis[edge][head[edge]] for edge in pair] for pair in ((np.s_[:, 0], np.s_[:, -1]), (0, -1))]
        self.cut_through = any(len(fields) for pair in self.cuts for fields in pair)

    def _mix(self, angles_deg: np.ndarray, nearer: float) -> np.ndarray:
        """(10, 2): what each of the ten fields adds to the displacement, but for a shift across the picture."""
        turn = _turned(self.rest, angles_deg) @ self.axes.T * (FLIPS * (1 + nearer / CAMERA_DISTANCE)) - UNTURNED
        mix = np.zeros((10, 2), np.float32)
        mix[1:4] = turn[:2].T
        mix[4:7, 0] = mix[7:, 1] = -turn[2] / LENS_DISTANCE  # what comes closer to the camera spreads out from its axis
        return mix

    def _overshoot(self, weights: np.ndarray) -> np.ndarray:
        """The shift by which a head that the picture cuts through would move in further than there is of it."""
        shift = np.zeros(3)
        for axis, cuts in enumerate(self.cuts):
            for fields, spare, inward in zip(cuts, self.spare[axis].tolist(), (1, -1), strict=True):
                moved = float((inward * fields @ weights[:, axis]).max(initial=0))
                shift[axis] += inward * (moved - spare * math.tanh(moved / spare))
        return shift * FLIP / self.span

    def _motion(self, controls: Controls) -> np.ndarray:
        pose, breath, swing = controls.pose, controls.breath, np.zeros(2)
        angles = np.concatenate([_limited(part, FREE_DEG, LIMIT_DEG) for part in (pose[:2], pose[2:3])])
        shift = MAX_SHIFT * np.tanh(pose[3:] / MAX_SHIFT)
        if controls.lag is not None:
            swing = _limited(body.EARS @ controls.lag, 0, MAX_SWING)
        snug = self._mix(_limited(angles, 0, SNUG_DEG), 0)
        weights = np.concatenate([snug, self._mix(angles, shift[2]) - snug, np.zeros((3, 2)), [swing * self.span]])

        def shifted(shift: np.ndarray) -> np.ndarray:
            """What each field of the basis adds to the displacement."""
            weights[len(snug)] = shift[0] * self.span, -(shift[1] + 0.6 * trunk.BREATH_LIFT * breath) * self.span
            weights[-4:-1] = trunk.carriage(angles, shift, shift[2] / CAMERA_DISTANCE, breath) * self.span
            return weights.astype(np.float32)

        # In a tight crop the head turns in full but travels less, as if the camera followed it.
        return shifted(shift - self._overshoot(shifted(shift))) if self.cut_through else shifted(shift)

    def _hold_to_edges(self, flow: np.ndarray) -> None:
        """Where the picture cuts through the person, little lies beyond to move in: they stretch instead."""
        for values, cut, spare in zip(
            (flow[..., 0].T, flow[..., 1]), (self.cut.T, self.cut), self.spare.tolist(), strict=True
        ):
            fade = self.edge_fade[: len(values)]
            for edge, sign, weight in ((0, -1, fade), (-1, 1, fade[::-1])):
                beyond = 4 * sign / spare[edge] * values[edge]
                if beyond.max() > 3:  # in its last quarter
                    beyond = np.maximum(beyond - 3, 0)
                    values -= weight * (sign * spare[edge] / 4 * (beyond - np.tanh(beyond)) * cut[edge])

    def warp(self, controls: Controls) -> Warp:
        """From the scene's `window` to the avatar."""
        displacement = cv2.merge([weights @ self.basis for weights in self._motion(controls).T.copy()])
        flow = backward(displacement.reshape(self.points.shape), self.step)
        self._hold_to_edges(flow)
        nodes = resampled(self.grid.layer(flow), self.nodes[0, :, 0], self.nodes[:, 0, 1])
        return Warp(np.add(nodes, self.nodes, nodes), self.node_step, self.shape)

    def shoulders(self, controls: Controls) -> np.ndarray:
        """The pixels by which they have moved."""
        return self._motion(controls)[-4]

    def draw(self, picture: Picture, warp: Warp) -> None:
        corner = int(self.window[0].start), int(self.window[1].start)
        self.texture.lay(picture.colours, picture.alpha, corner, warp, self.texture.spans(warp))
