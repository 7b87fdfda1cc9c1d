"""When a channel connects, to which address, and what calls do meanwhile."""
import time

import pytest
from hyperframe import frame as frames

from client.rig import ENHANCE_YOUR_CALM, connected, served, target_of
from support.peer import MAX_STREAM_ID

MAX_STREAMS = frames.SettingsFrame.MAX_CONCURRENT_STREAMS


def test_a_call_fails_while_no_server_is_reachable(new_client, new_server):
    away = new_server()
    client = new_client(away.address)
    for _ in range(2):
        outcome = client.call()
        assert outcome.code == "UNAVAILABLE"
        assert away.address in outcome.message and "refused" in outcome.message


@pytest.mark.parametrize("round_robin", ["false", "true"])
def test_wait_for_ready_outlasts_an_outage(new_client, new_server, round_robin):
    late = new_server()
    client = new_client(late.address, reconnect_backoff_ms=5, round_robin=round_robin)
    assert client.call(wait_for_ready=True, timeout_ms=50).code == "DEADLINE_EXCEEDED"
    call = client.start(wait_for_ready=True)
    client.process.wait_log("refused", 4)
    connection = late.listen().accept()
    stream = connection.take()
    assert stream.headers["id"] == str(call)
    connection.reply(stream)
    assert client.outcome(call).code == "OK"


def test_tries_to_connect_are_spaced_ever_wider(new_client, new_server):
    began = time.monotonic()
    client = new_client(new_server().address, reconnect_backoff_ms=50)
    client.start(wait_for_ready=True)
    client.process.wait_log("refused", 6)
    assert time.monotonic() - began > 0.8 * sum(0.05 * 1.6 ** n for n in range(5))


def test_pick_first_skips_dead_and_silent_addresses(new_client, new_server):
    dead, silent, live = new_server(), new_server().listen(), new_server().listen()
    client = new_client(target_of(dead, silent, live), connect_timeout_ms=600_000)
    connection = connected(client, live)
    silent.accept(greet=False).wait_closed()
    assert served(client, connection)


def test_pick_first_moves_on_after_a_goaway_and_lets_calls_finish(new_client, new_server):
    old, new = new_server().listen(), new_server()
    client = new_client(target_of(old, new), reconnect_backoff_ms=600_000)
    leaving = connected(client, old)
    slow = client.start()
    stream = leaving.take()
    new.listen()
    leaving.go_away(MAX_STREAM_ID)
    leaving.sync()
    connected(client, new)
    leaving.reply(stream)
    assert client.outcome(slow).code == "OK"
    leaving.wait_closed()


@pytest.mark.parametrize("round_robin", ["false", "true"])
def test_there_is_no_backoff_after_a_goaway(new_client, server, round_robin):
    client = new_client(server.address, reconnect_backoff_ms=600_000, round_robin=round_robin)
    for _ in range(10):
        connection = connected(client, server)
        connection.go_away(1)
        connection.wait_closed()


def test_round_robin_takes_turns_and_leaves_out_the_dead(new_client, new_server):
    servers = [new_server().listen() for _ in range(3)]
    client = new_client(target_of(new_server(), *servers, servers[0]), round_robin=True)
    connections = [connected(client, servers[0]), servers[1].accept(), servers[2].accept()]
    client.process.wait_log("^opened", 3)
    calls = [client.start() for _ in range(12)]
    for connection in connections:
        for _ in range(4):
            connection.reply(connection.take())
    assert {client.outcome(call).code for call in calls} == {"OK"}
    assert not servers[0].is_called()


def test_a_server_that_is_back_is_found_when_the_last_one_leaves(new_client, new_server):
    back, last = new_server(), new_server().listen()
    client = new_client(target_of(back, last), round_robin=True, reconnect_backoff_ms=600_000)
    connection = connected(client, last)
    client.process.wait_log(f"{back.address}: .*refused")
    back.listen()
    last.socket.close()
    connection.go_away(1)
    client.process.wait_log(f"{last.address}: .*refused")
    call = client.start()
    successor = back.accept()
    successor.reply(successor.take())
    assert client.outcome(call).code == "OK"


def test_calls_queue_in_order_while_streams_are_exhausted(new_client, server):
    client = new_client(server.address)
    calls = [client.start() for _ in range(30)]
    expired = client.start(timeout_ms=1)
    connection = server.accept(settings={MAX_STREAMS: 0})
    connection.sync()
    assert client.outcome(expired).code == "DEADLINE_EXCEEDED"
    assert not connection.streams
    connection.send(frames.SettingsFrame(settings={MAX_STREAMS: 2}))
    for call in calls:
        stream = connection.take()
        connection.sync()
        assert stream.headers["id"] == str(call) and len(connection.streams) <= call + 1
        connection.reply(stream)
    assert {client.outcome(call).code for call in calls} == {"OK"}


def test_round_robin_passes_over_a_full_connection(new_client, new_server):
    full, free = new_server().listen(), new_server().listen()
    client = new_client(target_of(full, free), round_robin=True)
    client.start()
    full.accept(settings={MAX_STREAMS: 1}).take()
    connection = free.accept()
    assert all(served(client, connection) for _ in range(4))


def test_a_server_that_leaves_at_once_is_not_hammered(new_client, server):
    began = time.monotonic()
    client = new_client(server.address, round_robin=True)
    call = client.start()
    for _ in range(5):
        connection = server.accept(greet=False)
        connection.send(connection.greeting, frames.GoAwayFrame(0, 0))
    outcome = client.outcome(call)
    assert outcome.code == "UNAVAILABLE" and "GOAWAY" in outcome.message
    assert time.monotonic() - began > 0.8 * (0.01 + 0.02 + 0.04)


def test_keepalive_finds_a_dead_server(new_client, server):
    client = new_client(server.address, keepalive_time_ms=50, keepalive_timeout_ms=500)
    call = client.start()
    server.accept(ack_pings=False).take()
    outcome = client.outcome(call)
    assert outcome.code == "UNAVAILABLE" and "keepalive" in outcome.message


def test_keepalive_doubles_after_too_many_pings(new_client, server):
    client = new_client(server.address, keepalive_time_ms=100_000)
    for seconds in (200, 400):
        connected(client, server).go_away(1, ENHANCE_YOUR_CALM, b"too_many_pings")
        client.process.wait_log(f"keepalive is now {seconds} s")


def test_closing_lets_a_call_finish_even_if_it_must_be_sent_again(new_client, server):
    client = new_client(server.address, close_ms=600_000)
    call = client.start()
    client.process.close_input()
    first = server.accept()
    first.take()
    first.go_away()
    second = server.accept()
    second.reply(second.take())
    assert client.outcome(call).code == "OK"
    second.wait_closed()


def test_round_robin_is_even_over_100_servers(new_client, new_server):
    servers = [new_server().listen() for _ in range(100)]
    client = new_client(target_of(*servers), round_robin=True)
    connections = [connected(client, servers[0]), *(each.accept() for each in servers[1:])]
    client.process.wait_log("^opened", len(servers))
    calls = [client.start() for _ in range(3 * len(servers))]
    for connection in connections * 3:
        connection.reply(connection.take())
    assert {client.outcome(call).code for call in calls} == {"OK"}
