"""The eyeball as a layer behind the lids, so that the iris stays round as it turns and the catchlight lags behind."""

import math

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt
from scipy.spatial import KDTree

from talkinghead.core.compile import kernel
from talkinghead.face.geometry import smoothstep
from talkinghead.render.drawn import ink
from talkinghead.render.kernels.grid import cell_at, three
from talkinghead.render.masks import blurred, disc, distance_to, grey, joined_to
from talkinghead.render.plane import FacePlane, Grid, Layer

CATCHLIGHT_FOLLOWS = 0.5  # a reflection on the cornea moves about half as far as the iris
MARGIN = 0.05  # eye spans


def _completed(crop: np.ndarray, seen: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Carries the eyeball on under the lids. `radii` are distances from the pupil, in radii of the iris."""
    if not seen.any():
        return crop
    # With the radius as a third, heavy coordinate, the nearest pixel lies on the same ring, which continues the iris.
    rows, columns = np.indices(seen.shape)
    places = np.dstack([rows, columns, 0.9 * len(seen) * np.minimum(radii, 1.25)])
    edge = seen & (distance_transform_edt(seen) < 3)
    whole = crop.copy()
    whole[~seen] = crop[edge][KDTree(places[edge]).query(places[~seen])[1]]
    return np.where(seen[..., None], crop, blurred(whole, 1))


class Eyeball:
    def __init__(self, plane: FacePlane, image: np.ndarray, iris: int, lids: np.ndarray) -> None:
        """`lids` is (3, n): a run of x, and the y of the upper and the lower lid there."""
        xs, upper, lower = lids
        self.centre = plane.points[iris]
        self.radius = float(np.linalg.norm(plane.points[iris + 1 : iris + 5] - self.centre, axis=1).mean())
        self.corners = np.array([[x, y] for x in xs[[0, -1]] for y in (upper.min(), lower.max())])
        self.grid = grid = Grid.around(self.corners, MARGIN, plane.fine_step)
        crop, y = plane.crop(image, grid).clip(0, 1), grid.ys[:, None]
        lower = lower - self._waterline(grey(crop), float(np.interp(self.centre[0], xs, lower)))
        depth = np.minimum(y - np.interp(grid.xs, xs, upper) - 0.002, np.interp(grid.xs, xs, lower) - y)
        radii = np.linalg.norm(grid.points() - self.centre, axis=-1) / self.radius

        dull = cv2.morphologyEx(crop, cv2.MORPH_OPEN, disc(0.35 * self.radius / grid.step))
        bright = grey(crop - dull) * (radii < 0.8) * (depth > 0)
        glint = joined_to(bright > 0.15, bright > max(0.3, 0.6 * bright.max()))
        near = distance_to(glint) * grid.step
        matt = np.minimum(crop, ink.filled_from(crop, (near > 0.006) & (radii < 0.9) & (depth > 0.005)))
        matt = crop + (matt - crop) * smoothstep(near, 0.01, 0.004)[..., None]
        self.catchlight = grid.layer(crop - matt)
        self.ball = grid.layer(_completed(matt, depth > 0.007, radii))

        # An iris that is already in a corner would slide out over the nose.
        rooms = np.maximum(np.abs(xs[[0, -1]] - self.centre[0]) - self.radius - 0.012, 0.01)
        self.room = (-rooms[0], rooms[1])
        # The white gives way toward the corners, which stay where they are.
        beside = np.abs(grid.xs - self.centre[0]) - self.radius
        from_corner = np.minimum(grid.xs - xs[0], xs[-1] - grid.xs)
        follows = np.maximum(smoothstep(from_corner, 0.01, 0.07), smoothstep(beside, 0.05, 0.025))
        alpha = smoothstep(depth, -0.004, 0.006) * smoothstep(follows, 0, 0.2) * smoothstep(from_corner, 0, 0.015)
        # Up and down, only the iris need move: the white looks the same, and its wet rim belongs to the lid.
        rises = follows * smoothstep(beside, 0.07, 0.035)
        self.give = grid.layer(np.dstack(np.broadcast_arrays(alpha, follows, rises)))

    def _waterline(self, light: np.ndarray, lid: float) -> float:
        """How far above the mesh's lower lid the dark iris ends. The rim between them must not turn with it."""
        rises = np.linspace(0.022, -0.004, 14)
        places = np.stack(np.meshgrid(self.centre[0] + self.radius * np.linspace(-0.4, 0.4, 7), lid - rises), -1)
        return float(np.clip(rises[np.gradient(self.grid.sample(light, places).mean(1)).argmax()], 0, 0.015))

    def draw(self, pixels: np.ndarray, places: np.ndarray, shift: np.ndarray) -> None:
        """Draws the eyeball, with its iris moved by `shift`, into `pixels`, which show `places` of the face plane."""
        across, down = min(max(float(shift[0]), self.room[0]), self.room[1]), float(shift[1])
        _turn(pixels, places, self.ball, self.catchlight, self.give, across, down)


@kernel
def _turn(
    pixels: np.ndarray, places: np.ndarray, ball: Layer, catchlight: Layer, give: Layer, across: float, down: float
) -> None:
    """`give` holds how much of each place the eyeball covers, and how far it follows a turn across and down."""
    strength = min(1.0, math.hypot(across, down) * ball.density)
    for row in range(pixels.shape[0]):
        for column in range(pixels.shape[1]):
            x, y = float(places[row, column, 0]), float(places[row, column, 1])
            covers, follows, rises = three(give, cell_at(give, x, y), 0)
            alpha = strength * covers
            if alpha > 0:
                turned = three(ball, cell_at(ball, x - across * follows, y - down * rises), 0)
                cell = cell_at(catchlight, x - across * CATCHLIGHT_FOLLOWS, y - down * CATCHLIGHT_FOLLOWS)
                glint = three(catchlight, cell, 0)
                for channel in range(3):
                    colour = 255 * min(turned[channel] + glint[channel], 1.0)
                    pixels[row, column, channel] = pixels[row, column, channel] * (1 - alpha) + colour * alpha + 0.5
