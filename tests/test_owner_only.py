"""A local server answers whoever has the address that larp printed, and nobody else."""

import stat
import webbrowser
from pathlib import Path
from urllib.request import url2pathname

import pytest
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute
from starlette.testclient import TestClient, WebSocketDenialResponse

from larp.owner_only import OwnerOnly, authorization, new_secret, opened_in_browser, with_secret

SITE, SECRET = "http://127.0.0.1:4321", new_secret()


async def greet(socket):
    await socket.accept()
    await socket.send_text("private")


@pytest.fixture
def client():
    routes = [Route("/rows", lambda _: PlainTextResponse("private")), WebSocketRoute("/", greet)]
    return TestClient(OwnerOnly(Starlette(routes=routes), SECRET), SITE)


def test_the_token_leaves_the_address_and_becomes_a_cookie(client):
    first = client.get(with_secret(f"{SITE}/rows?page=2", SECRET))
    assert (first.text, first.url) == ("private", f"{SITE}/rows?page=2")
    assert "HttpOnly" in first.history[0].headers["set-cookie"]
    assert client.get("/rows").text == "private"


def test_the_token_goes_before_a_fragment():
    assert with_secret(f"{SITE}/#/runs?view=1", "abc") == f"{SITE}/?token=abc#/runs?view=1"


def test_a_program_gives_the_secret_in_a_header(client):
    assert client.get("/rows", headers=authorization(SECRET)).text == "private"


@pytest.mark.parametrize("wrong", ["", "é", "0" * len(SECRET)])
def test_without_the_secret_there_is_only_the_remedy(client, wrong):
    headers = {"Authorization": f"Bearer {wrong}".encode(), "Cookie": f"larp-4321={wrong}".encode()}
    answer = client.get("/rows", params={"token": wrong}, headers=headers)
    assert answer.status_code == 403
    assert "address that larp printed" in answer.text


def test_a_websocket_needs_the_secret_too(client):
    with pytest.raises(WebSocketDenialResponse), client.websocket_connect("ws://127.0.0.1:4321/"):
        pass
    with client.websocket_connect("ws://127.0.0.1:4321/", headers=authorization(SECRET)) as socket:
        assert socket.receive_text() == "private"


@pytest.mark.parametrize("header", [{"Origin": "http://127.0.0.1:9"}, {"Host": "example.test"}])
def test_another_site_cannot_use_the_browsers_cookie(client, header):
    client.get(with_secret(f"{SITE}/rows", SECRET))
    assert client.get("/rows", headers=header).status_code == 403


def test_the_browsers_command_line_holds_no_secret(monkeypatch):
    opened = []
    monkeypatch.setattr(webbrowser, "open", opened.append)
    with opened_in_browser(with_secret(SITE, SECRET)):
        page = Path(url2pathname(opened[0].removeprefix("file://")))
        assert SECRET not in opened[0]
        assert SECRET in page.read_text()
        assert stat.S_IMODE(page.parent.stat().st_mode) == 0o700
    assert not page.exists()
