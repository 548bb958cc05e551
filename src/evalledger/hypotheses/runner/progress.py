"""Words how far `run` has come. It is told no score."""

import time
from collections.abc import Callable

from evalledger.model.text import plural

_SECONDS_BETWEEN_LINES = 0.25
_SECONDS_BEFORE_ESTIMATE = 2


class ProgressLine:
    """Reports the samples bought, their cost and the time left, as one line."""

    def __init__(self, report: Callable[[str], None]) -> None:
        self._report = report
        self._began = self._shown_at = time.monotonic()
        self.most = 0
        """How many samples this call buys if no look stops early."""
        self.cost: float | None = None

    def tick(self, bought: int) -> None:
        """Shows the line, unless it was shown a moment ago."""
        if time.monotonic() - self._shown_at > _SECONDS_BETWEEN_LINES:
            self.show(bought)

    def show(self, bought: int) -> None:
        self._shown_at = time.monotonic()
        self._report(line(bought, max(self.most, bought), self.cost, self._shown_at - self._began))


def line(bought: int, most: int, cost: float | None, seconds: float) -> str:
    """Words the progress after so many seconds.

    >>> line(120, 600, 1.5, 60)
    '120 samples so far, of at most 600; cost 1.5; up to 4 min left'
    """
    parts = [f"{plural(bought, 'sample')} so far, of at most {most:,}"]
    if cost is not None:
        parts.append(f"cost {cost:g}")
    if 0 < bought < most and seconds >= _SECONDS_BEFORE_ESTIMATE:
        parts.append(f"up to {_duration(seconds * (most - bought) / bought)} left")
    return "; ".join(parts)


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
