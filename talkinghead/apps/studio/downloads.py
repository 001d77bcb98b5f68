"""Serves the videos that were made, their exports, and the inputs that their command lines need."""

from urllib.parse import quote

from fastapi import APIRouter, HTTPException
from fastapi.responses import FileResponse

from talkinghead.apps.studio.messages import for_page
from talkinghead.apps.studio.scratch import KEEP_HOURS
from talkinghead.apps.studio.videos import Video, export
from talkinghead.core.errors import InputError
from talkinghead.pipeline import Model

_PREFIX = "/studio"
_GONE = f"This file is no longer here: videos are kept for {KEEP_HOURS} hours. Make the video again."


def url(video: Video, name: str) -> str:
    """`name` is "video", an export's suffix, or one of the video's inputs."""
    return f"{_PREFIX}/{video.key}/{quote(name, safe='')}"


class Downloads:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._videos: dict[str, Video] = {}
        self.router = APIRouter(prefix=_PREFIX, include_in_schema=False)
        self.router.get("/{key}/{name}")(self._get)

    def add(self, video: Video) -> None:
        self._videos = {key: kept for key, kept in self._videos.items() if kept.path.exists()} | {video.key: video}

    def _get(self, key: str, name: str) -> FileResponse:
        video = self._videos.get(key)
        if video is None or not video.path.exists():
            raise HTTPException(404, _GONE)
        path = video.path if name == "video" else video.inputs.get(name)
        if path is None and name in video.exports:
            try:
                path = export(self._model, video, name)
            except (InputError, OSError) as error:
                raise HTTPException(422, for_page(error, video.order.uploads.values())) from None
        if path is None or not path.exists():
            raise HTTPException(404, _GONE)
        # Anything but our own video could be a visitor's HTML, which the browser must not run.
        kind = f"video/{path.suffix[1:]}" if name == "video" else "application/octet-stream"
        return FileResponse(path, media_type=kind, headers={"X-Content-Type-Options": "nosniff"})
