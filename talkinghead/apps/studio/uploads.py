"""The files that a visitor gives. They reach the engine byte for byte, since Gradio's preprocessing is turned off."""

import os
import re
import shutil
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gradio as gr

from talkinghead.core.errors import InputError

KEEP_HOURS = 24
EXPIRED = f"The studio keeps uploads and videos for {KEEP_HOURS} hours."
RESTARTED = "The server was restarted, which deleted its uploads and videos."
_LONGEST_NAME = 255


def folder() -> Path:
    """Gradio learns it only from the environment, so the command that starts the studio sets it, to a private one."""
    return Path(os.environ["GRADIO_TEMP_DIR"]).resolve()


def new_folder() -> Path:
    return Path(tempfile.mkdtemp(dir=folder()))


def sweep() -> None:
    """Deletes what has had its time. Gradio's own sweep leaves folders, and uploads that broke off."""
    for entry in folder().iterdir():
        with suppress(OSError):
            if time.time() - entry.stat().st_mtime > KEEP_HOURS * 3600:
                (shutil.rmtree if entry.is_dir() else os.unlink)(entry)


@dataclass(frozen=True)
class Upload:
    path: Path
    name: str  # as the visitor knows it; only ever shown, never opened
    theirs: bool = True  # False if it never was a file on their computer, so that the command line needs a download

    @classmethod
    def of(cls, payload: object) -> "Upload | None":
        """From the value of one of Gradio's file components."""
        if not isinstance(payload, Mapping) or not payload.get("path"):
            return None
        path = Path(payload["path"]).resolve()
        name = re.split(r"[/\\]", str(payload.get("orig_name") or ""))[-1][-_LONGEST_NAME:] or path.name
        if not (ours := path.is_relative_to(folder())) or not path.is_file():
            raise InputError(f"{EXPIRED if ours else RESTARTED} Add {name} again.")
        return cls(path, name)

    @classmethod
    def copy_of(cls, path: Path) -> "Upload":
        return cls(Path(shutil.copy(path, new_folder())), path.name, theirs=False)

    @property
    def payload(self) -> dict[str, Any]:
        return gr.FileData(path=str(self.path), orig_name=self.name, size=self.path.stat().st_size).model_dump()

    def captured(self, stem: str) -> "Upload":
        """For what the camera or the microphone gave."""
        return Upload(self.path, stem + self.path.suffix, theirs=False)
