"""A real browser that stays off the network."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium")
_FLAGS = (
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
)


@contextmanager
def browser():
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS)
        expect.set_options(timeout=60_000)
        yield chromium
        chromium.close()


@contextmanager
def window_of(chromium):
    """Its tabs share their cookies."""
    with chromium.new_context(viewport={"width": 1440, "height": 860}) as window:
        window.set_default_timeout(60_000)
        yield window


@contextmanager
def browser_page():
    with browser() as chromium, window_of(chromium) as window:
        yield window.new_page()
