"""Conversations: a track and a take for each speaker, who listens while the others talk."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

import numpy as np
import scipy

from talkinghead.core.clock import FPS, FRAME
from talkinghead.core.directing.cues import check_times
from talkinghead.core.directing.tags import turns
from talkinghead.core.errors import InputError
from talkinghead.core.job import Files
from talkinghead.core.options import Options
from talkinghead.core.speakers import Speakers
from talkinghead.core.take.curves import POSE
from talkinghead.core.take.motion import Motion
from talkinghead.core.values import MAX_SEED
from talkinghead.face import landmarks as lm
from talkinghead.face.avatar import Avatar
from talkinghead.face.geometry import eye_span
from talkinghead.media.audio import Recording
from talkinghead.media.splice import gated, together
from talkinghead.motion.direct.idle import listener
from talkinghead.pipeline.performance import Performance
from talkinghead.pipeline.sources import Sources, open_speech, with_voice
from talkinghead.speech.spoken import Spoken

OVERLAP_SECONDS = 0.3  # of the silence that a voice leaves after one turn and before the next
VOICED, BLEED = 0.06, 0.2  # a voice's level, against its own loud one; and what a microphone hears of another's
HOLD_SECONDS, TURN_SECONDS = 0.5, 0.25  # the pauses that belong to a turn, and the ease into listening
BESIDE = 2.5  # eye spans to one side, from which a listener turns as far as they will


@dataclass(frozen=True)
class Conversation:
    """Who speaks, checked. Each has a recording, or else a voice for their turns of the text."""

    recordings: Mapping[int, Recording]
    voices: Mapping[int, str | Path | None]

    @classmethod
    def open(cls, speakers: Speakers, options: Options, notices: list[str]) -> Conversation:
        if options.text is None:
            recordings = {face: open_speech(source) for face, source in speakers.items()}
            notices += [notice for sound in recordings.values() for notice in sound.notices]
            return cls(recordings, {})
        faces = [face for face, _ in turns(options.text)]
        if not faces:
            raise InputError(
                f"the text does not say who speaks. Begin each turn's line with its face, as [{min(speakers)}]."
            )
        if unknown := set(faces) - set(speakers):
            raise InputError(
                f"the text has a turn for face {min(unknown)}, who has no voice. Add --speaker {min(unknown)}=VOICE."
            )
        return cls({}, {face: with_voice(options, Files(voice=voice)).voice for face, voice in speakers.items()})

    @property
    def faces(self) -> list[int]:
        return sorted(self.recordings or self.voices)


def converse(
    conversation: Conversation,
    avatars: Sequence[Avatar],
    sources: Sources,
    speak: Callable[[Options], Spoken],
    perform: Callable[[Sources, Avatar | None], Performance],
    notices: list[str],
) -> Performance:
    """`avatars` are in the order of the faces. Without them, as for exports alone, the speakers sit in a row."""
    options, faces = sources.options, conversation.faces
    if any(np.array_equal(one.points, other.points) for one, other in combinations(avatars, 2)):
        raise InputError("two speakers have the same face. Use a picture of them all, in which each face is found.")
    spoken = _spoken(conversation.voices, options, speak) if conversation.voices else {}
    tracks = [open_speech(spoken[face]) if spoken else conversation.recordings[face] for face in faces]
    tracks = [replace(track, synthesised=True) for track in tracks] if spoken else tracks
    notices += dict.fromkeys(notice for each in spoken.values() for notice in each.notices)
    sound = together(tracks)
    check_times(sources.cues, sound.seconds)
    talking, own = _turns_taken(tracks, sound.seconds)
    places = [float(each.points[lm.NOSE_TIP, 0] / eye_span(avatars[0].points)) for each in avatars]
    sides = np.subtract.outer(*[places or BESIDE * np.arange(len(faces))] * 2).T / BESIDE
    takes, words = {}, []
    for n, face in enumerate(faces):
        seed = (options.seed + face - 1) % MAX_SEED
        alone = replace(sources, options=replace(options, text=None, seed=seed), spoken=spoken.get(face))
        made = perform(
            replace(alone, sound=gated(tracks[n], own[n], FPS, sound.seconds)), avatars[n] if avatars else None
        )
        others = [(talking[other], float(np.clip(sides[n, other], -1, 1))) for other in range(len(faces)) if other != n]
        takes[face] = _listening(made.motion, talking[n], others, seed, options)
        words += [replace(word, speaker=face) for word in made.words or ()]
    return Performance(takes[faces[0]], sound, words=sorted(words, key=lambda word: word.start), takes=takes)


def _spoken(
    voices: Mapping[int, str | Path | None], options: Options, speak: Callable[[Options], Spoken]
) -> dict[int, Spoken]:
    """Each speaker's turns, with silence for the others'."""
    placed, end = {face: list[tuple[float, Spoken]]() for face in voices}, OVERLAP_SECONDS
    for face, text in turns(options.text or ""):
        turn = speak(replace(options, text=text, voice=voices[face]))
        placed[face].append((end - OVERLAP_SECONDS, turn))
        end += turn.seconds - OVERLAP_SECONDS
    return {face: _joined(parts, end) for face, parts in placed.items()}


def _joined(parts: list[tuple[float, Spoken]], seconds: float) -> Spoken:
    rate = parts[0][1].audio[0] if parts else FPS * FRAME
    samples = np.zeros(round(seconds * rate) + 1, np.float32)
    for at, turn in parts:
        samples[round(at * rate) :][: len(turn.audio[1])] += turn.audio[1]
    words = [replace(word, start=word.start + at, end=word.end + at) for at, turn in parts for word in turn.words]
    cues = [replace(cue, at=cue.at + at, until=cue.until and cue.until + at) for at, turn in parts for cue in turn.cues]
    sentences = [(start + at, end + at, said) for at, turn in parts for start, end, said in turn.sentences]
    return Spoken((rate, samples), words, cues, [notice for _, turn in parts for notice in turn.notices], sentences)


def _turns_taken(tracks: Sequence[Recording], seconds: float) -> tuple[np.ndarray, np.ndarray]:
    """For each track and each frame: whether its speaker talks, and whether it is more than an echo of another's."""
    levels = np.zeros((len(tracks), int(seconds * FPS) + 2), np.float32)
    for level, track in zip(levels, tracks, strict=True):
        done = 0
        for chunk in track.chunks():
            energies = np.bincount((done % FRAME + np.arange(len(chunk))) // FRAME, np.square(chunk))
            level[done // FRAME :][: len(energies)] += energies
            done += len(chunk)
    levels = np.sqrt(scipy.ndimage.uniform_filter1d(levels, 3).clip(0))
    levels /= np.maximum(np.sort(levels)[:, -min(FPS // 2, levels.shape[1]) :].mean(1, keepdims=True), 1e-3)
    hold = 2 * round(HOLD_SECONDS * FPS / 2) + 1
    loudest = scipy.ndimage.maximum_filter1d(levels.max(0), 5)  # a room carries a voice on for a moment
    talking = scipy.ndimage.maximum_filter1d(levels > np.maximum(VOICED, BLEED * loudest), hold)
    return talking, talking | ~talking.any(0)


def _listening(
    take: Motion, talking: np.ndarray, others: list[tuple[np.ndarray, float]], seed: int, options: Options
) -> Motion:
    """While another talks alone, a listener's nods are added to the take, and the eyes are the listener's."""
    frames = np.minimum((np.arange(take.frames) * float(FPS / take.fps)).astype(int), len(talking) - 1)
    curves, crowd = dict(take.curves), np.maximum(sum(voice for voice, _ in others), 1)
    for voice, side in others:
        alone = (voice * ~talking / crowd)[frames]
        share = scipy.ndimage.gaussian_filter1d(
            alone, TURN_SECONDS * float(take.fps), mode="constant" if options.loop else "nearest"
        )
        for name, curve in listener(voice[frames].astype(np.float32), side, fps=take.fps, seed=seed).curves.items():
            if name in POSE:
                curves[name] = curves[name] + options.head * share * curve
            elif name.startswith("eyeLook"):
                curves[name] = curves[name] + share * (curve - curves[name])
    return Motion(take.fps, curves, take.phonemes)
