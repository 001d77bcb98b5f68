"""Wires the stages: portrait to avatar, speech to motion, motion to frames, frames to video."""

from talkinghead.pipeline.job import check_job, run_job, run_prepare, talk
from talkinghead.pipeline.model import Model, load
from talkinghead.pipeline.result import Result

__all__ = ["Model", "Result", "check_job", "load", "run_job", "run_prepare", "talk"]
