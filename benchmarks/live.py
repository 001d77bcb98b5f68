"""Live streaming: its lips against offline ones, its cost and memory, and its delay and bit rate over the WebSocket."""

import argparse
import json
import re
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from websockets.sync.client import connect

import talkinghead
from talkinghead import Motion
from talkinghead.core.clock import FPS, RATE
from talkinghead.core.models import weights
from talkinghead.core.take.curves import CURVES, SHAPES
from talkinghead.face.geometry import lip_gap, mouth_width
from talkinghead.face.rig import Rig
from talkinghead.media.footage import find_videos, read_frames
from talkinghead.pipeline.drive import read_drive
from talkinghead.training.evaluate import references
from talkinghead.training.scores import agreement, pooled
from talkinghead.training.sounds import read_sound

EXAMPLES = Path(__file__).parent.parent / "examples"
PIECE = RATE // 50  # samples, as a microphone gives them
PACKET_HEADERS = 52  # bytes of IPv4, and of TCP with timestamps


def streamed(model: talkinghead.Model, sound: np.ndarray) -> Motion:
    stream = model.stream(None, RATE)
    frames = [frame for start in range(0, len(sound), PIECE) for frame in stream.feed(sound[start : start + PIECE])]
    return take_of(frames + stream.close())


def take_of(frames: list[dict[str, float]]) -> Motion:
    return Motion(FPS, {name: np.array([frame[name] for frame in frames]) for name in CURVES})


def lips(model: talkinghead.Model, folder: Path) -> None:
    rig = Rig.load(weights.packaged() / "rig")
    videos = list(references(folder, model, rig))
    ways = {"offline": lambda sound: model.animate(None, (RATE, sound)), "live": lambda sound: streamed(model, sound)}
    print(f"{len(videos):3} videos  gap r  width r  closures met  share of a core")
    for name, perform in ways.items():
        perform(videos[0].sound[:RATE])
        began = time.process_time()
        takes = [perform(video.sound).matrix(SHAPES) for video in videos]
        cost = (time.process_time() - began) * FPS / sum(map(len, takes))
        curves = [{"gap": take @ lip_gap(rig.shapes), "width": take @ mouth_width(rig.shapes)} for take in takes]
        scores = pooled(agreement(ours, video.curves) for ours, video in zip(curves, videos, strict=True))
        gap, width, met = (scores[name] for name in ("lip_gap_r", "mouth_width_r", "closures_met"))
        print(f"{name:10}{gap:7.3f}{width:9.3f}{met:14.2f}{cost:17.2f}", flush=True)


