"""Serves a visitor's news, the videos that were made, their exports, and the inputs that their command lines need."""

from fastapi import APIRouter, HTTPException
from fastapi.responses import FileResponse, JSONResponse

from talkinghead.apps.studio import views
from talkinghead.apps.studio.messages import for_page
from talkinghead.apps.studio.uploads import KEEP_HOURS
from talkinghead.apps.studio.videos import export
from talkinghead.apps.studio.visits import Visits
from talkinghead.core.errors import InputError

_GONE = f"This file is gone: videos are kept for {KEEP_HOURS} hours, or until the server stops. Make the video again."


def router(visits: Visits) -> APIRouter:
    routes = APIRouter(prefix=views.PREFIX, include_in_schema=False)

    @routes.get("/news/{visitor}")
    async def news(visitor: str) -> JSONResponse:
        return JSONResponse(views.news(visits, visitor), headers={"Cache-Control": "no-store"})

    @routes.get("/{key}/{name}")
    def download(key: str, name: str) -> FileResponse:
        if (video := visits.video(key)) is None:
            raise HTTPException(404, _GONE)
        path = video.path if name == "video" else video.inputs.get(name)
        if path is None and name in video.exports:
            try:
                path = export(visits.model, video, name)
            except (InputError, OSError) as error:
                raise HTTPException(422, for_page(error, video.order.uploads.values())) from None
        if path is None or not path.exists():
            raise HTTPException(404, _GONE)
        # Anything but our own video could be a visitor's HTML, which the browser must not run.
        kind = f"video/{path.suffix[1:]}" if name == "video" else "application/octet-stream"
        return FileResponse(path, media_type=kind, headers={"X-Content-Type-Options": "nosniff"})

    return routes
