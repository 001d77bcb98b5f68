"""What happens when a video is asked for, cancelled or finished."""

from concurrent.futures import CancelledError
from typing import Any

import gradio as gr

from talkinghead.apps.studio import views
from talkinghead.apps.studio.examples import EXAMPLES
from talkinghead.apps.studio.filling import Filling
from talkinghead.apps.studio.layout import IN_TURN, PRIVATE, Page, Updates, asset
from talkinghead.apps.studio.messages import VIDEO, Mistake
from talkinghead.apps.studio.order import read_order
from talkinghead.apps.studio.videos import Video
from talkinghead.apps.studio.visits import Visit, Visits, new_key


class Actions:
    def __init__(self, page: Page, visits: Visits) -> None:
        self._page, self._visits, self._filling = page, visits, Filling(page, visits)

    def connect(self, blocks: gr.Blocks) -> None:
        page, filling = self._page, self._filling
        filling.connect()
        shown: list[Any] = [page.status, page.screen, page.details, page.recent, page.start, page.cancel]
        shown += [*dict.fromkeys(page.folds.values()), *page.examples, *page.errors.values()]
        everything = list(dict.fromkeys([page.visitor, *filling.outputs, *shown]))
        blocks.load(self._opened, [page.visitor, page.stored], everything, js=asset("recall.js"), **IN_TURN)
        # The empty step waits its turn, behind a portrait whose face is still being looked for.
        requests = [page.start.click(lambda: None, **IN_TURN)]
        loading: dict[str, Any] = IN_TURN | {"show_progress": "full", "show_progress_on": page.screen}
        for button, example in zip(page.examples, EXAMPLES, strict=True):
            requests.append(
                button.click(filling.loader(example), page.form, [*filling.outputs, page.screen], **loading)
            )
        for request in requests:
            request.success(self._make, {page.visitor, *page.form}, shown, **PRIVATE)
        page.cancel.click(self._cancel, page.visitor, **PRIVATE)
        page.status.select(self._news, page.visitor, shown, **PRIVATE)
        page.recent.click(self._chosen, page.visitor, shown, **PRIVATE)

    def _opened(self, visitor: str, stored: str) -> Updates:
        visit = self._visits.of(visitor := visitor or new_key())
        updates = self._filling.restored(stored) | {self._page.visitor: visitor} | self._state(visitor)
        if videos := visit.videos:
            updates |= self._playing(visit, videos[-1], autoplay=False)
        return updates if visit.told else updates | self._news(visitor)

    def _make(self, given: Updates) -> Updates:
        visitor, values = given[self._page.visitor], self._page.values(given)
        try:
            if not visitor:
                raise Mistake(VIDEO, "The page has not finished loading. Reload it.")
            self._visits.start(visitor, read_order(self._visits.portrait(values["portrait"]), values))
        except Mistake as mistake:
            return self._page.telling(mistake)
        return self._page.telling(None) | self._news(visitor)

    def _cancel(self, visitor: str) -> None:
        if task := self._visits.of(visitor).working:
            task.cancel()

    def _news(self, visitor: str) -> Updates:
        """A try that fails leaves the video before it on the screen."""
        # The state comes first: should the try end just now, the page sees an old version and asks again.
        visit, updates = self._visits.of(visitor), self._state(visitor)
        if visit.working or not visit.tries:
            return updates
        visit.told = True
        try:
            video = visit.tries[-1].future.result()
        except CancelledError:
            return self._state(visitor, "Cancelled.")
        except Mistake as mistake:
            return updates | self._page.telling(mistake)
        return updates | self._playing(visit, video, autoplay=True) if video.path.exists() else updates

    def _chosen(self, visitor: str, event: gr.EventData) -> Updates:
        visit = self._visits.of(visitor)
        chosen = [video for video in visit.videos if video.key == event.key]
        return self._playing(visit, chosen[0], autoplay=True) if chosen else {self._page.recent: ""}

    def _state(self, visitor: str, note: str = "") -> Updates:
        page, news = self._page, views.news(self._visits, visitor)
        updates: Updates = {button: gr.update(interactive=not news["text"]) for button in page.examples}
        updates |= {page.start: gr.update(visible=not news["text"]), page.cancel: gr.update(visible=bool(news["text"]))}
        return updates | {page.status: views.status(visitor, news, note)}

    def _playing(self, visit: Visit, video: Video, autoplay: bool) -> Updates:
        page, recent = self._page, views.recent(visit.videos, video)
        return {page.screen: views.player(video, autoplay), page.details: views.details(video), page.recent: recent}
