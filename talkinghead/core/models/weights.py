"""Where the trained weights are."""

from pathlib import Path

from talkinghead.core.errors import InputError

NETWORKS = ("phonemes", "articulator", "autoencoder", "denoiser", "painter")
FILES = (
    "rig/rig.safetensors",
    "scheduler/scheduler_config.json",
    *(f"{network}/{name}" for network in NETWORKS for name in ("config.json", "diffusion_pytorch_model.safetensors")),
)


def packaged() -> Path:
    """Inside the package when it came from a wheel; beside it in a checkout."""
    package = Path(__file__).resolve().parents[2]
    return package / "checkpoints" if (package / "checkpoints").is_dir() else package.parent / "checkpoints"


def check(folder: Path) -> None:
    for name in FILES:
        if not (folder / name).is_file():
            raise InputError(f"{folder}: {name} is missing. Give --checkpoints a folder that `talk train` finished.")
