"""Refuses what can be refused without a network, by the pipeline's own checks. A file that rows share is read once."""

import os
import zipfile
from dataclasses import replace
from pathlib import Path

from talkinghead.apps.batch.engine import Memo
from talkinghead.apps.batch.job import Inputs, RowJob
from talkinghead.core.errors import InputError
from talkinghead.core.job import Files, Job, check_subject
from talkinghead.core.options import Options
from talkinghead.media.output import choose_output
from talkinghead.media.still import check_thumbnail
from talkinghead.pipeline.dubbing import is_clip
from talkinghead.pipeline.exports import choose_exports
from talkinghead.pipeline.plan import check_job, video_suffix

_OF_THE_PICTURE = ("image", "video", "landmarks", "background", "logo")


class Checker:
    def __init__(self, scratch: Path) -> None:
        """The pipeline checks an output by writing beside it, which is tried in `scratch`."""
        self._scratch, self._checked = f"{scratch}{os.sep}", Memo()

    def usual_suffix(self, inputs: Inputs) -> str:
        """Of a video that is given no name. A plain portrait is not decoded for this, so that a rerun stays quick."""
        may_be_clear = "background" in inputs or zipfile.is_zipfile(Files.of(inputs).subject)  # as an avatar is
        return self._picture(inputs) if may_be_clear else video_suffix(Options())

    def check(self, job: RowJob) -> None:
        try:
            self._check(job)
        except InputError as error:
            raise InputError(str(error).replace(self._scratch, "")) from None

    def _check(self, job: RowJob) -> None:
        if job.output:
            choose_output(self._scratch + Path(job.output).name + "/" * job.output.endswith("/"))
        if job.thumbnail:
            check_thumbnail(self._scratch + Path(job.thumbnail).name)
        exports = choose_exports([self._scratch + Path(name).name for name in job.exports], [])
        files = Files.of(job.inputs)
        if job.output:
            self._picture(job.inputs)
        dubs = files.video is not None or self._checked.get(files.image, lambda: is_clip(files.image))
        check_subject(files, job.options, dubs)
        sources = Files.of({name: value for name, value in job.inputs.items() if name not in _OF_THE_PICTURE})
        suffixes = sorted({".json", *(export.suffix for export in exports)})
        self._once(
            Job(
                sources,
                replace(job.options, start=None),
                None,
                tuple(f"{self._scratch}export{suffix}" for suffix in suffixes),
            )
        )

    def _picture(self, inputs: Inputs) -> str:
        picture = {name: value for name, value in inputs.items() if name in _OF_THE_PICTURE}
        if isinstance(background := picture.get("background"), Path) and not os.path.lexists(background):
            picture["background"] = str(background.absolute())  # which gets the message that tells of colours too
        return self._once(Job(Files.of(picture), Options.parse(idle=1)))

    def _once(self, job: Job) -> str:
        """Gives the suffix that the job's video has by default."""
        options = job.options
        key = repr((job.files, options.idle, options.text if job.files.speaker else options.text is None))
        key += repr((options.language, job.exports))
        return self._checked.get(key, lambda: video_suffix(check_job(job)[0]))
