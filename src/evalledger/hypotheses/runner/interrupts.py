"""Puts off an interruption while answers that were paid for are not yet in the store."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from types import FrameType

GRACE_SECONDS: float = 5
"""How long work in progress may go on after an interruption. GitHub Actions kills a cancelled step at ten."""

_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


class _Hold:
    """Stands in for the handlers of the signals that interrupt, and keeps the first signal for them."""

    def __init__(self) -> None:
        in_main_thread = threading.current_thread() is threading.main_thread()
        self.handlers: dict[int, Callable[[int, FrameType | None], object]] = {
            each: handler
            for each in _SIGNALS
            if in_main_thread and callable(handler := signal.getsignal(each))
        }
        self.is_open = False
        self._kept: int | None = None

    def __call__(self, number: int, frame: FrameType | None) -> None:
        if self._kept is None and not self.is_open:
            self._kept = number
        else:  # A second signal means that the user insists, as when the store does not answer.
            self._kept = None
            self.handlers[number](number, frame)

    def open(self) -> None:
        """Passes signals on from now, beginning with any that was kept."""
        self.is_open = True
        if self._kept is not None:
            self(self._kept, None)


_hold: ContextVar[_Hold] = ContextVar("hold")


@contextlib.contextmanager
def held() -> Iterator[None]:
    """Puts off one interruption until the end of the block, or until a part of it that is `allowed`."""
    token = _hold.set(hold := _Hold())
    try:
        for number in hold.handlers:
            signal.signal(number, hold)
        yield
    finally:
        _hold.reset(token)
        for number, handler in hold.handlers.items():
            if signal.getsignal(number) is hold:  # The user's function may have set its own.
                signal.signal(number, handler)
        hold.open()


@contextlib.contextmanager
def allowed() -> Iterator[None]:
    """Lets interruptions through while `run` only waits for an answer. Swapping handlers would be slow."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    hold = (_hold.get(None) if in_main_thread else None) or _Hold()
    try:
        hold.open()
        yield
    finally:
        hold.is_open = False
