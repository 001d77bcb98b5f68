"""Cuts the lower face out of footage and stills, with what training must know of each picture."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import angles_deg, lip_gap, mouth_width, smoothstep
from talkinghead.render.mouth import look
from talkinghead.render.mouth.edges import Lips, coverage, enamel, find_lips, meshed_lips
from talkinghead.render.plane import FacePlane, Grid
from talkinghead.training.mouth.pairs import CROP, HALF_ROW, STEP
from talkinghead.training.workspace import Arrays

FRAMES = (130, 1000)  # of a clip: every second one up to the first number, and every eighth up to the second
CLOSED_PORTRAITS, PARTED_PORTRAITS = 8, 3
CLOSED, OPEN = 0.015, 0.04  # lip gaps, in eye spans
NEUTRAL, SMILING = "london_neutral", "london_smiling"  # sets of stills
TOOTH = 0.3  # how much like enamel a tooth looks at least
ARCHES = (-0.8, -0.3, 0.2, 0.7)  # a biting edge at x lies this times x squared lower


def clip_crops(frames: Iterable[np.ndarray], points: np.ndarray, neutral: np.ndarray) -> Arrays:
    """Some of a clip's frames. Wide mouths are preferred, and a few of the frames can play the portrait."""
    found = np.flatnonzero(np.isfinite(points[:, 0, 0]))
    planes, rng = [FacePlane(one, neutral) for one in points[found]], np.random.default_rng(0)
    gaps, widths = (np.array([measure(plane.head) for plane in planes]) for measure in (lip_gap, mouth_width))
    restful = np.argsort(gaps.clip(CLOSED / 2) + np.abs(widths - np.median(widths)) / 4)[: max(len(gaps) // 8, 1)]
    parted = np.argsort(gaps + widths)[-len(gaps) // 5 :]
    portraits = {*rng.permutation(restful)[:CLOSED_PORTRAITS], *rng.permutation(parted)[:PARTED_PORTRAITS]}
    wanted = 0.04 + gaps.clip(0) + np.abs(widths - np.median(widths))
    count = min(len(gaps) // 2 + 1, int(np.clip(len(gaps) // 8, *FRAMES)))
    used = {found[row]: row for row in {*portraits, *rng.choice(len(gaps), count, False, wanted / wanted.sum())}}
    numbered = ((n, frame) for n, frame in enumerate(frames) if n in used)
    return _stacked([_cropped(frame, planes[used[n]], used[n] in portraits) | {"frame": n} for n, frame in numbered])


def other_pose(path: Path, stills: Iterable[Path]) -> list[Path]:
    """The same person's smile for their neutral face. A name begins with their number."""
    others = [other for other in stills if (path.parent.name, other.parent.name) == (NEUTRAL, SMILING)]
    return [other for other in others if other.stem.partition("_")[0] == path.stem.partition("_")[0]]


def still_crops(pictures: list[tuple[np.ndarray, FacePlane]]) -> Arrays:
    """Of one person. A single picture is its own portrait, and teaches only the inside of an open mouth."""
    if len(pictures) == 1 and lip_gap(pictures[0][1].head) < OPEN:
        return {}
    crops = _stacked([_cropped(image, plane, True) | {"frame": 0} for image, plane in pictures])
    return crops | {"own_lips": crops["lips"]} if len(pictures) == 1 else crops


def _stacked(crops: list[dict]) -> Arrays:
    return {name: np.stack([one[name] for one in crops]) for name in crops[0]}


def _cropped(image: np.ndarray, plane: FacePlane, portrait: bool) -> dict:
    """Places are in the face plane, from the base of the nose."""
    nose, lips = plane.points[lm.NOSE_BASE], meshed_lips(plane)
    crop = plane.crop(image, Grid(CROP.left + nose[0], CROP.top + nose[1], CROP.step, CROP.columns, CROP.rows))
    own = find_lips(plane, image) if portrait else lips
    grid = Grid.around(plane.points[lm.LIPS], 0.03, STEP)
    mouth = plane.crop(image, grid).clip(0, 1)
    lip = np.median(grid.sample(mouth, plane.points[lm.LOWER_LIP_RUNS[2][2:-2]][None])[0], 0)
    values = {
        "points": plane.points - nose,
        "head": plane.head - plane.head[[lm.NOSE_TIP, lm.NOSE_BRIDGE]].mean(0),
        "projection": plane.projection,
        "angles": angles_deg(plane.placement.rotation),
        "lips": np.stack([lips.upper, lips.lower]) - nose,
        "own_lips": np.stack([own.upper, own.lower]) - nose,
        "rows": _rows(enamel(mouth, lip), lips, grid) - [[nose[1], 0]],
        "light": look.light_of(plane, image) if portrait else np.zeros((look.LIGHTS, 3)),
    }
    pixels = (255 * crop.clip(0, 1)).round().astype(np.uint8)
    return {name: np.asarray(value, np.float32) for name, value in values.items()} | {
        "crop": pixels,
        "portrait": portrait,
    }


def _rows(toothed: np.ndarray, lips: Lips, grid: Grid) -> np.ndarray:
    """The height and the arch of the biting edge of each of the two rows that best explain the teeth."""
    x = grid.xs - lips.upper[:, 0].mean()
    inside = coverage(grid.ys[:, None], *lips.heights(grid.xs), STEP)
    worth = (toothed - TOOTH) * inside * np.exp(-np.square(x / 0.16)) * smoothstep(np.abs(x), HALF_ROW, 0.2)
    top = float(lips.upper[len(lips.upper) // 2, 1])
    heights = np.arange(top - 0.015, top + lips.gap + 0.02, STEP / 3)
    lines = heights[:, None] + np.multiply.outer(ARCHES, x**2)[:, None]  # (arches, heights, columns)
    places = np.stack(np.broadcast_arrays(grid.xs, lines - STEP / 2), -1).reshape(-1, grid.columns, 2)
    above = grid.sample(worth.cumsum(0).astype(np.float32), places).sum(1).reshape(len(ARCHES), -1)
    # Where the rows meet, no dark gap tells them apart. Then the upper one has the larger share.
    usual = top + min(0.7 * lips.gap, 0.1)
    upper, lower = above - 150 * (heights - usual) ** 2, -above - 20 * (heights - usual) ** 2
    middle, side = (lines[..., np.abs(x - place).argmin()].ravel() for place in (0, 0.2))
    apart = (middle[:, None] <= middle + 1e-4) & (side[:, None] <= side + 1e-4)
    both = np.where(apart, upper.reshape(-1, 1) + lower.ravel(), -np.inf)
    arches, places = np.divmod(np.unravel_index(both.argmax(), both.shape), len(heights))
    return np.column_stack([heights[places], np.array(ARCHES)[arches]])
