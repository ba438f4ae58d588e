"""Serve the page on loopback."""

import socket
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from threading import Thread

import uvicorn

from larp.errors import LarpError
from larp.owner_only import OwnerOnly, new_secret, with_secret
from larp.review.app import create_app
from larp.review.session import NextVersion, Session

_HOST = "127.0.0.1"
_HEADERS = [
    ("Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'"),
    ("Cross-Origin-Resource-Policy", "same-origin"),  # a browser sends no Origin for an image
    ("X-Content-Type-Options", "nosniff"),
]


def review(
    folder: Path,
    next_version: NextVersion,
    announce: Callable[[str], AbstractContextManager[object]],
    port: int = 0,
) -> None:
    """Serve until Ctrl-C, within `announce`, which is given the page's address with its secret.

    Versions are made on this thread, so that Ctrl-C stops a run as it stops any other.
    """
    session = Session(folder, next_version)
    with serving(session, port) as address, announce(address):
        while True:
            if session.publication_wanted.wait(timeout=0.5):
                session.publish()


@contextmanager
def serving(session: Session, port: int = 0) -> Iterator[str]:
    try:
        listener = socket.create_server((_HOST, port))
    except (OSError, OverflowError) as error:
        raise LarpError(f"Cannot listen on port {port} ({error}). Give another --port.") from error
    # Without this, each answer's body waits 40 ms for its header to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    secret = new_secret()
    config = uvicorn.Config(
        OwnerOnly(create_app(session), secret),
        headers=_HEADERS,
        log_level="warning",
        ws="none",
        timeout_graceful_shutdown=2,
    )
    server = uvicorn.Server(config)
    thread = Thread(target=server.run, args=([listener],), daemon=True)
    with listener:
        thread.start()
        try:
            yield with_secret(f"http://{_HOST}:{listener.getsockname()[1]}/", secret)
        finally:
            server.should_exit = True
            thread.join()
