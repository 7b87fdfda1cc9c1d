"""Seeds for the fuzzers of a whole connection, as the steps that script.h describes."""
import base64
import gzip
from collections.abc import Iterator

import hpack

from wire.inputs import delimited

SEND, WAIT, ACT, TOGGLE_READING, HALF_CLOSE, RECONNECT, REPEAT = range(7)
DATA, HEADERS, PRIORITY, RST_STREAM, SETTINGS = range(5)
PING, GOAWAY, WINDOW_UPDATE, CONTINUATION = range(6, 10)
END_STREAM, ACK, END_HEADERS, PADDED = 1, 1, 4, 8
PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
METHODS = ["Unary", "Upload", "Download", "Chat"]
GRPC = {"content-type": "application/grpc"}


def step(action: int, argument: int = 0, send: bytes = b"") -> bytes:
    return bytes([argument << 3 | action]) + len(send).to_bytes(2, "little") + send


def frame(kind: int, flags: int, stream: int, payload: bytes = b"") -> bytes:
    head = len(payload).to_bytes(3, "big") + bytes([kind, flags]) + stream.to_bytes(4, "big")
    return step(SEND, 0, head + payload)


def many(one_step: bytes) -> bytes:
    return step(REPEAT, 20, one_step[3:])


def words(*values: int) -> bytes:
    return b"".join(value.to_bytes(4, "big") for value in values)


def block(fields: dict[str, str]) -> bytes:
    """Without Huffman codes or the dynamic table, so that a mutation can change one value."""
    literals = [hpack.NeverIndexedHeaderTuple(*field) for field in fields.items()]
    return bytes(hpack.Encoder().encode(literals, huffman=False))


def headers(stream: int, fields: dict[str, str], flags: int = 0) -> bytes:
    return frame(HEADERS, END_HEADERS | flags, stream, block(fields))


def message(stream: int, body: bytes = b"\n\x02hi", flags: int = 0, packed: bool = False) -> bytes:
    body = gzip.compress(body, mtime=0) if packed else body
    return frame(DATA, flags, stream, bytes([packed]) + words(len(body)) + body)


def request(path: str, more: dict[str, str] | None = None) -> dict[str, str]:
    return {":method": "POST", ":scheme": "http", ":path": path, ":authority": "a", **GRPC,
            "te": "trailers", **(more or {})}


def greeting(window: int) -> bytes:
    return frame(SETTINGS, 0, 0, b"\0\4" + words(window)) + frame(SETTINGS, ACK, 0)


WIDE_OPEN = (frame(SETTINGS, 0, 0, b"\0\4" + words(1 << 24))
             + frame(WINDOW_UPDATE, 0, 0, words(1 << 24)))


def client_talks() -> Iterator[bytes]:
    extras = {"grpc-timeout": "100m", "grpc-encoding": "gzip", "grpc-accept-encoding": "gzip",
              "key": "text", "key-bin": "AAEC"}
    paths = [f"/sim.{service}/{method}" for service in ("Here", "There") for method in METHODS]
    for path in [*paths, "/grpc.health.v1.Health/Check", "/grpc.health.v1.Health/Watch", "/a/b"]:
        yield headers(1, request(path)) + message(1, b"", END_STREAM) + step(ACT, 1)
        yield (headers(1, request(path, extras)) + message(1, packed=True) + step(WAIT, 7)
               + frame(DATA, END_STREAM | PADDED, 1, b"\1\0"))
    reflect = request("/grpc.reflection.v1.ServerReflection/ServerReflectionInfo")
    questions = [(7, b""), (4, b"grpc.health.v1.Health"), (3, b"grpc/health/v1/health.proto")]
    yield headers(1, reflect) + b"".join(message(1, delimited(*one)) for one in questions)

    chat = headers(1, request(paths[3])) + message(1, delimited(1, bytes(1500)))
    late = headers(3, request(paths[0])) + message(3, flags=END_STREAM)
    yield chat + step(ACT) + step(WAIT, 8) + frame(PING, ACK, 0, b"going...") + step(WAIT, 8) + late
    yield chat + frame(RST_STREAM, 0, 1, words(8)) + late + frame(GOAWAY, 0, 0, words(0, 0))
    yield step(TOGGLE_READING) + chat + frame(WINDOW_UPDATE, 0, 1, words(9999)) + step(WAIT, 16)
    yield chat + 4 * frame(PING, 0, 0, bytes(8)) + frame(PRIORITY, 0, 1, bytes(5))
    yield chat + step(HALF_CLOSE)
    for opening in (b"", WIDE_OPEN, WIDE_OPEN + step(TOGGLE_READING)):
        yield opening + chat + many(message(1, delimited(1, bytes(1500)))) + late
    yield chat + step(RECONNECT, 0, PREFACE) + greeting(0) + late
    halves = block(request(paths[1]))
    yield (frame(HEADERS, 0, 1, halves[:20]) + frame(CONTINUATION, END_HEADERS, 1, halves[20:])
           + message(1) + headers(1, {"trailer": "x"}, END_STREAM))


def server_talks() -> Iterator[bytes]:
    head = {":status": "200", **GRPC}
    details = base64.b64encode(b"\x08\x0e" + delimited(3, delimited(
        1, b"type.googleapis.com/google.protobuf.BytesValue"))).decode()
    failure = {"grpc-status": "14", "grpc-message": "50%25", "grpc-retry-pushback-ms": "5",
               "grpc-status-details-bin": details}
    for kind in range(8):
        start = step(ACT, kind) + step(WAIT, 3)
        yield (start + headers(3, {**head, "grpc-encoding": "gzip", "a-bin": "AA"})
               + message(3, packed=kind > 3) + headers(3, {"grpc-status": "0"}, END_STREAM))
        yield start + frame(RST_STREAM, 0, 3, words(7)) + step(WAIT, 5) + headers(5, head)
    yield headers(1, head) + message(1, b"\x08\x01") + step(WAIT, 3) + message(1, b"\x08\x02")
    yield headers(1, {**head, **failure}, END_STREAM) + step(WAIT, 8)
    yield (headers(1, {":status": "100"}) + headers(1, {":status": "502"})
           + frame(DATA, END_STREAM, 1, b"<p>"))
    yield (WIDE_OPEN + step(ACT, 3) + step(WAIT, 3) + headers(3, head)
           + many(message(3, delimited(1, bytes(1500)))))
    yield (frame(GOAWAY, 0, 0, words(2**31 - 1, 0)) + frame(PING, 0, 0, bytes(8))
           + frame(GOAWAY, 0, 0, words(0, 11) + b"too_many_pings") + step(RECONNECT) + greeting(9))
    yield step(TOGGLE_READING) + step(ACT, 7) + step(ACT, 17) + step(WAIT, 12) + step(HALF_CLOSE)


def with_options(opening: bytes, talks: Iterator[bytes]) -> Iterator[bytes]:
    for number, talk in enumerate(talks):
        yield b"\0" + opening + greeting(65535) + talk
        yield b"\x20" + opening + greeting(65535) + talk
        yield bytes([number * 11 % 64]) + opening + greeting(10) + talk


def server() -> Iterator[bytes]:
    return with_options(step(SEND, 0, PREFACE), client_talks())


def client() -> Iterator[bytes]:
    return with_options(b"", server_talks())
