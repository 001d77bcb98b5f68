"""The job API: everything under /v1/talks."""

import errno
from datetime import UTC, datetime
from typing import Annotated

import anyio
from fastapi import APIRouter, Depends, Header, HTTPException, Path, Request, Response
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from starlette.datastructures import UploadFile
from starlette.requests import ClientDisconnect

from talkinghead.apps.server.jobs.envelope import Webhook, parse_key
from talkinghead.apps.server.jobs.order import FIELDS, UPLOADS, Upload
from talkinghead.apps.server.jobs.queue import Queue, QueueFullError, Record
from talkinghead.apps.server.receivers import Receivers
from talkinghead.apps.server.schema import Created, Talk, form, problems
from talkinghead.core.errors import InputError
from talkinghead.core.speakers import MAX_SPEAKERS

PREFIX = "/v1/talks"

_CHECKS_AT_ONCE = 2  # each holds a decoded picture
_RETRY_SECONDS = 10
_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE", "QUERY"}
_GONE = "There is no such job. It may have been deleted, or have expired."
_GUARDED = problems({401: "The token is missing or wrong", 403: "Sent by another site's page"})
_FOUND = problems({404: "No such job or file"})
_REFUSED = problems(
    {
        400: "The body is malformed",
        413: "The request is past the limit of size",
        415: "The body is not multipart/form-data",
        422: "A file or an option cannot be used",
        429: "The queue is full",
        507: "The server's disk is full",
    }
)
_LINKS = {
    name: {"operationId": name, "parameters": {"id": "$response.body#/id"}} for name in ("get_talk", "delete_talk")
}

_Id = Annotated[str, Path(alias="id")]
_Key = Annotated[str | None, Header(alias="Idempotency-Key", description="A repeat with this key makes no second job")]
_Form = list[tuple[str, str | Upload]]


def router(queue: Queue, receivers: Receivers | None) -> APIRouter:
    # This only describes the token. The guard checks it.
    routes = APIRouter(prefix=PREFIX, responses=_GUARDED, dependencies=[Depends(HTTPBearer(auto_error=False))])
    checks = anyio.CapacityLimiter(_CHECKS_AT_ONCE)

    def find(job_id: str) -> Record:
        if (job := queue.get(job_id)) is None:
            raise HTTPException(404, _GONE)
        return job

    @routes.post(
        "", status_code=201, responses=_REFUSED | {201: {"links": _LINKS}}, openapi_extra={"requestBody": form()}
    )
    async def create_talk(request: Request, response: Response, header: _Key = None) -> Created:
        """Give `image` or `video`, and one of `audio`, `text`, `drive` and `idle`."""
        if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
            raise HTTPException(415, "Send multipart/form-data, with the files uploaded. The server opens no URL.")
        try:
            with queue.place(key := parse_key(header)) as place:
                async with request.form(max_files=len(UPLOADS) + MAX_SPEAKERS, max_fields=2 * len(FIELDS)) as parts:
                    fields = [(name, _field(value)) for name, value in parts.multi_items()]
                    webhook = _webhook(fields, receivers, _server(request))
                    fields = [field for field in fields if field[0] != "webhook"]
                    job_id = await anyio.to_thread.run_sync(queue.submit, place, fields, key, webhook, limiter=checks)
        except QueueFullError:
            reason = f"The queue holds its limit of {queue.limits.queue} jobs. Try again when one has finished."
            raise HTTPException(429, reason, {"Retry-After": str(_RETRY_SECONDS)}) from None
        except InputError as error:
            raise HTTPException(422, str(error)) from None
        except ClientDisconnect:
            raise HTTPException(400, "The upload was cut off. Send it again.") from None
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            raise HTTPException(507, "The server's disk is full. Delete some jobs, or try again later.") from None
        response.headers["Location"] = f"{_server(request)}{PREFIX}/{job_id}"
        if job_id != place:
            response.headers["Idempotent-Replayed"] = "true"
        return Created(id=job_id, status="created")

    @routes.get("/{id}", responses=_FOUND)
    def get_talk(job_id: _Id, request: Request) -> Talk:
        """Poll this until `status` is `done` or `error`."""
        task = queue.tasks.get(job_id)  # before the record, so that a job which ends between does not fall back to zero
        job = find(job_id)
        talk = described(job_id, job, _server(request))
        if task and job.status == "started":
            talk.progress, talk.stage = round(task.share, 3), task.state[0].lower() if task.state else "preparing"
        talk.ahead = queue.runner.ahead_of(task) if task else None
        return talk

    @routes.delete("/{id}", status_code=204, responses=_FOUND)
    def delete_talk(job_id: _Id) -> None:
        """Stops the job if it is waiting or running, and removes it with its files."""
        find(job_id)
        queue.remove(job_id)

    @routes.head("/{id}/files/{name}", include_in_schema=False)
    @routes.get("/{id}/files/{name}", response_class=FileResponse, responses=_FOUND)
    def download(job_id: _Id, name: str) -> FileResponse:
        """The video or an export. Byte ranges are served."""
        made, path = find(job_id).outcome, queue.talks / job_id / "out" / name
        if name not in (made.get("video"), *made.get("exports", {}).values()) or not path.is_file():
            raise HTTPException(404, "The job has no such file. Use its result_url or exports once it is done.")
        headers = {"Cache-Control": "private", "X-Content-Type-Options": "nosniff"}
        return FileResponse(path, headers=headers, filename=name)

    for path, allowed in {"": ["POST"], "/{id}": ["GET", "DELETE"], "/{id}/files/{name}": ["GET", "HEAD"]}.items():
        refuse_other_methods(routes, path, allowed)
    return routes


