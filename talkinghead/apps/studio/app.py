"""Puts the studio's parts together on a server."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import gradio as gr
from fastapi import FastAPI
from starlette.middleware import Middleware

from talkinghead.apps.server.jobs.limits import Limits
from talkinghead.apps.studio import scratch
from talkinghead.apps.studio.actions import Actions
from talkinghead.apps.studio.downloads import Downloads
from talkinghead.apps.studio.endpoint import add_endpoint
from talkinghead.apps.studio.examples import thumbnails
from talkinghead.apps.studio.guard import UploadsOnly
from talkinghead.apps.studio.layout import Page, asset
from talkinghead.apps.studio.worker import Worker
from talkinghead.pipeline import Model

_MAX_QUEUED_EVENTS = 64
_SWEEP_SECONDS = 600


def mount(app: FastAPI, model: Model, upload_megabytes: float = Limits.upload_megabytes) -> None:
    """Serves the studio at "/". Call it last, since it answers every path that no earlier route takes."""
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
    scratch.folder()  # Gradio's components note the folder when they are made.
    worker, downloads = Worker(), Downloads(model)
    with gr.Blocks(title="talkinghead studio", analytics_enabled=False, fill_width=True) as blocks:
        Actions(Page(), model, worker, downloads).connect(blocks)
        add_endpoint(model, worker)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        sweeping = asyncio.create_task(_keep_sweeping())
        try:
            yield
        finally:
            sweeping.cancel()
            worker.cancel_all()

    app.include_router(downloads.router)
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


async def _keep_sweeping() -> None:
    while True:
        await asyncio.sleep(_SWEEP_SECONDS)
        await asyncio.to_thread(scratch.sweep)
