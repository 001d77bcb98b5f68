"""The job API's form and answers, as its OpenAPI document describes them."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from talkinghead.apps.server.jobs.envelope import Delivery
from talkinghead.apps.server.jobs.order import EXPORTS, FORMATS, THUMBNAILS, UPLOADS
from talkinghead.apps.server.jobs.queue import Status
from talkinghead.core.options import FLAGS
from talkinghead.core.voice_names import KNOWN_VOICES, VOICES

_UPLOAD_HELP = {
    "image": "the portrait, or an .avatar",
    "video": "in place of image: a clip to dub, or an .avatar prepared from one",
    "audio": "the speech: any audio file, or a video with sound",
    "speaker_1": "in place of audio: the recording of the leftmost face",
    "speaker_2": "the recording of the second face. speaker_3 and so on are taken too",
    "music": "sound to loop under the voice",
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
    exports: dict[str, str] = Field(description="When done: the address of each export, and of the thumbnail")
    result: Made | None
    notices: list[str]
    error: str | None
    webhook: Delivery | None = Field(description="How far the call to its webhook has come")
    created_at: datetime
    finished_at: datetime | None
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
    fields["from"] = fields.pop("start")
    fields["speaker"] = {"type": "string", "description": "with text: each face's voice, such as 1=john|2=cori"}
    fields["thumbnail"] = {"type": "string", "enum": list(THUMBNAILS), "description": "also make a still picture"}
    fields["voice"] |= {
        "enum": [*VOICES, *sorted(KNOWN_VOICES - {*VOICES.values()})],
        "description": "who speaks the text",
    }
    fields["format"] = {"type": "string", "enum": list(FORMATS), "description": "default: mp4, or webm if transparent"}
    fields["export"] = {"type": "array", "items": {"type": "string", "enum": list(EXPORTS)}, "description": "also make"}
    fields["webhook"] = {"type": "string", "description": "an address to call at the end, on a host that is listed"}
    for field in fields.values():
        if field.get("format") != "binary":
            # Or else the docs page fills each in with a value of its own.
            field["example"] = [] if field["type"] == "array" else ""
    schema = {"type": "object", "properties": fields, "additionalProperties": False}
    return {"required": True, "content": {"multipart/form-data": {"schema": schema}}}


def problems(reasons: dict[int, str]) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Problem, "description": reason} for status, reason in reasons.items()}