def described(job_id: str, job: Record, server: str) -> Talk:
    """All that its record tells. `server` is our own address."""
    files, video = f"{server}{PREFIX}/{job_id}/files", job.outcome.get("video")
    exports = {suffix: f"{files}/{name}" for suffix, name in job.outcome.get("exports", {}).items()}
    return Talk(
        id=job_id,
        status=job.status,
        progress=float(job.status == "done"),
        stage=None,
        ahead=None,
        result_url=f"{files}/{video}" if video else next(iter(exports.values()), None),
        exports=exports,
        result=job.outcome.get("result"),
        notices=job.outcome.get("notices", []),
        error=job.outcome.get("error"),
        webhook=job.webhook.delivery if job.webhook else None,
        created_at=datetime.fromtimestamp(job.created, UTC),
        finished_at=datetime.fromtimestamp(job.finished, UTC) if job.finished else None,
        expires_at=datetime.fromtimestamp(job.expires, UTC) if job.expires else None,
    )


def refuse_other_methods(routes: APIRouter, path: str, allowed: list[str]) -> None:
    """Left alone, they would fall through to the studio, which says that nothing is there."""

    async def refuse() -> None:
        raise HTTPException(405, f"Use {' or '.join(allowed)} here.", {"Allow": ", ".join(allowed)})

    routes.add_api_route(path, refuse, methods=list(_METHODS - {*allowed}), include_in_schema=False)


def _field(value: str | UploadFile) -> str | Upload:
    if isinstance(value, str):
        return value
    # A browser sends a file input that was left blank as a part with no name and no content.
    return Upload(value.filename or "", value.file) if value.filename or value.size else ""


def _webhook(fields: _Form, receivers: Receivers | None, server: str) -> Webhook | None:
    match [value for name, value in fields if name == "webhook" and value != ""]:
        case []:
            return None
        case [str(url)] if receivers:
            receivers.place_of(url.strip())
            return Webhook(url.strip(), server)
        case [str()]:
            raise InputError("this server calls no webhook. Ask its operator to list your host with --webhook-host.")
    raise InputError("webhook must be text, and be given once. Give one address.")


def _server(request: Request) -> str:
    return str(request.base_url).rstrip("/")
