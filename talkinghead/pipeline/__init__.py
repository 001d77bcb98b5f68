"""Wires the stages: portrait to avatar, speech to motion, motion to frames, frames to video."""

from talkinghead.pipeline.call import talk
from talkinghead.pipeline.job import run_job
from talkinghead.pipeline.model import Model, load
from talkinghead.pipeline.plan import check_job
from talkinghead.pipeline.prepare import run_prepare
from talkinghead.pipeline.result import Result

__all__ = ["Model", "Result", "check_job", "load", "run_job", "run_prepare", "talk"]
