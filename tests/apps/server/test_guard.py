import logging
import re
import socket
import subprocess
import sys

import pytest
from api_helpers import Client
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect
from whole_server import Server

from talkinghead.apps.cli.main import dispatch, exit_status
from talkinghead.apps.server.guard import Guard
from talkinghead.apps.studio.app import mount

TOKEN = "open+sesame/="
HOME = "http://localhost:8000"


def guarded(token):
    async def greet(websocket):
        await websocket.accept()
        await websocket.close()

    echo = Route("/", lambda request: PlainTextResponse(request.url.query), methods=["GET", "POST"])
    return TestClient(Guard(Starlette(routes=[echo, WebSocketRoute("/", greet)]), token), base_url=HOME)


def admitted(client, query="", **headers):
    """HTTP and a WebSocket must agree."""
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    try:
        with client.websocket_connect(f"ws://localhost:8000/{query}", headers=dict(headers)):
            connects = True
    except WebSocketDisconnect:
        connects = False
    assert client.post(f"/{query}", headers=headers).status_code in ((200,) if connects else (401, 403))
    return connects


def test_only_the_token_admits():
    assert admitted(guarded(TOKEN), authorization=f"bearer {TOKEN}", origin="http://other.test")
    assert admitted(guarded(TOKEN), f"?token={TOKEN}") and admitted(guarded(TOKEN), "?token=open%2Bsesame%2F%3D")
    for wrong in ("", TOKEN[:-1], TOKEN + "x", "%ff"):
        assert not admitted(guarded(TOKEN), f"?token={wrong}")
        assert not admitted(guarded(TOKEN), authorization=f"Bearer {wrong}", cookie=f"talkinghead-8000={wrong}")


def test_a_token_in_the_address_becomes_a_cookie_that_other_pages_cannot_use():
    client = guarded(TOKEN)
    reply = client.get(f"/?a=1&token={TOKEN}&b=2")
    cookie = reply.headers["set-cookie"]
    assert reply.text == "a=1&b=2" and "HttpOnly" in cookie and "SameSite" in cookie and "sesame" not in cookie
    assert admitted(client, origin=HOME)
    assert not admitted(client, origin="http://localhost:3000")
    assert not admitted(guarded("another"), cookie=cookie.partition(";")[0])


def test_without_a_token_other_pages_and_other_names_are_refused():
    client = guarded(None)
    assert admitted(client) and admitted(client, origin=HOME) and admitted(client, host="[::1]:8000")
    for origin in ("http://other.test", "null", "http://localhost:3000", ""):
        assert not admitted(client, origin=origin)
    for host in ("other.test:8000", "127.0.0.1.other.test", "localhost.other.test"):
        assert not admitted(client, host=host, origin=f"http://{host}")
    for use, status in {"document": 200, "iframe": 403, "image": 403}.items():
        assert client.get("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": use}).status_code == status


@pytest.fixture(scope="module")
def whole(model, tmp_path_factory):
    with Server(model, tmp_path_factory, TOKEN, studio=mount) as server, Client(server.address) as client:
        yield client


def test_the_token_guards_all_but_the_health_check_and_is_not_logged(whole, caplog):
    assert whole.get("/healthz").json()["status"] == "ok"
    for path in ("/", "/config", "/gradio_api/upload", "/live", "/docs", "/openapi.json", "/v1/talks/x", "/healthz/x"):
        assert whole.get(path).status_code == whole.post(path).status_code == 401
    with Client(whole.base_url) as visitor, caplog.at_level(logging.INFO, "uvicorn.access"):
        assert visitor.get("/?token=sesame").status_code == 401
        assert "gradio" in visitor.get(f"/?token={TOKEN}").text
        assert visitor.get("/config").status_code == 200
        assert (visitor.get("/v1/talks").status_code, visitor.put("/v1/talks/x").status_code) == (405, 405)
    served = [record.getMessage() for record in caplog.records if record.name == "uvicorn.access"]
    assert served and not any("sesame" in line for line in served)


def test_a_page_that_needs_the_token_has_a_field_for_it(whole, browser):
    with browser.new_context() as context:
        context.set_default_timeout(120_000)
        page = context.new_page()
        page.goto(f'{whole.base_url}/live?name="><i>')
        for token, complaint in (("wrong", "needs its token"), (f" {TOKEN} ", "not this server's token")):
            expect(page.get_by_role("alert")).to_contain_text(complaint, timeout=30_000)
            page.get_by_label("Token").fill(token)
            page.get_by_role("button", name="Open").click()
        page.wait_for_selector("#start")
        assert page.evaluate("new URLSearchParams(location.search).get('name')") == '"><i>'
        assert page.goto(f"{whole.base_url}/docs").ok


def test_the_docs_page_makes_a_job_and_loads_nothing_from_elsewhere(whole, browser):
    page, home, strays = browser.new_page(), str(whole.base_url), []
    page.set_default_timeout(120_000)
    page.route(lambda url: not url.startswith(home), lambda route: (strays.append(route.request.url), route.abort()))
    page.goto(f"{home}/docs?token={TOKEN}")
    page.get_by_text("Create Talk").click()
    page.get_by_role("button", name="Try it out").click()
    page.locator("[data-property-name=idle] input[type=text]").fill("0.2")
    page.locator("[data-property-name=export] select").select_option("json")
    with page.expect_response(f"{home}/v1/talks") as sent:
        page.get_by_role("button", name="Execute").click()
    assert sent.value.status == 201, sent.value.text()
    assert not strays
    assert {*re.findall(r"\w+=[^']+", page.locator("pre.curl").inner_text())} == {"idle=0.2", "export=json"}


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--host", "0.0.0.0"], "needs a token"),
        (["--token", ""], "the token must be"),
        (["--max-queue", "0"], "max-queue must be"),
        ([], "is in use"),
    ],
)
def test_it_refuses_to_start(flags, cause, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("TALKINGHEAD_TOKEN", "")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        place = ["--port", str(taken.getsockname()[1]), "--data", str(tmp_path / "data")]
        assert exit_status(dispatch, ["serve", *place, *flags]) == 2
    assert cause in capsys.readouterr().err and not (tmp_path / "data").exists()


@pytest.mark.weights
def test_only_the_studio_needs_gradio(tmp_path):
    program = "import runpy, sys; sys.modules['gradio'] = None; runpy.run_module('talkinghead', run_name='__main__')"
    command = [sys.executable, "-c", program, "serve", "--port", "0", "--data", tmp_path]
    assert "extra 'studio'" in subprocess.run(command, capture_output=True, encoding="utf-8").stderr
    with subprocess.Popen([*command, "--no-studio"], stderr=subprocess.PIPE, encoding="utf-8") as server:
        try:
            assert server.stderr.readline().startswith("Serving at")
        finally:
            server.terminate()
