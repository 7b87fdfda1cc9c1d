"""A raw HTTP/2 peer. It has no state machine, so it sends whatever a test asks, right or wrong."""
import contextlib
import socket
import ssl
import struct
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from urllib.parse import unquote

import hpack
from hyperframe import frame as frames

from support.process import PATIENCE_SECONDS

PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
MAX_STREAM_ID = 2**31 - 1
DEFAULT_WINDOW_BYTES = 65535
FRAME_BYTES = 16384
FRAME_HEADER_BYTES = 9
MESSAGE_PREFIX = struct.Struct(">BI")


def framed(message: bytes, compressed: bool = False) -> bytes:
    """A message with gRPC's prefix."""
    return MESSAGE_PREFIX.pack(compressed, len(message)) + message


def connect(address: str, tls: ssl.SSLContext | None = None,
            receive_buffer: int = 0) -> socket.socket:
    """A socket to "host:port", "[ipv6]:port" or "unix:path"."""
    host, _, port = address.rpartition(":")
    family = {"unix": socket.AF_UNIX, "[::1]": socket.AF_INET6}.get(host, socket.AF_INET)
    with contextlib.ExitStack() as on_failure:
        sock = on_failure.enter_context(socket.socket(family))
        sock.settimeout(PATIENCE_SECONDS)
        if receive_buffer:
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
        if family == socket.AF_UNIX:
            sock.connect(port)
        else:
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            sock.connect((host.strip("[]"), int(port)))
        on_failure.pop_all()
    return tls.wrap_socket(sock, server_hostname="localhost") if tls else sock


def reset(sock: socket.socket) -> None:
    """Closes with a TCP reset."""
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    sock.close()


@dataclass
class Stream:
    """What has arrived on one stream."""
    id: int
    headers: dict[str, str] = field(default_factory=dict)
    trailers: dict[str, str] = field(default_factory=dict)
    data: bytearray = field(default_factory=bytearray)
    ended: bool = False
    reset: int | None = None

    @property
    def over(self) -> bool:
        return self.ended or self.reset is not None

    @property
    def status(self) -> int | None:
        return int(self.trailers["grpc-status"]) if "grpc-status" in self.trailers else None

    @property
    def status_message(self) -> str:
        return unquote(self.trailers.get("grpc-message", ""))

    @property
    def messages(self) -> list[bytes]:
        """The whole messages so far."""
        found, start = [], MESSAGE_PREFIX.size
        while start <= len(self.data):
            end = start + MESSAGE_PREFIX.unpack_from(self.data, start - MESSAGE_PREFIX.size)[1]
            if end <= len(self.data):
                found.append(bytes(self.data[start:end]))
            start = end + MESSAGE_PREFIX.size
        return found


