"""The studio: a Gradio page that makes a portrait speak."""

from talkinghead.apps.studio.app import mount

__all__ = ["mount"]
