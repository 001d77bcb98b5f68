"""Opens and checks a job. Whatever can be refused without a network is refused here, cheapest check first."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from talkinghead.core.directing.tags import parse_script
from talkinghead.core.errors import InputError, advising
from talkinghead.core.files.paths import scratch_name
from talkinghead.core.job import Files, Job, check_subject
from talkinghead.core.options import Options
from talkinghead.face.markfile import is_face_alignment, read_marks
from talkinghead.media.output import Output, choose_output
from talkinghead.media.still import check_thumbnail
from talkinghead.pipeline.conversation import Conversation
from talkinghead.pipeline.exports import check_speech, choose_exports
from talkinghead.pipeline.finishing import check_lettering
from talkinghead.pipeline.inputs import Portrait, with_pictures
from talkinghead.pipeline.sources import Sources
from talkinghead.pipeline.subject import Subject, read_subject
from talkinghead.pipeline.writing import Targets

_OF_A_VIDEO, _OF_SOUND = ("captions", "logo", "zoom", "position", "camera"), ("music", "loudness", "preset")


@dataclass(frozen=True)
class Plan:
    subject: Subject | None  # None if only exports are made
    sources: Sources
    conversation: Conversation | None
    targets: Targets

    @classmethod
    def of(cls, job: Job, notices: list[str]) -> "Plan":
        files, options, subject, inputs = job.files, job.options, None, job.files.on_disk
        targets = Targets(
            None if job.output is None or files.subject is None else choose_output(job.output, inputs),
            choose_exports(job.exports, inputs, files.speaker or ()),
            None if job.thumbnail is None else check_thumbnail(job.thumbnail, inputs),
            named=job.output is not None,
        )
        if files.subject is not None:
            options, subject = with_pictures(options, files, notices), read_subject(files, options)
        elif job.output is not None or not targets.exports:
            raise InputError("a video needs a portrait: give --image FILE. For --export alone, leave out --output.")
        else:
            check_subject(files, options, is_clip=False)
            asked = {name for name in ("logo", "music") if getattr(files, name) is not None} | options.given
            if unused := [name for name in _OF_A_VIDEO + _OF_SOUND * (not targets.hold_sound) if name in asked]:
                notices.append(f"--{unused[0]} changes none of these exports. For a video, give --image FILE.")
        sources = Sources.open(options, files, subject.defaults if subject else {}, notices)
        sources = replace(sources, wants_words=targets.show_words(sources.options if subject else Options()))
        with advising("Check the path.", "Check the path. If it is a voice, give --text for it to speak."):
            conversation = Conversation.open(files.speaker, sources.options, notices) if files.speaker else None
        plan = cls(subject, sources, conversation, targets)
        check_speech(targets.exports, plan.speaks)
        if subject and sources.options.captions != "off" and options.text:
            check_lettering(" ".join(parse_script(options.text).words))
        if isinstance(subject, Portrait) and files.landmarks is not None and not is_face_alignment(files.landmarks):
            read_marks(files.landmarks, subject.pixels.shape[1::-1])
        return plan

    @property
    def speaks(self) -> bool:
        return self.sources.speaks or self.conversation is not None

    @property
    def faces(self) -> list[int | None]:
        return [*self.conversation.faces] if self.conversation else [self.sources.options.face]


def check_job(job: Job) -> tuple[Options, list[str]]:
    """Refuses what it can. Gives the options with the preset's and the avatar's, and notices."""
    notices = list[str]()
    return Plan.of(job, notices).sources.options, notices


def unnamed_output(files: Files, options: Options) -> Output:
    """Whatever has the default name already is no obstacle, since it is never replaced."""
    path = default_output(files, options)
    try:
        return replace(choose_output(Path(scratch_name()).with_suffix(path.suffix)), path=path)
    except InputError:
        raise InputError(f"{path}: cannot be written in this folder. Choose another place with --output.") from None


def default_output(files: Files, options: Options) -> Path:
    """`options` are those that `check_job` gives, since an avatar may remember a transparent background."""
    source = files.drive if files.audio is None else files.audio
    said = "talk" if files.speaker else "text" if options.text and files.audio is None else None
    names = (files.subject, said or ("idle" if options.idle else source))
    if not all(isinstance(name, str | os.PathLike) for name in names):
        raise InputError("the output is named after the input files, and these are not files. Give an output path.")
    return Path("_".join(Path(str(name)).stem for name in names) + video_suffix(options))


def video_suffix(options: Options) -> str:
    return ".webm" if options.see_through else ".mp4"
