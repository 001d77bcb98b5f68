"""The studio: a Gradio page that makes a portrait speak."""
