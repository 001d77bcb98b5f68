"""What happens when a video is asked for, or cancelled."""

import asyncio
import logging
from collections.abc import AsyncIterator
from concurrent.futures import CancelledError
from functools import partial
from typing import Any

import gradio as gr

from talkinghead.apps.studio import views
from talkinghead.apps.studio.downloads import Downloads
from talkinghead.apps.studio.examples import EXAMPLES
from talkinghead.apps.studio.layout import Page
from talkinghead.apps.studio.messages import SPEECH, VIDEO, Mistake
from talkinghead.apps.studio.order import UNTOUCHED, Order, read_order
from talkinghead.apps.studio.portrait_actions import IN_TURN, PRIVATE, PortraitActions, Updates
from talkinghead.apps.studio.uploads import Upload
from talkinghead.apps.studio.videos import make_video
from talkinghead.apps.studio.worker import Worker
from talkinghead.core.progress import Progress
from talkinghead.pipeline import Model

MAX_WAITING = 16  # videos; later ones wait in Gradio's queue, which has a limit of its own
_REFRESH_SECONDS = 0.3
_FAULT = "The video could not be made, through no fault of yours. The server's log has the cause."


class Actions:
    def __init__(self, page: Page, model: Model, worker: Worker, downloads: Downloads) -> None:
        self._page, self._model, self._worker, self._downloads = page, model, worker, downloads

    def connect(self, blocks: gr.Blocks) -> None:
        page, portrait = self._page, PortraitActions(self._page, self._model)
        portrait.connect()
        page.way.change(self._switch, page.way, [*page.panels.values(), page.errors[SPEECH]], **PRIVATE)
        page.recording.change(self._recording, page.recording, page.listen, **PRIVATE)
        page.recording.upload(lambda: "", None, page.errors[SPEECH], **PRIVATE)
        # The empty step waits its turn, behind a portrait whose face is still being looked for.
        requests = [page.start.click(lambda: None, **IN_TURN)]
        for button, example in zip(page.examples, EXAMPLES, strict=True):
            filled = [*portrait.outputs, *page.controls.values()]
            loading: dict[str, Any] = IN_TURN | {"show_progress": "full", "show_progress_on": page.screen}
            requests.append(button.click(portrait.loader(example), None, [*filled, page.screen], **loading))
        inputs = {page.choice, *page.controls.values()}
        outputs = [page.start, page.cancel, page.screen, page.details, page.more, *page.examples, *page.errors.values()]
        for request in requests:
            request.success(
                self._make, inputs, outputs, concurrency_id="make", concurrency_limit=MAX_WAITING, **PRIVATE
            )
        page.cancel.click(self._cancel, queue=False, **PRIVATE)
        blocks.unload(self._cancel)

    def _switch(self, way: str) -> Updates:
        updates: Updates = {panel: gr.update(visible=name == way) for name, panel in self._page.panels.items()}
        return updates | {self._page.errors[SPEECH]: ""}

    def _recording(self, payload: object) -> str:
        return views.listener(Upload.of(payload))

    async def _cancel(self, request: gr.Request) -> None:
        self._worker.cancel(request.session_hash)

    async def _make(self, given: Updates, request: gr.Request) -> AsyncIterator[Updates]:
        page = self._page
        try:
            values = {name: given[control] for name, control in page.controls.items()}
            order = await asyncio.to_thread(read_order, given[page.choice], values)
        except Mistake as mistake:
            yield self._errors(mistake)
            return
        task = self._worker.start(request.session_hash, partial(self._render, order))
        try:
            yield (self._errors(None) | self._buttons(busy=True) | {page.screen: views.working(None), page.details: ""})
            while not task.future.done():
                await asyncio.sleep(_REFRESH_SECONDS)
                yield {page.screen: views.working(task)}
        finally:
            task.cancel()  # Gradio closes this generator when the visitor has gone.
        try:
            outcome = task.future.result()
        except CancelledError:
            outcome = {page.screen: views.empty("Cancelled.")}
        except Mistake as mistake:
            outcome = self._errors(mistake) | {page.screen: views.empty()}
        except Exception:
            logging.getLogger(__name__).exception("The studio could not make a video.")
            outcome = self._errors(Mistake(VIDEO, _FAULT)) | {page.screen: views.empty()}
        yield outcome | self._buttons(busy=False)

    def _render(self, order: Order, progress: Progress) -> Updates:
        video = make_video(self._model, order, progress)
        self._downloads.add(video)
        return {self._page.screen: views.player(video), self._page.details: views.details(video)}

    def _errors(self, mistake: Mistake | None) -> Updates:
        updates: Updates = dict.fromkeys(self._page.errors.values(), "")
        if mistake:
            updates[self._page.errors[mistake.place]] = views.error(str(mistake))
            updates |= {self._page.more: gr.update(open=True)} if mistake.place in UNTOUCHED else {}
        return updates

    def _buttons(self, busy: bool) -> Updates:
        updates: Updates = {button: gr.update(interactive=not busy) for button in self._page.examples}
        return updates | {self._page.start: gr.update(visible=not busy), self._page.cancel: gr.update(visible=busy)}
