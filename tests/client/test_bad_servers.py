"""A bad server costs a call a clear status, and never looks like a good one."""
import pytest
from hyperframe import frame as frames

from client.rig import (ENHANCE_YOUR_CALM, GRPC_HEADERS, SERVER_STREAMING, UNARY, connected,
                        served)
from support.peer import MESSAGE_PREFIX, framed

OK = {"grpc-status": "0"}
HTML = {"content-type": "text/html"}
WHOLE = framed(b"whole")

# The headers, the body, the trailers (or None to end with the body), and the outcome.
REPLIES = {
    "404": ({":status": "404", **HTML}, b"<html>", None, "UNIMPLEMENTED"),
    "401": ({":status": "401", **HTML}, b"<html>", None, "UNAUTHENTICATED"),
    "503": ({":status": "503", **HTML}, b"<html>", None, "UNAVAILABLE"),
    "a web page": ({":status": "200", **HTML}, b"<html>", None, "UNKNOWN"),
    "no trailers": (GRPC_HEADERS, WHOLE, None, "INTERNAL|UNKNOWN"),
    "no status": (GRPC_HEADERS, WHOLE, {"other": "1"}, "INTERNAL|UNKNOWN"),
    "a status that is no number": (GRPC_HEADERS, WHOLE, {"grpc-status": "fine"}, "UNKNOWN"),
    "a status out of range": (GRPC_HEADERS, WHOLE, {"grpc-status": "4294967296"}, "UNKNOWN"),
    "no message": (GRPC_HEADERS, b"", OK, "UNIMPLEMENTED|INTERNAL"),
    "two messages": (GRPC_HEADERS, WHOLE * 2, OK, "UNIMPLEMENTED|INTERNAL"),
    "half a message": (GRPC_HEADERS, WHOLE[:-1], OK, "INTERNAL"),
    "a huge message": (GRPC_HEADERS, MESSAGE_PREFIX.pack(0, 2**32 - 1), OK, "RESOURCE_EXHAUSTED"),
    "compressed with nothing": (GRPC_HEADERS, framed(b"x", True), OK, "INTERNAL"),
    "an unknown encoding": ({**GRPC_HEADERS, "grpc-encoding": "x"}, framed(b"x", True), OK,
                            "INTERNAL"),
    "bad gzip": ({**GRPC_HEADERS, "grpc-encoding": "gzip"}, framed(b"x", True), OK, "INTERNAL"),
    "huge headers": ({**GRPC_HEADERS, "big": "x" * 40_000, "more": "x" * 40_000}, WHOLE, OK,
                     "RESOURCE_EXHAUSTED"),
    "no :status": ({"content-type": "application/grpc"}, WHOLE, OK, "INTERNAL"),
}


def test_a_bad_reply_fails_its_call_and_no_other(new_client, server):
    client = new_client(server.address)
    bystander = client.start()
    connection = server.accept()
    waiting = connection.take()
    wrong = {}
    for name, (headers, body, trailers, codes) in REPLIES.items():
        call, stream = client.start(), connection.take()
        connection.send_headers(stream, headers)
        connection.send_data(stream, body, end=trailers is None)
        if trailers is not None:
            connection.send_headers(stream, trailers, end=True)
        outcome = client.outcome(call)
        if outcome.code not in codes.split("|") or outcome.responses or not outcome.message:
            wrong[name] = outcome
    assert wrong == {}
    connection.reply(waiting)
    assert client.outcome(bystander).code == "OK"


@pytest.mark.parametrize("kind, body, whole", [
    (UNARY, WHOLE, 0), (UNARY, WHOLE[:-1], 0), (SERVER_STREAMING, WHOLE, 1),
    (SERVER_STREAMING, WHOLE + WHOLE[:3], 1), (SERVER_STREAMING, WHOLE + WHOLE[:-1], 1)])
