"""Connections that arrive, or first speak, around the drain."""
from pathlib import Path
from signal import SIGCONT, SIGINT, SIGSTOP

import pytest

from drain.harness import OK, Job, RawClient, Report
from support.peer import connect
from support.ports import free_port
from support.process import wait_until

HEALTH_CHECK = "/grpc.health.v1.Health/Check"
QUEUED_CONNECTIONS = 400


def greeted(fleet, address):
    """Whether a new connection gets SETTINGS rather than a refusal. Silence is a failure."""
    try:
        client = fleet.raw(address)
    except OSError as error:
        assert not isinstance(error, TimeoutError)
        return False
    with client:
        client.read_until(lambda: client.settings is not None or client.closed)
    return client.settings is not None


def test_a_connection_that_is_silent_at_the_signal_is_served(fleet):
    server = fleet.serve()
    sock = connect(server.address)
    server.drain_until("finish")
    if fleet.tls:
        sock = fleet.tls.client_context().wrap_socket(sock, server_hostname="localhost")
    with RawClient(fleet, sock) as client:
        assert client.wait(client.begin()).status == OK
        client.leave()
    assert server.report() == Report(completed=1)
    fleet.audit()


def test_connections_that_wait_in_the_accept_queue_are_served(plain):
    def all_threads_stopped():
        return all(") T " in stat.read_text()
                   for stat in Path(f"/proc/{server.process.pid}/task").glob("*/stat"))

    server = plain.serve()
    server.signal(SIGSTOP)
    wait_until(all_threads_stopped, "the server to stop")
    clients = [plain.raw(server.address) for _ in range(QUEUED_CONNECTIONS)]
    streams = [client.begin(gated=True) for client in clients]
    server.signal(SIGINT)  # no redirect phase, so the listener closes at once
    server.signal(SIGCONT)
    server.wait_phase("finish")
    server.open_gate()
    for client, stream in zip(clients, streams):
        assert client.wait(stream).status == OK
        client.close()
    assert server.report() == Report(completed=QUEUED_CONNECTIONS)
    plain.audit()


def test_a_connect_in_any_phase_gets_settings_or_a_refusal(fleet):
    server = fleet.serve("--gated-withdraw", withdraw="100s", min_redirect="1s")
    client = fleet.raw(server.address)
    chat = client.begin_chat()
    server.drain_until("withdraw")
    assert greeted(fleet, server.address)
    server.open_gate()
    server.wait_phase("redirect")
    assert greeted(fleet, server.address)
    wait_until(lambda: not greeted(fleet, server.address), "a refusal")

    server.wait_phase("finish")
    assert client.end_chat(chat) == OK
    client.close()
    wait_until(lambda: greeted(fleet, server.address) or not server.process.running, "the exit")
    assert not server.process.running
    assert server.report() == Report(completed=1)
    fleet.audit()


def keep_coming_back(fleet, server, call):
    """Makes each call on a new connection until one is refused."""
    def refused():
        try:
            with fleet.raw(server.address) as client:
                stream = call(client)
                client.read_until(lambda: stream.over or client.closed)
        except ConnectionError:
            return True
        assert stream.status == OK or client.settings is None
        return False

    server.drain_until("redirect")
    wait_until(refused, "the listener to close")


def test_clients_that_come_back_keep_the_listener_open_up_to_max_redirect(plain):
    server = plain.serve(quiet="2s", max_redirect="3s")
    keep_coming_back(plain, server, RawClient.begin)
    assert server.report() == Report(completed=len(server.ran()))
    assert server.drain_seconds() >= 3
    plain.audit()


def test_health_checks_do_not_keep_the_listener_open(plain):
    server = plain.serve(quiet="1s", max_redirect="200s")
    keep_coming_back(plain, server, lambda client: client.start(HEALTH_CHECK, b""))
    assert server.report().aborted == 0


def test_a_client_that_comes_back_is_served_and_asked_to_leave_again(fleet):
    server = fleet.serve(min_redirect="100s", max_redirect="100s")
    server.drain_until("redirect")
    client = fleet.raw(server.address)
    assert client.wait(client.begin()).status == OK
    client.wait_goaway(2)
    client.leave()
    assert server.process.listens(server.port)
    server.signal(SIGINT)
    assert server.report() == Report(completed=1)
    fleet.audit()


@pytest.mark.parametrize("family", ["ipv6", "unix"])
def test_ipv6_and_unix_sockets_drain_like_ipv4(plain, family, tmp_path_factory):
    address = {"ipv6": f"[::1]:{free_port()}",
               "unix": f"unix:{tmp_path_factory.mktemp('u')}/socket"}[family]
    server = plain.serve("--listen", address)
    stock, raw = plain.stock(address), plain.raw(address)
    call, stream = stock.start(Job(gated=True)), raw.begin(gated=True, result_bytes=1_000_000)
    server.wait_ran(2)
    server.drain_until("finish")
    assert not greeted(plain, address)
    raw.wait_goaway(2)
    server.open_gate()
    raw.leave()
    assert (call.result().sequence, stream.status) == (1, OK)
    assert server.report() == Report(completed=2)
    plain.audit()
