"""Tells clients that their jobs have ended, as the Standard Webhooks specification has it.

The calls wait on the server's event loop, so none can hold up a job.
"""

import asyncio
import json
import logging
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import UTC, datetime

import httpx

from talkinghead import __version__
from talkinghead.apps.server.jobs.envelope import Delivery, Webhook
from talkinghead.apps.server.jobs.queue import Queue, Record
from talkinghead.apps.server.receivers import Place, Receivers
from talkinghead.apps.server.talks import described
from talkinghead.core.errors import InputError

RETRY_SECONDS: tuple[float, ...] = (5, 60, 300, 1800, 7200, 18_000, 36_000)  # within the day that a job is kept
ANSWER_SECONDS: float = 15
_CALLS_AT_ONCE = 4  # to each receiver, so that a slow one keeps no other waiting

_log = logging.getLogger(__name__)


@asynccontextmanager
async def delivering(queue: Queue, receivers: Receivers) -> AsyncIterator[None]:
    """Enter it before the queue starts. What is undelivered at its end is taken up after the next start."""
    loop, tasks = asyncio.get_running_loop(), set[asyncio.Task[None]]()
    # A redirect or a proxy would lead to a host that the operator did not list.
    client = httpx.AsyncClient(
        follow_redirects=False,
        trust_env=False,
        verify=httpx.create_ssl_context(),
        timeout=None,
        limits=httpx.Limits(max_connections=None),
    )
    courier = _Courier(queue, receivers, client)

    def begin(job_id: str) -> None:
        if queue.on_end:
            tasks.add(task := loop.create_task(courier.deliver(job_id)))
            task.add_done_callback(tasks.discard)

    async with client:
        queue.on_end = lambda job_id: loop.call_soon_threadsafe(begin, job_id)
        for job_id in queue.undelivered():
            begin(job_id)
        try:
            yield
        finally:
            queue.on_end = None
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)


class _Courier:
    def __init__(self, queue: Queue, receivers: Receivers, client: httpx.AsyncClient) -> None:
        self._queue, self._receivers, self._client = queue, receivers, client
        self._turns = defaultdict[Place, asyncio.Semaphore](lambda: asyncio.Semaphore(_CALLS_AT_ONCE))

    async def deliver(self, job_id: str) -> None:
        """Until the receiver has it, the tries are used up or the job is gone."""
        while job := await asyncio.to_thread(self._queue.get, job_id):
            if (webhook := job.webhook) is None or webhook.delivery != "pending":
                return
            if (wait := webhook.due - time.time()) > 0:
                await asyncio.sleep(wait)
                continue
            try:
                place = self._receivers.place_of(webhook.url)
            except InputError:
                return _log.warning("The webhook of job %s waits, since --webhook-host lacks its host.", job_id)
            async with self._turns[place]:
                answer = await self._call(job_id, job, webhook)
            webhook = _after(webhook, answer)
            if webhook.delivery != "delivered":
                _log.warning("Try %d at the webhook of job %s failed (%s).", webhook.tries, job_id, answer)
            await asyncio.to_thread(self._queue.set_webhook, job_id, webhook)

    async def _call(self, job_id: str, job: Record, webhook: Webhook) -> int | str:
        """The answer's status, or why none came. Its body is never read."""
        talk = described(job_id, job, webhook.server).model_dump(mode="json", exclude={"webhook"})
        body = json.dumps({"type": f"talk.{job.status}", "timestamp": talk["finished_at"], "data": talk})
        name, now = f"msg_{job_id}", datetime.now(UTC)
        headers = {
            "webhook-id": name,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": self._receivers.sign(name, now, body),
            "content-type": "application/json",
            "user-agent": f"talkinghead/{__version__}",
        }
        try:
            call = self._client.stream("POST", webhook.url, content=body, headers=headers)
            async with asyncio.timeout(ANSWER_SECONDS), call as answer:
                return answer.status_code
        except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
            return type(error).__name__  # its text may hold the address, which may hold a secret


def _after(webhook: Webhook, answer: int | str) -> Webhook:
    ended: Delivery = "delivered" if answer in range(200, 300) else "failed"
    if ended == "delivered" or answer == httpx.codes.GONE or webhook.tries >= len(RETRY_SECONDS):
        return replace(webhook, delivery=ended, tries=webhook.tries + 1)
    return replace(webhook, tries=webhook.tries + 1, due=time.time() + RETRY_SECONDS[webhook.tries])
