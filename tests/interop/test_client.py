"""lull's client, against grpcio and against a raw server that breaks the rules."""
import gzip
import time
from types import SimpleNamespace

import grpc
import pytest
from hyperframe import frame as frames

from interop.grpcio_peer import serving
from interop.programs import (CALLS, LONG_LINK_BYTES, RESPONSE_HEADERS, Code, Note, credit_given,
                              rich_status)
from support.certificates import Authority
from support.peer import framed, reset
from support.process import PATIENCE_SECONDS

ENCODED = Note(data=bytes(1000)).SerializeToString()
NOTE = framed(ENCODED)


@pytest.fixture
def serve(programs):
    def start(credentials=None, **methods):
        return programs.enter_context(
            serving(CALLS.handler("Calls", SimpleNamespace(**methods)), credentials))
    return start


def test_metadata_goes_to_grpcio_and_comes_back(programs, serve):
    def echo(request, context):
        sent = [entry for entry in context.invocation_metadata() if entry.key.startswith("x-")]
        context.send_initial_metadata(sent)
        context.set_trailing_metadata(sent[::-1])
        return request
    client = programs.call(serve(Unary=echo))
    sent = [("x-word", b"one"), ("x-word", b"two, three"), ("x-raw-bin", b"\0\xff,"),
            ("x-raw-bin", b"")]
    assert (client.metadata("header"), client.metadata("trailer")) == (sent, sent[::-1])


def test_a_rich_status_from_grpcio(programs, serve):
    def fail(request, context):
        context.set_trailing_metadata([("grpc-status-details-bin", rich_status(9, "", "later"))])
        context.abort(Code.FAILED_PRECONDITION, "100% ☺")
    client = programs.call(serve(Unary=fail))
    assert (client.outcome, client.said("hint")) == ("FAILED_PRECONDITION: 100% ☺", ["later"])


def test_a_deadline_reaches_grpcio(programs, serve):
    port = serve(Unary=lambda request, context: Note(number=int(context.time_remaining())))
    seconds = int(programs.call(port, timeout_ms=3_600_000).said("note")[0].split()[0])
    assert 3600 - PATIENCE_SECONDS < seconds <= 3600


def test_the_client_keeps_a_deadline_that_its_server_does_not(programs):
    client, peer, stream = programs.raw_server(method="Chat", keep_open=True, timeout_ms=2000)
    peer.read_until(lambda: stream.reset is not None or peer.closed)
    assert client.outcome.startswith("DEADLINE_EXCEEDED")


@pytest.mark.parametrize("compression", [grpc.Compression.Gzip, grpc.Compression.Deflate])
def test_grpcio_decompresses_and_compresses(programs, serve, compression):
    def echo(request, context):
        context.set_compression(compression)
        return request
    number = 1 if compression == grpc.Compression.Gzip else 2
    client = programs.call(serve(Unary=echo), bytes=100_000, compression=number)
    assert client.said("note") == ["0 of 100000 bytes, compressed"]


def test_grpcio_that_stops_reading_stops_the_sender(programs, serve):
    def refuse_late(requests, context):
        next(requests)
        time.sleep(1)
        context.abort(Code.ABORTED, "enough")
    client = programs.call(serve(Upload=refuse_late), method="Upload", notes=10_000, bytes=100_000)
    assert client.outcome == "ABORTED: enough" and int(client.said("sent")[0]) * 100_000 < 32e6


def test_mutual_tls_with_grpcio(programs, serve, tls, tmp_path):
    clients = Authority(tmp_path, "clients")
    identity, seen = clients.issue("client", ["DNS:client.test"]), []
    port = serve(grpc.ssl_server_credentials(
        [(tls.server.key.read_bytes(), tls.server.certificate.read_bytes())],
        clients.certificate.read_bytes(), require_client_auth=True),
        Unary=lambda request, context: seen.extend(context.peer_identities()) or request)

    assert "UNAVAILABLE" in programs.call(port, authority=tls.authority.certificate).outcome
    assert "unknown authority" in programs.call(port, authority=clients.certificate).outcome
    client = programs.call(port, authority=tls.authority.certificate, **identity._asdict())
    assert (client.outcome, seen) == ("OK: ", [b"client.test"])
    assert client.said("identity") == ["localhost", "127.0.0.1", "::1"]


# ---- A raw server ----

def test_the_request_has_the_headers_that_the_protocol_asks_for(programs):
    _, peer, stream = programs.raw_server(compression=1, bytes=1000, timeout_ms=3_600_000)
    peer.wait(stream)
    assert list(stream.headers)[4:] == [key for key in stream.headers if key[0] != ":"]
    assert stream.headers.items() >= {
        ":method": "POST", ":scheme": "http", ":path": "/calls.Calls/Unary", "te": "trailers",
        ":authority": "%s:%d" % peer.socket.getsockname(), "content-type": "application/grpc",
        "grpc-encoding": "gzip"}.items()
    assert {"gzip", "deflate"} <= set(stream.headers["grpc-accept-encoding"].split(","))
    assert "lull" in stream.headers["user-agent"]
    assert stream.data[0] == 1 and gzip.decompress(stream.messages[0]) == ENCODED


def respond(programs, headers, body, trailers, **flags):
    """Either of the last two may be None, and the stream then ends with what came before."""
    client, peer, stream = programs.raw_server(**flags)
    peer.send_headers(stream, RESPONSE_HEADERS | headers, end=body is None and trailers is None)
    if body is not None:
        peer.send_data(stream, body, end=trailers is None)
    if trailers is not None:
        peer.send_headers(stream, trailers, end=True)
    client.process.wait_log("^outcome ")
    peer.close()
    return client


