"""Makes one video with a model that is already loaded, and prints its time and each stage's CPU time as JSON.

speed.py runs it in a process of its own, so that the memory measured is that of one job.
"""

import json
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from talkinghead.apps.cli.main import own_process

spent: defaultdict[str, list[float]] = defaultdict(list)


@contextmanager
def counting(stage: str) -> Iterator[None]:
    start = time.process_time()
    yield
    spent[stage].append(time.process_time() - start)


def count_calls(owner: type, name: str) -> None:
    """Several frames are made at once, so each call is timed by its own thread's clock."""
    method = getattr(owner, name)

    def counted(*args: Any, **kwargs: Any) -> Any:
        start = time.thread_time()
        made = method(*args, **kwargs)
        spent[name].append(time.thread_time() - start)
        return made

    setattr(owner, name, counted)


def main(image: str, audio: str, short_audio: str, output: str) -> None:
    own_process()
    import talkinghead

    model = talkinghead.load()
    avatar = model.prepare(image)
    model.render(avatar, model.animate(avatar, short_audio), output, short_audio, size=128)

    from talkinghead.render.mouth.opening import Mouth
    from talkinghead.render.scene import Scene
    from talkinghead.render.skin.flow import Skin

    for owner, name in ((Scene, "frame"), (Skin, "express"), (Mouth, "paint")):
        count_calls(owner, name)
    start = time.perf_counter()
    with counting("face"):
        avatar = model.prepare(image)
    with counting("motion"):
        motion = model.animate(avatar, audio)
    with counting("video"):
        result = model.render(avatar, motion, output, audio)
    seconds = time.perf_counter() - start
    if min(len(spent[name]) for name in ("frame", "express", "paint")) < result.frames:
        sys.exit(
            "Some frames were made without Scene.frame, Skin.express or Mouth.paint, so the shares would be wrong."
        )
    cpu = {name: sum(times) for name, times in spent.items()}
    stages = {
        "Finding the face": cpu["face"],
        "Speech and motion": cpu["motion"],
        "Head, eyes, warp and compositing": cpu["frame"] - cpu["express"] - cpu["paint"],
        "Moving the skin": cpu["express"],
        "Drawing the mouth": cpu["paint"],
        "Set-up and encoding": cpu["video"] - cpu["frame"],
    }
    print(json.dumps({"seconds": seconds, "stages": stages}))


if __name__ == "__main__":
    main(*sys.argv[1:])
