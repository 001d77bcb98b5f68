"""Trains in 16 bits on hardware that has them, which is several times as fast. Other hardware emulates them slowly."""

import torch


def quickest_type(device: str) -> torch.dtype:
    """Older releases of PyTorch do not say what a CPU has."""
    if device == "cpu":
        native = getattr(torch.cpu, "get_capabilities", dict[str, bool])().get("avx512_bf16")
    else:
        native = device.startswith("cuda") and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if native else torch.float32


def quickly(device: str) -> torch.autocast:
    kind = "cuda" if device.startswith("cuda") else "cpu"
    return torch.autocast(kind, torch.bfloat16, enabled=quickest_type(device) is torch.bfloat16)
