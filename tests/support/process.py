"""Child processes: start one, wait for what it does, and leave nothing behind."""
import contextlib
import os
import re
import subprocess
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from signal import SIGKILL, SIGTERM
from typing import Any, TypeVar

from support.paths import built
from support.ports import HOST, free_port

T = TypeVar("T")

# How long anything that must happen may take on a loaded machine. It only bounds a failing test.
PATIENCE_SECONDS = 60.0
POLL_SECONDS = 0.02
SHOWN_LOG_LINES = 200
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING|FATAL|SUMMARY): \w+Sanitizer|: runtime error: ")
TCP_LISTEN = "0A"

# The kernel kills a child when the thread that started it ends, so one lasting thread starts all.
_starter = ThreadPoolExecutor(1)


def wait_until(condition: Callable[[], T], what: str, timeout: float = PATIENCE_SECONDS) -> T:
    """Polls until `condition` gives something true, and returns that."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(POLL_SECONDS)
    return result


def _listening_sockets(port: int) -> set[str]:
    found = set()
    for table in Path("/proc/net").glob("tcp*"):
        with table.open() as rows:
            next(rows)
            for row in map(str.split, rows):
                if row[3] != TCP_LISTEN:  # listeners come first
                    break
                if row[1].endswith(f":{port:04X}"):
                    found.add(f"socket:[{row[9]}]")
    return found


class Process:
    """A running program. Its standard output and error are gathered in `lines`."""

    def __init__(self, command: list[object], env: Mapping[str, object], **popen: Any) -> None:
        self.command = [str(word) for word in command]
        self.lines: list[str] = []
        self.port = int(str(env.get("PORT", 0)))
        self.address = f"{HOST}:{self.port}"
        self._changed = threading.Condition()
        self._output_ended = False
        output, sink = os.pipe()
        popen = {"stdin": subprocess.DEVNULL, "stdout": sink, "stderr": sink, **popen}
        self.popen = _starter.submit(lambda: subprocess.Popen(
            ["setpriv", "--pdeathsig", "KILL", *self.command], start_new_session=True,
            env=os.environ | {name: str(value) for name, value in env.items()}, **popen)).result()
        os.close(sink)
        self.pid = self.popen.pid
        self._reader = threading.Thread(target=self._read, args=[output], daemon=True)
        self._reader.start()

    def _read(self, descriptor: int) -> None:
        with open(descriptor, errors="replace") as output:
            for line in output:
                with self._changed:
                    self.lines.append(line.rstrip("\n"))
                    self._changed.notify_all()
        with self._changed:
            self._output_ended = True
            self._changed.notify_all()

    @property
    def log(self) -> str:
        return "\n".join(self.lines)

    @property
    def running(self) -> bool:
        return self.popen.poll() is None

    def find_log(self, pattern: str) -> list[re.Match[str]]:
        """The matches of a regular expression in the lines so far."""
        return [match for line in self.lines if (match := re.search(pattern, line))]

    def wait_log(self, pattern: str, count: int = 1,
                 timeout: float = PATIENCE_SECONDS) -> re.Match[str]:
        """Waits until `count` lines, past ones included, have matched. Returns the last match."""
        with self._changed:
            self._changed.wait_for(
                lambda: self._output_ended or len(self.find_log(pattern)) >= count, timeout)
            matches = self.find_log(pattern)
        assert len(matches) >= count, f"{self.command[0]} did not log {pattern!r}:\n{self.log}"
        return matches[count - 1]

    def listens(self, port: int) -> bool:
        """Asks /proc, because a connect() cannot tell who shares a port, and would be seen."""
        sockets = _listening_sockets(port)
        with contextlib.suppress(FileNotFoundError):
            for descriptor in Path(f"/proc/{self.pid}/fd").iterdir():
                with contextlib.suppress(FileNotFoundError):
                    if os.readlink(descriptor) in sockets:
                        return True
        return False

    def wait_listening(self, port: int | None = None) -> None:
        """Waits until this process, which need not use lull, listens on `port` or its $PORT."""
        wanted = port or self.port
        wait_until(lambda: not self.running or self.listens(wanted), f"port {wanted}")
        assert self.running, f"{self.command[0]} exited with {self.wait()}:\n{self.log}"

    def signal(self, number: int = SIGTERM) -> None:
        self.popen.send_signal(number)

    def close_input(self) -> None:
        """For a process that was started with stdin=subprocess.PIPE."""
        assert self.popen.stdin
        self.popen.stdin.close()

    def wait(self, timeout: float = PATIENCE_SECONDS) -> int:
        """Waits for the exit and the end of the log. Returns the status, or minus the signal."""
        deadline = time.monotonic() + timeout
        self._reader.join(timeout)
        return self.popen.wait(max(deadline - time.monotonic(), POLL_SECONDS))

    def stop(self, number: int = SIGTERM) -> int:
        """Signals, then waits."""
        self.signal(number)
        return self.wait()

    def kill(self) -> None:
        """Ends the process and whatever it started."""
        if self.running or not self._output_ended:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.pid, SIGKILL)
        self.wait()
        for pipe in filter(None, (self.popen.stdin, self.popen.stdout)):
            with contextlib.suppress(BrokenPipeError):
                pipe.close()


class Processes(contextlib.AbstractContextManager["Processes"]):
    """Owns processes. On exit it kills those left, prints the logs and checks them.

    A leak is reported only by a process that exits by itself, so stop() servers in the test."""

    def __init__(self) -> None:
        self.started: list[Process] = []

    def start(self, *command: object, env: Mapping[str, object] = {}, **popen: Any) -> Process:
        """Starts any program, with `env` added to the environment."""
        process = Process(list(command), env, **popen)
        self.started.append(process)
        return process

    def serve(self, name: str, *arguments: object, env: Mapping[str, object] = {},
              **popen: Any) -> Process:
        """Starts a lull server (see built()) with a free $PORT, and waits until it serves."""
        port = env.get("PORT") or free_port()
        server = self.start(built(name), *arguments, env={**env, "PORT": port}, **popen)
        server.wait_log("listening on ")
        return server

    def __exit__(self, *exception: object) -> None:
        for process in self.started:
            process.kill()
            print("---", *process.command, f"(pid {process.pid}, status {process.wait()})")
            print(*process.lines[-SHOWN_LOG_LINES:], sep="\n")
        for process in self.started:
            assert not SANITIZER_REPORT.search(process.log), f"{process.command}:\n{process.log}"
