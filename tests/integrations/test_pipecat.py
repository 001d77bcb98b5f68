"""The service in a real pipeline, before Pipecat's own output transport."""

import asyncio
import runpy

import numpy as np
import pytest
import soxr
from helpers import LINE, ROOT, decode_sound

pytest.importorskip("pipecat", reason="needs the extra 'pipecat'")

from pipecat.frames.frames import (
    EndFrame,
    InterruptionFrame,
    OutputImageRawFrame,
    TTSAudioRawFrame,
    TTSStartedFrame,
    TTSStoppedFrame,
)
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.transports.base_transport import TransportParams
from pipecat.workers.runner import WorkerRunner

from talkinghead import Motion, Stream
from talkinghead.integrations.pipecat import RATE, TalkingHeadVideoService
from talkinghead.motion.lip_state import gap

Recorder = runpy.run_path(ROOT / "examples" / "pipecat_face.py")["Recorder"]


def said(seconds, rate=RATE, channels=1):
    """As a TTS service gives it, a fifth of a second at a time."""
    sound = soxr.resample(decode_sound(LINE)[4000:][: round(16_000 * seconds)], 16_000, rate)
    pieces = np.split((sound * 32767).astype("<i2"), range(rate // 5, len(sound), rate // 5))
    audio = [TTSAudioRawFrame(piece.repeat(channels).tobytes(), rate, channels) for piece in pieces]
    return [TTSStartedFrame(), *audio, TTSStoppedFrame()]


class Call:
    """`pushed` has what left the service, with the lip gap in the place of each picture."""

    def __init__(self, model, avatar, monkeypatch):
        self.face, self.pushed, gaps, draw = TalkingHeadVideoService(avatar, model=model, size=64), [], {}, Stream.draw
        self.output = Recorder(TransportParams(audio_out_enabled=True, **self.face.transport_params))
        self.worker = PipelineWorker(Pipeline([self.face, self.output]), enable_rtvi=False)

        def noting(stream, curves):
            picture = draw(stream, curves)
            gaps[picture.tobytes()] = float(gap(Motion(25, {name: [value] for name, value in curves.items()}))[0])
            return picture

        monkeypatch.setattr(Stream, "draw", noting)
        monkeypatch.setattr("talkinghead.integrations.pipecat.LATE_SECONDS", 0)  # so a busy machine drops no frame

        @self.face.event_handler("on_before_push_frame")
        def note(_, frame):
            self.pushed.append(gaps[frame.image] if isinstance(frame, OutputImageRawFrame) else frame)

    def gaps(self, after=None):
        return [one for one in self.pushed[self.pushed.index(after) if after else 0 :] if isinstance(one, float)]

    async def showing(self, pictures, after=None):
        while (after and after not in self.pushed) or len(self.gaps(after)) < pictures:
            await asyncio.sleep(0.01)

    def run(self, script):
        async def both():
            await (runner := WorkerRunner(handle_sigint=False)).add_workers(self.worker)
            await asyncio.wait_for(asyncio.gather(runner.run(), script()), 300)

        asyncio.run(both())


@pytest.fixture
def call(model, avatar, monkeypatch):
    return Call(model, avatar, monkeypatch)


@pytest.mark.parametrize(("rate", "channels"), [(RATE, 1), (16_000, 2)])
def test_it_idles_then_speaks_in_step_with_the_sound_and_ends_after_it(call, model, rate, channels):
    frames = said(1.2, rate, channels)

    async def script():
        await call.showing(3)
        await call.worker.queue_frames([*frames, EndFrame()])

    call.run(script)
    assert [one for one in call.pushed if one in frames] == frames and not any(call.gaps()[:3])
    true, shown = gap(model.animate(None, (16_000, decode_sound(LINE)[4000:23_200]))), call.gaps(after=frames[1])[:30]
    earlier, same, later = (np.corrcoef(np.roll(shown, shift), true)[0, 1] for shift in (-1, 0, 1))
    assert same > max(earlier, later, 0.7)
    assert 26 <= len(call.gaps(after=frames[1])) - len(call.gaps(after=frames[-2])) + 5 <= 30  # it is not sent at once
    assert call.output.pictures[-1].size == (64, 64)
    if rate == RATE:
        assert call.output.sound.startswith(b"".join(frame.audio for frame in frames[1:-1]))


def test_an_interruption_drops_the_speech_and_shuts_the_lips_and_the_next_is_spoken(call):
    long, cut, short = said(8), InterruptionFrame(), said(0.6)

    async def script():
        await call.worker.queue_frames(long)
        await call.showing(10, after=long[1])
        await call.worker.queue_frame(cut)
        await call.showing(22, after=cut)
        await call.worker.queue_frames([*short, EndFrame()])

    call.run(script)
    assert not any(one in long for one in call.pushed[call.pushed.index(cut) :]) and long[-2] not in call.pushed
    assert max(call.gaps(after=cut)[12:22]) < 0.005 and max(call.gaps(after=short[1])) > 0.04
    assert b"".join(frame.audio for frame in short[1:-1]) in call.output.sound


def test_a_failed_face_is_reported_and_the_voice_goes_on(call, monkeypatch):
    frames, errors = said(0.4), []
    monkeypatch.setattr(Stream, "draw", lambda *_: 1 / 0)
    call.face.add_event_handler("on_error", lambda _, error: errors.append(type(error.exception)))
    call.run(lambda: call.worker.queue_frames([*frames, EndFrame()]))
    assert errors == [ZeroDivisionError]
    assert call.output.sound.startswith(b"".join(frame.audio for frame in frames[1:-1]))
