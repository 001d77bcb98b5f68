"""What the speed benchmarks share: their inputs, the cost of a command, and the floor of encoding alone."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import cv2
import imageio_ffmpeg
import numpy as np
import psutil

from talkinghead.media.image import read_image
from talkinghead.media.video import H264

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
FFMPEG = [imageio_ffmpeg.get_ffmpeg_exe(), "-nostdin", "-loglevel", "error", "-y"]
TALK = [sys.executable, "-m", "talkinghead"]
FPS = 25
LOOP_FRAMES = 100  # the floor encodes a loop of these, so that the whole video is never held
SWAY = 0.012  # of the width: about what a speaking head moves
MEMORY_EVERY_SECONDS = 0.1


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float  # with its children's
    megabytes: float  # the largest sum of its resident memory and its children's
    printed: str


def cost_of(command: Sequence[str | Path], status: int = 0, **environment: str) -> Cost:
    """Runs the command in a new process. The benchmark ends unless it exits with that `status`."""
    before, start, finished, sizes = os.times(), time.perf_counter(), threading.Event(), [0]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with psutil.Popen(command, env=os.environ | environment, **pipes) as job:

        def watch() -> None:
            while not finished.wait(MEMORY_EVERY_SECONDS):
                with suppress(psutil.Error):
                    # Until a new child has become another program, it reports its parent's memory as its own.
                    children = [child for child in job.children(recursive=True) if child.cmdline() != job.cmdline()]
                    sizes.append(sum(process.memory_info().rss for process in [job, *children]))

        threading.Thread(target=watch, daemon=True).start()
        printed, errors = (stream.decode(errors="replace") for stream in job.communicate())
        seconds, after = time.perf_counter() - start, os.times()
        finished.set()
    if job.returncode != status:
        sys.exit(f"{' '.join(map(str, command))} exited with status {job.returncode}:\n{errors[-2000:]}")
    return Cost(seconds, children_cpu(after) - children_cpu(before), max(sizes) / 1e6, printed)


def children_cpu(times: os.times_result) -> float:
    return times.children_user + times.children_system


def repeated(audio: Path, seconds: float, folder: Path) -> Path:
    path = folder / f"{seconds:g}.wav"
    if not path.exists():
        cost_of([*FFMPEG, "-stream_loop", "-1", "-i", f"file:{audio}", "-vn", "-t", str(seconds), path])
    return path


def resized(image: Path, side: int) -> np.ndarray:
    pixels = read_image(image)
    scale = side / max(pixels.shape)
    size = [2 * round(n * scale / 2) for n in pixels.shape[1::-1]]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)


def upright(image: Path, width: int, height: int) -> np.ndarray:
    """The portrait at the full width. Where it is too short, its top and bottom rows go on, and move with it."""
    pixels = read_image(image)
    pixels = cv2.resize(pixels, (width, round(width * len(pixels) / pixels.shape[1])), interpolation=cv2.INTER_CUBIC)
    missing = max(0, height - len(pixels))
    return np.pad(pixels, ((missing // 3, missing - missing // 3), (0, 0), (0, 0)), mode="edge")[:height]


def encoding_floor(portrait: np.ndarray, frames: int, folder: Path, tries: int) -> float:
    """The least seconds in which x264, set as in our MP4s, encodes a swaying portrait that is already YUV."""
    height, width = portrait.shape[:2]
    places = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)
    freedom = (SWAY * width * np.outer(np.hanning(height), np.hanning(width)))[..., None].astype(np.float32)
    loop = folder / "loop.yuv"
    with loop.open("wb") as file:
        for turn in np.linspace(0, 2 * np.pi, LOOP_FRAMES, endpoint=False):
            sources = places + freedom * np.sin(turn * np.array([2, 3])).astype(np.float32)
            swayed = cv2.remap(portrait, sources[..., 0], sources[..., 1], cv2.INTER_CUBIC)
            file.write(cv2.cvtColor(swayed, cv2.COLOR_RGB2YUV_I420).tobytes())
    source = ["-stream_loop", "-1", "-f", "rawvideo", "-pixel_format", "yuv420p", "-video_size", f"{width}x{height}"]
    settings = [word for name, value in H264.items() for word in (f"-{name}", value)]
    codec = ["-frames:v", str(frames), "-c:v", "libx264", *settings, "-f", "null", "-"]
    return min(cost_of([*FFMPEG, *source, "-i", loop, *codec]).seconds for _ in range(tries))


def print_table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """In Markdown, each row as soon as it is known."""
    print(f"\n| {' | '.join(head)} |\n|{'---|' * len(head)}")
    for row in rows:
        print("| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |", flush=True)


def verdict(holds: bool) -> str:
    return "yes" if holds else "**no**"
