"""What servers write to a registry, and what channels make of it."""
import os
from signal import SIGINT, SIGKILL

import pytest

from discovery.ends import REGISTERED, Follower, assert_left, join, leave
from discovery.registries import SERVICE, Consul, Etcd, Folder
from drain.harness import OK, Fleet
from support.paths import built
from support.ports import HOST, free_port
from support.process import wait_until
from support.tls import Tls

PATIENT = {"withdraw": "60s"}


def test_the_entry_appears_and_is_gone_before_the_first_goaway(plain, registry):
    assert registry.addresses() == []
    server = join(plain, registry.url(), **PATIENT)
    assert registry.addresses() == [server.address]
    client = plain.raw(server.address)
    assert client.wait(client.begin()).status == OK
    server.signal()
    client.wait_goaway()
    assert registry.addresses() == []
    client.leave()
    assert_left(server)


def test_the_goaway_waits_for_a_slow_registry(plain, daemon):
    server = join(plain, daemon.url(ttl=60), **PATIENT)
    client = plain.raw(server.address)
    daemon.freeze()
    server.drain_until("withdraw")
    for _ in range(3):
        assert client.wait(client.begin(work_ms=200)).status == OK
    assert client.goaways == []
    daemon.thaw()
    client.wait_goaway()
    assert daemon.addresses() == []
    client.leave()
    assert_left(server)


def test_a_channel_follows_servers_that_come_and_go(plain, registry):
    follower = Follower(plain, registry.url())
    assert "no server is listed" in " ".join(follower.round())
    first, second = join(plain, registry.url()), plain.serve()
    follower.wait_reaching(first)
    registry.add("by-hand", "localhost", second.port)
    follower.wait_reaching(first, second)
    registry.remove("by-hand")
    follower.wait_reaching(first)
    follower.close()
    leave(first)


def test_the_last_server_is_given_up_in_the_end(plain, tmp_path):
    registry, server = Folder(plain.processes, tmp_path), plain.serve()
    registry.add("only", HOST, server.port)
    follower = Follower(plain, registry.url())
    follower.wait_reaching(server)
    registry.remove("only")
    wait_until(lambda: "no server is listed" in " ".join(follower.round()), "the channel to empty")
    follower.close()


def test_the_entry_of_a_crashed_server_expires(plain, registry):
    """The entry names a server that lives on, so that only its expiry can turn calls away."""
    named, kept = plain.serve(), join(plain, registry.url())
    crashed = join(plain, registry.url(ttl=1, advertise=named.address))
    follower = Follower(plain, registry.url())
    follower.wait_reaching(named, kept)
    crashed.process.stop(SIGKILL)
    follower.wait_reaching(kept)
    wait_until(lambda: registry.addresses() == [kept.address], "the entry to expire")
    follower.close()


def test_an_entry_that_was_deleted_is_made_again(plain, registry):
    server = join(plain, registry.url(ttl=3))
    registry.remove(*registry.entries())
    wait_until(lambda: registry.addresses() == [server.address], "the entry to return")
    server.process.wait_log(REGISTERED, 2)
    leave(server)


def test_a_server_does_not_remove_its_successor_at_the_same_address(processes, registry):
    env = {"REGISTRY": registry.url(), "PORT": free_port(), "LULL_DRAIN_WITHDRAW": "60s"}
    old, new = (processes.serve("ledger-server", env=env) for _ in range(2))
    for server in (old, new):
        server.wait_log(REGISTERED)
    assert registry.addresses() == [new.address] * 2
    assert old.stop(SIGINT) == 0
    assert registry.addresses() == [new.address]
    assert new.stop(SIGINT) == 0


def test_a_server_that_cannot_start_is_never_listed(plain, tmp_path):
    registry, holder = Folder(plain.processes, tmp_path), plain.serve()
    server = plain.processes.start(built("drain-server"), "--register", registry.url(),
                                   env={"PORT": holder.port})
    assert server.wait() == 1
    assert list(registry.path.iterdir()) == []


def test_etcd_has_the_key_and_value_that_grpc_go_reads(plain, tmp_path):
    etcd = Etcd(plain.processes, tmp_path)
    server = join(plain, etcd.url(advertise="[2001:db8::1]", ttl=77))
    assert list(etcd.values().values()) == [
        f'{{"Op":0,"Addr":"[2001:db8::1]:{server.port}","Metadata":null}}']
    lease = etcd.ctl("lease", "list").split()[-1]
    assert "TTL(77s)" in etcd.ctl("lease", "timetolive", lease)

    etcd.ctl("lease", "revoke", lease)
    server.process.wait_log(REGISTERED, 2)
    assert len(etcd.values()) == 1
    leave(server)


def test_consul_has_a_ttl_check_and_filters_by_tag(plain, tmp_path):
    consul = Consul(plain.processes, tmp_path)
    blue, green = (join(plain, consul.url(tag=tag)) for tag in ('blue & "new"', "green"))
    assert [check["Type"] for check in consul.ask("agent/checks").values()] == ["ttl"] * 2
    follower = Follower(plain, consul.url(tag='blue & "new"', dc="dc1"))
    follower.wait_reaching(blue)
    follower.close()
    follower = Follower(plain, consul.url(dc="elsewhere"))
    assert "HTTP 500" in " ".join(follower.round())
    follower.close()
    leave(green)


