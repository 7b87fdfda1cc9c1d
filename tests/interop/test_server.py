"""lull's server, as grpcio and a raw client see it."""
import gzip
import queue
import zlib

import grpc
import pytest
from hyperframe import frame as frames

from interop.programs import (CHAT, DOWNLOAD, LONG_LINK_BYTES, UNARY, UPLOAD, Code, Note,
                              credit_given, rich_status)
from support.certificates import Authority
from support.paths import built
from support.peer import framed, reset
from support.ports import free_port
from support.process import PATIENCE_SECONDS

OK, DEADLINE_EXCEEDED, RESOURCE_EXHAUSTED, UNIMPLEMENTED, INTERNAL = 0, 4, 8, 12, 13
LARGE = Note(data=bytes(100_000))
ENCODED = LARGE.SerializeToString()


@pytest.fixture
def server(programs):
    return programs.serve()


@pytest.fixture
def raw(programs, server):
    """A raw client, whose connection must still serve a call afterwards."""
    client = programs.raw_client(server)
    yield client
    assert client.call(UNARY, b"").status == OK and not client.goaways


def test_metadata_comes_back_in_both_sections(programs, server):
    sent = [("x-word", "one"), ("x-raw-bin", bytes(range(256))), ("x-word", "two, three"),
            ("x-raw-bin", b""), ("x-empty", "")]
    _, call = programs.stub(server).Unary.with_call(Note(), metadata=sent)
    for section in (call.initial_metadata(), call.trailing_metadata()):
        assert [tuple(entry) for entry in section if entry.key.startswith("x-")] == sent


def test_binary_values_may_be_padded_and_joined(raw):
    stream = raw.call(UNARY, b"", {"x-one-bin": "AA==", "x-two-bin": "AQ,Ag=="})
    assert (stream.trailers["x-one-bin"], stream.trailers["x-two-bin"]) == ("AA", "Ag")
    assert raw.call(UNARY, b"", {"x-bad-bin": "*"}).status == INTERNAL


def test_a_failure_has_its_message_and_rich_status(programs, server):
    text = " 100% of\tÅsa's ☺\n"
    call = programs.stub(server).Unary.future(Note(number=5, text=text))
    assert (call.code(), call.details()) == (Code.NOT_FOUND, text)
    assert dict(call.trailing_metadata())["grpc-status-details-bin"] == rich_status(5, text, text)


def test_a_long_status_stays_within_what_grpcio_takes(programs, server):
    call = programs.stub(server).Unary.future(Note(number=5, text="☺" * 900))
    assert call.code() == Code.NOT_FOUND and set(call.details()) == {"☺"}


def test_the_handler_knows_the_address_of_its_peer(raw):
    assert raw.call(UNARY, b"").trailers["peer"] == "%s:%d" % raw.socket.getsockname()


def test_grpcio_cancels_a_handler_that_waits(programs, server):
    requests = queue.Queue()
    call = programs.stub(server).Chat(iter(requests.get, None))
    requests.put(LARGE)
    assert next(call) == LARGE
    call.cancel()
    server.wait_log("Chat ended with CANCELLED")
    requests.put(None)


# ---- Deadlines ----

def test_a_timeout_has_any_unit(raw):
    for timeout, seconds in (("2H", 7200), ("3M", 180), ("500S", 500), ("99999999m", 99999.999),
                             ("99999999u", 99.999999)):
        left = int(raw.call(UNARY, b"", {"grpc-timeout": timeout}).trailers["ns-left"]) / 1e9
        assert seconds - PATIENCE_SECONDS < left <= seconds
    assert raw.call(UNARY, b"", {"grpc-timeout": "99999999H"}).status == OK


def test_the_server_keeps_a_deadline_that_its_client_does_not(raw):
    for path in (UNARY, CHAT):
        assert raw.wait(raw.open(path, {"grpc-timeout": "50m"})).status == DEADLINE_EXCEEDED
    assert raw.call(UNARY, b"", {"grpc-timeout": "0n"}).status == DEADLINE_EXCEEDED


def test_a_bad_timeout_is_named(raw):
    for timeout in ("", "5", "S", "-1S", "1.5S", "1s", "123456789S", "1 S"):
        stream = raw.call(UNARY, b"", {"grpc-timeout": timeout})
        assert stream.status == INTERNAL and "grpc-timeout" in stream.status_message
        assert "peer" not in stream.trailers, "the handler ran"


# ---- Compression ----

@pytest.mark.parametrize("name", ["gzip", "deflate"])
def test_grpcio_compresses_and_decompresses(programs, server, name):
    response, call = programs.stub(server).Unary.with_call(
        LARGE, compression=grpc.Compression[name.title()], metadata=[("compress", name)])
    assert response == LARGE and ("was-compressed", "yes") in call.trailing_metadata()


def test_responses_are_compressed_only_as_the_client_accepts(raw):
    for name, decompress in (("gzip", gzip.decompress), ("deflate", zlib.decompress)):
        stream = raw.call(UNARY, ENCODED, {"compress": name, "grpc-accept-encoding": f"br, {name}"})
        assert (stream.headers["grpc-encoding"], stream.data[0]) == (name, 1)
        assert decompress(stream.messages[0]) == ENCODED
    for accepted in ("deflate", "identity", None):
        stream = raw.call(UNARY, ENCODED, {"compress": "gzip", "grpc-accept-encoding": accepted})
        assert stream.data == framed(ENCODED) and stream.trailers["compress"] == "not accepted"


def send_compressed(raw, path, encoding, message):
    stream = raw.open(path, {"grpc-encoding": encoding})
    raw.send_data(stream, framed(message, compressed=True), end=True)
    return raw.wait(stream)


