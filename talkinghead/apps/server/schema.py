"""The job API's form and answers, as its OpenAPI document describes them."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from talkinghead.apps.server.jobs.order import EXPORTS, FORMATS, UPLOADS
from talkinghead.apps.server.jobs.queue import Status
from talkinghead.core.options import FLAGS
from talkinghead.core.voice_names import VOICES

_UPLOAD_HELP = {
    "image": "the portrait, or an .avatar",
    "audio": "the speech: any audio file, or a video with sound",
    "landmarks": "JSON points for a drawing or an animal",
    "drive": "take the motion from a video, a Live Link Face CSV or a stored take",
    "cues": "timed emotions, gestures and keyframes, in YAML or JSON",
}


class Problem(BaseModel):
    detail: str = Field(description="The cause and the cure, in one line")


class Health(BaseModel):
    status: str
    version: str


class Created(BaseModel):
    id: str
    status: Status


class Made(BaseModel):
    frames: int
    fps: float
    width: int | None
    height: int | None
    seconds: float
    seed: int


class Talk(Created):
    progress: float = Field(ge=0, le=1)
    stage: str | None = Field(description="While it runs: preparing, tracking, listening or rendering")
    ahead: int | None = Field(description="While it waits: how many jobs come before it, the studio's too")
    result_url: str | None = Field(description="When done: the video, or without a portrait the first export")
    exports: dict[str, str] = Field(description="When done: the address of each export")
    result: Made | None
    notices: list[str]
    error: str | None
    created_at: datetime
    expires_at: datetime | None


def form() -> dict[str, Any]:
    """The request's body. Options are text, spelt as on the command line."""
    fields: dict[str, dict[str, Any]] = {
        name: {"type": "string", "format": "binary", "description": text} for name, text in _UPLOAD_HELP.items()
    }
    for name, flag in FLAGS.items():
        fields[name] = {"type": "string" if flag.metavar else "boolean", "description": flag.help.replace("--", "")}
        if name in UPLOADS and flag.metavar == "FILE":
            fields[name]["format"] = "binary"
    fields["voice"] |= {"enum": list(VOICES), "description": "who speaks the text"}
    fields["format"] = {"type": "string", "enum": list(FORMATS), "description": "default: mp4, or webm if transparent"}
    fields["export"] = {"type": "array", "items": {"type": "string", "enum": list(EXPORTS)}, "description": "also make"}
    for field in fields.values():
        if field.get("format") != "binary":
            # Or else the docs page fills each in with a value of its own.
            field["example"] = [] if field["type"] == "array" else ""
    schema = {"type": "object", "properties": fields, "additionalProperties": False}
    return {"required": True, "content": {"multipart/form-data": {"schema": schema}}}


def problems(reasons: dict[int, str]) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Problem, "description": reason} for status, reason in reasons.items()}
