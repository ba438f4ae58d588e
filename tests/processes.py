"""Start the real command, and watch what it leaves behind."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import psutil

from larp.owner_only import authorization

LARP = str(Path(sys.executable).with_name("larp"))


def in_folder(folder, **variables):
    """Where a command runs: with a home of its own, and with the tests' plug-ins."""
    path = os.pathsep.join([str(Path(__file__).parent), os.environ.get("PYTHONPATH", "")])
    env = os.environ | {"LARP_HOME": str(folder / "home"), "PYTHONPATH": path} | variables
    return {"cwd": folder, "env": env, "text": True}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def started(arguments, place):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    # Tests that run in the background would hand down an ignored Ctrl-C.
    hear = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    command = [LARP, *arguments]
    with subprocess.Popen(command, start_new_session=True, **pipes, **hear, **place) as process:
        try:
            yield process
        finally:
            process.kill()


def printed_links(process):
    """Read what `larp ui` or `larp schedule` prints as it starts."""
    links = {}
    while "Ctrl-C" not in (line := process.stdout.readline()):
        assert line, process.stderr.read()
        links |= dict(re.findall(r"^(\w+) +(http\S+)", line))
    return links


def site_and_login(link):
    site, secret = re.match(r"(http://[^/]+).*token=(\w+)", link).groups()
    return site, authorization(secret)


def wait_until(condition, pause=0.1):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(pause)


def all_gone(processes):
    def alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return not any(map(alive, processes))


def post(url, body, headers=None):
    """Without `headers`, it logs in as Prefect's client would."""
    if headers is None:
        headers = json.loads(os.environ.get("PREFECT_CLIENT_CUSTOM_HEADERS", "{}"))
    headers = {"Content-Type": "application/json"} | headers
    with urllib.request.urlopen(
        urllib.request.Request(url, json.dumps(body).encode(), headers)
    ) as reply:
        return json.load(reply)
