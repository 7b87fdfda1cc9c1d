"""Client-side health checking (gRFC A17)."""
from client.rig import UNAVAILABLE, UNIMPLEMENTED, served, target_of
from support.peer import MAX_STREAM_ID, framed

SERVING, NOT_SERVING = b"\x08\x01", b"\x08\x02"


def watch_on(connection):
    stream = connection.take()
    assert stream.headers[":path"] == "/grpc.health.v1.Health/Watch"
    assert stream.messages == [b"\x0a\x04shop"]
    return stream


def say(connection, watch, status):
    connection.send_data(watch, framed(status))
    connection.sync()
    connection.sync()


def test_calls_go_only_to_servers_that_are_serving(new_client, new_server):
    servers = [new_server().listen() for _ in range(2)]
    client = new_client(target_of(*servers), health_service="shop")
    call = client.start()
    one, other = (each.accept() for each in servers)
    one_watch, other_watch = watch_on(one), watch_on(other)
    one.begin(one_watch, NOT_SERVING)
    other.begin(other_watch, SERVING)
    other.reply(other.take())
    assert client.outcome(call).code == "OK"
    assert all(served(client, other) for _ in range(3))

    say(one, one_watch, SERVING)
    say(other, other_watch, NOT_SERVING)
    assert all(served(client, one) for _ in range(3))

    say(one, one_watch, NOT_SERVING)
    outcome = client.call()
    assert outcome.code == "UNAVAILABLE" and "not serving" in outcome.message


def test_a_server_without_the_service_counts_as_healthy(new_client, server):
    client = new_client(server.address, health_service="shop")
    call = client.start()
    connection = server.accept()
    connection.fail(watch_on(connection), UNIMPLEMENTED)
    connection.reply(connection.take())
    assert client.outcome(call).code == "OK"
    assert client.process.find_log("has no health service")


def test_a_watch_that_fails_is_made_again(new_client, server):
    client = new_client(server.address, health_service="shop", reconnect_backoff_ms=10)
    call = client.start(wait_for_ready=True)
    connection = server.accept()
    connection.fail(watch_on(connection), UNAVAILABLE)
    connection.begin(watch_on(connection), b"\xff")
    connection.begin(watch_on(connection), SERVING)
    connection.reply(connection.take())
    assert client.outcome(call).code == "OK"


def test_the_watch_ends_with_a_goaway_and_starts_on_the_next_connection(new_client, server):
    client = new_client(server.address, health_service="shop")
    call = client.start(wait_for_ready=True)
    old = server.accept()
    watch = watch_on(old)
    old.begin(watch, NOT_SERVING)
    old.go_away(MAX_STREAM_ID)
    old.wait_closed()
    assert watch.reset is not None
    new = server.accept()
    new.begin(watch_on(new), SERVING)
    new.reply(new.take())
    assert client.outcome(call).code == "OK"
