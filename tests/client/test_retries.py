"""Which calls are sent again, seen frame by frame."""
import time

import pytest
from hyperframe import frame as frames

from client.rig import ABORTED, UNAVAILABLE, connected, served, target_of
from support.peer import reset

PREVIOUS = "grpc-previous-rpc-attempts"
PUSHBACK = "grpc-retry-pushback-ms"


@pytest.mark.parametrize("size", [0, 1_000_000])
def test_a_rejected_call_is_sent_again_however_often(new_client, server, size):
    client = new_client(server.address)
    call = client.start(size=size)
    request = (bytes(range(251)) * (size // 251 + 1))[:size]
    for _ in range(8):
        connection = server.accept()
        assert connection.take().messages == [request]
        connection.go_away()
    connection = server.accept()
    stream = connection.take()
    assert stream.messages == [request] and PREVIOUS not in stream.headers
    connection.reply(stream)
    assert client.outcome(call).code == "OK"


def test_a_goaway_splits_the_calls_at_its_last_stream(new_client, server):
    client = new_client(server.address)
    calls = [client.start() for _ in range(4)]
    old = server.accept()
    streams = [old.take() for _ in calls]
    old.go_away(streams[1].id)
    new = server.accept()
    moved = [new.take() for _ in range(2)]
    assert {stream.headers["id"] for stream in moved} == {"3", "4"}
    for kept, again in zip(streams, moved):
        old.reply(kept)
        new.reply(again)
    assert {client.outcome(call).code for call in calls} == {"OK"}


def test_endless_rejection_ends_at_the_deadline_without_spinning(new_client, server):
    client = new_client(server.address)
    call = client.start(timeout_ms=1000)
    tries = 0
    while not client.process.find_log(f"^call {call} "):
        if server.is_called(within=0.02):
            connection = server.accept()
            while not connection.streams and not connection.closed and connection.read(0.5):
                pass
            connection.go_away()
            tries += 1
    assert client.outcome(call).code == "DEADLINE_EXCEEDED"
    assert tries < 30


def test_a_server_that_keeps_refusing_streams_is_left(new_client, new_server):
    stubborn, willing = new_server().listen(), new_server()
    client = new_client(target_of(stubborn, willing), reconnect_backoff_ms=600_000)
    first = connected(client, stubborn)
    willing.listen()
    call = client.start()
    for _ in range(2):
        first.refuse(first.take())
    second = willing.accept()
    second.reply(second.take())
    assert client.outcome(call)[::2] == ("OK", willing.address)


def test_a_rejected_call_waits_for_a_successor(new_client, new_server, server):
    client = new_client(server.address, reconnect_backoff_ms=10)
    call = client.start(timeout_ms=600_000)
    old = server.accept()
    old.take()
    server.socket.close()
    old.go_away()
    client.process.wait_log("refused", 2)
    new = new_server("127.0.0.1", server.port).listen().accept()
    new.reply(new.take())
    assert client.outcome(call).code == "OK"


def test_transparent_retries_can_be_limited(new_client, server):
    client = new_client(server.address, max_transparent_retries=1)
    call = client.start()
    for _ in range(2):
        connection = server.accept()
        connection.take()
        connection.go_away()
    assert client.outcome(call).code == "UNAVAILABLE"


def lose_connection(connection, stream):
    reset(connection.socket)


def go_away_and_close(connection, stream):
    connection.go_away(stream.id)
    connection.close()


def answer_unavailable(connection, stream):
    connection.fail(stream, UNAVAILABLE, {PUSHBACK: "0"})


def refuse_after_headers(connection, stream):
    connection.begin(stream)
    connection.refuse(stream)


def cancel(connection, stream):
    connection.send(frames.RstStreamFrame(stream.id, 8))


@pytest.mark.parametrize("end, code", [
    (lose_connection, "UNAVAILABLE"), (go_away_and_close, "UNAVAILABLE"),
    (answer_unavailable, "UNAVAILABLE"), (refuse_after_headers, "UNAVAILABLE"),
    (cancel, "CANCELLED")])
def test_a_call_that_may_have_run_is_not_repeated(new_client, server, end, code):
    client = new_client(server.address)
    call = client.start()
    connection = server.accept()
    end(connection, connection.take())
    assert client.outcome(call).code == code


def test_a_policy_retries_up_to_its_limit_and_counts_in_a_header(new_client, server):
    client = new_client(server.address, max_attempts=4)
    call = client.start(size=10)
    connection = server.accept()
    for previous in [None, "1", "2", "3"]:
        stream = connection.take()
        assert stream.headers.get(PREVIOUS) == previous and stream.messages == [bytes(range(10))]
        connection.fail(stream, UNAVAILABLE, {"grpc-message": f"after {previous}"})
    assert client.outcome(call)[::3] == ("UNAVAILABLE", "after 3")


def test_a_policy_covers_a_lost_connection(new_client, server):
    client = new_client(server.address, max_attempts=2)
    call = client.start()
    first = server.accept()
    lose_connection(first, first.take())
    second = server.accept()
    second.reply(second.take())
    assert client.outcome(call).code == "OK"


def test_a_policy_covers_an_unreachable_server(new_client, new_server):
    late = new_server()
    client = new_client(late.address, max_attempts=1000, reconnect_backoff_ms=10)
    call = client.start()
    client.process.wait_log("refused", 2)
    connection = late.listen().accept()
    stream = connection.take()
    assert PREVIOUS not in stream.headers
    connection.reply(stream)
    assert client.outcome(call).code == "OK"


def test_a_policy_stops_at_headers_other_codes_and_refusing_pushback(new_client, server):
    client = new_client(server.address, max_attempts=5)
    connection = connected(client, server)

    call, stream = client.start(), connection.take()
    connection.begin(stream)
    connection.send_headers(stream, {"grpc-status": str(UNAVAILABLE)}, end=True)
    assert client.outcome(call).code == "UNAVAILABLE"

    call = client.start()
    connection.fail(connection.take(), ABORTED, {PUSHBACK: "0"})
    assert client.outcome(call).code == "ABORTED"

    for pushback in ["-1", "soon", ""]:
        call = client.start()
        connection.fail(connection.take(), UNAVAILABLE, {PUSHBACK: pushback})
        assert client.outcome(call).code == "UNAVAILABLE"
    assert served(client, connection)


def test_pushback_takes_the_place_of_the_backoff(new_client, server):
    client = new_client(server.address, max_attempts=2, initial_backoff_ms=600_000)
    call = client.start()
    connection = server.accept()
    stream = connection.take()
    began = time.monotonic()
    connection.fail(stream, UNAVAILABLE, {PUSHBACK: "200"})
    connection.reply(connection.take())
    assert time.monotonic() - began > 0.19
    assert client.outcome(call).code == "OK"


def test_a_retry_that_would_come_too_late_leaves_the_servers_status(new_client, server):
    client = new_client(server.address, max_attempts=2, initial_backoff_ms=600_000)
    call = client.start(timeout_ms=100_000)
    connection = server.accept()
    connection.fail(connection.take(), UNAVAILABLE)
    assert client.outcome(call).code == "UNAVAILABLE"


def test_throttling_stops_retries_until_calls_succeed(new_client, server):
    client = new_client(server.address, max_attempts=100, retry_tokens=4)
    connection = connected(client, server)

    def fails_after(attempts):
        call = client.start()
        for _ in range(attempts):
            connection.fail(connection.take(), UNAVAILABLE)
        return client.outcome(call).code == "UNAVAILABLE"

    assert fails_after(2) and fails_after(1)
    assert all(served(client, connection) for _ in range(21))
    assert fails_after(2)
