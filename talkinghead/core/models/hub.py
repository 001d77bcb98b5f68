"""Files of published models, from the Hugging Face hub's cache or else downloaded once."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from huggingface_hub import constants

from talkinghead.core.errors import InputError
from talkinghead.core.progress import setting_up

# A branch moves, and the cache then no longer finds what was fetched before. A commit also fixes what users get.
REVISIONS = {
    "openai/whisper-tiny": "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
    "openai/whisper-base": "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "rhasspy/piper-voices": "787e2bde51f316fdd6727dbe37b765f37c766413",
    "facebook/w2v-bert-2.0": "da985ba0987f70aaeb84a80f2851cfac8c697a7b",
}
_DOWNLOAD = """
import sys, huggingface_hub as hub
cache, repository, revision, *names = sys.argv[1:]
try:
    # This fails at once without a connection, where a download would try again and again.
    hub.get_hf_file_metadata(hub.hf_hub_url(repository, names[0], revision=revision))
    for name in names:
        hub.hf_hub_download(repository, name, revision=revision, cache_dir=cache)
except BaseException as error:
    print(type(error).__name__)
"""


def fetch(repository: str, names: Sequence[str], what: str, cure: str) -> list[Path]:
    """The files at their pinned commit, which cost no request once they are in the cache.

    Where the hub is out of reach, the newest copy of another commit serves: it may be all that an offline machine has.
    """
    revision = REVISIONS[repository]
    if paths := _cached(repository, names, revision):
        return paths
    setting_up(f"Downloading {what} from {repository}, for this first run only.")
    failure = _download(repository, names, revision)
    snapshots = _snapshots(repository).glob("*")
    for commit in (revision, *(path.name for path in sorted(snapshots, key=os.path.getmtime, reverse=True))):
        if paths := _cached(repository, names, commit):
            return paths
    raise InputError(f"cannot download {what} from {repository} ({failure}). {cure}")


def _cached(repository: str, names: Sequence[str], commit: str) -> list[Path]:
    """None if any is missing."""
    paths = [_snapshots(repository) / commit / name for name in names]
    return paths if all(map(os.path.isfile, paths)) else []


def _snapshots(repository: str) -> Path:
    """By the cache's documented layout. The client's own look-up would import its HTTP stack, in every run."""
    return Path(constants.HF_HUB_CACHE, f"models--{repository.replace('/', '--')}", "snapshots")


def _download(repository: str, names: Sequence[str], revision: str) -> str:
    """Gives the kind of error, if there was one.

    Only the environment turns off the client's telemetry, and ours belongs to the host program: so, another process.
    """
    settings = {"HF_HUB_DISABLE_TELEMETRY": "1", "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    done = subprocess.run(
        [sys.executable, "-P", "-c", _DOWNLOAD, str(constants.HF_HUB_CACHE), repository, revision, *names],
        env=os.environ | settings,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        encoding="utf-8",
    )
    return done.stdout.strip() or f"exit status {done.returncode}"
