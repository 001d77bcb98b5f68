"""Times each stage and the whole command, and measures peak memory for a short and a long recording."""

import argparse
import itertools
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import cv2
import imageio_ffmpeg
import numpy as np
import psutil

import talkinghead
from talkinghead.media.audio import open_audio
from talkinghead.media.video import write_video
from talkinghead.runtime import usable_cores

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
FFMPEG = [imageio_ffmpeg.get_ffmpeg_exe(), "-nostdin", "-loglevel", "error", "-y"]
FPS = 25
SAMPLE_FRAMES = 100  # the encoder is timed on a loop of these, so that the whole video is never held


@contextmanager
def timing(stage: str, seconds: dict[str, float]) -> Iterator[None]:
    start = time.perf_counter()
    yield
    seconds[stage] = time.perf_counter() - start


def repeat_audio(source: Path, seconds: float, folder: Path) -> Path:
    path = folder / f"{seconds:g}.wav"
    loop = ["-stream_loop", "-1", "-i", f"file:{source}", "-vn", "-t", str(seconds)]
    subprocess.run([*FFMPEG, *loop, str(path)], check=True)
    return path


def time_stages(image: Path, audio: Path, size: int, folder: Path) -> tuple[dict[str, float], list[np.ndarray]]:
    """Seconds for each stage on its own, and some of the frames."""
    seconds: dict[str, float] = {}
    with timing("imports and loading", seconds):
        model = talkinghead.load()
        avatar = model.prepare(image)
        next(model.frames(avatar, model.animate(avatar, (16_000, np.zeros(1600))), size=64))
    with timing("face", seconds):
        avatar = model.prepare(image)
    with timing("speech and motion", seconds):
        motion = model.animate(avatar, audio)
    with timing("rendering", seconds):
        frames = model.frames(avatar, motion, size=size)
        sample = list(itertools.islice(frames, SAMPLE_FRAMES))
        deque(frames, maxlen=0)
    height, width = sample[0].shape[:2]
    looped, sound = itertools.islice(itertools.cycle(sample), motion.frames), open_audio(audio)
    with timing("writing the MP4", seconds):
        write_video(folder / "a.mp4", looped, size=(width, height), fps=motion.fps, sound=sound, threads=usable_cores())
    return seconds, sample


def time_encoding(sample: list[np.ndarray], count: int, folder: Path) -> float:
    """The floor: x264 alone, on frames that are already YUV, with no sound."""
    raw = folder / "frames.yuv"
    with raw.open("wb") as file:
        file.writelines(cv2.cvtColor(frame, cv2.COLOR_RGB2YUV_I420).tobytes() for frame in sample)
    height, width = sample[0].shape[:2]
    source = ["-f", "rawvideo", "-pix_fmt", "yuv420p", "-s", f"{width}x{height}", "-stream_loop", "-1", "-i", str(raw)]
    codec = ["-c:v", "libx264", "-preset", "veryfast", "-crf", "16", "-bf", "0", "-frames:v", str(count)]
    start = time.perf_counter()
    subprocess.run([*FFMPEG, *source, *codec, "-f", "null", "-"], check=True)
    return time.perf_counter() - start


def run_cold(image: Path, audio: Path, size: int, folder: Path) -> tuple[float, float]:
    """Seconds and peak megabytes of the command in a new process, ffmpeg included."""
    flags = [f"--image={image}", f"--audio={audio}", f"--size={size}", f"--output={folder / 'cold.mp4'}", "--quiet"]
    start, peak = time.perf_counter(), 0
    with psutil.Popen([sys.executable, "-m", "talkinghead", *flags]) as job:
        while job.poll() is None:
            with suppress(psutil.NoSuchProcess):
                # Until a new child has become ffmpeg, it reports its parent's memory as its own.
                children = [child for child in job.children() if "ffmpeg" in child.name()]
                peak = max(peak, sum(process.memory_info().rss for process in [job, *children]))
            time.sleep(0.1)
    if job.returncode:
        sys.exit(f"talk failed with status {job.returncode}")
    return time.perf_counter() - start, peak / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("image", nargs="?", type=Path, default=EXAMPLES / "face.png", help="the portrait")
    parser.add_argument("audio", nargs="?", type=Path, default=EXAMPLES / "line.wav", help="speech, repeated to length")
    parser.add_argument("--size", type=int, default=512, help="the video's longer side")
    parser.add_argument("--seconds", type=int, default=60, help="length of the timed recording")
    parser.add_argument("--long", type=int, default=600, help="length of the long recording; 0 skips it")
    args = parser.parse_args()
    count = args.seconds * FPS

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        audio = repeat_audio(args.audio, args.seconds, folder)
        stages, sample = time_stages(args.image, audio, args.size, folder)
        floor = time_encoding(sample, count, folder)
        cold, peak = run_cold(args.image, audio, args.size, folder)

        height, width = sample[0].shape[:2]
        print(f"{args.seconds} s of speech, {count} frames of {width}x{height}, {usable_cores()} cores\n")
        print(f"{'':<22}{'seconds':>9}{'frames/s':>10}{'x encoding':>12}")
        for stage, seconds in (stages | {"encoding alone": floor, "whole command, cold": cold}).items():
            print(f"{stage:<22}{seconds:>9.2f}{count / seconds:>10.0f}{seconds / floor:>12.2f}")
        print(f"\nThe whole command runs at {args.seconds / cold:.2f} times real time.")
        print(f"Peak memory with ffmpeg, {args.seconds} s: {peak:.0f} MB", flush=True)
        if args.long:
            seconds, long_peak = run_cold(args.image, repeat_audio(args.audio, args.long, folder), args.size, folder)
            growth = long_peak / peak - 1
            print(f"Peak memory with ffmpeg, {args.long} s: {long_peak:.0f} MB ({growth:+.1%}), in {seconds:.0f} s")


if __name__ == "__main__":
    main()
