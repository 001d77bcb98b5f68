"""What the page holds, and where."""

from collections.abc import Callable
from importlib.resources import files
from typing import Any, get_args

import gradio as gr
from gradio.components import Component

from talkinghead.apps.studio import views
from talkinghead.apps.studio.examples import EXAMPLES
from talkinghead.apps.studio.messages import PORTRAIT, SPEECH, VIDEO, Mistake
from talkinghead.apps.studio.order import (
    BY_PRESET,
    DRIVE,
    HOST_FILES,
    HOSTS,
    ITS_PICTURE,
    RECORD,
    TYPE,
    UNTOUCHED,
    UPLOAD,
    Values,
)
from talkinghead.core import values
from talkinghead.core.directing.emotions import EMOTIONS
from talkinghead.core.take.parts import PARTS
from talkinghead.core.values import ORIGINAL
from talkinghead.core.voice_names import LANGUAGE_NAMES, LANGUAGES, VOICES

Updates = dict[Any, Any]  # by component

# Gradio's own processing would open and rewrite uploads.
PRIVATE: dict[str, Any] = {"preprocess": False, "postprocess": False, "queue": False}
PRIVATE |= {"api_visibility": "private", "show_progress": "hidden"}
# These events share one queue, so that a click never overtakes the one before it.
IN_TURN: dict[str, Any] = PRIVATE | {"queue": True, "concurrency_id": "portrait", "concurrency_limit": 1}
WEBCAM = "Webcam"
ASPECTS = {"9:16": "reels and stories", "4:5": "feeds", "1:1": "square", "16:9": "wide"}
BACKGROUNDS = {"transparent": "Transparent", "white": "White", "black": "Black", "#00b140": "Green screen"}
_AS_IT_IS = ("As in the portrait", ORIGINAL)
_HEADER = """
<header id="masthead">
  <div><h1>talkinghead <span>studio</span></h1>
  <p>Make a portrait speak. <span>Animate only people who have agreed to it.</span></p></div>
  <nav><a href="/live">Live</a><a href="/docs">API docs</a></nav>
</header>"""


def asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


def backgrounds(remembered: str = ORIGINAL) -> list[tuple[str, str]]:
    colours = [_AS_IT_IS, *((label, colour) for colour, label in BACKGROUNDS.items())]
    return colours + [(ITS_PICTURE, ITS_PICTURE)] * (remembered == ITS_PICTURE)


def _html(value: str = "", *scripts: str, **settings: Any) -> gr.HTML:
    return gr.HTML(value, js_on_load="".join(map(asset, scripts)) or None, apply_default_css=False, **settings)


def _step(number: int, title: str, hint: str) -> None:
    _html(f'<h2><span class="number">{number}</span>{title}</h2><p class="hint">{hint}</p>')


def _tabs(names: list[str], label: str) -> gr.Radio:
    """Unlike with gr.Tabs, the one that is open is a value, which arrives with the others."""
    return gr.Radio(names, value=names[0], label=label, container=False, elem_classes="ways")


