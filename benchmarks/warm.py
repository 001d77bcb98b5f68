"""Makes one video with a model that is already loaded, and prints its time and each stage's CPU time as JSON.

speed.py runs it in a process of its own, so that the memory measured is that of one job. Without --stages it
uses only the public API, so that it runs under an older release too.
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


def main(image: str, audio: str, short_audio: str, output: str, *flags: str) -> None:
    own_process()
    import talkinghead

    model = talkinghead.load()
    avatar = model.prepare(image)
    model.render(avatar, model.animate(avatar, short_audio), output, short_audio, size=128)

    if by_stage := "--stages" in flags:
        from talkinghead.render.mouth.opening import Mouth
        from talkinghead.render.scene import Scene

        for owner, name in ((Scene, "frame"), (Mouth, "express"), (Mouth, "paint")):
            count_calls(owner, name)
    start = time.perf_counter()
    with counting("face"):
        avatar = model.prepare(image)
    with counting("motion"):
        motion = model.animate(avatar, audio)
    with counting("video"):
        result = model.render(avatar, motion, output, audio)
    seconds = time.perf_counter() - start
    print(json.dumps({"seconds": seconds, "stages": stages_of(result.frames) if by_stage else {}}))


def stages_of(frames: int) -> dict[str, float]:
    if min(len(spent[name]) for name in ("frame", "express", "paint")) < frames:
        sys.exit(
            "Some frames were made without Scene.frame, Mouth.express or Mouth.paint, so the shares would be wrong."
        )
    cpu = {name: sum(times) for name, times in spent.items()}
    return {
        "Finding the face": cpu["face"],
        "Speech and motion": cpu["motion"],
        "Head, eyes, warp and compositing": cpu["frame"] - cpu["express"] - cpu["paint"],
        "Moving the skin, and the mouth's networks": cpu["express"],
        "Drawing the mouth": cpu["paint"],
        "Set-up and encoding": cpu["video"] - cpu["frame"],
    }


if __name__ == "__main__":
    main(*sys.argv[1:])
