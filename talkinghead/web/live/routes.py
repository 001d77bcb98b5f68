"""The addresses of live streaming."""

from fastapi import APIRouter

from talkinghead.pipeline import Model


def router(model: Model) -> APIRouter:
    """Everything under /v1/live and /live."""
    return APIRouter()
