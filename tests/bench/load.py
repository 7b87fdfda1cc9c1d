"""The calls that servers are given, and what each costs them."""
import re
import resource
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bench.programs import CLIENT_CPU, Failure, Programs, output
from support.peer import Peer, connect, framed
from support.process import Process
from support.protos import load

SAY = "/bench.v1.Echo/Say"
# Fewer calls than this for each one in flight would measure the start and the end of a run.
LEAST_TURNS = 20


def parcel(stops: int = 2, blob_bytes: int = 0) -> bytes:
    return load("echo.proto").Parcel(
        label="a small parcel", weight=4.55, serial=444325235223, fragile=True,
        stops=[{"city": "Valparaiso", "day": i + 1} for i in range(stops)],
        blob=b"x" * blob_bytes).SerializeToString()


@dataclass(frozen=True)
class Load:
    """One call, and how many of it are in flight."""
    requests: Sequence[bytes]
    responses: Sequence[bytes]
    connections: int
    streams: int  # on each connection
    paths: Sequence[str] = (SAY,)
    headers: Mapping[str, str] = field(default_factory=dict)
    work: int = 1  # that one call counts for


def unary(connections: int, streams: int, message: bytes, paths: Sequence[str] = (SAY,),
          headers: Mapping[str, str] = {}) -> Load:
    return Load([message], [message], connections, streams, paths, headers)


def streaming(method: str, message: bytes, count: int) -> Load:
    proto = load("echo.proto")
    tally = proto.Batch(count=count).SerializeToString()
    order = proto.Batch(count=count, parcel=proto.Parcel.FromString(message)).SerializeToString()
    stream = [message] * count
    requests, responses = {"Upload": (stream, [tally]), "Download": ([order], stream),
                           "Chat": (stream, stream)}[method]
    return Load(requests, responses, 8, 2, [f"/bench.v1.Streams/{method}"], work=count)


def check_reply(peer: Peer, call: Load) -> None:
    """Makes the call once, and compares every byte of the responses."""
    stream = peer.open(call.paths[-1], call.headers)
    peer.send_data(stream, b"".join(map(framed, call.requests)), end=True)
    peer.wait(stream)
    if stream.status != 0 or stream.messages != list(call.responses):
        raise Failure(f"{call.paths[-1]} gave a wrong reply: {stream.trailers}")


def cpu_seconds(process: Process) -> float:
    """What clock_getcpuclockid(3) would read. /proc has only hundredths."""
    return time.clock_gettime(~process.pid << 3 | 2)


def allow_descriptors(count: int) -> None:
    """For this process and those that it starts."""
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    if most < count:
        raise Failure(f"this needs {count} descriptors, and `ulimit -Hn` is {most}")
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


class Meter:
    """Puts a load on a server with h2load. Making one checks the reply and warms the server up."""

    def __init__(self, programs: Programs, server: Process, call: Load, seconds: float,
                 tls: bool = False) -> None:
        self._server, self._call = server, call
        with Peer(connect(server.address, programs.tls.client_context() if tls else None)) as peer:
            check_reply(peer, call)

        body = programs.folder / f"body-{server.port}"
        body.write_bytes(b"".join(map(framed, call.requests)))
        headers = {"content-type": "application/grpc", "te": "trailers", **call.headers}
        self._command = [
            "h2load", f"-c{call.connections}", f"-m{call.streams}", f"-d{body}",
            *(f"-H{key}: {value}" for key, value in headers.items()),
            *(f"{'https' if tls else 'http'}://{server.address}{path}" for path in call.paths)]

        least = calls = LEAST_TURNS * call.connections * call.streams
        while (took := self._run(calls)[1]) < seconds / 8:
            calls *= 3
        self._calls = max(least, int(calls / took * seconds))

    def _run(self, calls: int) -> tuple[float, float]:
        """The server's CPU time, and the time that passed."""
        cpu, start = cpu_seconds(self._server), time.monotonic()
        report = output(*self._command, f"-n{calls}", cpus=CLIENT_CPU)
        spent = cpu_seconds(self._server) - cpu, time.monotonic() - start
        # To h2load a failed gRPC call is a success, so the bytes of the responses are counted too.
        size = sum(len(framed(response)) for response in self._call.responses)
        if not re.search(rf" {calls} succeeded, 0 failed.*\({calls * size}\) data", report, re.S):
            raise Failure(f"calls to {self._server.command} failed:\n{report}")
        return spent

    def work_per_cpu_second(self) -> float:
        """A run of one call on each connection is taken off, and with it the handshakes."""
        connections = self._call.connections
        spent = self._run(self._calls)[0] - self._run(connections)[0]
        return (self._calls - connections) * self._call.work / spent

    def calls_per_second(self) -> float:
        return self._calls / self._run(self._calls)[1]
