"""Makes one recording sound like many: other voices, tempi, rooms, lines and backgrounds."""

from dataclasses import dataclass

import librosa
import numpy as np
from scipy import signal

from talkinghead.core.clock import RATE, STEP


@dataclass(frozen=True)
class Variant:
    sound: np.ndarray
    source_seconds: np.ndarray  # for each step of `sound`, the moment of the original that it plays


def plain(sound: np.ndarray) -> Variant:
    return Variant(sound, np.arange(-(-len(sound) // STEP)) * STEP / RATE)


def _room(sound: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    length = int(rng.uniform(0.1, 0.6) * RATE)
    echo = rng.normal(size=length) * np.exp(-6.9 * np.arange(length) / length)  # 60 dB of decay
    echo *= rng.uniform(0.1, 0.7) / np.linalg.norm(echo)
    echo[0] = 1
    return signal.fftconvolve(sound, echo)[: len(sound)]


def _line(sound: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if rng.random() < 0.25:
        band = (rng.uniform(80, 350), rng.uniform(3200, 6000))
        return signal.sosfilt(signal.butter(4, band, "bandpass", fs=RATE, output="sos"), sound)
    return librosa.effects.preemphasis(sound, coef=rng.uniform(-0.7, 0.7))


def background(length: int, backgrounds: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """Music, ambience or coloured noise at unit level."""
    if backgrounds and rng.random() < 0.7:
        source = backgrounds[rng.integers(len(backgrounds))]
        places = rng.integers(len(source)) + np.arange(length) * rng.uniform(0.75, 1.3)
        noise = source.take(places.astype(int), mode="wrap")
    else:
        noise = signal.lfilter([1], [1, -rng.uniform(0, 0.98)], rng.normal(size=length))
    return (noise / max(noise.std(), 1e-6)).astype(np.float32)


def _din(length: int, backgrounds: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """Loud noise, in units of the speech's level. Mostly it is a hiss, which drowns the consonants."""
    hiss = signal.lfilter([1], [1, -rng.uniform(-0.2, 0.6)], rng.normal(size=length))
    noise = hiss / hiss.std() if rng.random() < 0.8 else background(length, backgrounds, rng)
    return noise * 10 ** (-rng.uniform(4, 18) / 20)


def vary(
    sound: np.ndarray, backgrounds: list[np.ndarray], rng: np.random.Generator, tempo: float, noisy: bool = False
) -> Variant:
    """The sound played `tempo` times as fast, by another voice, somewhere else."""
    voice = round(float(np.exp(rng.uniform(-0.16, 0.22))), 2)  # resampling moves pitch and formants together
    if abs(np.log(tempo / voice)) < 0.12:
        tempo = voice  # near enough to do without the phase vocoder, which smears plosives
    else:
        sound = librosa.effects.time_stretch(sound, rate=tempo / voice, n_fft=384, hop_length=96)
    sound = librosa.resample(sound, orig_sr=round(RATE * voice), target_sr=RATE, res_type="soxr_mq")
    level = sound.std()
    lead, trail = rng.integers(0, RATE // 2, 2) * (rng.random(2) < 0.5)
    sound = np.pad(sound, (lead, trail))
    if rng.random() < 0.4:
        sound = _room(sound, rng)
    if noisy:
        sound = sound + _din(len(sound), backgrounds, rng) * level
    elif rng.random() < 0.75:
        sound = sound + background(len(sound), backgrounds, rng) * level * 10 ** (-rng.uniform(5, 35) / 20)
    sound = _line(sound, rng)
    if rng.random() < 0.1:
        sound = np.clip(sound, *np.quantile(sound, (0.02, 0.98)))
    return Variant(sound.astype(np.float32), (plain(sound).source_seconds - lead / RATE) * tempo)
