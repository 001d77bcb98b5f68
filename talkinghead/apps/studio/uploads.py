"""The files that a visitor gives. They reach the engine byte for byte, since Gradio's preprocessing is turned off."""

import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from talkinghead.apps.studio import scratch
from talkinghead.core.errors import InputError

_LONGEST_NAME = 255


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
        if not path.is_relative_to(scratch.folder()):
            raise InputError("Upload the file itself.")
        name = re.split(r"[/\\]", str(payload.get("orig_name") or ""))[-1][-_LONGEST_NAME:]
        return cls(path, name or path.name)

    @classmethod
    def copy_of(cls, path: Path) -> "Upload":
        return cls(Path(shutil.copy(path, scratch.new_folder())), path.name, theirs=False)

    def captured(self, stem: str) -> "Upload":
        """For what the camera or the microphone gave."""
        return Upload(self.path, stem + self.path.suffix, theirs=False)
