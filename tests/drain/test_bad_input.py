"""A bad request costs only its own call, and a bad set-up names its cause."""
import socket
from signal import SIGINT

import pytest

from drain.harness import INTERNAL, OK, RESOURCE_EXHAUSTED, STYLES, UNIMPLEMENTED, Job, Report
from support.paths import built
from support.peer import MESSAGE_PREFIX, framed
from support.ports import HOST, free_port

MAX_MESSAGE_BYTES = 4 << 20
MAX_DEPTH = 100


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def nested(depth):
    """A job with `depth` levels of jobs inside it."""
    message = b""
    for _ in range(depth):
        message = b"\x42" + varint(len(message)) + message
    return message


def sized(size):
    message = Job(payload=bytes(size - 5)).SerializeToString()
    assert len(message) == size
    return message


@pytest.fixture
def client(plain):
    """Another call is open on its connection all along, and must not notice anything."""
    server = plain.serve()
    client = plain.raw(server.address)
    chat = client.begin_chat()
    yield client
    assert client.wait(client.begin()).status == OK
    assert client.end_chat(chat) == OK
    assert not client.goaways
    client.close()
    server.signal(SIGINT)
    assert server.report() == Report()
    served = [client.ids[stream.id] for stream in client.streams.values() if stream.status == OK]
    assert sorted(server.ran()) == sorted(served), "a bad request reached its handler"


@pytest.mark.parametrize("style", STYLES)
def test_a_malformed_message_gets_internal(client, style):
    for message in (b"\xff\xff\xff", b"\x3a\x05ab", b"\x00\x00"):
        stream = client.call(f"/drain.v1.{style}/Unary", message)
        assert stream.status == INTERNAL and stream.status_message


def test_an_unknown_method_gets_unimplemented(client):
    for path in ("/drain.v1.OnLoop/Absent", "/absent.Service/Unary", "/drain.v1.OnLoop", "/"):
        assert client.call(path, b"").status == UNIMPLEMENTED
    assert "/absent.Service/Unary" in client.call("/absent.Service/Unary", b"").status_message


def test_a_wrong_content_type_gets_http_415(client):
    for content_type in ("application/json", "application/grpc-web", "application/grp", None):
        stream = client.call("/drain.v1.OnLoop/Unary", b"", {"content-type": content_type})
        assert stream.headers[":status"] == "415" and stream.status != OK
    assert client.call("/drain.v1.OnLoop/Unary", b"",
                       {"content-type": "application/grpc+proto"}).status == OK


@pytest.mark.parametrize("style", STYLES)
def test_a_message_over_the_limit_gets_resource_exhausted(client, style):
    path = f"/drain.v1.{style}/Unary"
    assert client.call(path, sized(MAX_MESSAGE_BYTES)).status == OK
    stream = client.call(path, sized(MAX_MESSAGE_BYTES + 1))
    assert stream.status == RESOURCE_EXHAUSTED and str(MAX_MESSAGE_BYTES) in stream.status_message


def test_an_oversized_message_is_refused_on_its_prefix_alone(client):
    stream = client.open("/drain.v1.OnLoop/Unary")
    client.send_data(stream, MESSAGE_PREFIX.pack(0, 2**32 - 1))
    assert client.wait(stream).status == RESOURCE_EXHAUSTED


@pytest.mark.parametrize("style", STYLES)
def test_nesting_deeper_than_the_limit_is_refused(client, style):
    path = f"/drain.v1.{style}/Unary"
    assert client.call(path, nested(MAX_DEPTH - 1)).status == OK
    for depth in (MAX_DEPTH + 1, 20_000):  # the second would overflow protobuf-c's stack
        stream = client.call(path, nested(depth))
        assert stream.status in (INTERNAL, RESOURCE_EXHAUSTED)
        assert str(MAX_DEPTH) in stream.status_message


def test_a_unary_call_needs_exactly_one_whole_message(client):
    for body in (b"", framed(b"")[:3], framed(b"\x10\x00")[:-1], framed(b"") * 2):
        stream = client.open("/drain.v1.OnLoop/Unary")
        client.send_data(stream, body, end=True)
        assert client.wait(stream).status in (INTERNAL, UNIMPLEMENTED)


def test_a_port_in_use_is_named(processes):
    address = f"{HOST}:{(port := free_port())}"
    with socket.create_server((HOST, port)):
        server = processes.start(built("drain-server"), "--listen", address)
        assert server.wait() == 1
    assert address in server.log and "in use" in server.log


@pytest.mark.parametrize("address", ["127.0.0.1", "127.0.0.1:99999", "127.0.0.1:x y", "[::1:80",
                                     "unix:/no such folder/socket"])
def test_a_bad_address_is_named(processes, address):
    server = processes.start(built("drain-server"), "--listen", address)
    assert server.wait() == 1
    assert address in server.log


@pytest.mark.parametrize("value", ["soon", "5 parsecs", "-1s"])
def test_a_bad_timing_in_the_environment_is_named(processes, value):
    server = processes.start(built("drain-server"), env={"LULL_DRAIN_QUIET": value})
    assert server.wait() == 1
    assert "LULL_DRAIN_QUIET" in server.log and value in server.log
