"""Servers and clients that keep books: every call has an id, so that both sides can be compared."""
import contextlib
import itertools
import subprocess
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from signal import SIGTERM
from typing import Any, NamedTuple

import grpc

from support.peer import Peer, Stream, connect, framed
from support.process import PATIENCE_SECONDS, Process, Processes, wait_until
from support.protos import load
from support.tls import Tls

ID_KEY = "lull-drill-id"
OK, CANCELLED, RESOURCE_EXHAUSTED, UNIMPLEMENTED, INTERNAL, UNAVAILABLE = 0, 1, 8, 12, 13, 14
STYLES = ["OnLoop", "OnWorker"]

# The timeout is far beyond a test's patience, so a drain that ends at all did not wait for it.
TIMINGS = {"timeout": "600s", "quiet": "100ms"}

PROTO = load("drain.proto")
Job, Result = PROTO.Job, PROTO.Result


class Report(NamedTuple):
    completed: int = 0
    rejected: int = 0
    cancelled: int = 0
    aborted: int = 0


class Server:
    def __init__(self, process: Process, ledger: Path) -> None:
        self.process, self._ledger = process, ledger
        self.address, self.port, self.signal = process.address, process.port, process.signal

    def ran(self) -> list[str]:
        """The ids of the calls that reached a handler."""
        return self._ledger.read_text().split()

    def wait_ran(self, count: int) -> None:
        wait_until(lambda: len(self.ran()) >= count, f"{count} calls to reach a handler")

    def wait_phase(self, phase: str) -> None:
        self.process.wait_log(rf"drain: {phase}\b(?! listening)")

    def drain_until(self, phase: str, number: int = SIGTERM) -> None:
        self.signal(number)
        self.wait_phase(phase)

    def open_gate(self) -> None:
        """Lets gated jobs and hooks go on."""
        self.process.close_input()

    def report(self) -> Report:
        """Waits for the exit, whose status must agree with the report."""
        status = self.process.wait()
        counts = self.process.wait_log(
            r"drain: over .* (\d+) completed, (\d+) rejected, (\d+) cancelled, (\d+) aborted")
        report = Report(*map(int, counts.groups()))
        assert status == (1 if report.aborted else 0), self.process.log
        return report

    def drain_seconds(self) -> float:
        return float(self.process.wait_log(r"drain: over in ([\d.]+) s")[1])


class RawClient(Peer):
    """It never retries, and does not react to GOAWAY."""

    def __init__(self, fleet: "Fleet", *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._fleet = fleet
        self.ids: dict[int, str] = {}  # by stream

    def open(self, path: str, headers: Mapping[str, str | None] = {}, end: bool = False) -> Stream:
        call_id = self._fleet.new_id()
        stream = super().open(path, {ID_KEY: call_id, **headers}, end)
        self.ids[stream.id] = call_id
        if path.startswith("/drain.v1."):
            self._fleet.statuses[call_id] = lambda: stream.status
        return stream

    def begin(self, method: str = "Unary", style: str = "OnLoop", **job: Any) -> Stream:
        """Starts a call with one job. An upload or a chat stays open for more."""
        stream = self.open(f"/drain.v1.{style}/{method}")
        self.send_job(stream, end=method in ("Unary", "Download"), **job)
        return stream

    def send_job(self, stream: Stream, end: bool = False, **job: Any) -> None:
        self.send_data(stream, framed(Job(**job).SerializeToString()), end)

    def begin_chat(self, style: str = "OnLoop", **job: Any) -> Stream:
        """A call whose handler is known to run, and that lasts until end_chat()."""
        stream = self.begin("Chat", style, **job)
        self.read_until(lambda: stream.data)
        return stream

    def end_chat(self, stream: Stream) -> int | None:
        self.send_job(stream, end=True)
        return self.wait(stream).status

    def leave(self) -> None:
        """Closes once the server has, as a well-behaved client does."""
        self.wait_closed()
        self.close()
        assert not self.unparsed, "the last frame was cut"


class StockClient:
    """grpcio with its default settings, but for a connection of its own."""

    def __init__(self, fleet: "Fleet", address: str) -> None:
        self._fleet = fleet
        options = [("grpc.use_local_subchannel_pool", 1)]
        self.channel = (grpc.secure_channel(address, fleet.tls.channel_credentials(), options)
                        if fleet.tls else grpc.insecure_channel(address, options))

    def start(self, request: Any, method: str = "Unary", style: str = "OnLoop") -> Any:
        """Gives a future, or an iterator of results. `request` is a job or an iterator of jobs."""
        function, call_id = getattr(PROTO.stub(self.channel, style), method), self._fleet.new_id()
        call = getattr(function, "future", function)(
            request, timeout=PATIENCE_SECONDS, metadata=[(ID_KEY, call_id)])
        self._fleet.statuses[call_id] = lambda: call.code().value[0]
        return call


class Fleet(contextlib.ExitStack):
    """One test's servers and clients, all in plaintext or all over TLS."""

    def __init__(self, processes: Processes, folder: Path, tls: Tls | None) -> None:
        super().__init__()
        self.processes, self.tls, self._folder = processes, tls, folder
        self._context = tls.client_context() if tls else None
        self.servers: list[Server] = []
        self.statuses: dict[str, Callable[[], int | None]] = {}  # what clients saw, by id
        self._ids = itertools.count(1)

    def new_id(self) -> str:
        return str(next(self._ids))

    def serve(self, *flags: object, port: int = 0, **timings: str | None) -> Server:
        """Starts drain-server. `quiet="1s"` sets LULL_DRAIN_QUIET; None leaves lull's default."""
        ledger = self._folder / f"ledger-{self.new_id()}"
        env = {f"LULL_DRAIN_{name.upper()}": value
               for name, value in (TIMINGS | timings).items() if value}
        if self.tls:
            flags += ("--certificate", self.tls.server.certificate, "--key", self.tls.server.key)
        process = self.processes.serve("drain-server", *flags, stdin=subprocess.PIPE,
                                       env=env | {"PORT": port, "LEDGER_FILE": ledger})
        self.servers.append(Server(process, ledger))
        return self.servers[-1]

    def raw(self, address: str, receive_buffer: int = 0, **options: Any) -> RawClient:
        sock = connect(address, self._context, receive_buffer)
        client = RawClient(self, sock, **options)
        self.callback(client.close)
        return client

    def stock(self, address: str) -> StockClient:
        client = StockClient(self, address)
        self.callback(client.channel.close)
        return client

    def audit(self, unanswered: int = 0) -> None:
        """No id ran twice, each OK is of a call that ran, and each call that ran got a status."""
        runs = Counter(call_id for server in self.servers for call_id in server.ran())
        statuses = {call_id: status() for call_id, status in self.statuses.items()}
        assert [call_id for call_id in runs if runs[call_id] > 1] == []
        assert [call_id for call_id in statuses
                if statuses[call_id] == OK and call_id not in runs] == []
        assert len([call_id for call_id in runs if statuses.get(call_id) is None]) == unanswered


def sequences(stream: Stream) -> list[int]:
    """The numbers of the results that have arrived."""
    return [Result.FromString(message).sequence for message in stream.messages]
