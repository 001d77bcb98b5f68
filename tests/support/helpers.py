"""Makes test inputs, and reads outputs back with plain ffmpeg rather than with the code under test."""

import re
import subprocess
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pillow_heif
from scipy.io import wavfile

pillow_heif.register_heif_opener()  # so that tests can write HEIC

ROOT = Path(__file__).parents[2]
FACE = ROOT / "examples" / "face.png"
LINE = ROOT / "examples" / "line.wav"
FFMPEG = imageio_ffmpeg.get_ffmpeg_exe()


def ffmpeg(*arguments):
    command = [FFMPEG, "-nostdin", "-v", "error", "-y", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def describe(path):
    """ffmpeg's account of a file's streams and tags."""
    command = [FFMPEG, "-hide_banner", "-i", f"file:{path}"]
    return subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace").stderr


def decode_frames(path, alpha=False):
    width, height = map(int, re.search(r"Video: .*?, (\d+)x(\d+)", describe(path)).groups())
    exact = ["-fps_mode", "passthrough", "-sws_flags", "accurate_rnd+full_chroma_int"]
    decoder = ["-c:v", "libvpx-vp9"] if str(path).endswith(".webm") else []  # ffmpeg's own ignores alpha
    raw = ffmpeg(
        *decoder, "-i", f"file:{path}", *exact, "-f", "rawvideo", "-pix_fmt", "rgba" if alpha else "rgb24", "-"
    )
    return np.frombuffer(raw, np.uint8).reshape(-1, height, width, 4 if alpha else 3)


def decode_sound(path):
    """16 kHz mono, starting at the file's time zero."""
    raw = ffmpeg("-i", f"file:{path}", "-af", "aresample=16000:first_pts=0", "-ac", 1, "-f", "f32le", "-")
    return np.frombuffer(raw, np.float32)


def tone(seconds, rate=16_000, hertz=440):
    return (0.5 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)).astype(np.float32)


def write_wav(path, samples, rate=16_000):
    wavfile.write(path, rate, samples)
    return path


def onset_seconds(samples):
    return np.argmax(np.abs(samples) > 0.1) / 16_000
