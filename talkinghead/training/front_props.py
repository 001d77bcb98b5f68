"""Draws things in front of faces, a batch at a time: microphones, hands, hair, glasses, and odd shapes.

A place is a complex number, x + iy, in the face plane. Each prop is its colours and its opacity.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional

from talkinghead.render.front.network import SIDE, STEP, VIEW
from talkinghead.training.dice import Dice, blurred

Prop = tuple[Tensor, Tensor]


def places_on(device: torch.device) -> Tensor:
    steps = STEP * torch.arange(SIDE, device=device)
    return torch.complex(VIEW.left + steps, VIEW.top + steps[:, None])


def _toward(angle: Tensor) -> Tensor:
    """The direction that is `angle` radians from straight down."""
    return torch.complex(angle.sin(), angle.cos())


class Props:
    def __init__(self, faces: Tensor, anchors: Tensor, scraps: Tensor) -> None:
        """`anchors` are the places of `front_faces.ANCHORS`, and `scraps` other pictures, to cut textures from."""
        self.faces, self.scraps, self.dice = faces, scraps, Dice(len(faces), str(faces.device))
        self.places = places_on(faces.device)
        *self.eyes, self.mouth_start, self.mouth_end, self.lip_top, self.lip_bottom = anchors.T[..., None, None, None]
        self.mouth, self.softness = (self.lip_top + self.lip_bottom) / 2, STEP * self.dice.between(0.7, 1.7)
        self.light = _toward(math.pi + self.dice.normal(0.9))

    def _near(self, place: Tensor, across: float, down: float) -> Tensor:
        return place + torch.complex(self.dice.normal(across), self.dice.normal(down))

    def _opacity(self, depth: Tensor) -> Tensor:
        return (depth / self.softness + 0.5).clamp(0, 1)

    def _rod(self, start: Tensor, end: Tensor, radius: Tensor, colours: Tensor, relief: Tensor) -> Prop:
        """A rod with round ends, shaded by the light."""
        along = ((self.places - start) / (end - start + 1e-4)).real.clamp(0, 1)
        outward = (self.places - start - along * (end - start)) / radius
        out = outward.abs()
        facing = 0.6 * (outward / self.light).real.clamp(-1, 1) + (1 - out**2).clamp(min=0).sqrt() - 0.8
        shine = self.dice.between(0, 0.6) ** 2 * relief * (3 * facing).clamp(0, 1) ** 4
        return colours * (relief * facing).exp() + shine, self._opacity((1 - out) * radius)

    def _cut(self, pictures: Tensor, centre: Tensor, zoom: Tensor) -> Tensor:
        """A turned and enlarged part of each picture, about a centre from -1 to 1."""
        places = centre + (self.places - 0.6j) * zoom * _toward(self.dice.between(0, 7))
        return functional.grid_sample(pictures, torch.view_as_real(places[:, 0]), "bilinear", "reflection", False)

    def _material(self, dark: float) -> Tensor:
        """Plastic, foam, wire mesh or a scrap of a picture. The share `dark` is nearly black."""
        dice, like = self.dice, self.faces
        colour = torch.lerp(dice.between(0.1, 1), dice.between(0, 1, 3), dice.chance(0.5))
        colour = torch.lerp(colour, dice.between(0.02, 0.2) + 0.03 * colour, dice.chance(dark))
        wires = self.places * _toward(dice.between(0, 7)) * dice.between(50, 230)
        mesh = dice.chance(0.4) * dice.between(0, 0.45) * (torch.maximum(wires.real.sin(), wires.imag.sin()) - 0.3)
        grain = dice.between(0, 0.5) ** 2 * (dice.clouds(SIDE // 2, like) + dice.clouds(12, like))
        scrap = self._cut(self.scraps, torch.complex(dice.between(0.6, 1), dice.between(-1, 1)), dice.between(0.2, 0.7))
        scrap = torch.lerp(scrap, scrap.flip(1), dice.chance(0.5))
        return torch.lerp((colour + mesh * (0.4 + colour)) * grain.exp(), scrap, dice.chance(0.2))

    def microphone(self) -> Prop:
        """In a hand or on a stand, or else small and on a headset's boom."""
        dice, worn = self.dice, self.dice.chance(0.2)
        radius = torch.lerp(dice.between(0.12, 0.42), dice.between(0.03, 0.1), worn)
        way = _toward(torch.lerp(dice.normal(0.7), (2 * dice.chance(0.5) - 1) * dice.between(1.6, 2.2), worn))
        tip = self._near(self.mouth + way * radius * dice.between(0.3, 1.6), 0.22, 0.13)
        neck, relief = tip + way * radius * dice.between(0, 1.3) ** 2, dice.between(0, 1.2)
        head = self._material(0.55)
        shaft = torch.lerp(self._material(0.7), head, dice.chance(0.3))
        handle = self._rod(neck, neck + 3 * way, radius * dice.between(0.2, 0.85), shaft, relief)
        return _stacked(handle, self._rod(tip, neck, radius, head, relief))

    def hand(self) -> Prop:
        """Up to five bent fingers on a palm, in about the face's own skin."""
        dice = self.dice
        cheek = self._cut(
            self.faces, torch.complex(dice.normal(0.15), -0.2 + dice.normal(0.03)), dice.between(0.05, 0.12)
        )
        skin = torch.lerp(cheek.mean((2, 3), keepdim=True), cheek, dice.between(0.1, 0.6))
        skin = skin * (dice.normal(0.15) + dice.normal(0.03, 3) + 0.07 * dice.clouds(14, skin)).exp()
        grain = dice.clouds(SIDE // 4, skin)
        skin = skin * (dice.between(0, 0.06) * (grain + dice.clouds(SIDE, skin))).exp()
        way, radius, relief = _toward(dice.normal(0.8)), dice.between(0.07, 0.115), dice.between(0.25, 0.9)
        tips, curl = self._near(self.mouth + 0.2 * way, 0.3, 0.22), dice.normal(0.6)
        knuckles, fist = tips + way * dice.between(0.3, 0.8), dice.chance(0.4)
        palm = knuckles + 0.35 * way
        hand = self._rod(palm, palm + 2 * _toward(dice.normal(0.4)), 4.2 * radius, skin, 0.6 * relief)
        for finger in (-1.5, -0.5, 0.5, 1.5, 2.8):
            root = knuckles + way * (1.9j * radius * finger + 0.06 * finger**2 + 0.1)
            first = way * _toward(curl / 2 + dice.normal(0.12)) / 1j
            length = (tips - knuckles).abs() * torch.lerp(
                dice.between(0.45, 0.65), dice.between(0.15, 0.35), fist * dice.chance(0.8)
            )
            joint = root - length * first
            end = joint - length * first * _toward(-curl + dice.normal(0.2)) / 1j
            lower, upper = (self._rod(*ends, radius, skin, relief) for ends in ((root, joint), (joint, end)))
            blend = ((self.places - joint) / (end - joint)).real.mul(4).add(0.5).clamp(0, 1)
            colours = torch.lerp(
                lower[0], upper[0], torch.where(lower[1] * upper[1] > 0, blend, (upper[1] > 0).float())
            )
            colours = colours * (1 + dice.between(0, 0.3) * self._opacity(0.7 * radius - (self.places - end).abs()))
            wrinkles = ((self.places - joint) / first).real + 0.01 * grain
            colours = colours * (1 - dice.between(0, 0.3) * (150 * wrinkles).cos() * (-((wrinkles / 0.06) ** 2)).exp())
            melts = ((self.places - root).abs() / (2.5 * radius) - 0.4).clamp(0, 1)  # into the palm
            colours = torch.lerp(colours, hand[0], hand[1] * (1 - melts))
            hand = _stacked(hand, (colours, torch.maximum(lower[1], upper[1])))
        return hand

    def hair(self) -> Prop:
        """A lock of wavy strands that falls across the face."""
        dice, strands = self.dice, 10
        through = torch.complex(dice.between(-0.55, 0.55), dice.between(-0.1, 0.7))
        local = (self.places - through) / _toward(dice.normal(0.45)) * 1j
        x, y = local.real, local.imag
        course = dice.normal(0.2) * y**2 + dice.between(0, 0.06) * (dice.between(3, 10) * y + dice.between(0, 7)).sin()
        offsets = dice.between(0.005, 0.05) * (dice.normal(1, strands) + dice.normal(1.2, strands) * y)
        widths = dice.between(0.004, 0.02) * dice.between(0.4, 1.3, strands)
        taper = (3 * (dice.between(0.2, 0.9) + dice.normal(0.15, strands) - y)).clamp(0, 1)
        each = (
            (1 - (x - course - offsets).abs() / (widths + STEP / 2)).clamp(0, 1)
            * (widths / STEP * 2).clamp(max=1)
            * taper
        )
        warm = torch.linspace(1, 0.55, 3, device=x.device)[:, None, None] ** dice.between(0, 1.6)
        tone = (each * dice.normal(0.35, strands)).sum(1, keepdim=True).clamp(-1, 0.6) + 0.2 * dice.clouds(10, x)
        return (0.04 + 0.85 * dice.between(0, 1) ** 3) * warm * tone.exp(), 1 - (1 - each).prod(1, keepdim=True)

    def shape(self) -> Prop:
        """A cup, a phone, a mask or a caption: anything with an outline."""
        dice = self.dice
        centre, size = self._near(self.mouth + 0.15j, 0.4, 0.3), dice.between(0.1, 0.55)
        local, power = (self.places - centre) * _toward(dice.between(0, 7)), dice.between(1.5, 7)
        out = (local.real.abs() ** power + (local.imag * dice.between(0.25, 1)).abs() ** power) ** (1 / power)
        depth = size - out + dice.between(0, 0.2) ** 2 * dice.clouds(10, out)
        return self._material(0.2) * (0.2 * dice.clouds(5, out)).exp(), self._opacity(depth)

    def glasses(self, dark: bool) -> Prop:
        """Dark or mirrored ones hide the eyes. Clear ones are only a frame and a tint."""
        dice, (right, left) = self.dice, self.eyes
        local = self._near(self.places - (right + left) / 2, 0.03, 0.02)
        x, y, apart = local.real.abs(), local.imag - dice.between(0, 0.07), (left - right).abs() / 2
        wide, tall, power = apart * dice.between(0.65, 0.98), dice.between(0.14, 0.28), dice.between(2, 5)
        across = (x - apart - dice.between(0, 0.06)) / wide
        down = (y - dice.between(-0.04, 0.05) * across) / tall
        across = across * (1 + dice.between(0, 0.25) * down.clamp(-1, 1))
        depth = (1 - (across.abs() ** power + down.abs() ** power) ** (1 / power)) * tall
        rim = dice.between(0.07, 0.23) ** 2
        bar = torch.minimum(0.004 + 0.6 * rim - (y + dice.between(0.2, 0.7) * tall).abs(), dice.between(0.7, 0.9) - x)
        lens = self._opacity(depth)
        frame = self._material(0.6), self._opacity(torch.maximum(depth + rim, bar)) * (1 - lens)
        tint = torch.lerp(dice.between(0.3, 1), dice.between(0.1, 1, 3), dice.chance(0.5))
        mirrored = self._cut(self.scraps, torch.complex(dice.between(0.6, 1), dice.normal(1)), dice.between(0.5, 2))
        glint = (dice.clouds(24, x) - dice.between(0.8, 3)).clamp(0, 1)
        shade = (dice.normal(0.5) * down.clamp(-1, 1)).exp() * (
            dice.between(0, 0.25) + dice.between(0, 1) ** 3 * mirrored
        )
        opacity = dice.between(0.8, 1.2).clamp(max=1) if dark else dice.between(0, 0.65) ** 2
        glass = torch.lerp(self.faces, tint * shade, opacity) + glint * (0.8 if dark else 0.3)
        return torch.lerp(frame[0], glass, lens), (frame[1] + lens).clamp(max=1)

    def lipstick(self) -> Prop:
        dice, half = self.dice, (self.mouth_end - self.mouth_start) / 2
        local = (self.places - (self.mouth_start + self.mouth_end) / 2) / half
        top, bottom = ((lip - self.mouth_start - half) / half for lip in (self.lip_top, self.lip_bottom))
        arch = 1 - local.real**2
        depth = torch.minimum(local.imag - top.imag * arch, bottom.imag * arch - local.imag) * half.abs()
        tint = torch.cat([dice.between(0.3, 1.15), dice.between(0.1, 0.7), dice.between(0.2, 0.9)], 1)
        return self.faces * tint, self._opacity(depth)


def _stacked(back: Prop, front: Prop) -> Prop:
    opacity = back[1] + front[1] * (1 - back[1])
    return torch.lerp(back[0], front[0], front[1] / opacity.clamp(min=1e-4)), opacity


def laid(dice: Dice, picture: Tensor, prop: Prop, shadow: bool = True) -> Tensor:
    colours, opacity = prop
    if shadow:
        picture = picture * (
            1 - dice.chance(0.7) * dice.between(0, 0.6) * blurred(opacity, SIDE // 32 * 2 - 1).roll(SIDE // 64, 2)
        )
    return torch.lerp(picture, colours.clamp(0, 1), opacity)