class Page:
    """Make it inside a `gr.Blocks`."""

    def __init__(self) -> None:
        self.controls: dict[str, Component] = {}  # by the names that `read_order` knows
        self.errors: dict[str, gr.HTML] = {}  # by the places that a `Mistake` names
        self.panels: dict[str, gr.Column] = {}  # by the ways to give the speech
        self.folds: dict[str, gr.Accordion] = {}  # by the places inside them
        _html(_HEADER)
        with gr.Row(elem_id="examples"):
            _html('<span class="hint">Try one:</span>')
            self.examples = [gr.Button(one.label, elem_id=f"example-{index}") for index, one in enumerate(EXAMPLES)]
            self.undo = gr.Button("Put my inputs back", visible=False, elem_id="undo")
        with gr.Row(elem_id="steps"):
            with gr.Column(elem_id=PORTRAIT, elem_classes="card", min_width=300):
                self._portrait()
            with gr.Column(elem_id=SPEECH, elem_classes="card", min_width=300):
                self._speech()
            with gr.Column(elem_id=VIDEO, elem_classes="card", min_width=300):
                self._video()
        self._fold("post", "Make it a post: captions, framing, logo, music", self._post)
        self._fold("more", "More options: emotion, direction, shape, background", self._options)
        self.details = _html("", "details.js", elem_id="details")
        with gr.Column(elem_id="kept"):
            # The keys of the visitor and the portrait, what the browser had stored, and what examples have replaced.
            self.visitor, self.controls["portrait"], self.stored, self.controls["earlier"] = (
                gr.Textbox("", show_label=False) for _ in range(4)
            )
        self.form: set[Any] = set(self.controls.values())

    def values(self, given: Updates) -> Values:
        return {name: given[control] for name, control in self.controls.items() if control in given}

    def telling(self, mistake: Mistake | None) -> Updates:
        updates: Updates = dict.fromkeys(self.errors.values(), "")
        if mistake:
            updates[self.errors[mistake.place]] = views.error(str(mistake))
            updates |= {self.folds[mistake.place]: gr.update(open=True)} if mistake.place in self.folds else {}
        return updates

    def _error(self, place: str) -> None:
        self.errors[place] = _html("", "reveal.js", elem_id=f"{place}-error", elem_classes="error-slot")

    def _fold(self, name: str, title: str, fill: Callable[[], None]) -> None:
        before = set(self.errors)
        with gr.Accordion(title, open=False, elem_id=name, elem_classes="fold") as fold:
            fill()
        self.folds |= dict.fromkeys(self.errors.keys() - before, fold)

    def _portrait(self) -> None:
        _step(1, "Portrait", "A photo, a drawing, or a video to dub.")
        with gr.Column() as self.sources:
            self.source = _tabs([UPLOAD, WEBCAM], "Where the portrait comes from")
            # gr.Image would turn away .avatar files, and cannot show HEIC.
            self.file = gr.File(label="Portrait", show_label=False, elem_classes="drop")
            self.webcam = gr.Image(
                label="Webcam",
                show_label=False,
                sources=["webcam"],
                webcam_options=gr.WebcamOptions(mirror=False),
                height=300,
                visible=False,
            )
        self.picker = _html("", "picker.js", elem_id="picker")
        self._error(PORTRAIT)

    def _speech(self) -> None:
        _step(2, "Speech", "A recording, your own voice, or a text.")
        controls, panels = self.controls, self.panels
        controls["way"] = self.way = _tabs([UPLOAD, RECORD, TYPE, DRIVE, HOSTS], "Where the speech comes from")
        with gr.Column() as panels[UPLOAD]:
            # gr.Audio turns away videos, and with them the WebM files that browsers record.
            self.recording = gr.File(label="Recording", show_label=False, elem_id="audio", elem_classes="drop")
            controls["audio"] = self.recording
            self.listen = _html(elem_id="listen")
        with gr.Column(visible=False) as panels[RECORD]:
            controls["microphone"] = gr.Audio(label="Microphone", sources=["microphone"], buttons=[], editable=False)
        with gr.Column(visible=False) as panels[TYPE]:
            hello = "Hello! [smile] Tags such as [nod] direct the face."
            controls["text"] = gr.Textbox(label="Words to speak", placeholder=hello, lines=6, max_lines=12)
            voices = [(name, name) for name in VOICES]
            voices += sorted((LANGUAGE_NAMES[code], name) for code, name in LANGUAGES.items() if code[:2] != "en")
            controls["voice"] = gr.Dropdown(voices, label="Voice or language", filterable=False)
            self._scale("speed", "Pace", values.MAX_SPEED, values.MIN_SPEED)
        with gr.Column(visible=False) as panels[DRIVE]:
            _html('<p class="hint">The portrait copies the face in a driving video, and takes its sound.</p>')
            controls["drive"] = gr.File(label="Driving video", show_label=False, elem_id="drive", height=190)
            controls["drive_parts"] = gr.CheckboxGroup(list(PARTS), value=list(PARTS), label="Parts to copy")
        with gr.Column(visible=False) as panels[HOSTS]:
            _html('<p class="hint">A track for each of two faces. Or, under Type, begin lines with [1] and [2].</p>')
            for name, label in zip(HOST_FILES, ("The left face says", "The next face says"), strict=True):
                controls[name] = gr.File(label=label, elem_id=name, elem_classes="small-drop")
        self._error(SPEECH)

    def _video(self) -> None:
        _step(3, "Video", "Watch it here, then download it.")
        self.start = gr.Button("Make the video", variant="primary")
        self.cancel = gr.Button("Cancel", visible=False)
        self._error(VIDEO)
        self.status = _html("", "reveal.js", "status.js", elem_id="status")
        self.screen = _html(views.EMPTY, "reveal.js", elem_id="screen")
        self.recent = _html("", "picker.js", elem_id="recent")

    def _option(self, name: str, kind: type[Component], label: str, **settings: Any) -> None:
        self.controls[name] = kind(value=UNTOUCHED[name], label=label, **settings)
        self._error(name)

    def _menu(self, name: str, label: str, choices: list[Any], typed: bool = False) -> None:
        self._option(name, gr.Dropdown, label, choices=choices, allow_custom_value=typed, filterable=typed)

    def _scale(self, name: str, label: str, most: float, least: float = 0) -> None:
        self._option(name, gr.Slider, label, minimum=least, maximum=most, step=0.05, buttons=[])

    def _upload(self, name: str, label: str) -> None:
        self.controls[name] = gr.File(label=label, elem_id=name, elem_classes="small-drop")
        self._error(name)

    def _post(self) -> None:
        with gr.Row():
            with gr.Column(min_width=240):
                presets = [("Reel, 9:16", "reel"), ("Square, 1:1", "square"), ("Wide, 16:9", "wide")]
                self._menu("preset", "Preset", [("None", ORIGINAL), *presets])
                captions = [("A few words at a time", "words"), ("Lines", "lines"), ("None", "off")]
                self._menu("captions", "Captions", [BY_PRESET, *captions])
                hint = "Optional, for exact captions"
                self._option("transcript", gr.Textbox, "What the recording says", placeholder=hint, max_lines=4)
            with gr.Column(min_width=240):
                self._scale("zoom", "Presenter's size", values.MAX_ZOOM, values.MIN_ZOOM)
                places = [(place.replace("-", " ").capitalize(), place) for place in get_args(values.Place)]
                self._menu("position", "Position", places, typed=True)
                self._menu("camera", "Camera", [(move.capitalize(), move) for move in get_args(values.Camera)])
            with gr.Column(min_width=240):
                self._upload("backdrop", "Background picture or video")
                self._upload("logo", "Logo")
            with gr.Column(min_width=240):
                self._upload("music", "Music")
                levels = [("-14 LUFS, for platforms", "-14"), ("-16 LUFS, for podcasts", "-16"), ("As it is", ORIGINAL)]
                self._menu("loudness", "Loudness", [BY_PRESET, *levels], typed=True)

    def _options(self) -> None:
        with gr.Row():
            with gr.Column(min_width=240):
                self._menu("emotion", "Emotion", [_AS_IT_IS, *((name.capitalize(), name) for name in EMOTIONS)])
                self._scale("strength", "Its strength", 1)
                self._option("direction", gr.Textbox, "Direction", placeholder="smile, nod at 2s, then look away")
                self._upload("lexicon", "How to say words")
            with gr.Column(min_width=240):
                self._scale("lips", "Lip motion", values.MAX_LIPS)
                self._scale("head", "Head motion", values.MAX_HEAD)
                self._scale("blink", "Blinks", values.MAX_BLINK)
                self._option("loop", gr.Checkbox, "End as it began, for a loop")
                self._option("retake", gr.Textbox, "New motion for these seconds", placeholder="3-5", max_lines=1)
            with gr.Column(min_width=240):
                shapes = [_AS_IT_IS, *((f"{key} {use}", key) for key, use in ASPECTS.items())]
                self._menu("aspect", "Aspect", shapes, typed=True)
                self._menu(
                    "fit", "Fit", [("Automatic", BY_PRESET), ("Crop around the face", "crop"), ("Pad the sides", "pad")]
                )
                self._menu("size", "Longer side in pixels", [_AS_IT_IS, "512", "720", "1080", "1920"], typed=True)
                self._menu("fps", "Frames a second", ["24", "25", "30", "50", "60"], typed=True)
            with gr.Column(min_width=240):
                self._menu("background", "Background colour", backgrounds(), typed=True)
                self._option("watermark", gr.Textbox, "Watermark", placeholder="A visible label", max_lines=1)
                self._option("seed", gr.Textbox, "Seed", info="Another gives other nods and blinks.", max_lines=1)
                self._option("start", gr.Textbox, "Dub a video only from second", placeholder="12.5", max_lines=1)
