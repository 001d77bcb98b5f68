"""An eyeball as a patch behind the lids, on which the iris slides."""

import cv2
import numpy as np

from talkinghead.core.take.curves import SHAPES
from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import smoothstep
from talkinghead.formats.mesh.face import LIDS, Face, depth_at
from talkinghead.formats.mesh.part import Part, Texture, sheet
from talkinghead.formats.mesh.portrait import Portrait
from talkinghead.render.masks import remap

IRISES = {"Left": lm.LEFT_IRIS, "Right": lm.RIGHT_IRIS}
CELLS, PIXELS = 14, 192  # along each side of the patch and of its texture
BEHIND_LIDS = 0.014  # eye spans
MARGIN = 0.04
PLAIN_WHITE, PLAIN_IRIS, PUPIL = (232, 228, 222), (96, 84, 72), (14, 12, 12)


def eye_part(face: Face, side: str, portrait: Portrait | None) -> Part:
    upper, lower = LIDS[side]
    outline, iris = face.seen[upper + lower[-2:0:-1], :2], IRISES[side]
    centre = face.seen[iris, :2]
    radius = max(float(np.linalg.norm(face.seen[iris + 1 : iris + 5, :2] - centre, axis=1).mean()), 0.02)
    looks = face.moves[:, iris, :2] * np.char.startswith(SHAPES, "eyeLook")[:, None]
    room = radius + np.abs(looks).max(0)
    low, high = np.minimum(outline.min(0), centre - room) - MARGIN, np.maximum(outline.max(0), centre + room) + MARGIN

    def places(count: int) -> np.ndarray:
        return np.stack(np.meshgrid(*np.linspace(low, high, count).T), -1)

    def behind_skin(flat: np.ndarray) -> np.ndarray:
        # Where it is hidden it falls away, so that no frown or squint brings the skin down to it.
        hidden = (-_inside(flat, outline)).clip(0)
        return np.concatenate([flat, (depth_at(face.rest, flat) - BEHIND_LIDS - 0.7 * hidden)[..., None]], -1)

    flat = places(CELLS + 1)
    # The iris moves whole and the patch's border stays, while the white between them gives.
    free = np.minimum((flat - low) / (centre - radius - low), (high - flat) / (high - centre - radius)).clip(0, 1)
    points, moves = behind_skin(flat), np.zeros((len(SHAPES), *flat.shape[:2], 3))
    for shape in np.flatnonzero(np.abs(looks).max(1) > 0.01):
        moves[shape] = behind_skin(flat + free * looks[shape]) - points
    image = _picture(places(PIXELS), outline, centre, radius, face, portrait)
    texture = Texture(image, ((flat - low) / (high - low) * (PIXELS - 1)).reshape(-1, 2))
    return Part(f"Eye{side}", points.reshape(-1, 3), sheet(points), moves.reshape(len(SHAPES), -1, 3), texture)


def _inside(flat: np.ndarray, outline: np.ndarray) -> np.ndarray:
    """How far each place lies inside the outline; outside it, less than 0."""
    contour = outline.astype(np.float32)
    distances = [cv2.pointPolygonTest(contour, place, True) for place in flat.reshape(-1, 2).tolist()]
    return np.reshape(distances, flat.shape[:-1])


def _picture(
    flat: np.ndarray, outline: np.ndarray, centre: np.ndarray, radius: float, face: Face, portrait: Portrait | None
) -> np.ndarray:
    """The portrait's eye, with the white and the iris carried on under the lids."""
    out = np.linalg.norm(flat - centre, axis=-1) / radius
    stops = np.array([0, 0.3, 0.42, 0.65, 0.92, 1.08])
    colours = np.array([PUPIL, PUPIL, PLAIN_IRIS, PLAIN_IRIS, PLAIN_IRIS, PLAIN_WHITE], float)
    seen, known = np.zeros((*out.shape, 3)), np.zeros(out.shape)
    if portrait is not None:
        pixels = portrait.pixels(np.dstack([flat, depth_at(face.seen, flat)])).astype(np.float32)
        seen = remap(portrait.picture, pixels, cv2.INTER_CUBIC)
        known = smoothstep(_inside(flat, outline), 0.006, 0.02)
        for stop in range(len(stops) - 1):
            if (ring := (known > 0.5) & (np.abs(out - stops[stop] + 0.05) < 0.12)).any():
                colours[stop] = np.median(seen[ring], 0)
        if (white := (known > 0.5) & (out > 1.1)).any():
            colours[-1] = np.percentile(seen[white], 65, axis=0)
    drawn = np.dstack([np.interp(out, stops, channel) for channel in colours.T])
    return (drawn + (seen - drawn) * known[..., None]).round().astype(np.uint8)