@pytest.mark.parametrize("body", [None, b"<html>Sorry</html>"])
@pytest.mark.parametrize("status, code", [
    (200, "UNKNOWN"), (302, "UNKNOWN"), (400, "INTERNAL"), (401, "UNAUTHENTICATED"),
    (403, "PERMISSION_DENIED"), (404, "UNIMPLEMENTED"), (429, "UNAVAILABLE"), (500, "UNKNOWN"),
    (502, "UNAVAILABLE"), (503, "UNAVAILABLE"), (504, "UNAVAILABLE")])
def test_the_page_of_a_proxy_gets_the_code_for_its_http_status(programs, status, code, body):
    client = respond(programs, {":status": str(status), "content-type": "text/html"}, body, None)
    assert client.outcome.startswith(code)
    assert ("content-type" if status == 200 else str(status)) in client.outcome


def test_a_grpc_status_outranks_the_http_status(programs):
    headers = {":status": "503", "grpc-status": "7", "grpc-message": "not%20you%zz"}
    assert respond(programs, headers, None, None).outcome == "PERMISSION_DENIED: not you%zz"


def test_an_informational_response_is_passed_over(programs):
    client, peer, stream = programs.raw_server()
    peer.send_headers(stream, {":status": "100"})
    peer.send_headers(stream, RESPONSE_HEADERS)
    peer.send_data(stream, NOTE)
    peer.send_headers(stream, {"grpc-status": "0"}, end=True)
    assert client.outcome == "OK: "


def test_a_server_that_speaks_http_1_is_unavailable(programs):
    client, sock = programs.accept()
    sock.sendall(b"HTTP/1.1 400 Bad Request\r\nConnection: close\r\n\r\n")
    assert client.outcome.startswith("UNAVAILABLE") and "HTTP" in client.outcome


FINE = {"grpc-status": "0"}
BAD_RESPONSES = {
    "cut in a prefix": ({}, NOTE[:3], FINE, "INTERNAL"),
    "cut in a message": ({}, NOTE[:-1], FINE, "INTERNAL"),
    "no trailers": ({}, NOTE, None, "INTERNAL"),
    "no status": ({}, NOTE, {"other": "0"}, "UNKNOWN"),
    "a status that is no code": ({}, NOTE, {"grpc-status": "ok"}, "UNKNOWN"),
    "a status among the headers": (FINE, NOTE, None, "INTERNAL"),
    "malformed": ({}, framed(b"\xff"), FINE, "INTERNAL"),
    "too large": ({}, b"\0\xff\xff\xff\xff", FINE, "RESOURCE_EXHAUSTED"),
    "an unknown encoding": ({"grpc-encoding": "snappy"}, framed(b"x", True), FINE, "INTERNAL"),
    "no encoding": ({}, framed(gzip.compress(ENCODED), True), FINE, "INTERNAL"),
    "bad gzip": ({"grpc-encoding": "gzip"}, framed(b"x", True), FINE, "INTERNAL"),
}


@pytest.mark.parametrize("method", ["Unary", "Download"])
@pytest.mark.parametrize("fault", BAD_RESPONSES)
def test_a_bad_response_fails_with_its_cause(programs, method, fault):
    *response, code = BAD_RESPONSES[fault]
    client = respond(programs, *response, method=method)
    found, cause = client.outcome.split(": ", 1)
    assert found == code and cause
    assert client.said("note") == [] if method == "Unary" else client.said("stream") == ["cut"]


@pytest.mark.parametrize("count", [0, 2])
def test_a_unary_call_needs_exactly_one_response(programs, count):
    client = respond(programs, {}, NOTE * count, FINE)
    assert client.outcome.startswith(("INTERNAL", "UNIMPLEMENTED")) and not client.said("note")


@pytest.mark.parametrize("cut, code", [
    (0, "INTERNAL"), (2, "INTERNAL"), (8, "CANCELLED"), (11, "RESOURCE_EXHAUSTED"),
    (12, "PERMISSION_DENIED"), ("close", "UNAVAILABLE"), ("reset", "UNAVAILABLE")])
def test_a_cut_download_does_not_look_whole(programs, cut, code):
    client, peer, stream = programs.raw_server(method="Download")
    peer.send_headers(stream, RESPONSE_HEADERS)
    peer.send_data(stream, NOTE)
    client.process.wait_log("^note ")
    if cut == "close":
        peer.sync()
        peer.close()
    elif cut == "reset":
        reset(peer.socket)
    else:
        peer.send(frames.RstStreamFrame(stream.id, error_code=cut))
    assert client.said("stream") == ["cut"] and client.outcome.startswith(code)


def test_the_window_grows_to_fill_a_long_link_when_the_reader_keeps_up(programs):
    client, peer, stream = programs.raw_server(method="Download")
    peer.send_headers(stream, RESPONSE_HEADERS)
    note, count = framed(Note(data=bytes(100_000)).SerializeToString()), 0
    while credit_given(peer, stream) - count * len(note) < LONG_LINK_BYTES:
        assert count * len(note) < 4 * LONG_LINK_BYTES
        peer.send_data(stream, note)
        count += 1
        client.process.wait_log("^note ", count)
        peer.sync()
    peer.send_headers(stream, FINE, end=True)
    assert client.said("stream") == ["whole"]
