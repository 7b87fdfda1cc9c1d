"""call-server and call-client, and what their tests share."""
import contextlib
import socket
import subprocess
from signal import SIGINT
from typing import Any

import grpc
from hyperframe import frame as frames

from support import protos
from support.paths import built
from support.peer import Peer, Stream, connect
from support.ports import HOST, free_port
from support.process import PATIENCE_SECONDS, Process, Processes

CALLS = protos.load("calls.proto")
Note = CALLS.Note
Code = grpc.StatusCode
UNARY, UPLOAD, DOWNLOAD, CHAT = (
    f"/calls.Calls/{name}" for name in ("Unary", "Upload", "Download", "Chat"))
RESPONSE_HEADERS = {":status": "200", "content-type": "application/grpc"}
# What a link of 1 Gbit/s holds in 50 ms.
LONG_LINK_BYTES = 10**9 // 8 // 20


def _words(flags: dict[str, object]) -> list[str]:
    return [f"--{name}={value}" for name, value in flags.items()]


def rich_status(code: int, message: str, hint: str) -> bytes:
    """A google.rpc.Status, which status.proto has the encoding of."""
    return bytes(protos.load("status.proto").Status(code=code, message=message, details=[
        {"type_url": "type.googleapis.com/calls.Hint",
         "value": CALLS.Hint(text=hint).SerializeToString()}]).SerializeToString())


def credit_given(peer: Peer, stream: Stream) -> int:
    """All that the other end has so far allowed `peer` to send on the stream."""
    assert peer.settings
    return peer.settings[frames.SettingsFrame.INITIAL_WINDOW_SIZE] + sum(
        frame.window_increment for frame in peer.frames
        if isinstance(frame, frames.WindowUpdateFrame) and frame.stream_id == stream.id)


class Client:
    """A run of call-client."""

    def __init__(self, process: Process) -> None:
        self.process = process

    def said(self, label: str) -> list[str]:
        """Waits for the exit. The rest of each line that starts with `label`."""
        assert self.process.wait() == 0
        return [found[1] for found in self.process.find_log(f"^{label} (.*)")]

    def metadata(self, label: str) -> list[tuple[str, bytes]]:
        return [(key, bytes.fromhex(value))
                for key, value in (line.split(" ") for line in self.said(label))]

    @property
    def outcome(self) -> str:
        return self.said("outcome")[0]


class Programs(contextlib.ExitStack):
    """On exit, closes the connections that it made. Its servers must then drain with no loss."""

    def __init__(self, processes: Processes) -> None:
        super().__init__()
        self.processes = processes

    def serve(self, name: str = "call-server", **flags: object) -> Process:
        def stop() -> None:
            assert server.stop(SIGINT) == 0
        server = self.processes.serve(name, *_words(flags))
        self.callback(stop)
        return server

    def call(self, port: int, stdin: int = subprocess.DEVNULL, **flags: Any) -> Client:
        return Client(self.processes.start(
            built("call-client"), f"--target={HOST}:{port}", *_words(flags), stdin=stdin))

    def stub(self, server: Process, credentials: grpc.ChannelCredentials | None = None,
             options: list[tuple[str, object]] = []) -> Any:
        """A grpcio client."""
        channel = (grpc.secure_channel(server.address, credentials, options) if credentials
                   else grpc.insecure_channel(server.address, options))
        return CALLS.stub(self.enter_context(channel), "Calls")

    def raw_client(self, server: Process, **options: Any) -> Peer:
        return self.enter_context(Peer(connect(server.address), **options))

    def accept(self, **flags: Any) -> tuple[Client, socket.socket]:
        """Starts a client, and gives the server's end of its connection."""
        with socket.create_server((HOST, free_port())) as listener:
            listener.settimeout(PATIENCE_SECONDS)
            client = self.call(listener.getsockname()[1], **flags)
            return client, self.enter_context(listener.accept()[0])

    def raw_server(self, **flags: object) -> tuple[Client, Peer, Stream]:
        """As accept(), and waits for the call's headers."""
        client, sock = self.accept(**flags)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        peer = Peer(sock, server=True)
        peer.read_until(lambda: 1 in peer.streams and peer.streams[1].headers)
        return client, peer, peer.streams[1]
