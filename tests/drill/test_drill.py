"""lull-drill finds loss where there is some, and none where there is none."""
import json
import os
import pty
import re
import subprocess
import sys
from pathlib import Path
from signal import SIGINT, SIGKILL, SIGTERM

import pytest

from support.paths import BUILD, SOURCE, built
from support.process import wait_until

RECORD = ["--method", "/ledger.v1.Ledger/Record"]
GRPCIO_SERVER = [sys.executable, Path(__file__).with_name("grpcio_server.py")]
# For tests that are about something other than the deploy.
BRIEFLY = ["--deploys", 1, "--lag", 0, "--rate", 50, "--fresh", 0]


@pytest.fixture
def drill(processes):
    def start(*arguments, **options):
        return processes.start(built("client/drill/lull-drill"), *arguments, **options)
    return start


def figures(process, status):
    assert process.wait() == status
    return json.loads(process.wait_log("^{.*")[0])


def has_ended(pid):
    try:
        return ") Z " in Path(f"/proc/{pid}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return True


@pytest.mark.parametrize("mode", ["lagging", "rolling", "same-port"])
def test_a_lull_server_loses_nothing(drill, tmp_path, mode):
    ledger = tmp_path / "the lédger"
    ledger.write_text("1\n1\n")  # from an earlier run
    found = figures(drill(*RECORD, "--mode", mode, "--deploys", 2, "--lag", 0.3, "--json",
                          "--ledger", ledger, "--", built("ledger-server"),
                          env={"LULL_DRAIN_MAX_REDIRECT": "2s"}), 0)
    assert found["sent"] == found["answered"] > 0
    assert ledger.read_text().startswith("1\n1\n")
    assert {int(line) for line in ledger.read_text().split()} >= {*range(1, found["sent"] + 1)}
    assert 2 <= found["median_drain_s"] <= found["longest_drain_s"]
    assert found["worst_latency_ms"] > 0
    assert found | {"mode": mode, "deploys": 2, "lost": 0, "lost_by_status": {}, "run_twice": 0,
                    "unclean_exits": 0, "passed": True} == found


def test_a_handoff_loses_nothing_and_is_timed(drill, tmp_path):
    found = figures(drill(*RECORD, "--mode", "same-port", "--deploys", 3, "--json", "--",
                          built("ledger-server"), env={"HANDOFF": "handoff"}, cwd=tmp_path), 0)
    assert found["answered"] > 0 and found["median_drain_s"] > 0 and found["unclean_exits"] == 0


def test_without_a_method_it_needs_no_knowledge_of_the_server(drill):
    process = drill("--deploys", 1, "--lag", 3, "--", built("ledger-server"))
    assert process.wait() == 0
    sent = process.wait_log(r"^calls sent +([1-9]\d*)")[1]
    for row in ("deploy 1/1: .*exit status 0", f"calls answered +{sent}$", "calls lost +0$",
                "worst latency", "longest drain", "PASS"):
        assert process.find_log(f"^{row}")


def test_it_speaks_tls_and_reads_streamed_responses(drill, tls, tmp_path):
    request = tmp_path / "request"
    request.write_bytes(b"\x20\x03")  # three results
    found = figures(drill(*BRIEFLY, "--method", "/drain.v1.OnLoop/Download", "--request", request,
                          "--tls-ca", tls.authority.certificate, "--json", "--",
                          built("drain-server"), "--certificate", tls.server.certificate,
                          "--key", tls.server.key), 0)
    assert found["answered"] > 0


def test_a_killed_server_loses_calls(drill, tmp_path):
    found = figures(drill(*RECORD, "--deploys", 1, "--signal", "KILL", "--json",
                          "--ledger", tmp_path / "ledger", "--", built("ledger-server")), 1)
    assert found["lost_by_status"] == {"UNAVAILABLE": found["lost"]}
    assert found["answered"] + found["lost"] == found["sent"]
    assert (found["unclean_exits"], found["passed"]) == (1, False)


def test_a_stock_server_loses_calls_while_routing_lags(drill):
    process = drill(*RECORD, "--deploys", 1, "--rate", 50, "--", *GRPCIO_SERVER, "once")
    assert process.wait() == 1
    for row in (r"  UNAVAILABLE +[1-9]\d* +\S", "unclean exits +0$", "FAIL"):
        assert process.find_log(f"^{row}")


@pytest.mark.parametrize("fault, key", [("7-twice", "run_twice"), ("not-7", "answered_not_run")])
def test_the_ledger_shows_a_call_that_did_not_run_exactly_once(drill, tmp_path, fault, key):
    found = figures(drill(*RECORD, *BRIEFLY, "--json", "--ledger", tmp_path / "ledger", "--",
                          *GRPCIO_SERVER, fault), 1)
    assert found[key] == 1 == found["run_twice"] + found["answered_not_run"]


def test_a_server_that_keeps_no_ledger_is_not_taken_for_a_clean_one(drill, tmp_path):
    process = drill(*RECORD, *BRIEFLY, "--ledger", tmp_path / "ledger", "--",
                    *GRPCIO_SERVER, "nothing")
    assert process.wait() == 2 and "the ledger has no call's id" in process.log


def test_a_method_that_only_fails_is_an_error_that_a_request_and_a_header_mend(drill, tmp_path):
    refused = drill(*RECORD, "--", *GRPCIO_SERVER, "guarded")
    assert refused.wait() == 2
    assert "fails /ledger.v1.Ledger/Record with UNAUTHENTICATED: who are you??[2J" in refused.log

    admitted = drill(*RECORD, *BRIEFLY, "--json", "--header", "Token: a: b", "--request", "-", "--",
                     *GRPCIO_SERVER, "guarded", stdin=subprocess.PIPE)
    with admitted.popen.stdin as request:
        request.write(b"\x08\x01")
    assert json.loads(admitted.wait_log("^{.*")[0])["answered"] > 0
    assert admitted.wait() in (0, 1)


@pytest.mark.parametrize("command, errors", [
    (["no-such-server"], ["exit status 127", "cannot run no-such-server: No such file"]),
    (["sh", "-c", "echo no config; exit 3"], ["exit status 3", "  no config"]),
    (["sleep", "600"], ["did not listen on 127.0.0.1:", "$PORT"])], ids=["absent", "ends", "deaf"])
def test_a_server_that_never_listens_is_an_error(drill, command, errors):
    process = drill("--start-timeout", 0.5 if command[0] == "sleep" else 60, "--", *command)
    assert process.wait() == 2
    assert [error for error in errors if error not in process.log] == []


def test_a_server_that_cannot_share_its_port_is_told_what_it_needs(drill):
    process = drill("--mode", "same-port", "--signal", "INT", "--", built("drain-server"))
    assert process.wait() == 2 and "SO_REUSEPORT" in process.log and "in use" in process.log


def test_a_server_behind_a_script_is_signalled_and_waited_for(drill):
    found = figures(drill(*BRIEFLY, "--json", "--", "sh", "-c", '"$0"; echo not reached',
                          built("ledger-server")), 0)
    assert found["longest_drain_s"] >= 2


def test_a_server_that_ignores_its_signal_is_killed_after_the_grace(drill):
    process = drill(*BRIEFLY, "--signal", "WINCH", "--grace", 0.5, "--", built("ledger-server"))
    assert float(process.wait_log(r"ended after ([\d.]+) s \(killed by SIGKILL\)")[1]) >= 0.5
    assert process.wait() in (0, 1)


@pytest.mark.parametrize("number", [SIGINT, SIGTERM, SIGKILL])
def test_an_interrupted_drill_leaves_no_server(drill, number):
    process = drill("--verbose", "--lag", 600, "--rate", 20, "--",
                    "sh", "-c", 'echo "pid $$"; exec "$0"', built("ledger-server"))
    process.wait_log("drain: redirect")
    pids = [match[1] for match in process.find_log(r"pid (\d+)")]
    assert len(pids) == 2 and not any(map(has_ended, pids))
    assert process.stop(number) == -number
    wait_until(lambda: all(map(has_ended, pids)), "the servers to end")


def test_a_terminal_gets_live_progress(drill):
    screen, terminal = pty.openpty()
    process, shown = drill("--", built("ledger-server"), stderr=terminal), b""
    os.close(terminal)
    while not re.search(rb"\rdeploy 1/5: draining; [1-9]\d* calls sent, 0 lost",
                        shown.replace(b"\033[K", b"")):
        shown += os.read(screen, 4096)
    process.kill()
    os.close(screen)


@pytest.mark.parametrize("arguments, error", [
    ("--deploys 0", "'0'"), ("--deploys 1.5", "'1.5'"), ("--rate nan", "'nan'"),
    ("--lag 1s", "'1s'"), ("--fresh 2", "'2'"), ("--signal STAHP", "'STAHP'"),
    ("--mode blue-green", "'blue-green'"), ("--method Record", "'Record'"),
    ("--header token", "'token'"), ("--request /absent", "/absent: No such file"),
    ("--request /", "/: Is a directory"), ("--request /dev/zero", "at most 64 MiB"),
    ("--ledger x", "need a --method"), ("--method /a/b --ledger /absent/x", "/absent/x: No such"),
    ("--tls-ca /absent", "/absent"), ("--tls-name x", "needs --tls-ca"), ("--what", "--what")])
def test_a_bad_option_is_named(drill, arguments, error):
    process = drill(*arguments.split(), "--", "true")
    assert process.wait() == 2 and error in process.log


def test_the_help_and_the_manual_have_the_same_options(drill):
    usage, version, bare = drill("--help"), drill("--version"), drill()
    assert (usage.wait(), version.wait(), bare.wait()) == (0, 0, 2)
    assert re.fullmatch(r"lull-drill \d+\.\d+\.\d+", version.log)
    assert "no server command" in bare.log
    manual = (SOURCE / "client/drill/lull-drill.1").read_text().replace("\\-", "-")
    described = set(re.findall(r"--[a-z-]+", "\n".join(re.findall(r"\.TP\n(.*)", manual))))
    assert described == set(re.findall(r"--[a-z-]+", usage.log))


def test_the_demo_builds_a_server_and_deploys_it_without_loss(processes, tmp_path):
    demo = processes.start(SOURCE / "server/examples/demo", "--deploys", 1,
                           env={"LULL_BUILD": BUILD}, cwd=tmp_path)
    assert demo.wait() == 0
    for row in (r"calls sent +[1-9]\d*", "calls lost +0", "calls run twice +0",
                "unclean exits +0"):
        assert demo.find_log(f"^{row}$")
