"""Registries that are down, hang or lose their data."""
import time

from discovery.ends import REGISTERED, Follower, LullLoad, assert_left, join, leave
from discovery.registries import Etcd
from drain.harness import OK


def test_both_ends_outlast_an_outage_that_loses_all_entries(plain, registry):
    server = join(plain, registry.url(ttl=3))
    follower = Follower(plain, registry.url())
    follower.wait_reaching(server)
    registry.kill()
    server.process.wait_log("cannot register at")
    follower.process.wait_log("cannot follow")
    assert follower.round() == {server.address}

    late = plain.serve("--register", registry.url())
    late.process.wait_log("cannot register at")
    with plain.raw(late.address) as client:
        assert client.wait(client.begin()).status == OK
    newcomer = Follower(plain, registry.url())
    assert "cannot follow" in " ".join(newcomer.round())

    registry.start()
    both = {server.address, late.address}
    follower.wait_reaching(server, late)
    newcomer.wait_reaching(server, late)
    assert set(registry.addresses()) == both
    for client in (follower, newcomer):
        client.close()
    for each in (server, late):
        leave(each)


def test_a_freeze_longer_than_the_ttl_costs_no_call(plain, daemon):
    server = join(plain, daemon.url(ttl=2))
    load = LullLoad(plain, daemon.url())
    load.wait_reaching(server)
    daemon.freeze()
    server.process.wait_log("cannot register at")
    time.sleep(0.5)
    daemon.thaw()
    server.process.wait_log(REGISTERED, 2)
    load.wait_reaching(join(plain, daemon.url()))
    load.finish()


def test_a_registry_that_hangs_from_the_start_holds_up_nothing(plain, daemon):
    daemon.freeze()
    server = plain.serve("--register", daemon.url())
    follower = Follower(plain, daemon.url())
    assert "cannot follow" in " ".join(follower.round())
    follower.close()
    client = plain.raw(server.address)
    stream = client.begin_chat()
    server.drain_until("finish")
    assert client.end_chat(stream) == OK
    client.leave()
    assert_left(server)
    assert not server.process.find_log(REGISTERED)


def test_a_drain_does_not_wait_for_a_dead_registry(plain, registry):
    server = join(plain, registry.url(ttl=600), withdraw="200s")
    registry.kill()
    leave(server)
    server.process.wait_log("cannot deregister from")


def test_an_entry_is_removed_when_the_registry_returns_during_the_drain(plain, daemon):
    server = join(plain, daemon.url(ttl=600))
    client = plain.raw(server.address)
    stream = client.begin_chat()
    daemon.freeze()
    server.drain_until("finish")
    server.process.wait_log("cannot deregister from")
    daemon.thaw()
    server.process.wait_log("deregistered from")
    assert daemon.addresses() == []
    assert client.end_chat(stream) == OK
    client.leave()
    assert_left(server)


def test_both_ends_move_to_another_member_of_etcd(plain, tmp_path):
    etcd = Etcd(plain.processes, tmp_path, size=3)
    first = join(plain, etcd.url(ttl=60), withdraw="6s")
    kept = join(plain, etcd.url(ttl=60))
    follower = Follower(plain, etcd.url())
    follower.wait_reaching(first, kept)

    etcd.freeze(0)
    etcd.asked = 1
    second = join(plain, etcd.url(ttl=60))
    follower.wait_reaching(first, kept, second)
    leave(first)
    assert etcd.addresses() == sorted([kept.address, second.address])

    etcd.thaw(0)
    etcd.members[1].kill()
    follower.wait_reaching(kept, second, join(plain, etcd.url(ttl=60)))
    follower.close()