class Peer(contextlib.AbstractContextManager["Peer"]):
    """One end of a connection. It reads only inside its own methods, on the caller's thread.

    It acknowledges SETTINGS and PINGs and gives back flow-control credit, unless told not to."""

    def __init__(self, sock: socket.socket, *, server: bool = False, greet: bool = True,
                 window: int = DEFAULT_WINDOW_BYTES, settings: Mapping[int, int] = {},
                 ack_pings: bool = True, give_credit: bool = True) -> None:
        self.socket = sock
        self.ack_pings, self.give_credit = ack_pings, give_credit
        self.frames: list[frames.Frame] = []  # all that arrived, but for DATA
        self.goaways: list[frames.GoAwayFrame] = []
        self.settings: dict[int, int] | None = None  # the other end's
        self.streams: dict[int, Stream] = {}
        self.closed = False  # by the other end
        self.was_reset = False
        self.unparsed = bytearray()  # after `closed`, the start of a frame that was cut
        self.encoder, self._decoder = hpack.Encoder(), hpack.Decoder(max_header_list_size=1 << 24)
        self._next_id = 1
        self._credit_used: dict[int, int] = defaultdict(int)
        self._header_block, self._header_block_ends_stream = b"", False
        self._preface_left = len(PREFACE) if server else 0
        self.greeting = (b"" if server else PREFACE) + frames.SettingsFrame(
            settings={frames.SettingsFrame.INITIAL_WINDOW_SIZE: window, **settings}).serialize()
        if window > DEFAULT_WINDOW_BYTES:
            self.greeting += frames.WindowUpdateFrame(0, window - DEFAULT_WINDOW_BYTES).serialize()
        if greet:
            self.send(self.greeting)

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.socket.close()

    # ---- Sending ----

    def send(self, *items: frames.Frame | bytes) -> None:
        """Writes at once. A failure is only noted: what the kernel holds can still be read."""
        try:
            self.socket.sendall(b"".join(
                item.serialize() if isinstance(item, frames.Frame) else item for item in items))
        except (ConnectionError, ssl.SSLError):
            self.was_reset = True

    def send_headers(self, stream: Stream, headers: Mapping[str, str | None],
                     end: bool = False) -> None:
        block = self.encoder.encode([item for item in headers.items() if item[1] is not None])
        parts = [frames.HeadersFrame(stream.id, block[:FRAME_BYTES], flags=["END_STREAM"] * end)]
        parts += [frames.ContinuationFrame(stream.id, block[start:start + FRAME_BYTES])
                  for start in range(FRAME_BYTES, len(block), FRAME_BYTES)]
        parts[-1].flags.add("END_HEADERS")
        self.send(*parts)

    def open(self, path: str, headers: Mapping[str, str | None] = {}, end: bool = False) -> Stream:
        """Sends a call's headers. `headers` adds to the usual ones; None takes one away."""
        stream = self.streams[self._next_id] = Stream(self._next_id)
        self._next_id += 2
        self.send_headers(stream, {
            ":method": "POST", ":scheme": "http", ":path": path, ":authority": "localhost",
            "content-type": "application/grpc", "te": "trailers", **headers}, end)
        return stream

    def _credit(self, stream: Stream) -> int:
        window = (self.settings or {}).get(frames.SettingsFrame.INITIAL_WINDOW_SIZE,
                                           DEFAULT_WINDOW_BYTES)
        return min(DEFAULT_WINDOW_BYTES - self._credit_used[0],
                   window - self._credit_used[stream.id], FRAME_BYTES)

    def send_data(self, stream: Stream, data: bytes, end: bool = False) -> None:
        """Sends within flow control, reading while it waits. Gives up if the stream is reset."""
        rest = memoryview(data)
        while True:
            self.read_until(lambda: not rest or self._credit(stream) > 0 or self.closed
                            or stream.reset is not None)
            if self.closed or stream.reset is not None:
                return
            size = max(0, min(len(rest), self._credit(stream)))
            chunk, rest = bytes(rest[:size]), rest[size:]
            for target in (0, stream.id):
                self._credit_used[target] += size
            self.send(frames.DataFrame(stream.id, chunk, flags=["END_STREAM"] * (end and not rest)))
            if not rest:
                return

    def start(self, path: str, message: bytes, headers: Mapping[str, str | None] = {}) -> Stream:
        """Sends a whole call with one request."""
        stream = self.open(path, headers)
        self.send_data(stream, framed(message), end=True)
        return stream

    def call(self, path: str, message: bytes, headers: Mapping[str, str | None] = {}) -> Stream:
        """As start(), then wait()."""
        return self.wait(self.start(path, message, headers))

    # ---- Receiving ----

    def read(self, timeout: float = PATIENCE_SECONDS, size: int = 1 << 16) -> bool:
        """Reads once and takes in the whole frames. Returns False if nothing came in time."""
        self.socket.settimeout(timeout)
        try:
            data = self.socket.recv(size)
        except (TimeoutError, BlockingIOError, ssl.SSLWantReadError):
            return False
        except (ConnectionError, ssl.SSLError):
            data, self.was_reset = b"", True
        finally:
            self.socket.settimeout(PATIENCE_SECONDS)
        self.closed = not data
        self.unparsed += data[self._preface_left:]
        self._preface_left = max(0, self._preface_left - len(data))
        while len(self.unparsed) >= FRAME_HEADER_BYTES:
            frame, length = frames.Frame.parse_frame_header(self.unparsed[:FRAME_HEADER_BYTES])
            end = FRAME_HEADER_BYTES + length
            if len(self.unparsed) < end:
                break
            frame.parse_body(memoryview(self.unparsed[FRAME_HEADER_BYTES:end]))
            del self.unparsed[:end]
            self._take(frame)
        return True

    def read_until(self, condition: Callable[[], object],
                   timeout: float = PATIENCE_SECONDS) -> None:
        deadline = time.monotonic() + timeout
        while not condition():
            assert not self.closed, f"the connection closed first, after {self.frames[-5:]}"
            left = deadline - time.monotonic()
            assert left > 0 and self.read(left), f"timed out, after {self.frames[-5:]}"

    def wait(self, stream: Stream) -> Stream:
        """Reads until the stream is over."""
        self.read_until(lambda: stream.over)
        return stream

    def wait_goaway(self, count: int = 1) -> frames.GoAwayFrame:
        self.read_until(lambda: len(self.goaways) >= count)
        return self.goaways[count - 1]

    def wait_closed(self) -> None:
        self.read_until(lambda: self.closed)

    def sync(self) -> None:
        """Waits for a PING's answer, which shows that the other end has read all that was sent."""
        seen = len(self.frames)
        self.send(frames.PingFrame(opaque_data=b"sync"))
        self.read_until(lambda: any(isinstance(frame, frames.PingFrame) and "ACK" in frame.flags
                                    for frame in self.frames[seen:]))

    def _take(self, frame: frames.Frame) -> None:
        if not isinstance(frame, frames.DataFrame):
            self.frames.append(frame)
        match frame:
            case frames.SettingsFrame() if "ACK" not in frame.flags:
                self.settings = (self.settings or {}) | frame.settings
                self.send(frames.SettingsFrame(flags=["ACK"]))
            case frames.PingFrame() if "ACK" not in frame.flags and self.ack_pings:
                self.send(frames.PingFrame(opaque_data=frame.opaque_data, flags=["ACK"]))
            case frames.GoAwayFrame():
                self.goaways.append(frame)
            case frames.WindowUpdateFrame():
                self._credit_used[frame.stream_id] -= frame.window_increment
            case frames.RstStreamFrame():
                self._stream(frame).reset = frame.error_code
            case frames.DataFrame():
                self._take_data(frame)
            case frames.HeadersFrame() | frames.ContinuationFrame():
                self._take_headers(frame)

    def _stream(self, frame: frames.Frame) -> Stream:
        return self.streams.setdefault(frame.stream_id, Stream(frame.stream_id))

    def _take_data(self, frame: frames.DataFrame) -> None:
        stream = self._stream(frame)
        stream.data += frame.data
        stream.ended = "END_STREAM" in frame.flags
        if self.give_credit and (size := frame.flow_controlled_length):
            self.send(*(frames.WindowUpdateFrame(target, size) for target in (0, stream.id)))

    def _take_headers(self, frame: frames.HeadersFrame | frames.ContinuationFrame) -> None:
        if isinstance(frame, frames.HeadersFrame):
            self._header_block, self._header_block_ends_stream = b"", "END_STREAM" in frame.flags
        self._header_block += frame.data
        if "END_HEADERS" in frame.flags:
            stream, fields = self._stream(frame), dict(self._decoder.decode(self._header_block))
            stream.headers = stream.headers or fields
            if self._header_block_ends_stream:
                stream.trailers, stream.ended = fields, True
