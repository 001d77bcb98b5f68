"""What happens when a portrait arrives, or is clicked."""

from collections.abc import Callable
from typing import Any

import gradio as gr

from talkinghead.apps.studio import faces, views
from talkinghead.apps.studio.examples import LINE, Example
from talkinghead.apps.studio.faces import Choice
from talkinghead.apps.studio.layout import STRENGTH, WEBCAM, Page
from talkinghead.apps.studio.messages import PORTRAIT, for_page
from talkinghead.apps.studio.order import UNTOUCHED, UPLOAD
from talkinghead.apps.studio.picker import picker
from talkinghead.apps.studio.uploads import Upload
from talkinghead.core.errors import InputError
from talkinghead.core.options import FLAGS, number
from talkinghead.pipeline import Model

Updates = dict[Any, Any]  # by component

# Gradio's preprocessing would open and rewrite uploads.
PRIVATE: dict[str, Any] = {"api_visibility": "private", "preprocess": False, "show_progress": "hidden"}
# These events share one queue, so that a click never overtakes the one before it.
IN_TURN: dict[str, Any] = PRIVATE | {"concurrency_id": "portrait", "concurrency_limit": 1}


class PortraitActions:
    def __init__(self, page: Page, model: Model) -> None:
        self._page, self._model = page, model
        self.outputs = [page.choice, page.sources, page.file, page.webcam, page.picker, page.errors[PORTRAIT]]

    def connect(self) -> None:
        page, waiting = self._page, dict[str, Any](IN_TURN, show_progress="full")
        page.source.change(self._switch, page.source, [page.file, page.webcam], **PRIVATE)
        page.file.upload(self._uploaded, page.file, self.outputs, show_progress_on=page.file, **waiting)
        page.webcam.input(self._taken, page.webcam, self.outputs, show_progress_on=page.webcam, **waiting)
        page.picker.click(self._clicked, page.choice, self.outputs, trigger_mode="multiple", **IN_TURN)

    def loader(self, example: Example) -> Callable[[], Updates]:
        """Fills the whole page in."""

        def load() -> Updates:
            choice = faces.open_portrait(self._model, Upload.copy_of(example.image), example.landmarks)
            values = UNTOUCHED | example.settings
            values |= {"strength": STRENGTH, "way": UPLOAD, "audio": str(Upload.copy_of(LINE).path)}
            return self._shown(choice) | {self._page.controls[name]: value for name, value in values.items()}

        return load

    def _switch(self, source: str) -> tuple[Updates, Updates]:
        return gr.update(visible=source != WEBCAM), gr.update(visible=source == WEBCAM)

    def _uploaded(self, payload: object) -> Updates:
        return self._opened(Upload.of(payload))

    def _taken(self, payload: object) -> Updates:
        upload = Upload.of(payload)
        return self._opened(upload.captured("webcam")) if upload else gr.skip()

    def _opened(self, upload: Upload | None) -> Updates:
        try:
            return self._shown(faces.open_portrait(self._model, upload) if upload else None)
        except InputError as error:
            return self._shown(None, for_page(error, [upload]))

    def _clicked(self, choice: Choice | None, event: gr.EventData) -> Updates:
        if choice is None or event.action == "remove":
            return self._shown(None)
        if event.action == "pick":
            face: Any = FLAGS["face"].read(event.number) if event.number else None
            return self._shown(faces.pick(self._model, choice, face))
        if event.action == "mark":
            return self._shown(faces.mark(self._model, choice, number("x", event.x, 0, 1), number("y", event.y, 0, 1)))
        kept = (choice.marks or ())[:-1] if event.action == "undo" else ()
        return self._shown(faces.with_marks(self._model, choice, kept))

    def _shown(self, choice: Choice | None, error: str = "") -> Updates:
        html, error = (picker(choice), choice.error) if choice else ("", error)
        values = choice, gr.update(visible=choice is None), None, None, html, views.error(error)
        return dict(zip(self.outputs, values, strict=True))
