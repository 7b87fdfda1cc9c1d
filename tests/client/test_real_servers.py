"""The channel against lull's, grpcio's and grpc-go's servers."""
import contextlib
import os
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from client.rig import PATH, target_of
from support.paths import built
from support.ports import HOST, free_port


@contextlib.contextmanager
def grpcio_server(address, method=lambda request, context: request, credentials=None, options=()):
    handler = grpc.method_handlers_generic_handler(
        "test.Service", {"Method": grpc.unary_unary_rpc_method_handler(method)})
    server = grpc.server(ThreadPoolExecutor(4), [handler], options=options)
    if credentials:
        server.add_secure_port(address, credentials)
    else:
        server.add_insecure_port(address)
    server.start()
    try:
        yield server
    finally:
        server.stop(0).wait()


@pytest.mark.parametrize("address, target", [
    ("127.0.0.1:{port}", "ipv4:127.0.0.1:{port}"),
    ("[::1]:{port}", "ipv6:[::1]:{port}"),
    ("[::1]:{port}", "[::1]:{port}"),
    ("unix:{folder}/a b", "unix:{folder}/a b"),
    ("unix:{folder}/s", "unix://{folder}/s"),
    ("unix-abstract:lull-{pid}", "unix-abstract:lull-{pid}"),
])
def test_each_kind_of_target_reaches_grpcio(new_client, tmp_path_factory, address, target):
    values = {"port": free_port(), "folder": tmp_path_factory.mktemp("s"), "pid": os.getpid()}
    with grpcio_server(address.format(**values)):
        assert new_client(target.format(**values)).call(size=100_000)[:2] == ("OK", 1)


def test_tls_checks_the_targets_name_or_the_authority(new_client, tls):
    port = free_port()
    trust = {"ca_file": tls.authority.certificate}
    with grpcio_server(f"{HOST}:{port}", credentials=tls.server_credentials()):
        assert new_client(f"localhost:{port}", **trust).call().code == "OK"
        assert new_client(f"ipv4:{HOST}:{port}", **trust).call().code == "OK"
        outcome = new_client(f"{HOST}:{port}", authority="other.test", **trust).call()
        assert outcome.code == "UNAVAILABLE" and "certificate" in outcome.message
        outcome = new_client(f"{HOST}:{port}").call()
        assert outcome.code == "UNAVAILABLE" and "may need TLS" in outcome.message


def test_a_policy_retries_what_grpcio_fails(new_client):
    seen = []

    def flaky(request, context):
        seen.append(request)
        if len(seen) < 3:
            context.abort(grpc.StatusCode.UNAVAILABLE, "not yet")
        return request

    address = f"{HOST}:{free_port()}"
    with grpcio_server(address, flaky):
        assert new_client(address, max_attempts=3).call(size=3).code == "OK"
    assert seen == [b"\0\1\2"] * 3


def test_each_call_runs_once_while_grpcio_ages_its_connections(new_client):
    runs = Counter()

    def count(request, context):
        runs[int(dict(context.invocation_metadata())["id"])] += 1
        return request

    address = f"{HOST}:{free_port()}"
    with grpcio_server(address, count, options=[("grpc.max_connection_age_ms", 50),
                                                ("grpc.max_concurrent_streams", 3)]):
        client = new_client(address)
        calls = []
        while len(client.process.find_log("^opened")) < 6:
            batch = [client.start(PATH) for _ in range(10)]
            assert {client.outcome(call)[::3] for call in batch} == {("OK", "")}
            calls += batch
            time.sleep(0.01)
    assert runs == Counter(calls)


def test_round_robin_follows_grpc_go_servers_as_they_come_and_go(new_client, processes, go):
    program = go.build("tests/interop/go", ["interop.proto"])
    servers = [processes.start(program, env={"PORT": free_port()}) for _ in range(2)]
    for each in servers:
        each.wait_listening()
    client = new_client(target_of(*servers), round_robin=True, reconnect_backoff_ms=10)

    def peers():
        outcomes = [client.call("/grpc.testing.TestService/EmptyCall") for _ in range(4)]
        assert {outcome.code for outcome in outcomes} == {"OK"}
        return {outcome.peer for outcome in outcomes}

    peers()
    client.process.wait_log("^opened", 2)
    assert peers() == {each.address for each in servers}
    servers[0].kill()
    client.process.wait_log("^closed")
    assert peers() == {servers[1].address}
    processes.start(program, env={"PORT": servers[0].port})
    client.process.wait_log("^opened", 3)
    assert peers() == {each.address for each in servers}


def test_the_example_greets_or_says_why_not(processes):
    server = processes.serve("server/examples/hello-server")
    example = built("client/examples/hello-client")
    client = processes.start(example, "Ada", server.address)
    assert (client.wait(), client.lines) == (0, ["Ada"])
    server.kill()
    client = processes.start(example, "Ada", server.address)
    assert client.wait() == 1 and client.log.startswith("UNAVAILABLE: ")
