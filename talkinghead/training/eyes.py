"""Trains the lid painter on blinks. The footage has few people, so most of the variety is added here."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from talkinghead.core.errors import InputError
from talkinghead.face.rig import Rig
from talkinghead.render.eyes.network import BLACK, COLUMNS, ROWS
from talkinghead.trainable.lids import Closed, LidPainter, inside, rows_below
from talkinghead.training.dice import Dice, blurred, regraded
from talkinghead.training.eyes_footage import eye_pairs
from talkinghead.training.workspace import Arrays, Workspace

STEPS, BATCH = 1600, 16
HELD_OUT = 8  # one speaker in so many
DARK_SKIN = 0.42  # a lower mean of the colours around the eye
SHARP_SPAN = 150  # pixels, from which on a face counts in full


def _shares(pairs: Arrays) -> np.ndarray:
    """Each speaker counts about alike, and more for sharp footage, for lids that really meet, and for dark skin."""
    shares = np.bincount(pairs["speaker"])[pairs["speaker"]] ** -0.75
    shares *= (pairs["span"] / SHARP_SPAN).clip(max=1) * np.interp(pairs["ratio"], (0.22, 0.45, 0.6), (1, 0.3, 0.08))
    shares *= 1 + (pairs["pictures"][:, 1].mean((1, 2, 3)) < 255 * DARK_SKIN)
    return shares / shares.sum()


def _read(pictures: Tensor, x: Tensor, y: Tensor) -> Tensor:
    places = torch.stack(torch.broadcast_tensors(x / (COLUMNS - 1), y / (ROWS - 1)), -1)[:, 0]
    return functional.grid_sample(pictures, 2 * places - 1, "bicubic", "border", align_corners=True)


def _reshaped(dice: Dice, pictures: Tensor, runs: Tensor) -> tuple[Tensor, Tensor]:
    """Larger, rounder and slanted eyes. `runs` are the three of the lids, and the closed edge."""
    x, y = (torch.arange(n, device=runs.device) for n in (COLUMNS, ROWS))
    size = dice.between(0.8, 1.1)
    height, x = size * dice.between(0.72, 1.08), x - COLUMNS / 2
    shift = 0.58 * ROWS * (1 - height) + dice.normal(1.2) + dice.normal(0.06) * x
    x = COLUMNS / 2 + size * x + dice.normal(1)
    runs = _read(runs[:, :, None], x, 0 * x)[:, :, 0]
    rows = (runs - shift[:, 0]) / height[:, 0]
    return _read(pictures, x, height * y[:, None] + shift), torch.cat([rows[:, :2], runs[:, 2:3], rows[:, 3:]], 1)


def _made_up(dice: Dice, pictures: Tensor, lids: Tensor, edge: Tensor) -> Tensor:
    """Eye shadow, liner and long lashes, on the open eye and the closed one alike."""
    along = lids[:, 2, None, None]
    over, down = -rows_below(lids[:, 0]), rows_below(edge)
    width = (3 * (1.25 - along.abs())).clamp(0, 1)
    top = ((dice.between(7, 15) * width - over) / 9).clamp(0, 1) * (1.3 - along**2).clamp(0, 1)
    tint = dice.chance(0.2) * (dice.normal(0.16, 3) + dice.between(-0.35, 0.15))
    liner = dice.chance(0.3) * dice.between(0.6, 2.8) * width * (1 + 0.4 * along)
    length = dice.between(2, 6) * width * (1 + 0.4 * along) + 0.01
    strands, depth = dice.chance(0.4) * dice.between(0.3, 1, 1, 1, COLUMNS) * width, dice.between(0.6, 0.9)

    def painted(picture: Tensor, height: Tensor, outward: Tensor) -> Tensor:
        lid = (height + 0.5).clamp(0, 1)
        lashes = (1 - outward / length).clamp(0, 1) * (outward + 0.5).clamp(0, 1) * strands
        return (
            picture * (tint * top * lid).exp() * (1 - depth * torch.maximum((liner - height).clamp(0, 1) * lid, lashes))
        )

    return torch.cat([painted(pictures[:, :3], over, over), painted(pictures[:, 3:], -down, 1.2 * down)], 1)


def _darkened(dice: Dice, pictures: Tensor, lids: Tensor) -> Tensor:
    """Darker skin. Unlike a darker room, it leaves the white of the eye and the skin's shine."""
    amount = (
        dice.chance(0.45) * dice.between(0.3, 1) * (pictures.mean((1, 2, 3), keepdim=True) / 0.17).log().clamp(min=0)
    )
    gain = (-amount * (1 + dice.between(0, 0.4) * torch.arange(3, device=lids.device)[:, None, None] / 2)).exp()
    opened, closed = pictures.split(3, 1)
    usual, shine = closed.mean((1, 2, 3), keepdim=True), amount * dice.between(0, 0.7)
    dark = [one * gain + shine * (one.mean(1, keepdim=True) - usual).clamp(min=0) for one in (opened, closed)]
    return torch.cat([torch.lerp(dark[0], opened, inside(lids, -0.5) * dice.between(0.3, 0.9)), dark[1]], 1)


