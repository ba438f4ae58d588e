"""Use every core without letting their number change a result."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_spare_threads: ContextVar[int | None] = ContextVar("spare_threads", default=None)


@contextmanager
def one_thread() -> Iterator[None]:
    """Run BLAS on one thread, since more would add in another order. `in_threads` gets the rest."""
    if _spare_threads.get() is not None:
        yield
        return
    blas = ThreadpoolController().select(user_api="blas")
    token = _spare_threads.set(max((pool["num_threads"] for pool in blas.info()), default=1))
    try:
        with blas.limit(limits=1):
            yield
    finally:
        _spare_threads.reset(token)


def in_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Map in order, on as many threads as the enclosing `one_thread` took from BLAS."""
    threads = _spare_threads.get() or 1
    if threads == 1:
        return list(map(function, items))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, items))
