"""Refuses what can be refused without a network, by the pipeline's own checks. A file that rows share is read once."""

import os
import zipfile
from pathlib import Path

from talkinghead.apps.batch.engine import Memo
from talkinghead.apps.batch.job import Inputs, RowJob, files_of
from talkinghead.core.errors import InputError
from talkinghead.core.job import Job
from talkinghead.core.options import Options
from talkinghead.media.output import choose_output
from talkinghead.pipeline.exports import choose_exports
from talkinghead.pipeline.job import check_job, video_suffix

_OF_THE_PICTURE = ("image", "landmarks", "background")


class Checker:
    def __init__(self, scratch: Path) -> None:
        """The pipeline checks an output by writing beside it, which is tried in `scratch`."""
        self._scratch, self._checked = f"{scratch}{os.sep}", Memo()

    def usual_suffix(self, inputs: Inputs) -> str:
        """Of a video that is given no name. A plain portrait is not decoded for this, so that a rerun stays quick."""
        may_be_clear = "background" in inputs or zipfile.is_zipfile(inputs["image"])  # as an avatar is
        return self._picture(inputs) if may_be_clear else video_suffix(Options())

    def check(self, job: RowJob) -> None:
        try:
            self._check(job)
        except InputError as error:
            raise InputError(str(error).replace(self._scratch, "")) from None

    def _check(self, job: RowJob) -> None:
        if job.output:
            choose_output(self._scratch + Path(job.output).name + "/" * job.output.endswith("/"))
        exports = choose_exports([self._scratch + Path(name).name for name in job.exports], [])
        if job.output:
            self._picture(job.inputs)
        sources = files_of({name: value for name, value in job.inputs.items() if name not in _OF_THE_PICTURE})
        suffixes = sorted({".json", *(export.suffix for export in exports)})
        self._once(Job(sources, job.options, None, tuple(f"{self._scratch}export{suffix}" for suffix in suffixes)))

    def _picture(self, inputs: Inputs) -> str:
        picture = {name: value for name, value in inputs.items() if name in _OF_THE_PICTURE}
        if isinstance(background := picture.get("background"), Path) and not os.path.lexists(background):
            picture["background"] = str(background.absolute())  # which gets the message that tells of colours too
        return self._once(Job(files_of(picture), Options.parse(idle=1)))

    def _once(self, job: Job) -> str:
        """Gives the suffix that the job's video has by default."""
        key: tuple[object, ...] = *vars(job.files).values(), job.options.idle, job.options.text is None, job.exports
        return self._checked.get(key, lambda: video_suffix(check_job(job)[0]))
