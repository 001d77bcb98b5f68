"""Makes held vowels and song out of speech, and tunes that nobody sings. There is no footage of either."""

import torch
from torch import Tensor
from torch.nn import functional

from talkinghead.core.clock import MEL_HOP, RATE
from talkinghead.speech.alphabet import PHONEMES

FFT = 4 * MEL_HOP
VOWELS = [index for index, name in enumerate(PHONEMES) if name[0] in "AEIOU"]
VOICELESS = [PHONEMES.index(name) for name in ("SIL", "CH", "F", "HH", "K", "P", "S", "SH", "T", "TH")]
SYLLABLE, NOTE = 20, 40  # hops of 10 ms
LONGEST_HOLD = 70.0  # times the length of a vowel's middle, which makes some 4 s
BEEPS = 0.4  # of the instruments. A high "oo" is nearly as pure
ENVELOPE = 30  # cepstral terms: formants, without the harmonics of any speaking voice


def uniform(like: Tensor, low: float, high: float, columns: int = 1) -> Tensor:
    """Random numbers for each row of `like`."""
    return torch.empty(len(like), columns, device=like.device).uniform_(low, high)


def _stepped(values: Tensor, length: int) -> Tensor:
    return functional.interpolate(values[:, None], length)[:, 0]


def _smooth(values: Tensor, length: int) -> Tensor:
    return functional.interpolate(values[:, None], length, mode="linear")[:, 0]


def _spectra(sound: Tensor) -> Tensor:  # (rows, bins, hops)
    return torch.stft(sound, FFT, MEL_HOP, window=torch.hann_window(FFT, device=sound.device), return_complex=True)


def _sound(spectra: Tensor) -> Tensor:
    return torch.istft(spectra, FFT, MEL_HOP, window=torch.hann_window(FFT, device=spectra.device))


def _among(said: Tensor, phonemes: list[int]) -> Tensor:
    return torch.isin(said, torch.tensor(phonemes, device=said.device)).float()


def _buzz(like: Tensor, lowest: float, highest: float) -> Tensor:
    """A tune with vibrato, all of whose harmonics are equally loud. Its key is between those pitches, in Hz."""
    length = like.shape[1]
    hops, seconds = length // MEL_HOP, torch.arange(length, device=like.device) / RATE
    notes = uniform(like, -5, 5, hops // NOTE + 1).round() * (uniform(like, 0, 1) < 0.7)
    tune = functional.avg_pool1d(_stepped(notes, hops + 4), 5, 1) + uniform(like, 0, 0.2) * uniform(like, -1, 1, hops)
    vibrato = uniform(like, -0.4, 0.9).clamp(min=0) * (2 * torch.pi * uniform(like, 4.5, 7) * seconds).sin()
    hertz = lowest * (highest / lowest) ** uniform(like, 0, 1) * 2 ** ((_smooth(tune, length) + vibrato) / 12)
    half_phase = torch.pi * ((hertz / RATE).cumsum(1) % 1).clamp(1e-4, 1 - 1e-4)
    harmonics = (0.49 * RATE / hertz).floor()
    return (((2 * harmonics + 1) * half_phase).sin() / half_phase.sin() - 1) / (2 * harmonics).sqrt()


def _envelope(magnitude: Tensor) -> Tensor:
    """The outline that touches the harmonics' peaks."""
    power = functional.avg_pool1d(magnitude.square().transpose(1, 2), 7, 1, 3)
    cepstrum = torch.fft.irfft((power + 1e-9).log() / 2)
    cepstrum[..., ENVELOPE : 1 - ENVELOPE] = 0
    return torch.fft.rfft(cepstrum).real.exp().transpose(1, 2)


def sung(sound: Tensor, said: Tensor) -> tuple[Tensor, Tensor]:
    """A stretch of each sound with its vowels drawn out, and for each hop the hop of the original that it plays.

    `said` is a phoneme for each hop. Some rows keep their voice, and the others' formants are laid on a tune.
    """
    hops = said.shape[1]
    middle = functional.avg_pool1d(_among(said, VOWELS), 5, 1, 2) > 0.9
    holds = LONGEST_HOLD ** (uniform(sound, 0.4, 1) * uniform(sound, 0, 1, hops // SYLLABLE + 1).sqrt())
    lasts = torch.where(middle, _stepped(holds, hops), uniform(sound, 1, 1.5))
    ends = lasts.cumsum(1)
    now = torch.arange(hops + 1.0, device=sound.device) + uniform(sound, 0, 1) * (ends[:, -1:] - hops)
    hop = torch.searchsorted(ends, now, right=True).clamp(max=hops - 1)
    part = (1 - (ends.gather(1, hop) - now) / lasts.gather(1, hop)).clamp(0, 1)

    spectra = _spectra(sound)
    before, after = (spectra.take_along_dim(hop[:, None] + n, 2) for n in (0, 1))
    magnitude = torch.lerp(before.abs(), after.abs(), part[:, None])
    turn = after.angle() - before.angle()
    own = torch.polar(magnitude, before[..., :1].angle() + turn.cumsum(2) - turn)  # a phase vocoder

    voiced = _smooth(functional.avg_pool1d(1 - _among(said.gather(1, hop), VOICELESS), 3, 1, 1), sound.shape[1])
    breath = torch.randn_like(sound) * (1 - voiced + uniform(sound, 0, 0.5).square())
    tuned = _envelope(magnitude) * _spectra(voiced * _buzz(sound, 95, 480) + breath) / (0.375 * FFT) ** 0.5
    song = _sound(torch.where(uniform(sound, 0, 1)[..., None] < 0.4, own, tuned))
    return functional.normalize(song) * 1.5 * sound.norm(dim=1, keepdim=True), (hop + part)[:, :-1]


def instruments(like: Tensor) -> Tensor:
    """Tunes and drones, from a pure tone to a rasp. What a voice has and they lack is formants."""
    spectra = _spectra(_buzz(like, 50, 1200))
    hertz = torch.linspace(0, RATE / 2, spectra.shape[1], device=like.device)
    tone = (1 + (hertz / (80 * 40 ** uniform(like, 0, 1))) ** 2) ** -(0.4 * 10 ** uniform(like, 0, 1))
    notes = uniform(like, 0, 1, spectra.shape[2] // NOTE + 1) > uniform(like, -0.5, 0.5)
    tunes = _sound(spectra * tone[..., None] * _stepped(notes.float(), spectra.shape[2])[:, None])
    seconds = torch.arange(like.shape[1], device=like.device) / RATE
    beeps = (2 * torch.pi * (150 * 10 ** uniform(like, 0, 1) * seconds % 1)).sin()
    return torch.where(uniform(like, 0, 1) < BEEPS, beeps, tunes)
