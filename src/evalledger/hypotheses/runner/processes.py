"""Starts a command in a process group of its own, and sees to it that the whole group ends."""

import contextlib
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence

from evalledger.hypotheses.runner import interrupts

_POLL_SECONDS = 0.02
_LAST_WORDS_SECONDS = 1
"""How long to wait for the end of the output, which a daemon that left the group may hold open for ever."""

# Each line of its input lists the groups that are alive. The input ends when this process does.
_WATCHDOG = """
while read -r line; do groups=$line; done
[ -z "$groups" ] || { kill -s TERM -- $groups; sleep "$1"; kill -s KILL -- $groups; }
"""


class Process:
    """A running command. Threads tend its pipes, so neither side can block the other."""

    def __init__(self, command: Sequence[str], environment: Mapping[str, str]) -> None:
        self._popen = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, start_new_session=True
        )
        self.id = self._popen.pid
        self.lines_read = 0
        self._input: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._output: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._output_ended = False
        for tend in (self._feed, self._listen):
            threading.Thread(target=tend, name="evalledger-pipe", daemon=True).start()

    @property
    def status(self) -> int | None:
        """Its exit status, or None while it runs."""
        return self._popen.poll()

    def send(self, text: str) -> None:
        self._input.put(text.encode())

    def close_input(self) -> None:
        """Closes its standard input, after all that was sent."""
        self._input.put(b"")

    def line(self, seconds: float = _POLL_SECONDS) -> bytes:
        """Gives the next line of its output, or nothing if none comes in a moment."""
        if self._output_ended:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._popen.wait(seconds)
            return b""
        try:
            line = self._output.get(timeout=seconds)
        except queue.Empty:
            return b""
        self._output_ended = not line
        self.lines_read += bool(line)
        return line

    def end(self) -> Iterator[bytes]:
        """Asks the group to end, and kills what is left after a grace period. It yields the last lines."""
        deadline = time.monotonic() + interrupts.GRACE_SECONDS
        self._signal(signal.SIGTERM)
        # A wrapper such as a shell script may end well before what it started.
        while (self.status is None or self._signal(0)) and time.monotonic() < deadline:
            if line := self.line():
                yield line
            elif self._output_ended:
                time.sleep(_POLL_SECONDS)
        self.kill()
        while line := self.line(_LAST_WORDS_SECONDS):
            yield line

    def kill(self) -> None:
        self._signal(getattr(signal, "SIGKILL", signal.SIGTERM))
        self.close_input()
        self._popen.wait()

    def _signal(self, number: int) -> bool:
        """Signals the command and whatever it started, which would go on spending. False if none is left."""
        if sys.platform == "win32":
            self._popen.kill()
            return False
        try:
            os.killpg(self.id, number)
        except (ProcessLookupError, PermissionError):
            return False
        return True

    def _feed(self) -> None:
        assert self._popen.stdin
        with contextlib.suppress(OSError), self._popen.stdin as pipe:  # It need not read all its input.
            while data := self._input.get():
                pipe.write(data)
                pipe.flush()

    def _listen(self) -> None:
        assert self._popen.stdout
        with self._popen.stdout as pipe:
            for line in pipe:
                self._output.put(line)
        self._output.put(b"")


class Processes:
    """The commands that are running. A watchdog ends them if this process is killed outright."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._alive: set[Process] = set()
        self._watchdog: subprocess.Popen[bytes] | None = None

    def start(self, command: Sequence[str], environment: Mapping[str, str]) -> Process:
        """Starts a command. It is watched before it can be sent anything to spend on."""
        process = Process(command, environment)
        with self._lock:
            self._alive.add(process)
            if not self._watchdog and sys.platform != "win32":
                self._watchdog = subprocess.Popen(
                    ["/bin/sh", "-c", _WATCHDOG, "evalledger-watchdog", f"{interrupts.GRACE_SECONDS:g}"],
                    bufsize=0,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,
                )
            self._tell_watchdog()
        return process

    def end(self, process: Process) -> Iterator[bytes]:
        """Ends a command's group, and yields the last lines of its output."""
        yield from process.end()
        with self._lock:
            self._alive.discard(process)
            self._tell_watchdog()

    def kill_all(self) -> None:
        with self._lock:
            while self._alive:
                self._alive.pop().kill()
            self._tell_watchdog()
            if self._watchdog:
                self._watchdog.communicate()
                self._watchdog = None

    def _tell_watchdog(self) -> None:
        if self._watchdog and self._watchdog.stdin:
            with contextlib.suppress(BrokenPipeError):  # Someone has killed it, and the work can go on.
                self._watchdog.stdin.write(f"{' '.join(f'-{each.id}' for each in self._alive)}\n".encode())
