"""Three servers, replaced under unary and streaming load from lull's client.

$LULL_TEST_DEPLOYS sets the number of deploys with each registry; -rP shows the figures.
$LULL_TEST_DRAIN_SECONDS, for a quiet machine, is the most that a drain may take."""
import math
import os

import pytest

from discovery.ends import LullLoad, assert_left, join
from support.paths import scale

DEPLOYS = scale("LULL_TEST_DEPLOYS", 3)
MAX_DRAIN_SECONDS = float(os.environ.get("LULL_TEST_DRAIN_SECONDS", math.inf))
DEFAULTS = {"timeout": None, "quiet": None}


def start(fleet, registry, **timings):
    servers = [join(fleet, registry.url(), **timings) for _ in range(3)]
    load = LullLoad(fleet, registry.url())
    for server in servers:
        load.wait_reaching(server)
    return servers, load


def test_no_call_is_lost_or_run_twice(plain, registry):
    servers, load = start(plain, registry, **DEFAULTS)
    drains: list[float] = []
    while len(drains) < DEPLOYS:
        leaving = servers[:2 if len(drains) % 3 else 1]  # one, then two at once
        del servers[:len(leaving)]
        for server in leaving:
            server.signal()
        for server in leaving:
            assert_left(server)
            drains.append(server.drain_seconds())
        servers += [join(plain, registry.url(), **DEFAULTS) for _ in leaving]
        for server in servers:
            load.wait_reaching(server)
    calls = load.finish()
    print(f"{len(drains)} deploys, {calls} calls, drains of {min(drains)} to {max(drains)} s")
    assert max(drains) <= MAX_DRAIN_SECONDS
    assert registry.addresses() == sorted(server.address for server in servers)


@pytest.mark.parametrize("moment", ["before", "during"])
@pytest.mark.parametrize("fault", ["kill", "freeze"])
def test_nothing_is_lost_when_the_registry_fails_in_a_drain(plain, daemon, fault, moment):
    """Clients that never hear of the withdrawal keep coming back until the listener closes."""
    timings = DEFAULTS if MAX_DRAIN_SECONDS < math.inf else {"max_redirect": "1500ms"}
    servers, load = start(plain, daemon, **timings)
    if moment == "before":
        getattr(daemon, fault)()
    for server in servers[:2]:
        server.signal()
    if moment == "during":
        servers[0].wait_phase("redirect")
        getattr(daemon, fault)()
    for server in servers[:2]:
        assert_left(server)
    ran = len(servers[2].ran())
    servers[2].wait_ran(ran + 20)
    calls = load.finish()
    print(f"{calls} calls, drains of {[server.drain_seconds() for server in servers[:2]]} s")
