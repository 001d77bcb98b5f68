"""`/make_video`, for scripts that use gradio_client. The page itself does not call it."""

import shutil
from concurrent.futures import CancelledError
from functools import partial
from pathlib import Path

import gradio as gr

from talkinghead.apps.runner import Runner
from talkinghead.apps.studio.layout import ASPECTS, BACKGROUNDS
from talkinghead.apps.studio.messages import for_page
from talkinghead.apps.studio.uploads import Upload, new_folder
from talkinghead.core.errors import InputError
from talkinghead.core.job import Files, Job
from talkinghead.core.options import Options
from talkinghead.core.values import ORIGINAL
from talkinghead.pipeline import Model, run_job
from talkinghead.pipeline.plan import video_suffix


def add_endpoint(model: Model, runner: Runner) -> None:
    """Call it inside a `gr.Blocks`. The names and defaults of the arguments are a promise."""

    def make_video(
        image: str | None, audio: str | None, aspect: str | None, fit: str | None, background: str | None
    ) -> tuple[dict[str, object] | None, str]:
        if not image or not audio:
            return None, "Add a recording of the speech." if image else "Add a portrait."
        folder, files = new_folder(), Files(image=Path(image), audio=Path(audio))
        try:
            # As an option, the background can only be a colour, so a client cannot name a file here.
            options = Options.parse(aspect=aspect, fit=fit, background=background or None)
            output = folder / f"talkinghead{video_suffix(options)}"
            result = runner.submit(partial(run_job, model, Job(files, options, output))).future.result()
        except (InputError, OSError, CancelledError) as error:
            shutil.rmtree(folder, ignore_errors=True)
            return None, for_page(error) or "Cancelled."
        lines = [f"Done: {result.seconds:.1f} s at {result.width}x{result.height}.", *result.notices]
        return Upload(output, output.name).payload, "\n".join(map(for_page, lines))

    with gr.Column(visible=False):
        inputs = [
            # With no image mode, Gradio hands over the upload untouched.
            gr.Image(label="Portrait", type="filepath", image_mode=None, sources=["upload"]),
            gr.File(label="Speech"),
            gr.Dropdown([ORIGINAL, *ASPECTS], value=ORIGINAL, label="Aspect"),
            gr.Dropdown(["crop", "pad"], value="crop", label="Fit"),
            gr.Dropdown([ORIGINAL, *BACKGROUNDS], value=ORIGINAL, label="Background colour", allow_custom_value=True),
        ]
        outputs = [gr.Video(label="Video"), gr.Textbox(label="Status")]
        # Gradio's own check of the video fails on a machine that has ffmpeg on its PATH but no ffprobe.
        gr.Button().click(make_video, inputs, outputs, api_visibility="public", postprocess=False)
