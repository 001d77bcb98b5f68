"""What the server keeps for its visitors: their portraits and videos, each under a key that only their browser has.

None of it hangs on a connection or on one of Gradio's sessions, which end with a reload.
"""

import secrets
import threading
import time
from dataclasses import dataclass, field
from functools import partial

from talkinghead.apps.runner import Runner, Task
from talkinghead.apps.studio import uploads
from talkinghead.apps.studio.faces import Choice
from talkinghead.apps.studio.messages import PORTRAIT, VIDEO, Mistake
from talkinghead.apps.studio.order import Order
from talkinghead.apps.studio.videos import Video, make_video
from talkinghead.pipeline import Model

MAX_WAITING = 16  # videos, of all visitors together


def new_key() -> str:
    return secrets.token_urlsafe(16)


@dataclass
class Visit:
    tries: list[Task[Video]] = field(default_factory=list)  # oldest first
    told: bool = False  # how the last one ended
    began: float = 0  # the last one

    @property
    def working(self) -> Task[Video] | None:
        return next((task for task in self.tries[-1:] if not task.future.done()), None)

    @property
    def version(self) -> int:
        """It changes whenever a try begins or ends."""
        return 2 * len(self.tries) - bool(self.working)

    @property
    def videos(self) -> list[Video]:
        ended = (task.future for task in self.tries if task.future.done() and not task.future.cancelled())
        return [video for future in ended if not future.exception() and (video := future.result()).path.exists()]


class Visits:
    def __init__(self, model: Model, runner: Runner) -> None:
        self.model, self.runner = model, runner
        self.run = new_key()  # by which a page knows that the server has been restarted
        self._visits, self._portraits = dict[str, Visit](), dict[str, Choice]()
        self._lock = threading.Lock()

    def of(self, visitor: str) -> Visit:
        return self._visits.get(visitor, Visit())

    def start(self, visitor: str, order: Order) -> None:
        with self._lock:
            if self.of(visitor).working:
                raise Mistake(VIDEO, "Your last video is still being made. Wait for it, or cancel it.")
            if sum(bool(visit.working) for visit in self._visits.values()) >= MAX_WAITING:
                raise Mistake(VIDEO, f"{MAX_WAITING} videos are waiting already. Try again in a while.")
            visit = self._visits.setdefault(visitor, Visit())
            visit.tries.append(self.runner.submit(partial(make_video, self.model, order)))
            visit.told, visit.began = False, time.time()

    def video(self, key: str) -> Video | None:
        with self._lock:
            return next((video for visit in self._visits.values() for video in visit.videos if video.key == key), None)

    def keep(self, choice: Choice | None, key: str = "") -> str:
        """Gives the key, which is a new one unless the choice replaces another."""
        if choice is None:
            return ""
        with self._lock:
            self._portraits[key := key or self.run + new_key()] = choice
        return key

    def portrait(self, key: str) -> Choice | None:
        choice = self._portraits.get(key)
        if key and not (choice and choice.upload.path.exists()):
            why = uploads.EXPIRED if key.startswith(self.run) else uploads.RESTARTED
            raise Mistake(PORTRAIT, f"{why} Add the portrait again.")
        return choice

    def sweep(self) -> None:
        uploads.sweep()
        oldest = time.time() - uploads.KEEP_HOURS * 3600
        with self._lock:
            self._portraits = {key: choice for key, choice in self._portraits.items() if choice.upload.path.exists()}
            self._visits = {key: one for key, one in self._visits.items() if one.began > oldest or one.videos}
