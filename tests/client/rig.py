"""A lull channel in a process of its own, and a server whose every frame the test writes."""
import itertools
import select
import socket
import subprocess
from collections.abc import Mapping
from typing import Any, NamedTuple

from hyperframe import frame as frames

from support.paths import built
from support.peer import Peer, Stream, framed
from support.ports import HOST, free_port
from support.process import PATIENCE_SECONDS, Processes

PATH = "/test.Service/Method"
UNARY, SERVER_STREAMING = 0, 2
GRPC_HEADERS = {":status": "200", "content-type": "application/grpc"}
ABORTED, UNIMPLEMENTED, UNAVAILABLE = 10, 12, 14
REFUSED_STREAM, ENHANCE_YOUR_CALM = 7, 11


class Outcome(NamedTuple):
    code: str
    responses: int
    peer: str
    message: str


class Client:
    """tests/bin/channel-client. `flags` are those of its --help."""

    def __init__(self, processes: Processes, target: str, **flags: object) -> None:
        self.process = processes.start(
            built("channel-client"), f"--target={target}",
            *(f"--{name}={'true' if value is True else value}" for name, value in flags.items()),
            stdin=subprocess.PIPE, bufsize=0)
        self._ids = itertools.count(1)

    def start(self, path: str = PATH, kind: int = UNARY, timeout_ms: int = 0,
              wait_for_ready: bool = False, size: int = 0) -> int:
        """Returns the call's id, which is also in its header `id`."""
        call = next(self._ids)
        assert self.process.popen.stdin
        self.process.popen.stdin.write(
            f"{call} {path} {kind} {timeout_ms} {wait_for_ready:d} {size}\n".encode())
        return call

    def outcome(self, call: int) -> Outcome:
        found = self.process.wait_log(
            rf"^call {call} (\w+) responses=(\d+) peer=(.*?) message=(.*)")
        return Outcome(found[1], int(found[2]), found[3], found[4])

    def call(self, *arguments: Any, **options: Any) -> Outcome:
        return self.outcome(self.start(*arguments, **options))

    def close(self) -> None:
        self.process.close_input()
        assert self.process.wait() == 0


class Connection(Peer):
    """The server's end."""
    _taken = 0

    def take(self) -> Stream:
        """The next call, once its request is whole."""
        wanted = 2 * self._taken + 1
        self._taken += 1
        self.read_until(lambda: wanted in self.streams and self.streams[wanted].over)
        return self.streams[wanted]

    def begin(self, stream: Stream, *messages: bytes) -> None:
        self.send_headers(stream, GRPC_HEADERS)
        for message in messages:
            self.send_data(stream, framed(message))

    def reply(self, stream: Stream) -> None:
        self.begin(stream, b"reply")
        self.send_headers(stream, {"grpc-status": "0"}, end=True)

    def fail(self, stream: Stream, code: int, trailers: Mapping[str, str] = {}) -> None:
        """A response of trailers only."""
        self.send_headers(stream, {**GRPC_HEADERS, "grpc-status": str(code), **trailers}, end=True)

    def refuse(self, stream: Stream) -> None:
        self.send(frames.RstStreamFrame(stream.id, REFUSED_STREAM))

    def go_away(self, last: int = 0, error: int = 0, debug: bytes = b"") -> None:
        self.send(frames.GoAwayFrame(0, last, error, debug))


class Server:
    """A port that refuses connections until listen()."""

    def __init__(self, host: str = HOST, port: int = 0) -> None:
        self.port = port or free_port()
        self.address = f"{host}:{self.port}"
        self.socket = socket.socket()
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket.bind((host, self.port))
        self.socket.settimeout(PATIENCE_SECONDS)
        self._connections: list[Connection] = []

    def listen(self) -> "Server":
        self.socket.listen()
        return self

    def accept(self, **options: Any) -> Connection:
        self._connections.append(Connection(self.socket.accept()[0], server=True, **options))
        return self._connections[-1]

    def is_called(self, within: float = 0) -> bool:
        """Whether a connection waits to be accepted."""
        return bool(select.select([self.socket], [], [], within)[0])

    def close(self) -> None:
        self.socket.close()
        for connection in self._connections:
            connection.close()


def target_of(*servers: Any) -> str:
    return "ipv4:" + ",".join(server.address for server in servers)


def served(client: Client, connection: Connection) -> bool:
    """Makes a call that must come on this connection, and answers it."""
    call = client.start()
    connection.reply(connection.take())
    return client.outcome(call).code == "OK"


def connected(client: Client, server: Server, **options: Any) -> Connection:
    """The connection that a new call brings, after that call was answered."""
    call = client.start(wait_for_ready=True)
    connection = server.accept(**options)
    connection.reply(connection.take())
    assert client.outcome(call).code == "OK"
    return connection
