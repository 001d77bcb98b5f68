"""A ComfyUI node, from IMAGE and AUDIO to frames."""

import logging
from contextlib import closing
from functools import cache
from typing import Any

import torch
from comfy.utils import ProgressBar

from talkinghead.core.errors import InputError
from talkinghead.core.options import FLAGS
from talkinghead.core.values import MAX_BLINK, MAX_HEAD, MAX_LIPS, MAX_SEED
from talkinghead.pipeline import load

_model = cache(load)


def _widget(name: str, kind: str, **settings: object) -> tuple[str, dict[str, object]]:
    return kind, {"tooltip": FLAGS[name].help, **settings}


class TalkingHead:
    CATEGORY, FUNCTION = "image/video", "talk"
    DESCRIPTION = "Makes a portrait speak a recording, on the CPU. Animate only people who have agreed to it."
    RETURN_TYPES, RETURN_NAMES = ("IMAGE", "AUDIO", "FLOAT"), ("frames", "audio", "fps")

    @classmethod
    def INPUT_TYPES(cls) -> dict[str, Any]:
        # Saved workflows hold these values by their places, so a new one goes last.
        return {
            "required": {"image": ("IMAGE",), "audio": ("AUDIO",)},
            "optional": {
                "size": _widget("size", "STRING", default="512"),
                "fps": _widget("fps", "FLOAT", default=25.0, min=1.0, max=120.0, step=0.001),
                "seed": _widget("seed", "INT", default=0, min=0, max=MAX_SEED),
                **{
                    name: _widget(name, "FLOAT", default=1.0, min=0.0, max=most, step=0.05)
                    for name, most in {"lips": MAX_LIPS, "head": MAX_HEAD, "blink": MAX_BLINK}.items()
                },
                **{name: _widget(name, "STRING", default="") for name in ("emotion", "direction", "watermark")},
                "face": ("INT", {"default": 0, "min": 0, "tooltip": "counted from the left; 0 takes the largest"}),
            },
        }

    def talk(
        self,
        image: torch.Tensor,
        audio: dict[str, Any],
        size: str = "512",
        watermark: str = "",
        face: int = 0,
        **acting: Any,
    ) -> tuple[torch.Tensor, dict[str, Any], float]:
        """`image` is (1, height, width, channels) from 0 to 1, and the waveform (1, channels, samples)."""
        for name, batch in {"image": image, "audio": audio["waveform"]}.items():
            if len(batch) != 1:
                raise InputError(f"{name} is a batch of {len(batch)}. Pick one from it first.")
        model, pixels = _model(), (image[0].float().clamp(0, 1) * 255).round().byte().cpu().numpy()
        avatar = model.prepare(pixels, face=face or None, size=size or None, watermark=watermark or None)
        sound = audio["sample_rate"], audio["waveform"][0].T.float().cpu().numpy()
        take = model.animate(avatar, sound, **{name: value for name, value in acting.items() if value != ""})
        for notice in (*avatar.notices, *take.notices):
            logging.getLogger(__name__).warning("%s", notice)
        bar, frames = ProgressBar(take.frames), torch.empty(0)
        with closing(model.frames(avatar, take)) as made:
            for number, frame in enumerate(made):
                if not number:
                    frames = torch.empty(take.frames, *frame.shape, dtype=torch.float32, device="cpu")
                frames[number] = torch.from_numpy(frame) / 255
                bar.update(1)  # which raises when the user cancels
        return frames, audio, float(take.fps)


NODE_CLASS_MAPPINGS = {"TalkingHead": TalkingHead}
NODE_DISPLAY_NAME_MAPPINGS = {"TalkingHead": "Talking Head"}
