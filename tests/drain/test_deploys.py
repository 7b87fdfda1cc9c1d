"""Real deploys under mixed load from grpcio and grpc-go.

$LULL_TEST_DEPLOYS sets the number in each run of the second test; -rP shows the figures."""
import time

import pytest

from drain.load import Load
from drain.relay import Relay
from support.paths import scale

DEPLOYS = scale("LULL_TEST_DEPLOYS", 2)


def assert_clean(server):
    report = server.report()
    assert (report.cancelled, report.aborted) == (0, 0)


def lagging(fleet, go, deploys, lag=0.2, quiet="1s"):
    old = fleet.serve(quiet=quiet)
    relay = fleet.enter_context(Relay(old.port))
    load = Load(fleet, go, relay.address)
    for _ in range(deploys):
        load.wait_reaching(old)
        new = fleet.serve(quiet=quiet)
        old.signal()
        time.sleep(lag)
        relay.target = new.port
        assert_clean(old)
        old = new
    load.wait_reaching(old)
    return load


def same_port(fleet, go, deploys):
    old = fleet.serve("--reuse-port")
    load = Load(fleet, go, old.address)
    for _ in range(deploys):
        load.wait_reaching(old)
        new = fleet.serve("--reuse-port", port=old.port)
        old.signal()
        assert_clean(old)
        old = new
    load.wait_reaching(old)
    return load


def rolling(fleet, go, deploys):
    servers = [fleet.serve(max_redirect="300ms") for _ in range(2)]
    load = Load(fleet, go, *(server.address for server in servers))
    for _ in range(deploys):
        for server in servers:
            load.wait_reaching(server)
        old = servers.pop(0)
        old.signal()
        assert_clean(old)
        servers.append(fleet.serve(port=old.port, max_redirect="300ms"))
    return load


@pytest.mark.parametrize("lag", [0, 1, 5])
def test_no_call_fails_while_routing_catches_up(plain, go, lag):
    lagging(plain, go, 1, lag, quiet=None).finish()


@pytest.mark.parametrize("deploy", [lagging, same_port, rolling])
def test_no_call_is_lost_or_run_twice(fleet, go, deploy):
    calls = deploy(fleet, go, DEPLOYS).finish()
    print(f"{DEPLOYS} deploys, {calls} calls")
