"""A Gradio page: portrait and audio in, video out."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import gradio as gr

from talkinghead.errors import InputError
from talkinghead.options import ORIGINAL, Options
from talkinghead.pipeline import Model, run_job
from talkinghead.progress import Progress
from talkinghead.request import Files

_MAX_UPLOAD = "2gb"
_KEEP_SECONDS = 24 * 3600
_ASPECTS = [ORIGINAL, "9:16", "4:5", "1:1", "16:9"]
_BACKGROUNDS = [ORIGINAL, "transparent", "white", "black", "#00b140"]
_NOT_A_PICTURE = "The portrait is not a picture that can be opened. Export it again as JPEG or PNG."


class _PageProgress(Progress):
    def __init__(self, bar: gr.Progress) -> None:
        self._bar = bar

    def advance(self, stage: str, done: int, total: int) -> None:
        self._bar((done, total), desc=stage, unit="frames")


def build_page(model: Model) -> gr.Blocks:
    def make_video(
        image: str | None,
        audio: str | None,
        aspect: str | None,
        fit: str | None,
        background: str | None,
        bar: gr.Progress = gr.Progress(),  # noqa: B008 (Gradio finds the progress bar by this default)
    ) -> Iterator[tuple[dict[str, object] | None, str]]:
        if not image or not audio:
            yield None, "Add a recording of the speech." if image else "Add a portrait."
            return
        # Gradio copies the video into its own cache during the yield, so the folder can go afterwards.
        with tempfile.TemporaryDirectory(prefix="talkinghead-") as folder:
            output = Path(folder) / "talkinghead.mp4"
            try:
                # As an option, the background can only be a colour, so a visitor cannot name a file here.
                options = Options.parse(aspect=aspect, fit=fit, background=background or None)
                if isinstance(options.background, tuple) and options.background[3] < 255:
                    output = output.with_suffix(".webm")
                result = run_job(model, Files(image=image, audio=audio), options, output, None, _PageProgress(bar))
            except (InputError, OSError) as error:
                yield None, _without_folders(str(error), image, audio, str(output))
                return
            lines = [f"Done: {result.seconds:.1f} s at {result.width}x{result.height}.", *result.notices]
            video = gr.FileData(path=str(output), orig_name=output.name).model_dump()
            yield video, _without_folders("\n".join(lines), image, audio)

    with gr.Blocks(title="talkinghead", analytics_enabled=False, delete_cache=(3600, _KEEP_SECONDS)) as page:
        gr.Markdown("# talkinghead\nMake a portrait speak a recording. Animate only people who have agreed to it.")
        with gr.Row():
            with gr.Column():
                # With no image mode, Gradio hands over the upload untouched.
                portrait = gr.Image(label="Portrait", type="filepath", image_mode=None, sources=["upload"], height=360)
                # gr.Audio turns away videos, and with them the WebM files that browsers record.
                speech = gr.File(label="Speech: a recording, or a video with sound", height=160)
                with gr.Row():
                    framing = [
                        gr.Dropdown(_ASPECTS, value=ORIGINAL, label="Aspect"),
                        gr.Dropdown(["crop", "pad"], value="crop", label="Fit"),
                        gr.Dropdown(_BACKGROUNDS, value=ORIGINAL, label="Background colour", allow_custom_value=True),
                    ]
                start = gr.Button("Make the video", variant="primary")
            with gr.Column():
                video = gr.Video(label="Video", interactive=False, autoplay=True, height=480, buttons=["download"])
                # A text box, unlike Markdown, shows a file's name as it is.
                status = gr.Textbox(label="Status", interactive=False, lines=2)
        # Gradio opens the picture before calling us, and says only "Error" if it cannot. This step finds that out.
        opened = start.click(lambda _: None, portrait, api_visibility="private")
        opened.failure(lambda: (None, _NOT_A_PICTURE), None, [video, status], api_visibility="private")
        opened.success(
            make_video,
            [portrait, speech, *framing],
            [video, status],
            show_progress_on=video,
            api_visibility="public",
            # Gradio's own check of the video fails on a machine that has ffmpeg on its PATH but no ffprobe.
            postprocess=False,
        )
    return page


def launch(model: Model, *, block: bool = True) -> gr.Blocks:
    """Serves the page to this computer only."""
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
    page = build_page(model)
    page.launch(
        server_name="127.0.0.1",
        share=False,
        inbrowser=block,
        prevent_thread_lock=not block,
        theme=gr.themes.Default(font=["system-ui", "sans-serif"], font_mono=["ui-monospace", "monospace"]),
        footer_links=[],
        run_history=False,
        max_file_size=_MAX_UPLOAD,
        enable_monitoring=False,
        ssr_mode=False,
    )
    return page


def _without_folders(text: str, *paths: str) -> str:
    """The user knows the files by name, not by where the server keeps them."""
    for path in paths:
        text = text.replace(path, Path(path).name)
    return text
