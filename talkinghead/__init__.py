"""One portrait and one voice recording in, a lip-synced video out."""

import importlib
from typing import TYPE_CHECKING

from talkinghead.core.errors import InputError

if TYPE_CHECKING:
    from talkinghead.core.take.motion import Motion
    from talkinghead.face.avatar import Avatar
    from talkinghead.formats.livelink_udp import LiveLink
    from talkinghead.pipeline import Model, Result, load, talk
    from talkinghead.pipeline.live.stream import Stream

__version__ = "0.3.0"
__all__ = ["Avatar", "InputError", "LiveLink", "Model", "Motion", "Result", "Stream", "load", "talk"]

# Imported on first use, so that `talk --help` answers at once.
_HOMES = {
    "Avatar": "face.avatar",
    "LiveLink": "formats.livelink_udp",
    "Stream": "pipeline.live.stream",
    "Motion": "core.take.motion",
    "Model": "pipeline",
    "Result": "pipeline",
    "load": "pipeline",
    "talk": "pipeline",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
