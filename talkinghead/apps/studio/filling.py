"""What fills the inputs in: a portrait that arrives or is clicked, an example, and the visitor's earlier work."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import gradio as gr

from talkinghead.apps.studio import faces, views
from talkinghead.apps.studio.examples import LINE, Example
from talkinghead.apps.studio.faces import Choice
from talkinghead.apps.studio.layout import IN_TURN, PRIVATE, WEBCAM, Page, Updates, asset, backgrounds
from talkinghead.apps.studio.messages import PORTRAIT, SPEECH, Mistake, for_page
from talkinghead.apps.studio.order import EXTRAS, FILES, UNTOUCHED, UPLOAD, Values, untouched
from talkinghead.apps.studio.picker import picker
from talkinghead.apps.studio.uploads import Upload
from talkinghead.apps.studio.visits import Visits
from talkinghead.core.errors import InputError
from talkinghead.core.options import FLAGS
from talkinghead.core.values import number

_MAX_UNDO = 20


class Filling:
    def __init__(self, page: Page, visits: Visits) -> None:
        self._page, self._visits, self._model = page, visits, visits.model
        self.outputs = [page.sources, page.file, page.webcam, page.picker, page.listen, page.undo]
        self.outputs += [page.errors[PORTRAIT], page.errors[SPEECH], *page.controls.values()]

    def connect(self) -> None:
        page, waiting = self._page, dict[str, Any](IN_TURN, show_progress="full")
        options: set[Any] = {page.controls[name] for name in ("portrait", *UNTOUCHED)}
        page.source.change(self._source, page.source, [page.file, page.webcam], **PRIVATE)
        page.file.upload(self._uploaded, {page.file, *options}, self.outputs, show_progress_on=page.file, **waiting)
        page.webcam.input(self._taken, {page.webcam, *options}, self.outputs, show_progress_on=page.webcam, **waiting)
        page.picker.click(self._clicked, options, self.outputs, trigger_mode="multiple", **IN_TURN)
        page.undo.click(self._undone, page.controls["earlier"], self.outputs, **IN_TURN)
        page.way.change(self._way, page.way, list(page.panels.values()), **PRIVATE)
        page.recording.change(lambda given: views.listener(Upload.of(given)), page.recording, page.listen, **PRIVATE)
        gr.on([page.way.input, page.recording.upload], lambda: "", None, page.errors[SPEECH], **PRIVATE)
        # The browser keeps the inputs, so that even what is typed while the server is away is safe.
        kept = {"visitor": page.visitor} | page.controls
        script = asset("remember.js").replace("NAMES", json.dumps(list(kept)))
        changes = [control.change for control in kept.values()]  # type: ignore[union-attr]
        gr.on(changes, None, list(kept.values()), js=script, trigger_mode="multiple", **PRIVATE)

    def restored(self, stored: str) -> Updates:
        try:
            return self._filled({name: value for name, value in json.loads(stored).items() if name != "visitor"})
        except (ValueError, TypeError, AttributeError, KeyError):  # nothing is stored, or not by this version
            return {}

    def loader(self, example: Example) -> Callable[[Updates], Updates]:
        def load(given: Updates) -> Updates:
            before = self._page.values(given)
            earlier = json.loads(before.pop("earlier") or "[]")[-_MAX_UNDO:]
            if before["portrait"] or any(map(before.get, FILES)) or any(before[n] != UNTOUCHED[n] for n in UNTOUCHED):
                earlier.append(before)
            choice = faces.open_portrait(self._model, Upload.copy_of(example.image), example.landmarks)
            values = UNTOUCHED | dict.fromkeys(EXTRAS) | example.settings
            values |= {"way": UPLOAD, "audio": Upload.copy_of(LINE).payload}
            return self._filled(values | {"portrait": self._visits.keep(choice), "earlier": json.dumps(earlier)})

        return load

    def _undone(self, stored: str) -> Updates:
        *earlier, last = json.loads(stored)
        return self._filled(last | {"earlier": json.dumps(earlier)})

    def _filled(self, values: Values) -> Updates:
        """Says which of the files the server no longer has."""
        page, lost = self._page, ""
        try:
            # Under a new key, since another tab may go on with the same picture.
            updates = self._shown(self._visits.portrait(values.pop("portrait")))
        except Mistake as mistake:
            updates = self._shown(None, str(mistake))
        for name in values.keys() & FILES:
            try:
                values[name] = (upload := Upload.of(values[name])) and upload.payload
            except InputError as error:
                values[name], lost = None, str(error)
        updates |= {page.errors[SPEECH]: views.error(lost), page.listen: views.listener(Upload.of(values["audio"]))}
        updates |= {page.undo: gr.update(visible=values["earlier"] not in ("", "[]"))}
        return self._setting(updates, values)

    def _source(self, source: str) -> tuple[Updates, Updates]:
        return gr.update(visible=source != WEBCAM), gr.update(visible=source == WEBCAM)

    def _way(self, way: str) -> Updates:
        return {panel: gr.update(visible=name == way) for name, panel in self._page.panels.items()}

    def _uploaded(self, given: Updates) -> Updates:
        return self._replaced(given, Upload.of(given[self._page.file]))

    def _taken(self, given: Updates) -> Updates:
        upload = Upload.of(given[self._page.webcam])
        return self._replaced(given, upload.captured("webcam")) if upload else gr.skip()

    def _replaced(self, given: Updates, upload: Upload | None) -> Updates:
        """The controls that the visitor has left alone show what the new portrait remembers."""
        values, before, choice, problem = self._page.values(given), UNTOUCHED, None, ""
        with suppress(Mistake):
            before = untouched(self._visits.portrait(values["portrait"]))
        try:
            choice = faces.open_portrait(self._model, upload) if upload else None
        except InputError as error:
            problem = for_page(error, [upload])
        changed = {name: new for name, new in untouched(choice).items() if new != before[name] == values[name]}
        return self._setting(self._shown(choice, problem), changed)

    def _clicked(self, given: Updates, event: gr.EventData) -> Updates:
        try:
            choice = self._visits.portrait(key := given[self._page.controls["portrait"]])
        except Mistake as mistake:
            return self._shown(None, str(mistake))
        if choice is None or event.action == "remove":
            return self._replaced(given, None)
        if event.action == "pick":
            face: Any = FLAGS["face"].read(event.number) if event.number else None
            choice = faces.pick(self._model, choice, face)
        elif event.action == "mark":
            choice = faces.mark(self._model, choice, number("x", event.x, 0, 1), number("y", event.y, 0, 1))
        elif not choice.is_clip:
            choice = faces.with_marks(self._model, choice, (choice.marks or ())[:-1] if event.action == "undo" else ())
        return self._shown(choice, key=key)

    def _shown(self, choice: Choice | None, error: str = "", key: str = "") -> Updates:
        page = self._page
        return {
            page.controls["portrait"]: self._visits.keep(choice, key),
            page.controls["background"]: gr.update(choices=backgrounds(untouched(choice)["background"])),
            page.sources: gr.update(visible=choice is None),
            page.file: None,
            page.webcam: None,
            page.picker: picker(choice) if choice else "",
            page.errors[PORTRAIT]: views.error(choice.error if choice else error),
        }

    def _setting(self, updates: Updates, values: Values) -> Updates:
        controls = {self._page.controls[name]: value for name, value in values.items()}
        return updates | {one: updates.get(one, {}) | gr.update(value=value) for one, value in controls.items()}
