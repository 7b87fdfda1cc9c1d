"""The benchmarks' own programs give right replies, and the harness notices wrong ones."""
import dataclasses
import subprocess
from xml.etree import ElementTree

import pytest

from bench import page
from bench.load import Meter, check_reply, parcel, streaming, unary
from bench.programs import LULL, Failure, Programs
from bench.results import Result, cost_within, lowest, times_fastest
from support.paths import SOURCE
from support.peer import Peer, connect

BRIEFLY = 0.01


@pytest.fixture
def programs(tmp_path):
    return Programs(tmp_path)


def test_echo_server_echoes(processes):
    server = processes.serve("echo-server")
    with Peer(connect(server.address)) as peer:
        check_reply(peer, unary(1, 1, parcel(stops=200, blob_bytes=1 << 20)))


@pytest.mark.parametrize("mode, tls, path", [
    ("loop", True, "Echo"), ("pool", False, "Echo"), ("thread", False, "Echo"),
    ("methods", False, "Echo999")])
def test_the_server_answers_every_call_of_a_load(programs, mode, tls, path):
    call = unary(2, 5, parcel(), [f"/bench.v1.{path}/Say"])
    with programs.server(LULL, mode, tls) as server:
        assert Meter(programs, server, call, BRIEFLY, tls).calls_per_second() > 0


@pytest.mark.parametrize("method", ["Upload", "Download", "Chat"])
def test_the_server_streams(programs, method):
    with programs.server(LULL) as server, Peer(connect(server.address)) as peer:
        check_reply(peer, streaming(method, parcel(), 1000))
        check_reply(peer, streaming(method, parcel(blob_bytes=64 << 10), 32))


def test_the_client_reports_in_each_mode(programs):
    with programs.server(LULL) as server:
        calls, _ = programs.client(LULL, "async", server.address, parcel(), BRIEFLY, 10)
        assert calls >= 10
        assert programs.client(LULL, "blocking", server.address, parcel(), 0.3)
        assert len(programs.client(LULL, "paced", server.address, parcel(), 0.25, 200)) == 50


def test_failed_calls_are_not_measured(programs):
    call = unary(1, 1, parcel())
    with programs.server(LULL) as server:
        with pytest.raises(Failure, match="wrong reply"):
            Meter(programs, server, dataclasses.replace(call, responses=[parcel(3)]), BRIEFLY)
        with pytest.raises(Failure, match="calls to .* failed"):
            Meter(programs, server, unary(1, 1, parcel(), ["/no/Such", *call.paths]), BRIEFLY)
    with programs.server(LULL, "methods") as server, pytest.raises(Failure, match="exited with 1"):
        programs.client(LULL, "async", server.address, parcel(), BRIEFLY)


def test_the_command_prints_the_rows_asked_for():
    command = [SOURCE / "tests/bench/run", "--only-lull", "--seconds=0.01", "--rounds=1"]
    done = subprocess.run([*command, "tasks", "async"], stdout=subprocess.PIPE, check=True)
    assert [line.split()[0] for line in done.stdout.splitlines()] == [b"tasks", b"async"]


def test_the_page_gets_ratios_against_the_best_peer(tmp_path):
    manual = tmp_path / "page.md"
    manual.write_text(f"above\n{page.BEGIN}\nstale\n{page.END}\nbelow\n")
    page.write(manual, [
        Result("a", "A & B", "calls", times_fastest(2), {"lull": 300, "x": 100, "y": 200}),
        Result("b", "B", "µs", lowest(), {"lull": 10, "x": 40, "y": 20}),
        Result("c", "C", "calls", cost_within(1.5), {"lull": 100, "small case": 160}),
    ], "on this machine")

    text = manual.read_text()
    assert text.startswith("above\n") and text.endswith("below\n") and "stale" not in text
    assert "| 1.50× | 2× or more | short | 300 | x 100; y 200 |" in text
    assert "| 2.00× | the lowest | met |" in text
    assert "| 1.60× | cost within 1.5× | short |" in text
    labels = [each.text for each in ElementTree.parse(tmp_path / "page.svg").iter()]
    assert "A & B" in labels and "2.00×" in labels
