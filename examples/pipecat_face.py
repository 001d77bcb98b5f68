"""A Pipecat pipeline with a face, which needs no account: a recording stands for the agent, and a GIF for the call.

python examples/pipecat_face.py call.gif
"""

import asyncio
import sys
import wave
from pathlib import Path

from PIL import Image
from pipecat.frames.frames import EndFrame, OutputAudioRawFrame, OutputImageRawFrame, StartFrame, TTSAudioRawFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.transports.base_output import BaseOutputTransport
from pipecat.transports.base_transport import TransportParams
from pipecat.workers.runner import WorkerRunner

from talkinghead.integrations.pipecat import TalkingHeadVideoService

HERE = Path(__file__).parent


class Recorder(BaseOutputTransport):
    """In an agent, this is `transport.output()`."""

    def __init__(self, params: TransportParams) -> None:
        super().__init__(params)
        self.pictures, self.sound = [], b""

    async def start(self, frame: StartFrame) -> None:
        await super().start(frame)
        await self.set_transport_ready(frame)

    async def write_video_frame(self, frame: OutputImageRawFrame) -> bool:
        self.pictures.append(Image.frombytes(frame.format, frame.size, frame.image))
        return True

    async def write_audio_frame(self, frame: OutputAudioRawFrame) -> bool:
        self.sound += frame.audio
        return True


async def main(output: str) -> None:
    face = TalkingHeadVideoService(HERE / "face.png", size=256)
    call = Recorder(TransportParams(audio_out_enabled=True, **face.transport_params))
    worker, runner = PipelineWorker(Pipeline([face, call])), WorkerRunner()
    with wave.open(str(HERE / "line.wav")) as line:
        speech = TTSAudioRawFrame(line.readframes(line.getnframes()), line.getframerate(), line.getnchannels())
    await face.cue("[happy:0.5]")
    await worker.queue_frames([speech, EndFrame()])
    await runner.add_workers(worker)
    await runner.run()
    call.pictures[0].save(output, save_all=True, append_images=call.pictures[1:], duration=40, loop=0)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1] if sys.argv[1:] else "call.gif"))
