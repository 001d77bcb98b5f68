"""Puts the studio's parts together on a server."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import gradio as gr
from fastapi import APIRouter, FastAPI, HTTPException
from fastapi.responses import FileResponse, JSONResponse
from starlette.middleware import Middleware

from talkinghead.apps.runner import Runner
from talkinghead.apps.studio import views
from talkinghead.apps.studio.actions import Actions
from talkinghead.apps.studio.endpoint import add_endpoint
from talkinghead.apps.studio.examples import thumbnails
from talkinghead.apps.studio.guard import UploadsOnly
from talkinghead.apps.studio.layout import Page, asset
from talkinghead.apps.studio.messages import for_page
from talkinghead.apps.studio.uploads import KEEP_HOURS
from talkinghead.apps.studio.videos import export
from talkinghead.apps.studio.visits import Visits
from talkinghead.core.errors import InputError
from talkinghead.pipeline import Model

_MAX_QUEUED_EVENTS = 64
_SWEEP_SECONDS = 600
_GONE = f"This file is gone: videos are kept for {KEEP_HOURS} hours, or until the server stops. Make the video again."


def mount(app: FastAPI, model: Model, runner: Runner, upload_megabytes: float) -> None:
    """Serves the studio at "/". Call it last, since it answers every path that no earlier route takes.

    GRADIO_TEMP_DIR must name a folder that nothing else uses: the studio serves it, and deletes what is old in it.
    """
    visits = Visits(model, runner)
    with gr.Blocks(title="talkinghead studio", analytics_enabled=False, fill_width=True) as blocks:
        Actions(Page(), visits).connect(blocks)
        add_endpoint(model, runner)

    async def keep_sweeping() -> None:
        while True:
            await asyncio.sleep(_SWEEP_SECONDS)
            await asyncio.to_thread(visits.sweep)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        sweeping = asyncio.create_task(keep_sweeping())
        try:
            yield
        finally:
            sweeping.cancel()

    app.include_router(_router(visits))
    gr.mount_gradio_app(
        app,
        blocks.queue(max_size=_MAX_QUEUED_EVENTS),
        "/",
        app_kwargs={"lifespan": lifespan, "middleware": [Middleware(UploadsOnly)]},
        theme=_theme(),
        css=thumbnails(),
        head=f"<style>{asset('studio.css')}</style>",  # As `css`, Gradio would rewrite its selectors.
        max_file_size=int(upload_megabytes * 1_000_000),
        footer_links=[],
        run_history=False,
        show_error=False,
        enable_monitoring=False,
        ssr_mode=False,
        mcp_server=False,
    )


def _theme() -> gr.themes.Base:
    """With the system's fonts, since Gradio's come from Google."""
    fonts, mono = ["system-ui", "sans-serif"], ["ui-monospace", "monospace"]
    theme = gr.themes.Default(primary_hue="indigo", neutral_hue="slate", radius_size="lg", font=fonts, font_mono=mono)
    return theme.set(
        body_background_fill="*neutral_100",
        body_text_color_subdued="*neutral_500",
        button_primary_background_fill="*primary_600",
        button_primary_background_fill_hover="*primary_700",
        block_title_text_color="*body_text_color",
    )


def _router(visits: Visits) -> APIRouter:
    """A visitor's news, the videos that were made, their exports, and the inputs that their command lines need."""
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
