"""Ctrl-C for commands that record a port: an exception could strike between reading and storing."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def noticing_signals() -> Iterator[Callable[[], bool]]:
    """Gives a function that says whether the program has been asked to end."""
    noticed = threading.Event()
    signals = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    handlers = {number: signal.signal(number, lambda *_: noticed.set()) for number in signals}
    try:
        yield noticed.is_set
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
