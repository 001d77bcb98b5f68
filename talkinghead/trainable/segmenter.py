"""The network that tells what is in front of a face, and guesses the face behind it."""

import torch
from torch import Tensor
from torch.nn import functional

from talkinghead.render.front.network import MIDDLE
from talkinghead.trainable.layers import Network, register_to_config
from talkinghead.trainable.unet import UNet


class Segmenter(Network):
    @register_to_config
    def __init__(self, widths: tuple[int, ...] = (20, 32, 48, 64, 96)) -> None:
        super().__init__()
        self.unet = UNet(24, 16, widths)

    def forward(self, picture: Tensor) -> tuple[Tensor, Tensor]:
        """From (batch, 3, SIDE, SIDE) pictures of VIEW: the logit of a pixel being covered, and the bare face."""
        middle = picture[:, :, *MIDDLE]
        mean, spread = middle.mean((2, 3), keepdim=True), middle.std((1, 2, 3), keepdim=True) + 0.03
        x = (picture - mean) / spread
        x = torch.cat([x, x.flip(3)], 1)  # the other side of a face shows what is missing on this one
        x = functional.pixel_shuffle(self.unet(functional.pixel_unshuffle(x, 2)), 2)
        return x[:, :1] - 3, mean + spread * x[:, 1:]
