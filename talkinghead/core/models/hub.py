"""Files of published models, from the Hugging Face hub's cache or else downloaded once."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from talkinghead.core.errors import InputError


def fetch(repository: str, names: Sequence[str], what: str, cure: str) -> list[Path]:
    """A file that is in the cache costs no request."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    # The hub's client is slow to import. Once it is loaded, its own settings may differ from the environment's.
    if "huggingface_hub" not in sys.modules and (paths := cached(repository, names)):
        return paths
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    paths = []
    for name in names:
        found = try_to_load_from_cache(repository, name)
        try:
            paths.append(Path(found if isinstance(found, str) else hf_hub_download(repository, name)))
        except Exception as error:  # the hub's client raises its HTTP library's errors, which differ between releases
            raise InputError(f"cannot download {what} from {repository} ({type(error).__name__}). {cure}") from error
    return paths


def cached(repository: str, names: Sequence[str]) -> list[Path]:
    """The files where the cache's documented layout puts them, or none if any is missing."""
    home = os.getenv("HF_HOME", os.path.join(os.getenv("XDG_CACHE_HOME", "~/.cache"), "huggingface"))
    cache = os.getenv("HF_HUB_CACHE", os.getenv("HUGGINGFACE_HUB_CACHE", os.path.join(home, "hub")))
    folder = Path(os.path.expandvars(os.path.expanduser(cache)), f"models--{repository.replace('/', '--')}")
    try:
        snapshot = folder / "snapshots" / (folder / "refs" / "main").read_text()
    except (OSError, ValueError):
        return []
    paths = [snapshot / name for name in names]
    return paths if all(map(os.path.isfile, paths)) else []
