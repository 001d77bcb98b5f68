"""The studio: a Gradio page that makes a portrait speak."""

import gradio as gr
from fastapi import FastAPI

from talkinghead.pipeline import Model
from talkinghead.web.page import build_page


def mount(app: FastAPI, model: Model) -> None:
    """Serves the studio at "/". Call it last, since it answers every path that no earlier route takes."""
    theme = gr.themes.Default(font=["system-ui", "sans-serif"], font_mono=["ui-monospace", "monospace"])
    gr.mount_gradio_app(app, build_page(model), "/", theme=theme, footer_links=[], ssr_mode=False)
