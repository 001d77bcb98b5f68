"""Draws pairs of pictures of one person, and warps the one that plays the portrait onto the other, in batches."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from talkinghead.face import landmarks as lm
from talkinghead.render.masks import blurred
from talkinghead.render.mouth import look
from talkinghead.render.plane import Grid
from talkinghead.training.workspace import Arrays

# Lengths are in eye spans, and places in the face plane from the base of the nose.
CROP = Grid(-0.78, -0.24, 0.0075, 208, 168)  # what is kept of each picture
FIELD = Grid(-0.78, -0.24, 0.025, 63, 51)  # on which the warp is worked out
COLUMNS, ROWS, STEP = 2 * look.COLUMNS, 2 * look.ROWS, look.STEP / 2  # of the frames that are composed
HALF_ROW = 0.3
CONTROL_SPACING = 0.085
SHARP = 0.4  # the sharpness of good footage
MAX_TURN_DEG = 7  # between the two pictures of a pair
PARTED_PORTRAITS = 0.3  # how often they are drawn, beside closed ones


def sample(values: Tensor, grid: Grid, places: Tensor, mode: str = "bilinear") -> Tensor:
    """(batch, channels, ...) values on a grid, at (batch, 2, rows, columns) places."""
    x, y = (places[:, 0] - grid.left) / (grid.columns - 1), (places[:, 1] - grid.top) / (grid.rows - 1)
    return functional.grid_sample(values, torch.stack([x, y], -1) * (2 / grid.step) - 1, mode, "border", True)


def eased(x: Tensor, half_width: Tensor | float) -> Tensor:
    t = (x / (2 * half_width) + 0.5).clamp(0, 1)
    return t * t * (3 - 2 * t)


class Pair(NamedTuple):
    """Each is a batch."""

    portrait: Tensor  # on CROP
    real: Tensor
    light: Tensor  # of the portrait
    fields: Tensor  # on FIELD: for each lip, the step to the portrait's skin, and how much of it is expression
    lips: Tensor  # (2 lips, COLUMNS, 2) in the real picture
    rows: Tensor  # the height and the arch of each row of teeth there
    middle: Tensor  # where the canvas has its middle column, and the base of the nose

    def edges(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """At (batch, 1, rows, columns) values of x: the y of each lip, and the distance beside the corners."""
        left, right = self.lips[:, 0, ::40, 0, None, None, None].unbind(1)
        along = (2 * (x - left) / (right - left) - 1)[:, 0]
        places = torch.stack([along, torch.zeros_like(along)], -1)
        upper, lower = functional.grid_sample(self.lips[:, :, None, :, 1], places, "bilinear", "border", True).split(
            1, 1
        )
        return upper, lower, torch.maximum(left - x, x - right)

    def warped(self, places: Tensor, below: Tensor) -> tuple[Tensor, Tensor]:
        """The portrait's skin at places of the real picture, and its flow. `below` is the lower lip's share."""
        upper, lower = sample(self.fields, FIELD, places).split(4, 1)
        step, flow = torch.lerp(upper, lower, below).split(2, 1)
        return sample(self.portrait, CROP, places + step, "bicubic").clamp(0, 1), flow


def _controls(neutral: np.ndarray) -> list[list[int]]:
    """The points of the mesh that carry the skin above the cut between the lips, and those that carry it below."""
    points, chosen = neutral[:, :2], lm.UPPER_OUTER + lm.LOWER_OUTER[1:-1]
    for index in lm.OVAL + list(range(lm.SKIN_COUNT)):
        apart = np.linalg.norm(points[chosen] - points[index], axis=1).min() > CONTROL_SPACING
        if apart and index not in lm.LIPS and points[index, 1] < points[lm.NOSE_BASE, 1] + 0.25:
            chosen.append(index)
    beside, below = np.abs(points[:, 0]) > 0.34, points[:, 1] < points[lm.UPPER_LIP_EDGE, 1]
    skin = [n for n in chosen if n not in lm.LIPS]
    return [
        outline + [n for n in skin if beside[n] or below[n] == side]
        for side, outline in enumerate((lm.UPPER_OUTER, lm.LOWER_OUTER))
    ]


def _sharpness(crops: np.ndarray) -> np.ndarray:
    """The mouth's fine detail over its coarse."""
    mouths = np.vstack(list(crops[:, 40:100, 70:138].mean(3, dtype=np.float32)))
    fine, coarse = blurred(mouths, 1), blurred(mouths, 3)
    return np.abs(mouths - fine).mean() / np.abs(fine - coarse).mean()


