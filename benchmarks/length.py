"""Holds a long recording against one a tenth as long: in time, in memory, and in the sync of its last minute."""

import argparse
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from timing import EXAMPLES, FFMPEG, TALK, cost_of, print_table, repeated, verdict

import talkinghead
from talkinghead.face import landmarks as lm

IMAGE = EXAMPLES / "face.png"
PERIOD = 10  # seconds after which the sound repeats, so that every minute holds the same
TICKS, RATE = 200, 8000  # a second, of the curves that are compared and of the sound behind them
REACH = TICKS  # the largest shift that is looked for
MOUTH = (16, 12)
TIME_RATIO, MEMORY_GROWTH, DRIFT_MS, LIKENESS = 10, 0.15, 10, 0.9


def mouth_crop() -> str:
    """An ffmpeg filter that keeps the mouth, at any size."""
    avatar = talkinghead.load().prepare(IMAGE)
    lips = avatar.points[lm.LIPS, :2] / avatar.image.shape[1::-1]
    (left, top), (width, height) = lips.min(0), np.ptp(lips, axis=0)
    return f"crop=iw*{width}:ih*{1.5 * height}:iw*{left}:ih*{top},scale={MOUTH[0]}:{MOUTH[1]}"


def minute(video: Path, start: float, crop: str) -> tuple[np.ndarray, np.ndarray]:
    """How far the mouth is from rest, and how loud the soundtrack is, at the times at which a player gives them."""

    def decoded(*settings: str) -> bytes:
        command = [*FFMPEG, "-ss", str(start), "-t", "60", "-i", str(video), *settings, "-"]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout

    grey = decoded("-vf", f"{crop},fps={TICKS}:start_time=0", "-pix_fmt", "gray", "-f", "rawvideo")
    mouths = np.frombuffer(grey, np.uint8).reshape(-1, MOUTH[0] * MOUTH[1]).astype(float)
    sound = np.frombuffer(decoded("-af", f"aresample={RATE}:first_pts=0", "-ac", "1", "-f", "f32le"), np.float32)
    ticks = min(len(mouths), len(sound) * TICKS // RATE)
    loudness = sound[: ticks * RATE // TICKS].reshape(ticks, -1).std(1)
    return np.abs(mouths[:ticks] - mouths[0]).mean(1), loudness


def delay(first: np.ndarray, last: np.ndarray) -> tuple[float, float]:
    """The milliseconds by which `last` is later than `first`, and their correlation once that is undone."""
    end = min(len(first), len(last)) - REACH
    shifts = range(-REACH, REACH + 1)
    likeness = [np.corrcoef(first[REACH:end], last[REACH + shift : end + shift])[0, 1] for shift in shifts]
    return 1000 * shifts[np.argmax(likeness)] / TICKS, max(likeness)


def drift(video: Path, seconds: int, crop: str) -> tuple[float, float]:
    """How much later the lips are against the sound in the last minute than in the first, and how alike they move."""
    first, last = (minute(video, start, crop) for start in (0, seconds - 60))
    (lips, likeness), (sound, _) = map(delay, first, last)
    return lips - sound, likeness


def rows(rates: list[str], seconds: int, size: int, folder: Path) -> Iterator[list[str]]:
    line, video, crop = folder / "line.wav", folder / "out.mp4", mouth_crop()
    cost_of([*FFMPEG, "-i", EXAMPLES / "line.wav", "-af", "adelay=1000:all=1,apad", "-t", str(PERIOD), line])
    # With the head held still, the mouth stays in its crop.
    talk = [*TALK, f"--image={IMAGE}", f"--size={size}", "--head=0", f"--output={video}"]
    cost_of([*talk, "--audio", line])  # a first run downloads and compiles
    for fps in rates:
        short, long = (
            cost_of([*talk, "--fps", fps, "--audio", repeated(line, length, folder)])
            for length in (seconds / 10, seconds)
        )
        ratio, growth = long.seconds / short.seconds, long.megabytes / short.megabytes - 1
        late, likeness = drift(video, seconds, crop)
        yield [
            fps,
            f"{short.seconds:.0f} s, {long.seconds:.0f} s: {ratio:.1f} times",
            f"{short.megabytes:.0f} MB, {long.megabytes:.0f} MB: {growth:+.0%}",
            f"{late:+.0f} ms, r {likeness:.2f}",
            verdict(ratio <= TIME_RATIO and growth <= MEMORY_GROWTH and abs(late) <= DRIFT_MS and likeness >= LIKENESS),
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--minutes", type=int, default=30, help="of the long recording, at least 2")
    parser.add_argument("--fps", nargs="+", default=["25", "30000/1001"], help="the frame rates")
    parser.add_argument("--size", type=int, default=128, help="the video's side")
    args = parser.parse_args()
    if args.minutes < 2:
        parser.error("a first and a last minute need --minutes 2 or more")
    lengths = f"{args.minutes / 10:g} and {args.minutes} minutes"
    head = ["Frame rate", f"Time for {lengths}", "Peak memory", "Lips in the last minute, against the first", "Met"]
    with tempfile.TemporaryDirectory() as folder:
        print_table(head, rows(args.fps, 60 * args.minutes, args.size, Path(folder)))


if __name__ == "__main__":
    main()
