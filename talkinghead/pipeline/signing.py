"""Signs what a model writes, if its operator gave a certificate."""

import os
from collections.abc import Sequence
from pathlib import Path

from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import StrPath
from talkinghead.media.output import Output
from talkinghead.pipeline.loading import signer_class


class Signing:
    def __init__(self, pair: Sequence[StrPath] | None) -> None:
        """`pair` is the certificate and its key. With None, nothing is signed."""
        match pair:
            case None:
                self._signer = None
            case [str() | os.PathLike() as certificate, str() | os.PathLike() as key]:
                self._signer = signer_class()(certificate, key)
            case _:
                raise InputError("sign must be two paths: the certificate, and its key.")

    def check(self, video: Output) -> None:
        if self._signer and (video.format.folder or not self._signer.can_sign(video.path)):
            raise InputError(f"{video.format.name} cannot hold the signature of --sign. Write .mp4, .mov or .gif.")

    def sign(self, path: Path) -> None:
        if self._signer:
            self._signer.sign(path)
