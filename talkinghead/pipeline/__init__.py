"""Wires the stages: portrait to avatar, speech to motion, motion to frames, frames to video.

The stages import slow libraries, so each is imported when it is first needed, after the inputs have been checked.
"""

from talkinghead.pipeline.job import check_job, run_job, run_prepare, talk
from talkinghead.pipeline.model import Model, load
from talkinghead.pipeline.shot import Result

__all__ = ["Model", "Result", "check_job", "load", "run_job", "run_prepare", "talk"]
