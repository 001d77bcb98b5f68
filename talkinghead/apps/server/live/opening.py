"""Opens the stream that a client asks for. It is slow, so it runs on a thread."""

import zipfile
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from talkinghead.apps.server.live import protocol
from talkinghead.apps.server.live.broadcast import Broadcast
from talkinghead.apps.server.live.protocol import DEFAULT_SIDE, MAX_FPS, MAX_SIDE, Start
from talkinghead.apps.server.live.queues import Inbox
from talkinghead.apps.server.scratch import private_folder
from talkinghead.core.errors import InputError
from talkinghead.core.options import Options
from talkinghead.core.take.curves import POSE
from talkinghead.face.avatar import Avatar
from talkinghead.media.image import is_picture
from talkinghead.pipeline import Model

JPEG_QUALITY = 88


def open_stream(model: Model, start: Start, portrait: bytes | None, inbox: Inbox) -> Broadcast:
    given = dict(start.options)
    face = given.pop("face", None)
    avatar = None if portrait is None else _avatar(model, portrait, face)
    options = Options.parse(**given).over(avatar.defaults if avatar else {})
    if options.fps > MAX_FPS:
        raise InputError(f"fps may be up to {MAX_FPS} in a stream, not {options.fps}. Give a lower one.")
    size = options.size or DEFAULT_SIDE
    if np.max(size) > MAX_SIDE:
        raise InputError(f"size may be up to {MAX_SIDE} in a stream. Give a smaller one.")
    alpha = options.see_through
    stream = model.stream(avatar, start.rate, curves=True, alpha=alpha, **dict[str, Any](given, size=size))
    facts = {"version": protocol.VERSION, "name": start.name, "rate": start.rate, "fps": float(stream.fps)}
    facts |= {"notices": list(map(protocol.for_client, stream.notices))}
    if avatar is None:
        pose = dict(zip(POSE, protocol.POSE_UNITS, strict=True))
        ready = protocol.text("ready", **facts, output="curves", shares=protocol.SHARES, pose=pose)
        return Broadcast(stream, None, ready, inbox, start)
    height, width = stream.draw({}).shape[:2]
    picture = "image/png" if alpha else "image/jpeg"
    ready = protocol.text("ready", **facts, output="frames", width=width, height=height, picture=picture)
    return Broadcast(stream, lambda curves: _encoded(stream.draw(curves)), ready, inbox, start)


def _avatar(model: Model, portrait: bytes, face: int | None) -> Avatar:
    with private_folder() as folder:
        path = folder / "portrait"
        path.write_bytes(portrait)
        # Anything else would go to ffmpeg, to be described.
        if not is_picture(path) and not zipfile.is_zipfile(path):
            raise InputError("the portrait is not a picture or an .avatar. Send the bytes of a JPEG or PNG file.")
        try:
            avatar = model.prepare(path, face=face)
        except InputError as error:
            raise InputError(str(error).replace(str(path), path.name)) from None
    return replace(avatar, notices=tuple(notice.replace(str(path), path.name) for notice in avatar.notices))


def _encoded(frame: np.ndarray) -> bytes:
    if frame.shape[2] == 4:
        return cv2.imencode(".png", cv2.cvtColor(frame, cv2.COLOR_RGBA2BGRA))[1].tobytes()
    quality = (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY)
    return cv2.imencode(".jpg", cv2.cvtColor(frame, cv2.COLOR_RGB2BGR), quality)[1].tobytes()