def test_files_are_written_as_documented_and_old_ones_are_reaped(plain, tmp_path):
    registry = Folder(plain.processes, tmp_path)
    for name, content in {"crashed": b"address=127.0.0.1:1\nttl=10\n", "notes": b"ttl=10\n",
                          "by-hand": b"address=127.0.0.1:1\n"}.items():
        registry.put(name, content)
        os.utime(registry.path / name, (1, 1))
    server = join(plain, registry.url())
    [own] = {file.name for file in registry.path.iterdir()} - {"notes", "by-hand"}
    assert (registry.path / own).read_text() == f"address={server.address}\nttl=10\n"


def assert_skips(plain, registry, server, names):
    """The names are logged once, however often the list is read."""
    follower = Follower(plain, registry.url())
    follower.wait_reaching(server)
    second = join(plain, registry.url())
    follower.wait_reaching(server, second)
    follower.close()
    skipped = follower.process.find_log(r'skipping the entry "(?:\w+/)?([^"]+)"')
    assert sorted(match[1] for match in skipped) == sorted(names)


def test_malformed_files_are_skipped(plain, tmp_path):
    registry, server = Folder(plain.processes, tmp_path), plain.serve()
    bad = {"empty": b"", "binary": b"address=\0\xff", "huge": b"x" * 5000,
           "no-port": b"address=127.0.0.1", "wildcard": b"address=0.0.0.0:1",
           "words": b"address=not a host:1", "ttl": b"address=127.0.0.1:1\nttl=soon"}
    for name, content in bad.items():
        registry.put(name, content)
    os.mkfifo(registry.path / "pipe")
    (registry.path / "folder").mkdir()
    registry.put("newer", f"\ufeffaddress = {server.address}\r\nweight=3\r\n\r\nflag\r\n".encode())
    assert_skips(plain, registry, server, [*bad, "pipe"])


def test_malformed_keys_are_skipped(plain, tmp_path):
    etcd, server, other = Etcd(plain.processes, tmp_path), plain.serve(), plain.serve()
    bad = {"empty": "", "text": server.address, "number": '{"Addr":1}', "nested": "[" * 5000,
           "unix": f'{{"Addr":"unix:{tmp_path}/socket"}}'}
    for name, value in bad.items():
        etcd.ctl("put", f"{SERVICE}/{name}", value)
    etcd.ctl("put", f"{SERVICE}/newer", f'{{"Addr":"{server.address}","Metadata":[{2**70}]}}')
    etcd.ctl("put", f"{SERVICE}2/other", f'{{"Addr":"{other.address}"}}')
    assert_skips(plain, etcd, server, bad)


def test_malformed_instances_are_skipped(plain, tmp_path):
    consul, server = Consul(plain.processes, tmp_path), plain.serve()
    consul.add("no-port", HOST, 0)
    consul.add("words", "not a host", 1)
    consul.add("at-the-node", "", server.port)
    assert_skips(plain, consul, server, ["no-port", "words"])


def test_a_folder_lists_unix_sockets_and_is_made_if_missing(plain, tmp_path):
    url, address = f"dir://{tmp_path}/new/{SERVICE}", f"unix:{tmp_path}/socket"
    follower = Follower(plain, url)
    assert "No such file" in " ".join(follower.round())
    plain.serve("--listen", address, "--register", url)
    wait_until(lambda: follower.round() == {address}, "calls to reach the socket")
    follower.close()


def test_tls_checks_servers_by_the_name_of_the_service(processes, tmp_path):
    tls, registry = Tls(tmp_path), Folder(processes, tmp_path)
    tls.server = tls.authority.issue("named", [f"DNS:{SERVICE}"])
    with Fleet(processes, tmp_path, tls) as fleet:
        server = join(fleet, registry.url())
        follower = Follower(fleet, registry.url(), tls.authority.certificate)
        follower.wait_reaching(server)
        follower.close()


@pytest.mark.parametrize("url, shown, why", [
    ("zookeeper://me:hush@127.0.0.1:1/a", "zookeeper://***@127.0.0.1:1/a", "(begin with|scheme)"),
    ("dir://relative", "dir://relative", "must be absolute"),
    ("etcd://me:hush@127.0.0.1:1", "etcd://***@127.0.0.1:1", "names no service"),
    ("consul://127.0.0.1:1/a?token=hush&ttl=0", "consul://127.0.0.1:1/a", "ttl must be"),
])
def test_a_malformed_url_is_named_without_its_secret(processes, url, shown, why):
    for process in (processes.start(built("drain-server"), "--register", url),
                    processes.start(built("peer-client"), url)):
        assert process.wait() == 1
        assert process.wait_log(f'"(.*)": .*{why}')[1] == shown
        assert "hush" not in process.log