def webcam(model: talkinghead.Model, videos: list[Path]) -> None:
    """Against what --drive reads from the same videos, with their future in view."""
    rig, names = Rig.load(weights.packaged() / "rig"), ("headPitch", "headYaw", "headRoll", "eyeBlinkLeft")
    rows, costs = [], []
    for video in videos:
        stream, frames = model.stream(None, RATE), []
        for picture in read_frames(video, FPS):
            began = time.process_time()
            stream.see(picture)
            costs.append(time.process_time() - began)
            frames += stream.feed(np.zeros(RATE // FPS, np.float32))
        takes = take_of(frames + stream.close()), read_drive(video, []).motion
        shown = slice(FPS, min(take.frames for take in takes))
        ours, true = (np.column_stack([one.matrix(SHAPES) @ lip_gap(rig.shapes), one.matrix(names)]) for one in takes)
        rows.append([np.corrcoef(*pair)[0, 1] for pair in zip(ours[shown].T, true[shown].T, strict=True)])
    scores = ", ".join(f"{name} {r:.2f}" for name, r in zip(("lip gap", *names), np.nanmedian(rows, 0), strict=True))
    print(f"As a webcam, r with --drive on {len(rows)} videos: {scores}; {1000 * np.mean(costs):.0f} ms a picture")


def steps(model: talkinghead.Model, line: np.ndarray, size: int) -> None:
    """Where the delay goes, by CPU time."""
    stream = model.stream(model.prepare(EXAMPLES / "face.png"), curves=True, size=size)
    waits, hops, draws = list[float](), list[float](), list[float]()
    for end in range(PIECE, len(line), PIECE):
        began = time.process_time()
        if frames := stream.feed(line[end - PIECE : end]):
            hops.append(time.process_time() - began)
        for curves in frames:
            waits.append(end / RATE - len(draws) / FPS)
            began = time.process_time()
            stream.draw(curves)
            draws.append(time.process_time() - began)
    wait, hop, draw = (1000 * np.median(times) for times in (waits, hops, draws))
    print(
        f"Look-ahead {wait:.0f} ms; {hop:.0f} ms to settle {len(draws) / len(hops):.0f} frames, "
        f"and {draw:.0f} ms to draw each",
        flush=True,
    )


def memory(model: talkinghead.Model, line: np.ndarray, minutes: int) -> None:
    """Each minute has the line, with cues, and then silence."""
    stream, sizes = model.stream(None, RATE), []
    for _ in range(minutes):
        stream.cue("[happy 5s] [nod]")
        for second in np.pad(line, (0, 60 * RATE - len(line))).reshape(60, RATE):
            stream.feed(second)
        sizes.append(f"{psutil.Process().memory_info().rss / 1e6:.1f}")
    print(f"Resident MB after each minute: {', '.join(sizes)}", flush=True)


@contextmanager
def server() -> Iterator[int]:
    """The port of a `talk serve`."""
    with tempfile.TemporaryDirectory() as data:
        command = [sys.executable, "-m", "talkinghead", "serve", "--no-studio", "--port", "0", "--data", data]
        with subprocess.Popen([*command, "--token", "benchmark"], stderr=subprocess.PIPE, encoding="utf-8") as process:
            try:
                ports = (re.search(r"127\.0\.0\.1:(\d+)", line) for line in process.stderr or ())
                yield int(next(filter(None, ports))[1])
            finally:
                process.terminate()


class Counting(socket.socket):
    received = 0

    def recv(self, size: int, flags: int = 0, /) -> bytes:
        data = super().recv(size, flags)
        self.received += len(data)
        return data


def real_time(port: int, sound: np.ndarray, output: str, options: dict[str, Any]) -> None:
    """A frame's delay runs from the moment of its sound, before the microphone's piece is full, to its arrival."""
    wire, pcm = Counting(), (sound.clip(-1, 1) * 32767).astype("<i2")
    wire.connect(("127.0.0.1", port))
    with connect(f"ws://127.0.0.1:{port}/v1/live?token=benchmark", sock=wire, compression=None) as client:
        client.send(json.dumps({"type": "start", "version": 1, "rate": RATE, "output": output, "options": options}))
        if output == "frames":
            client.send((EXAMPLES / "face.png").read_bytes())
        fps, wire.received, began = json.loads(client.recv())["fps"], 0, time.monotonic()

        def speak() -> None:
            for end in range(PIECE, len(pcm) + 1, PIECE):
                time.sleep(max(began + end / RATE - time.monotonic(), 0))
                client.send(pcm[end - PIECE : end].tobytes())
            client.send(json.dumps({"type": "end"}))

        threading.Thread(target=speak, daemon=True).start()
        delays = [
            1000 * (time.monotonic() - began - struct.unpack_from("<Q", message, 1)[0] / fps)
            for message in client
            if isinstance(message, bytes)
        ]
    seconds = len(pcm) / RATE
    middle, most, worst = np.percentile(delays, (50, 99, 100))
    rate, with_headers = (
        0.008 * size / seconds for size in (wire.received, wire.received + PACKET_HEADERS * len(delays))
    )
    print(
        f"{output} {options}: {len(delays)} of {seconds * fps:.0f} frames; delay {middle:.0f} ms in the median, "
        f"{most:.0f} for 99%, {worst:.0f} at worst; {rate:.1f} kbit/s with WebSocket framing"
        + (f", {with_headers:.1f} with a TCP/IP packet for each frame" if output == "curves" else ""),
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, nargs="?", help="videos of people who are not in the training data")
    parser.add_argument("--seconds", type=int, default=20, help="of each run over the WebSocket; 0 leaves them out")
    parser.add_argument("--size", type=int, default=512)
    parser.add_argument("--minutes", type=int, default=0, help="of a stream whose memory is watched")
    parser.add_argument("--webcam", type=int, default=0, metavar="N", help="play N of the videos as a webcam instead")
    parser.add_argument("--checkpoints", type=Path, help="for the lips")
    args = parser.parse_args()
    model, line = talkinghead.load(checkpoints=args.checkpoints), read_sound(EXAMPLES / "line.wav")
    if args.videos and args.webcam:
        videos = find_videos(args.videos)
        webcam(model, videos[:: max(1, len(videos) // args.webcam)][: args.webcam])
    elif args.videos:
        lips(model, args.videos)
    if args.minutes:
        memory(model, line, args.minutes)
    if args.seconds:
        steps(model, line, args.size)
        with server() as port:
            sound = np.resize(line, args.seconds * RATE)
            real_time(port, sound, "frames", {"size": args.size})
            for fps in (25, 50):
                real_time(port, sound, "curves", {"fps": fps})


if __name__ == "__main__":
    main()
