"""Keep a server on loopback to whoever started it.

Any user of the machine can reach such a server, and so can any page in the owner's browser. As in
Jupyter, the address that larp prints holds a secret, which the browser then keeps as a cookie.
"""

import html
import secrets
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from starlette.datastructures import URL
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

_LOOPBACK = ("127.0.0.1", "localhost")
_TOKEN = "token"


def new_secret() -> str:
    return secrets.token_hex(16)


def with_secret(address: str, secret: str) -> str:
    """The address that lets a browser in."""
    return str(URL(address).include_query_params(**{_TOKEN: secret}))


def authorization(secret: str) -> dict[str, str]:
    """The header that lets a program in."""
    return {"Authorization": f"Bearer {secret}"}


@contextmanager
def opened_in_browser(address: str) -> Iterator[None]:
    """Go by way of a private file, since every user can read a browser's command line."""
    with TemporaryDirectory(prefix="larp-") as folder:
        page = Path(folder, "open.html")
        refresh = f'<meta http-equiv="refresh" content="0;url={html.escape(address)}">'
        page.write_text(refresh, encoding="utf-8")
        webbrowser.open(page.as_uri())
        yield


@dataclass(frozen=True)
class OwnerOnly:
    """Refuses a request without the secret, from another origin, or for another host name."""

    app: ASGIApp
    secret: str = field(repr=False)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = None if scope["type"] == "lifespan" else self._intercept(HTTPConnection(scope))
        await (answer or self.app)(scope, receive, send)

    def _intercept(self, request: HTTPConnection) -> Response | None:
        site = URL(f"http://{request.headers.get('host')}")
        if site.hostname not in _LOOPBACK or site != request.headers.get("origin", site):
            return PlainTextResponse("larp serves its own pages only.", 403)
        cookie = f"larp-{site.port}"  # a browser keeps one set of cookies for all of a host's ports
        if self._is_secret(request.query_params.get(_TOKEN, "")):
            welcome = RedirectResponse(request.url.remove_query_params(_TOKEN), 303)
            welcome.set_cookie(cookie, self.secret, httponly=True, samesite="lax")
            return welcome
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if self._is_secret(bearer) or self._is_secret(request.cookies.get(cookie, "")):
            return None
        return PlainTextResponse(
            "Open the whole address that larp printed, with its token. Each start has a new one.",
            403,
        )

    def _is_secret(self, given: str) -> bool:
        return secrets.compare_digest(given.encode(), self.secret.encode())