def _upper_row_held(source: Arrays) -> np.ndarray:
    """The rows of teeth. An upper row that is often seen is still there when it is too dark to be found."""
    rows = source["rows"].copy()
    seen = rows[:, 0, 0] > source["lips"][:, 0, 20, 1] + STEP
    if len(rows) > 2 and seen.mean() > 0.2:
        rows[~seen, 0] = np.quantile(rows[seen, 0], 0.35, axis=0)
    return rows


def _drawn(source: Arrays) -> tuple[np.ndarray, np.ndarray]:
    """The rows of a source's pairs, and their shares. Sharp pictures and wide mouths count for more."""
    gaps, count = source["lips"][:, 1, 20, 1] - source["lips"][:, 0, 20, 1], len(source["lips"])
    near = np.abs(source["angles"][:, None, :2] - source["angles"][:, :2]).max(2) < MAX_TURN_DEG * (1 + (count == 2))
    pairs = np.argwhere(near & source["portrait"][:, None] & (~np.eye(count, dtype=bool) | (count == 1)))
    first, second = pairs.T
    shares = (0.4 + 7 * gaps[second].clip(0, 0.3)) * np.where(gaps[first] > 0.03, PARTED_PORTRAITS, 1)
    sharp = (_sharpness(source["crop"][gaps.argsort()[-8:]]) / SHARP).clip(0.4, 1.15) ** 3
    return pairs, shares * sharp * (1.3 * count**0.5 if count > 2 else 1) / max(len(pairs), 1)


class Pairs:
    """Sources are clips, or stills of one person. They stay on the device."""

    def __init__(self, sources: list[Arrays], neutral: np.ndarray, device: str) -> None:
        sources = [source | {"rows": _upper_row_held(source)} for source in sources]
        starts = np.cumsum([0] + [len(source["lips"]) for source in sources])
        pairs, shares = zip(*map(_drawn, sources), strict=True)
        self.pairs = np.concatenate([rows + start for rows, start in zip(pairs, starts, strict=False)])
        names = ("crop", "points", "head", "projection", "lips", "own_lips", "rows", "light")
        self.crops = {name: torch.from_numpy(np.concatenate([one[name] for one in sources])) for name in names}
        # Few of the speakers have dark skin, so they are drawn more often.
        tone = np.digitize(self.crops["light"][:, look.SKIN].mean(1).numpy()[self.pairs[:, 0]], (0.3, 0.42, 0.55))
        self.shares = np.cumsum(np.concatenate(shares) / np.sqrt(np.bincount(tone, np.concatenate(shares))[tone]))
        self.crops = {name: values.to(device) for name, values in self.crops.items()}
        self.controls = [torch.tensor(side, device=device) for side in _controls(neutral)]
        self.inner = torch.tensor([lm.UPPER_INNER, lm.LOWER_INNER], device=device)
        self.field = torch.from_numpy(FIELD.points()).flatten(0, 1).to(device)

    def draw(self, rng: np.random.Generator, count: int) -> Pair:
        rows = self.pairs[np.searchsorted(self.shares, self.shares[-1] * rng.random(count))]
        rows_there = torch.from_numpy(rows.T.copy()).to(self.field.device)
        then, now = ({name: values[some] for name, values in self.crops.items()} for some in rows_there)
        moves = (now["head"] - then["head"]) @ now["projection"]
        resting = now["points"] - moves
        corners = (resting[:, lm.MOUTH_LEFT, 0] + resting[:, lm.MOUTH_RIGHT, 0]) / 2
        portrait, real = (crops["crop"].permute(0, 3, 1, 2) / 255 for crops in (then, now))
        fields = torch.cat([self._field(then, now, moves, side) for side in (0, 1)], 1)
        middle = torch.stack([corners, resting[:, lm.NOSE_BASE, 1]], 1)
        return Pair(portrait, real, then["light"], fields, now["lips"], now["rows"], middle)

    def _field(self, then: dict[str, Tensor], now: dict[str, Tensor], moves: Tensor, side: int) -> Tensor:
        """By multiquadrics, as the renderer carries the skin."""
        used, edge = self.controls[side], now["lips"][:, side, ::4]
        places = torch.cat([now["points"][:, used], edge], 1)
        sources = torch.cat([then["points"][:, used], then["own_lips"][:, side, ::4]], 1)
        flows = -torch.cat([moves[:, used], moves[:, self.inner[side]]], 1)

        def kernel(x: Tensor) -> Tensor:
            return 30 - (25 * torch.cdist(x, places)).square_().add_(1).sqrt_()

        system = kernel(places).double() + 0.1 * torch.eye(places.shape[1], device=places.device)
        weights = torch.linalg.solve_ex(system, torch.cat([sources - places, flows], 2).double())[0].float()
        return (kernel(self.field) @ weights).mT.unflatten(2, (FIELD.rows, FIELD.columns))