def _crossed(dice: Dice, pictures: Tensor) -> Tensor:
    """The frame of glasses passes above or below the eye."""
    x = torch.linspace(-1, 1, COLUMNS, device=pictures.device)
    y = torch.arange(ROWS, device=pictures.device)[:, None]
    above = dice.chance(0.7)
    course = torch.lerp(dice.between(38, 48), dice.between(3, 16), above) + dice.normal(3) * x
    course = course + (2 * above - 1) * dice.between(0, 9) * x**2
    alpha = dice.chance(0.2) * (dice.between(0.7, 3) - (y - course).abs()).clamp(0, 1)
    return torch.lerp(pictures, (dice.between(0, 0.8) ** 2 * dice.between(0.5, 1, 3)).repeat(1, 2, 1, 1), alpha)


def varied(dice: Dice, pictures: Tensor, runs: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The open eye, its lids, the closed eye and its edge, as another person in another picture might have them."""
    pictures, runs = _reshaped(dice, pictures, runs)
    lids, edge = runs[:, :3], runs[:, 3]
    # Portraits are sharper than film, and have more contrast.
    pictures = (pictures + dice.between(0, 1.2) * (pictures - blurred(pictures))).clamp(min=0.01)
    light = pictures.unflatten(1, (2, 3)).mean(2).repeat_interleave(3, 1)
    pictures = pictures * (light / light.mean((1, 2, 3), keepdim=True)) ** dice.between(0, 0.5)
    pictures = _crossed(dice, _darkened(dice, _made_up(dice, pictures, lids, edge), lids))
    opened, closed = regraded(dice, pictures.clamp(0, 1)).split(3, 1)
    opened = opened * (1 + dice.between(0, 0.06) * dice.normal(1, 1, ROWS, COLUMNS))
    slip = torch.cat([dice.normal(0.7, 2), 0 * dice.normal(1)], 1)[..., 0]  # of the mesh
    return opened.clamp(0, 1), lids + slip, closed, edge


def errors(made: Closed, opened: Tensor, lids: Tensor, closed: Tensor, edge: Tensor) -> tuple[Tensor, Tensor]:
    """Of the colours around the eye, as a logarithm, and of the edge, in pixels."""
    # The real eye is bent to the guessed edge, or doubt about the edge would blur the lashes.
    guess = made.edge.detach()
    bend = (edge - guess)[:, None, None] * (1 - rows_below(guess).abs() / 12).clamp(min=0)
    x, y = (torch.arange(n, device=edge.device) for n in (COLUMNS, ROWS))
    real = _read(closed, x + 0 * bend, y[:, None] + bend).clamp(min=0)
    error = (made.over(opened).clamp(min=0) + BLACK).log() - (real + BLACK).log()
    error = error.abs() + 2 * (error - error.mean(1, keepdim=True)).abs()  # a wrong hue shows most
    near, between = inside(lids, 4) + inside(lids, 12), (lids[:, 2].abs() < 1).float()
    return (error.mean(1, keepdim=True) * near).sum() / near.sum(), (
        (made.edge - edge).abs() * between
    ).sum() / between.sum()


def tensors(pairs: Arrays, device: str) -> tuple[Tensor, Tensor]:
    pictures = torch.from_numpy(pairs["pictures"]).permute(0, 1, 4, 2, 3).flatten(1, 2) / 255
    runs = torch.from_numpy(np.concatenate([pairs["lids"], pairs["edge"][:, None]], 1)).float()
    return pictures.to(device), runs.to(device)


def fit_lids(work: Workspace, pairs: Arrays) -> LidPainter:
    (pictures, runs), shares = tensors(pairs, work.device), _shares(pairs)
    torch.manual_seed(0)
    painter, batch = LidPainter(), min(BATCH, work.steps(STEPS))

    def loss_of(rng: np.random.Generator) -> Tensor:
        chosen = torch.from_numpy(rng.choice(len(shares), batch, p=shares)).to(work.device)
        opened, lids, closed, edge = varied(Dice(batch, work.device), pictures[chosen], runs[chosen])
        made = painter(opened, lids)
        colours, shape = errors(made, opened, lids, closed, edge)
        # The lashes' layer must hold the dark line, and the portrait's own sharp pixels must stay where they can.
        light = (made.skin + BLACK).log()
        rough = (light.diff(dim=2).abs() * (rows_below(made.edge.detach())[:, :, 1:] + 4).clamp(0, 1)).mean()
        rough = rough + 0.3 * light.diff(dim=3).abs().mean() + made.gain.diff(dim=2).abs().mean()
        return colours + 0.03 * shape + 1.5 * rough + 0.03 * (made.share.mean() + made.lashes.mean())

    work.optimise("lids", painter, loss_of, STEPS, 3e-3, decay=0.1)
    return painter


def train_lids(work: Workspace, rig: Rig) -> dict[str, float]:
    pairs = eye_pairs(work, rig.neutral)
    if not pairs:
        raise InputError(f"{work.data}: nobody blinks in these videos. Add footage in which people do.")
    held = pairs["speaker"] % HELD_OUT == 0
    painter = fit_lids(work, pairs if held.all() else {name: values[~held] for name, values in pairs.items()})
    pictures, runs = tensors({name: values[held] for name, values in pairs.items()}, work.device)
    with torch.no_grad():
        opened, lids = pictures[:, :3], runs[:, :3]
        colours, edge = errors(painter(opened, lids), opened, lids, pictures[:, 3:], runs[:, 3])
    painter.half().write(work.out / "lids")
    return {"colour_error": round(colours.item(), 3), "edge_error_pixels": round(edge.item(), 2)}
