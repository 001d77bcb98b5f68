"""The studio: a Gradio page that makes a portrait speak."""

from talkinghead.web.studio.app import mount

__all__ = ["mount"]
