"""The admin port."""
import pytest

from drain.harness import OK, UNIMPLEMENTED
from drain.host import fetch, metrics
from support.paths import built
from support.peer import connect
from support.ports import HOST, free_port
from support.process import wait_until

UNARY = 'method="/drain.v1.OnLoop/Unary"'


@pytest.fixture
def admin():
    return free_port()


@pytest.fixture
def server(plain, admin):
    return plain.serve("--admin", f"{HOST}:{admin}")


def test_metrics_count_calls_by_method_code_and_latency(plain, server, admin):
    client = plain.raw(server.address)
    assert client.wait(client.begin()).status == OK
    assert client.wait(client.begin(work_ms=50)).status == OK
    assert client.call("/no.Such/Method", b"").status == UNIMPLEMENTED
    client.begin_chat()
    client.sync()

    seen = metrics(admin)
    assert seen[f'calls_total{{{UNARY},code="OK"}}'] == 2
    assert seen['calls_total{method="*",code="UNIMPLEMENTED"}'] == 1
    assert seen["calls_open"] == seen["connections_open"] == seen["connections_accepted_total"] == 1
    assert seen['phase{phase="serving"}'] == 1
    assert seen[f"call_duration_seconds_count{{{UNARY}}}"] == 2
    assert seen[f"call_duration_seconds_sum{{{UNARY}}}"] >= 0.05
    buckets = {float(name.split('"')[-2]): count for name, count in seen.items()
               if name.startswith(f"call_duration_seconds_bucket{{{UNARY}")}
    assert list(buckets) == sorted(buckets) and list(buckets.values()) == sorted(buckets.values())
    assert buckets[float("inf")] == 2
    assert max(count for bound, count in buckets.items() if bound < 0.05) <= 1


def test_a_drain_ends_readiness_but_not_liveness(plain, server, admin):
    assert fetch(admin, "/readyz?from=probe") == (200, "ready\n")
    client = plain.raw(server.address)
    chat = client.begin_chat()
    server.drain_until("finish")
    assert fetch(admin, "/readyz") == (503, "draining\n")
    assert fetch(admin, "/livez") == (200, "alive\n")
    phases = {name: value for name, value in metrics(admin).items() if name.startswith("phase")}
    assert phases['phase{phase="finish"}'] == sum(phases.values()) == 1
    assert client.end_chat(chat) == OK
    client.leave()
    assert server.report().aborted == 0


@pytest.mark.parametrize("request_bytes, statuses", [
    (b"HEAD /metrics HTTP/1.1\r\n\r\n", [200]),
    (b"OPTIONS /readyz HTTP/1.0\r\n\r\n", [200]),
    (b"GET /other HTTP/1.1\r\n\r\n", [404]),
    (b"GET http://host HTTP/1.1\r\n\r\n", [404]),
    (b"DELETE /metrics HTTP/1.1\r\n\r\n", [405, 501]),
    (b"GET /livez HTTP/1.1\r\nContent-Length: 9\r\n\r\n", [413]),
    (b"GET /livez HTTP/1.1\r\nLong: " + b"x" * 17000, [400, 413]),
    (b"PRI * HTTP/2.0\r\n\r\n", [400, 501])], ids=lambda value: str(value)[:20])
def test_each_request_gets_one_answer_and_a_close(server, admin, request_bytes, statuses):
    with connect(f"{HOST}:{admin}") as sock:
        sock.sendall(request_bytes)
        answer = sock.makefile("rb").read()
    assert int(answer.split()[1]) in statuses
    assert answer.endswith(b"\r\n\r\n") == request_bytes.startswith(b"HEAD")
    assert server.process.stop() == 0


def test_silent_connections_neither_pile_up_nor_hold_the_exit(plain, server, admin):
    silent = [plain.enter_context(connect(f"{HOST}:{admin}")) for _ in range(100)]
    assert fetch(admin, "/livez")[0] == 200
    for sock in silent[:100 - 63]:
        assert sock.recv(1) == b""
    assert server.process.stop() == 0


def test_on_a_shared_port_probes_go_to_the_process_that_stays(plain, admin):
    flags = ["--reuse-port", "--admin", f"{HOST}:{admin}"]
    old = plain.serve(*flags, min_redirect="200s", max_redirect="200s")
    plain.serve(*flags, port=old.port)
    old.drain_until("redirect")
    wait_until(lambda: all(fetch(admin, "/readyz")[0] == 200 for _ in range(40)), "the steering")


def test_a_port_in_use_is_an_error_that_names_it(plain, server, admin):
    second = plain.processes.start(built("drain-server"), "--admin", f"{HOST}:{admin}")
    assert second.wait() == 1
    assert f"{admin}: Address already in use" in second.log
