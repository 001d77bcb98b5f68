"""Writes a performance as a video, a thumbnail and exports, which appear together or not at all."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from talkinghead.core.files.outputs import Outputs, together
from talkinghead.core.options import Options
from talkinghead.core.progress import Progress
from talkinghead.face.avatar import Avatar
from talkinghead.formats.export import Export, export
from talkinghead.media.encoding import Frames
from talkinghead.media.output import Format, Output
from talkinghead.pipeline.exports import SpeakerExport
from talkinghead.pipeline.finishing import finished
from talkinghead.pipeline.loading import Loader, glb_writer, telling_of_compiling
from talkinghead.pipeline.notices import Notices
from talkinghead.pipeline.performance import Performance
from talkinghead.pipeline.result import Result
from talkinghead.pipeline.signing import Signing
from talkinghead.render.shot.shot import Shot

if TYPE_CHECKING:
    from talkinghead.render.video.shot import VideoShot


@dataclass(frozen=True)
class Targets:
    """Places that are known to be writable."""

    video: Output | None = None
    exports: Sequence[Export] = ()
    thumbnail: Path | None = None
    named: bool = True  # the video, by the user. If not, it replaces nothing

    @property
    def hold_sound(self) -> bool:
        return bool(self.video and self.video.format.sound) or any(target.needs_sound for target in self.exports)

    def show_words(self, options: Options) -> bool:
        return options.captions != "off" or any(target.needs_words for target in self.exports)


@dataclass(frozen=True)
class Writer:
    load: Loader
    signing: Signing
    threads: int

    def write(
        self,
        targets: Targets,
        made: Performance,
        avatars: Sequence[Avatar],
        shot: Shot | VideoShot | None,
        options: Options,
        notices: Notices,
    ) -> Result:
        result, video = Result.of(made.motion, None, []), targets.video
        with together() as outputs:
            exports = self._export(targets.exports, outputs, made, avatars)
            if shot and video:
                # A folder's frames land among its other files, by themselves.
                place = video.path if video.format.folder else outputs.add(video.path, named=targets.named)
                still = targets.thumbnail and outputs.add(targets.thumbnail)
                result = self._film(replace(video, path=place), still, made, shot, options, notices)
                for path in filter(None, (place, still)):
                    self.signing.sign(path)
        notices.tell()
        output = None if video is None else outputs.renamed.get(video.path, video.path)
        return replace(result, output=output, exports=exports, thumbnail=targets.thumbnail, notices=list(notices))

    def _export(
        self, targets: Sequence[Export], outputs: Outputs, made: Performance, avatars: Sequence[Avatar]
    ) -> list[Path]:
        rig, takes = self.load.rig(), made.every_take
        for target in targets:
            n = list(made.takes).index(target.face) if isinstance(target, SpeakerExport) else 0
            place, avatar = outputs.add(target.path), avatars[n] if avatars else None
            export(place, takes[n], rig=rig, avatar=avatar, sound=made.sound, words=made.words, load_glb=glb_writer)
            if (
                target.needs_sound and made.sound and made.sound.synthesised
            ):  # a real recording must not be marked as generated
                self.signing.sign(place)
        return [target.path for target in targets]

    def _film(
        self,
        video: Output,
        still: Path | None,
        made: Performance,
        shot: Shot | VideoShot,
        options: Options,
        notices: Notices,
    ) -> Result:
        takes = [take.resample(min(take.fps, Fraction(video.format.max_fps))) for take in made.every_take]
        motion, alpha = takes[0], shot.see_through and video.format.alpha
        acted: Any = takes if made.takes else motion  # only the shots of a conversation take several
        frames = finished(
            shot.frames(self.load.renderer(), acted, alpha),
            shot.layout,
            takes,
            captions=options.captions,
            words=made.words,
            thumbnail=still,
            notices=notices,
        )
        notices.tell()
        with closing(frames), telling_of_compiling(notices.progress, "the renderer"):
            counted = _counted(frames, motion.frames, notices.progress)
            untagged = not isinstance(shot, Shot) and shot.untagged
            clip = Frames(counted, shot.size, motion.fps, alpha, made.sound, untagged)
            video.format.write(video.path, clip, self.threads)
        return replace(Result.of(motion, None, []), width=shot.size[0], height=shot.size[1])


def losses(kind: Format, options: Options, fps: Fraction, has_sound: bool) -> list[str]:
    """A notice for each thing that was asked for, and that the output cannot hold."""
    notices = []
    if options.see_through and not kind.alpha:
        notices.append(f"{kind.name} is written opaque, on white. For transparency, write .webm, .mov or a folder/.")
    if has_sound and not kind.sound:
        notices.append(f"{kind.name} holds no sound. To keep it, write .mp4, .webm or .mov.")
    if fps > kind.max_fps:
        notices.append(f"{kind.name} plays at most {kind.max_fps} frames a second, so that is its rate.")
    return notices


def _counted(frames: Iterable[np.ndarray], total: int, progress: Progress) -> Generator[np.ndarray]:
    progress.advance("Rendering", 0, total)
    for done, frame in enumerate(frames, 1):
        yield frame
        progress.advance("Rendering", done, total)