def test_a_cut_stream_never_looks_finished(new_client, server, kind, body, whole):
    client = new_client(server.address)
    connection = connected(client, server)

    def begun():
        call, stream = client.start(kind=kind), connection.take()
        connection.begin(stream)
        connection.send_data(stream, body)
        connection.sync()
        return call, stream

    call, stream = begun()
    connection.send(frames.RstStreamFrame(stream.id, 0))
    assert client.outcome(call)[:2] == ("INTERNAL", whole)
    call, stream = begun()
    connection.close()
    assert client.outcome(call)[:2] == ("UNAVAILABLE", whole)


def raw_frame(kind, flags, stream, payload):
    return len(payload).to_bytes(3, "big") + bytes([kind, flags, 0, 0, 0, stream]) + payload


@pytest.mark.parametrize("frame", [
    pytest.param(raw_frame(0, 0, 0, b"x"), id="DATA on stream 0"),
    pytest.param(raw_frame(1, 4, 1, b"\xff\xff\xff\xff\xff\xff"), id="bad HPACK"),
    pytest.param(raw_frame(4, 0, 0, b"x"), id="short SETTINGS"),
    pytest.param(raw_frame(9, 4, 1, b""), id="stray CONTINUATION"),
    pytest.param(frames.WindowUpdateFrame(0, 2**31 - 1).serialize(), id="window overflow"),
    pytest.param(b"\xff\xff\xff\x01\x00\x00\x00\x00\x01", id="huge frame"),
])
def test_a_bad_frame_ends_the_connection_and_the_channel_recovers(new_client, server, frame):
    client = new_client(server.address)
    call = client.start()
    connection = server.accept()
    connection.take()
    connection.send(frame)
    assert connection.wait_goaway().error_code != 0
    connection.close()
    assert client.outcome(call).code in ("UNAVAILABLE", "INTERNAL")
    connected(client, server)


@pytest.mark.parametrize("frame", [
    frames.PingFrame(opaque_data=b"flood"), frames.SettingsFrame(), frames.DataFrame(1),
    frames.PriorityFrame(1), frames.WindowUpdateFrame(0, 1)], ids=lambda each: type(each).__name__)
def test_a_flood_ends_the_connection(new_client, server, frame):
    client = new_client(server.address)
    call = client.start()
    connection = server.accept()
    connection.begin(connection.take())
    for _ in range(50):
        connection.send(frame.serialize() * 20_000)
        if connection.was_reset or client.process.find_log(f"^call {call} "):
            break
    outcome = client.outcome(call)
    assert outcome.code != "OK"
    assert "too many" in outcome.message.replace("_", " ") or "Flooding" in outcome.message


def test_an_error_in_a_goaway_reaches_the_call(new_client, server):
    client = new_client(server.address)
    call = client.start()
    connection = server.accept()
    stream = connection.take()
    connection.sync()
    connection.go_away(stream.id, ENHANCE_YOUR_CALM, b"slow\ndown")
    connection.close()
    outcome = client.outcome(call)
    assert outcome.code == "UNAVAILABLE" and "ENHANCE_YOUR_CALM" in outcome.message


def test_a_server_that_speaks_http1_is_unreachable(new_client, server):
    client = new_client(server.address)
    call = client.start()
    server.accept(greet=False).send(b"HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\n\r\n")
    outcome = client.outcome(call)
    assert outcome.code == "UNAVAILABLE" and server.address in outcome.message


def test_a_server_that_never_greets_meets_the_connect_timeout(new_client, server):
    outcome = new_client(server.address, connect_timeout_ms=100).call()
    assert outcome.code == "UNAVAILABLE" and server.address in outcome.message


def test_a_server_that_never_answers_meets_the_deadline(new_client, server):
    client = new_client(server.address)
    connection = connected(client, server)
    call, stream = client.start(timeout_ms=2000), connection.take()
    assert client.outcome(call).code == "DEADLINE_EXCEEDED"
    connection.read_until(lambda: stream.reset is not None)
    connection.reply(stream)
    assert served(client, connection)


def test_a_server_that_never_reads_holds_up_neither_deadline_nor_close(new_client, server):
    client = new_client(server.address)
    connected(client, server, window=2**31 - 1)
    assert client.call(timeout_ms=300, size=30_000_000).code == "DEADLINE_EXCEEDED"
    client.close()
