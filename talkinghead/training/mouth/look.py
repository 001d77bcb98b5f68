"""Teaches the mouth's look to turn a warped portrait into the real frame."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, interpolate

from talkinghead.render.mouth import look
from talkinghead.trainable.look import Look, clues
from talkinghead.training.mouth.canvas import laid_out
from talkinghead.training.mouth.film import filmed, fleshy
from talkinghead.training.mouth.pairs import Pair
from talkinghead.training.mouth.reader import Reader
from talkinghead.training.mouth.variety import Variety

# Film blurs lips and teeth into the throat, so a darker one is nearer to what the camera saw: its 40th percentile.
LEAN = 0.2


def _slopes(error: Tensor, counts: Tensor) -> Tensor:
    error = error.mean(1, keepdim=True)
    return (counts[:, :, 1:] * error.diff(dim=2).abs()).mean() + (counts[..., 1:] * error.diff(dim=3).abs()).mean()


class Lesson(nn.Module):
    """The network, and the reader that trains beside it. Called with pairs, it gives their loss."""

    def __init__(self, network: Look, variety: float = 1) -> None:
        super().__init__()
        self.network, self.reader, self.variety = network, Reader(), variety

    def forward(self, pair: Pair) -> Tensor:
        variety = Variety(pair.light, self.variety)
        laid = laid_out(pair, variety)
        read = self.reader(pair, laid, variety.scale[:, 0, 0, 0].sign())
        film = filmed(self.network, pair, variety, laid, read)
        counts = interpolate(self.network.window[None, None], scale_factor=2) * (
            0.5 + 3 * (-laid.off_lips / 0.04).exp()
        )
        error = (film.made + 0.15).log() - (laid.real + 0.15).log()
        tint = error - error.mean(1, keepdim=True)  # the eye forgives a wrong brightness sooner than a wrong hue
        pixels = (counts * (error.abs() + 1.5 * tint.abs() + LEAN * film.cavity * error)).mean()
        slopes = _slopes(error, counts) + _slopes(avg_pool2d(error, 2), avg_pool2d(counts, 2))
        return 3 * pixels + 2 * slopes + film.cost + read.cost

    @torch.no_grad()
    def fit_recipes(self, batches: Iterable[Pair]) -> None:
        """Finds the usual colours of flesh, throat and teeth in a picture's light, by least squares."""
        known, found, count = map(torch.cat, zip(*map(self._colours, batches), strict=True))
        for part, recipe in enumerate(self.network.recipes):
            x, y = ((count[:, part, None, None] ** 0.5 * z).flatten(0, 1) for z in (known, found[:, part, :, None]))
            ridge = 3e-3 * (count[:, part].sum() + 1) * torch.eye(look.CLUES, device=x.device)
            recipe.copy_(torch.linalg.solve(x.T @ x + ridge, x.T @ y)[:, 0])

    def _colours(self, pair: Pair) -> tuple[Tensor, Tensor, Tensor]:
        """The clues in each picture's light, the logarithms of its three colours over the skin's, and their weights."""
        variety = Variety(pair.light)
        laid = laid_out(pair, variety)
        cavity, teeth, _ = self.reader(pair, laid, variety.scale[:, 0, 0, 0].sign()).parts.split(1, 1)
        colours = (laid.real - look.HAZE * laid.light[:, look.BLACK, :, None, None]).clamp(min=0.01)
        parts = torch.cat([cavity * fleshy(laid), cavity * (1 - fleshy(laid)), teeth], 1)
        # The middle of a tooth is its brightest, and has none of the lips' colour blurred into it.
        middles = teeth * (colours[:, 1:2] / (colours[:, 1:2] * teeth).amax((2, 3), True).clamp(min=0.01)) ** 6
        weights = torch.cat([parts[:, :2], middles], 1)
        means = torch.einsum("bpyx,bcyx->bpc", weights, colours.log()) / (weights.sum((2, 3))[..., None] + 1e-6)
        skin = (laid.light[:, look.SKIN, None] + 0.03).log()
        return clues(laid.light)[0].mT, means - skin, (parts.sum((2, 3)) / 150).clamp(max=1) ** 2
