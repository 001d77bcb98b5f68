"""Files of published models, from the Hugging Face hub's cache or else downloaded once."""

import os
from collections.abc import Sequence
from pathlib import Path

from talkinghead.errors import InputError


def fetch(repository: str, names: Sequence[str], what: str, cure: str) -> list[Path]:
    """A file that is in the cache costs no request."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    paths = []
    for name in names:
        cached = try_to_load_from_cache(repository, name)
        try:
            paths.append(Path(cached if isinstance(cached, str) else hf_hub_download(repository, name)))
        except Exception as error:  # the hub's client raises its HTTP library's errors, which differ between releases
            raise InputError(f"cannot download {what} from {repository} ({type(error).__name__}). {cure}") from error
    return paths