@pytest.mark.parametrize("path", [UNARY, UPLOAD])
def test_an_unknown_encoding_gets_unimplemented_and_the_known_ones(raw, path):
    stream = send_compressed(raw, path, "snappy", b"x")
    assert stream.status == UNIMPLEMENTED and "snappy" in stream.status_message
    accepted = (stream.headers | stream.trailers)["grpc-accept-encoding"].split(",")
    assert {"gzip", "deflate"} <= set(accepted) and "snappy" not in accepted


@pytest.mark.parametrize("path", [UNARY, UPLOAD])
def test_a_bad_compressed_message_gets_internal(raw, path):
    packed = gzip.compress(ENCODED)
    assert send_compressed(raw, path, "gzip", packed).status == OK
    for encoding, message in ((None, packed), ("identity", packed), ("gzip", packed[:-1]),
                              ("gzip", ENCODED[:99]), ("deflate", b"\xff" * 9)):
        stream = send_compressed(raw, path, encoding, message)
        assert stream.status == INTERNAL and stream.status_message, encoding
    too_large = gzip.compress(bytes(5 << 20))
    assert send_compressed(raw, path, "gzip", too_large).status == RESOURCE_EXHAUSTED


def test_an_unknown_message_flag_gets_internal(raw):
    stream = raw.open(UNARY)
    raw.send_data(stream, b"\x02\0\0\0\0", end=True)
    assert raw.wait(stream).status == INTERNAL


# ---- Streams ----

def test_messages_may_be_split_and_joined_anywhere(raw):
    stream = raw.open(CHAT)
    notes = [Note(number=i, data=bytes(i % 7)).SerializeToString() for i in range(60)]
    body = b"".join(map(framed, notes))
    for size in range(1, 20):
        raw.send_data(stream, body[:size])
        assert raw.call(UNARY, b"").status == OK  # so that each piece is read by itself
        body = body[size:]
    raw.send_data(stream, body, end=True)
    assert raw.wait(stream).messages == notes and stream.status == OK


@pytest.mark.parametrize("cut", ["in a prefix", "in a message", "by a reset with no error",
                                 "by closing", "by a TCP reset"])
def test_a_cut_upload_does_not_look_whole(programs, server, cut):
    client = programs.raw_client(server)
    stream = client.open(UPLOAD)
    client.send_data(stream, framed(ENCODED))
    client.call(UNARY, b"")
    if cut.startswith("in "):
        client.send_data(stream, framed(ENCODED)[:3 if "prefix" in cut else -1], end=True)
        assert client.wait(stream).status == INTERNAL
    elif cut == "by a reset with no error":
        client.send(frames.RstStreamFrame(stream.id, error_code=0))
    else:
        (reset if "TCP" in cut else type(client.socket).close)(client.socket)
    assert server.wait_log(r"the upload was (\w+)")[1] == "cut"


def test_a_download_needs_exactly_one_request(raw):
    for count in (0, 2):
        stream = raw.open(DOWNLOAD)
        raw.send_data(stream, framed(b"") * count, end=True)
        assert raw.wait(stream).status in (INTERNAL, UNIMPLEMENTED)


def test_grpcio_that_stops_reading_stops_its_handler_and_no_other(programs, server):
    stub = programs.stub(server)
    stalled = stub.Download(Note(number=1 << 30, data=LARGE.data))
    assert next(stalled).number == 0
    assert [each.number for each in stub.Download(Note(number=1000, data=LARGE.data))] == list(
        range(1000))
    stalled.cancel()
    sent = int(server.wait_log(r"the download stopped after (\d+)", 2)[1])
    # grpcio's own window grows with what the other stream carried.
    assert sent * len(LARGE.data) < 200e6


def test_the_window_grows_to_fill_a_long_link_when_the_handler_keeps_up(raw):
    stream, sent, room = raw.open(CHAT), 0, 0
    raw.sync()
    note = framed(ENCODED)
    while room < LONG_LINK_BYTES:
        assert sent < 4 * LONG_LINK_BYTES
        stream.data.clear()
        raw.send_data(stream, note)
        raw.read_until(lambda: stream.messages)
        sent += len(note)
        room = credit_given(raw, stream) - sent
    raw.send_data(stream, b"", end=True)
    assert raw.wait(stream).status == OK


# ---- TLS ----

def test_mutual_tls_with_grpcio(programs, tls, tmp_path):
    clients = Authority(tmp_path, "clients")
    server = programs.serve(certificate=tls.server.certificate, key=tls.server.key,
                            authority=clients.certificate)

    def call(*identity):
        files = (tls.authority.certificate, *reversed(identity))
        credentials = grpc.ssl_channel_credentials(*(file.read_bytes() for file in files))
        return programs.stub(server, credentials).Unary.future(Note())
    assert call().code() == call(*tls.server).code() == Code.UNAVAILABLE
    assert programs.stub(server).Unary.future(Note()).code() == Code.UNAVAILABLE
    assert not server.find_log("ended with")

    known = call(*clients.issue("client", ["DNS:client.test", "URI:spiffe://test/client"]))
    assert [value for key, value in known.trailing_metadata() if key == "identity"] == [
        "spiffe://test/client", "client.test"]


def test_a_key_that_cannot_be_used_is_named(processes, tls, tmp_path):
    (tmp_path / "garbled.key").write_text("not a key")
    for key in (tmp_path / "absent.key", tmp_path / "garbled.key", tls.authority.key, tmp_path):
        server = processes.start(built("call-server"), "--port", free_port(), "--certificate",
                                 tls.server.certificate, "--key", key)
        assert server.wait() == 1 and str(key) in server.log
