"""Trains the painter on stills and video frames, by hiding the mouth."""

from itertools import groupby, islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from talkinghead.core.clock import FPS
from talkinghead.face.avatar import MAX_YAW_DEG, yaw_deg
from talkinghead.face.rig import Rig
from talkinghead.media.footage import read_frames
from talkinghead.media.image import read_image
from talkinghead.render.masks import blurred, grey
from talkinghead.render.mouth.edges import enamel, find_lips, lip_colour, meshed_lips
from talkinghead.render.mouth.painter import Painter, canvas, guides, light_of
from talkinghead.render.plane import FacePlane
from talkinghead.training.footage import still_meshes, video_tracks
from talkinghead.training.workspace import Arrays, Workspace, progress

STEPS, BATCH = 3000, 16
CLIPS_EACH = 4  # of one speaker
GAPS = (0.035, 0.4)  # eye spans
FIELDS = ("picture", "guide", "light", "gap")


def _example(image: np.ndarray, points: np.ndarray, rig: Rig) -> list[Arrays]:
    plane = FacePlane(points, rig.neutral)
    if not GAPS[0] < meshed_lips(plane).gap < GAPS[1] or abs(yaw_deg(points)) > MAX_YAW_DEG:
        return []
    lips = find_lips(plane, image)
    grid = canvas(lips)
    picture = plane.crop(image, grid)
    teeth = enamel(picture, lip_colour(plane, picture, grid))
    teeth = blurred((teeth > 0.4).astype(np.float32), 0.5)
    values = (picture, guides(lips, grid, teeth), light_of(plane, image), np.array(lips.gap))
    return [dict(zip(FIELDS, values, strict=True))]


def _stacked(examples: list[Arrays]) -> Arrays:
    return {name: np.stack([one[name] for one in examples]).astype(np.float16) for name in FIELDS if examples}


def _sources(work: Workspace, rig: Rig) -> list[Arrays]:
    """The open mouths of each still and each clip."""
    meshes, tracks = still_meshes(work), video_tracks(work)

    def of_still(path: Path) -> Arrays:
        return _stacked(_example(read_image(path), meshes[path], rig))

    def of_video(path: Path) -> Arrays:
        pairs = list(zip(read_frames(path, FPS), tracks[path], strict=True))[::2]
        return _stacked([one for frame, points in pairs for one in _example(frame, points, rig)])

    videos = [path for _, paths in groupby(tracks, lambda path: path.parent) for path in islice(paths, CLIPS_EACH)]
    found = [work.cached("mouths", path, of_still) for path in progress(meshes, "cropping stills")]
    found += [work.cached("mouths", path, of_video) for path in progress(videos, "cropping videos")]
    return [source for source in found if source]


def _shares(sources: list[Arrays]) -> np.ndarray:
    """Smiles on light skin are most of the data; wide mouths and dark skin are drawn more often to make up."""
    shares = np.concatenate([np.full(len(one["gap"]), len(one["gap"]) ** -0.5) for one in sources])
    guide, light = (np.concatenate([one[name] for one in sources]).astype(np.float32) for name in ("guide", "light"))
    cavity = 1 - guide[..., 2].sum((1, 2)) / guide[..., 1].sum((1, 2)).clip(1)
    shares *= (0.3 + cavity) * (0.5 + 6 * np.concatenate([one["gap"] for one in sources]).clip(0, 0.22))
    tone = np.digitize(grey(light[None, :, :3])[0], (0.3, 0.42, 0.55))
    shares /= np.sqrt(np.bincount(tone, shares)[tone])
    return shares / shares.sum()


def _recoloured(picture: Tensor, light: Tensor) -> tuple[Tensor, Tensor]:
    """Other exposures, tints and saturations, down to black and white."""
    count = len(picture)
    gain = (0.2 * torch.randn(count, 1, 1) - 0.05 + 0.07 * torch.randn(count, 1, 3)).exp().to(picture.device)
    saturation = ((0.6 + 0.7 * torch.rand(count, 1, 1)) * (torch.rand(count, 1, 1) > 0.1)).to(picture.device)

    def change(colours: Tensor) -> Tensor:
        lit = colours.reshape(count, -1, 3) * gain
        return torch.lerp(lit.mean(-1, keepdim=True), lit, saturation).clamp(0, 1).reshape(colours.shape)

    return change(picture), change(light)


def train_painter(work: Workspace, rig: Rig) -> None:
    sources = _sources(work, rig)
    data = {name: np.concatenate([one[name] for one in sources]) for name in FIELDS}
    shares = _shares(sources)
    torch.manual_seed(0)
    painter = Painter()

    def loss_of(rng: np.random.Generator) -> Tensor:
        chosen = rng.choice(len(shares), BATCH, p=shares)
        picture, guide, light = work.batch(tuple(data[name][row] for name in FIELDS[:3]) for row in chosen)
        if rng.random() < 0.5:
            picture, guide = picture.flip(2), guide.flip(2)
        picture, light = _recoloured(picture, light)
        teeth, cavity = painter(picture, guide, light)
        opening, toothed = guide[..., 1:2].square(), (guide[..., 2:3] / guide[..., 1:2].clamp(min=1e-3)).clamp(0, 1)
        error = torch.lerp(cavity, teeth, toothed) - picture
        tint = error - error.mean(-1, keepdim=True)  # the eye forgives a wrong brightness sooner than a wrong hue
        # Each colour is read a little beyond where it was seen, so it must carry on smoothly.
        rough = sum(colour.diff(dim=axis).abs().mean() for colour in (teeth, cavity) for axis in (1, 2))
        return ((error.abs() + 2 * tint.abs()) * opening).sum() / (3 * opening.sum()) + 0.15 * rough

    work.optimise("painter", painter, loss_of, STEPS, 3e-3)
    painter.write(work.out / "painter")
