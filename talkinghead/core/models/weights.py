"""Where the trained weights are."""

from pathlib import Path

from talkinghead.core.errors import InputError

# Networks of the renderer that a folder from before 0.3 lacks. Such a folder has a painter.
ADDED = ("mouth_shape", "mouth_look", "lids", "segmenter")
NETWORKS = ("phonemes", "articulator", "autoencoder", "denoiser", *ADDED)
FILES = (
    "rig/rig.safetensors",
    "scheduler/scheduler_config.json",
    *(f"{network}/{name}" for network in NETWORKS for name in ("config.json", "diffusion_pytorch_model.safetensors")),
)


def packaged() -> Path:
    """Inside the package when it came from a wheel; beside it in a checkout."""
    package = Path(__file__).resolve().parents[2]
    return package / "checkpoints" if (package / "checkpoints").is_dir() else package.parent / "checkpoints"


def located(folder: Path, name: str) -> Path:
    """A network or one of FILES. An older folder is given our own of the networks that were added since."""
    network = name.partition("/")[0]
    older = network in ADDED and (folder / "painter").is_dir() and not (folder / network).exists()
    return (packaged() if older else folder) / name


def check(folder: Path) -> None:
    for name in FILES:
        if not located(folder, name).is_file():
            raise InputError(f"{folder}: {name} is missing. Give --checkpoints a folder that `talk train` finished.")
