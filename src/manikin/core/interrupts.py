"""Cleaning up after an error, Ctrl-C or a signal to end."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

_ENDINGS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]
_pending: dict[object, Callable[[], object]] = {}


@contextmanager
def on_failure(clean_up: Callable[[], object]) -> Iterator[None]:
    """Call `clean_up` if the block raises, or if the process is told to end meanwhile.

    A program that handles those signals itself keeps its handlers.
    """
    key, may_handle = object(), threading.current_thread() is threading.main_thread()
    taken = [each for each in _ENDINGS if may_handle and signal.getsignal(each) == signal.SIG_DFL]
    try:
        _pending[key] = clean_up
        for each in taken:
            signal.signal(each, _end)
        yield
    except BaseException:
        clean_up()
        raise
    finally:
        _pending.pop(key, None)
        for each in taken:
            signal.signal(each, signal.SIG_DFL)


def clean_up_all() -> None:
    """For a process that is about to end without unwinding. The innermost block comes first."""
    while _pending:
        with suppress(Exception):  # the others must still run
            _pending.popitem()[1]()


def _end(number: int, _frame: object) -> None:
    # An exception would wait for running threads, and is lost if numba's compiler is calling back.
    clean_up_all()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # a container's first process ignores the signal
