"""Opens and checks what a performance is made from, before any network loads."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias

from talkinghead.core.directing.cuefile import read_cues
from talkinghead.core.directing.cues import Cue, check_times
from talkinghead.core.errors import SWAPPED, advising
from talkinghead.core.files.paths import StrPath
from talkinghead.core.job import Files
from talkinghead.core.lexicon import read_lexicon
from talkinghead.core.options import Options
from talkinghead.core.progress import Progress
from talkinghead.core.take.motion import Motion
from talkinghead.core.values import is_original
from talkinghead.core.voice_names import voice_for
from talkinghead.media.audio import AudioSource, Recording, open_audio
from talkinghead.media.clips import VideoFile
from talkinghead.pipeline.drive import Capture, DriveSource, check_length, open_drive
from talkinghead.pipeline.mannerisms import read_mannerisms
from talkinghead.speech.spoken import Spoken
from talkinghead.speech.voices import check_installed, parse_voice

SpeechSource: TypeAlias = AudioSource | Spoken
LexiconSource: TypeAlias = StrPath | Mapping[str, str]
_IN_A_TAKE = ("lips", "head", "blink", "emotion", "mannerisms", "fps")


def open_speech(source: SpeechSource) -> Recording:
    if isinstance(source, Spoken):
        return replace(open_audio(source.audio), synthesised=True, notices=tuple(source.notices))
    return open_audio(source)


def open_music(source: AudioSource | None, notices: list[str]) -> Recording | None:
    with advising(SWAPPED, "Give --music a sound file."):
        music = None if source is None else open_audio(source)
    notices += [notice for notice in music.notices if "mouth" not in notice] if music else ()
    return music


def with_voice(options: Options, files: Files) -> Options:
    """With the voice and the lexicon."""
    voice, lexicon = files.voice, files.lexicon
    return options.giving(
        voice=voice if voice is None or is_original(voice) else parse_voice(voice),
        lexicon=lexicon if lexicon is None or is_original(lexicon) else read_lexicon(lexicon),
    )


def with_mannerisms(options: Options, source: DriveSource | None, notices: list[str], progress: Progress) -> Options:
    """A video is tracked here, which is slow."""
    if source is None or is_original(source):
        return options if source is None else options.giving(mannerisms=source)
    return options.giving(mannerisms=read_mannerisms(source, notices, progress=progress))


@dataclass(frozen=True)
class Sources:
    options: Options
    sound: Recording | None
    spoken: Spoken | None
    drive: Motion | VideoFile | None
    own_sound: bool  # the sound is the driving video's
    mannerisms: DriveSource | None
    cues: list[Cue]
    music: Recording | None = None
    wants_words: bool = False  # for captions

    @classmethod
    def open(cls, options: Options, files: Files, defaults: Mapping[str, object], notices: list[str]) -> Sources:
        """`defaults` are the avatar's, and join the options."""
        cues = [] if files.cues is None else read_cues(files.cues)
        drive = None if files.drive is None else open_drive(files.drive, notices)
        if drive is not None:
            check_length(drive)
        if isinstance(drive, Motion) and not isinstance(drive, Capture):
            notices += drive.notices
            # A stored take already holds its avatar's scales and mood, and must render as it did.
            kept = {name: value for name, value in defaults.items() if options.drive_parts or name not in _IN_A_TAKE}
            defaults = {"fps": drive.fps} | kept
        mannerisms = files.mannerisms
        if mannerisms is not None and not is_original(mannerisms):
            mannerisms = open_drive(mannerisms, notices)
        is_spoken = options.text is not None and files.audio is None
        if options.text is not None:
            check_installed()
        elif files.lexicon is not None:
            notices.append("--lexicon is for --text, and there is none.")
        if files.voice is not None and not is_spoken:
            notices.append("--voice is for a --text that is to be spoken, and there is none.")
        options = with_voice(options, files).settled(defaults)
        if is_spoken and not files.speaker:
            voice_for(options.voice, options.language)

        audio, own_sound = files.audio, False
        if isinstance(drive, VideoFile) and drive.has_sound and audio is None and not (options.text or options.idle):
            audio, own_sound = drive.path, True
        sound = None if audio is None else open_speech(audio)
        notices += sound.notices if sound else ()
        if seconds := options.idle or (sound.seconds if sound and not own_sound else None):
            check_times(cues, seconds)
        spoken, music = audio if isinstance(audio, Spoken) else None, open_music(files.music, notices)
        return cls(options, sound, spoken, drive, own_sound, mannerisms, cues, music)

    @property
    def speaks(self) -> bool:
        return bool(self.sound or self.options.text)

    def speaking(self, spoken: Spoken) -> Sources:
        return replace(self, spoken=spoken, sound=open_speech(spoken))
