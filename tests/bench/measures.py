"""The ways to measure. Each gives a figure for each contender, lull's first."""
import json
import re
import resource
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from bench.load import SAY, Load, Meter, allow_descriptors, check_reply, parcel, unary
from bench.programs import BOTH_CPUS, CPP, GO, HYPER, LULL, PEERS, Failure, Programs, output
from support.paths import built
from support.peer import Peer, connect
from support.ports import HOST, free_port
from support.process import Process

Figures = dict[str, float]

ALL = (LULL, HYPER, CPP, GO)
FULL = (LULL, CPP, GO)  # hyper is only the stack under a gRPC framework
SPARE_DESCRIPTORS = 100
DEPLOYS = 3


@dataclass
class Bench:
    programs: Programs
    seconds: float  # of one contender's turn
    rounds: int
    proto_root: Path
    proto_file: str
    only_lull: bool = False
    _running: ExitStack = field(default_factory=ExitStack)

    def run(self, measure: Callable[["Bench"], Figures]) -> Figures:
        with self._running:
            figures = measure(self)
        return figures

    def _among(self, names: Sequence[str]) -> Sequence[str]:
        return [LULL] if self.only_lull else names

    def _in_turns(self, contenders: Mapping[str, Callable[[], float]]) -> Figures:
        """Taking turns spreads a machine's noise over all, and the median drops the worst of it."""
        rounds = [[measure() for measure in contenders.values()] for _ in range(self.rounds)]
        return dict(zip(contenders, map(statistics.median, zip(*rounds))))

    # ---- Servers ----

    def _serve(self, name: str, **how: Any) -> Process:
        """The server runs until the row is done."""
        return self._running.enter_context(self.programs.server(name, **how))

    def _meter(self, name: str, call: Load, tls: bool = False, **how: Any) -> Meter:
        allow_descriptors(call.connections + SPARE_DESCRIPTORS)
        return Meter(self.programs, self._serve(name, tls=tls, **how), call, self.seconds, tls)

    def servers(self, names: Sequence[str], call: Load, **how: Any) -> Figures:
        return self._in_turns({name: self._meter(name, call, **how).work_per_cpu_second
                               for name in self._among(names)})

    def server_at_scale(self, large: Load, small: Load, **how: Any) -> Figures:
        return self._in_turns({LULL: self._meter(LULL, large, **how).work_per_cpu_second,
                               "small case": self._meter(LULL, small).work_per_cpu_second})

    def _latency(self, client: str, mode: str, server: Process, percentile: int,
                 rate: int = 1) -> float:
        """In microseconds."""
        times = self.programs.client(client, mode, server.address, parcel(), self.seconds, rate)
        return sorted(times)[len(times) * percentile // 100] / 1e3

    def server_latency(self, peak: Load) -> Figures:
        rate = int(self._meter(CPP, peak).calls_per_second() / 2)
        return self._in_turns({
            name: partial(self._latency, LULL, "paced", self._serve(name), 99, rate)
            for name in self._among(ALL)})

    def _idle_memory(self, name: str, connections: int) -> float:
        """In kilobytes for each connection, after it has carried one call."""
        call, resident = unary(1, 1, parcel()), []
        with self.programs.server(name) as server, ExitStack() as peers:
            for count in (1, connections):
                for _ in range(count):
                    check_reply(peers.enter_context(Peer(connect(server.address))), call)
                time.sleep(self.seconds)
                status = Path(f"/proc/{server.pid}/status").read_text()
                resident.append(int(re.findall(r"VmRSS:\s*(\d+) kB", status)[0]) * 1024)
        return (resident[1] - resident[0]) / connections / 1e3

    def idle_memory(self, connections: int) -> Figures:
        allow_descriptors(connections + SPARE_DESCRIPTORS)
        return {name: self._idle_memory(name, connections) for name in self._among(ALL)}

    # ---- Clients, which all call lull's server ----

    def _async_rate(self, name: str, target: str, in_flight: int) -> float:
        calls, nanoseconds = self.programs.client(name, "async", target, parcel(), self.seconds,
                                                  in_flight)
        return calls / nanoseconds * 1e9

    def async_clients(self, in_flight: int) -> Figures:
        server = self._serve(LULL)
        return self._in_turns({name: partial(self._async_rate, name, server.address, in_flight)
                               for name in self._among(FULL)})

    def blocking_clients(self, percentile: int) -> Figures:
        server = self._serve(LULL)
        return self._in_turns({name: partial(self._latency, name, "blocking", server, percentile)
                               for name in self._among(FULL)})

    def backends(self, count: int, in_flight_each: int) -> Figures:
        addresses = [f"{HOST}:{free_port()}" for _ in range(count)]
        self._serve(LULL, more_addresses=addresses)
        return self._in_turns({
            name: partial(self._async_rate, LULL, "ipv4:" + ",".join(addresses[:used]),
                          used * in_flight_each)
            for name, used in ((LULL, count), ("small case", 1))})

    # ---- The rest ----

    def tasks(self, burst: int) -> Figures:
        def rate(*command: object) -> float:
            tasks = max(int(self.seconds * 10_000), 1) * burst
            return float(output(*command, tasks, burst, cpus=BOTH_CPUS))

        netty = ["java", "-cp", "/usr/share/java/*", PEERS / "netty/NettyTasks.java"]
        commands: dict[str, Sequence[object]] = {LULL: [built("bench-tasks")], "Netty": netty}
        return self._in_turns({name: partial(rate, *commands[name])
                               for name in self._among(list(commands))})

    def generators(self) -> Figures:
        def milliseconds(*command: object) -> float:
            runs, before = 0, resource.getrusage(resource.RUSAGE_CHILDREN)
            for_how_long = time.monotonic() + self.seconds
            while runs == 0 or time.monotonic() < for_how_long:
                output(*command, f"-I{self.proto_root}", self.proto_root / self.proto_file)
                runs += 1
            after = resource.getrusage(resource.RUSAGE_CHILDREN)
            return (sum(after[:2]) - sum(before[:2])) / runs * 1e3

        out = self.programs.folder
        return self._in_turns({
            LULL: partial(milliseconds, built("rpcgen/lull-rpcgen"), "-o", out),
            "protoc": partial(milliseconds, "protoc", f"--c_out={out}")})

    def _lost_per_deploy(self, name: str) -> float:
        drill = Process([built("client/drill/lull-drill"), "--json", "--deploys", DEPLOYS,
                         "--mode", "lagging", "--method", SAY, "--",
                         self.programs.path(name, "server"), "loop"], {})
        try:
            if drill.wait(timeout=300) not in (0, 1):  # 1 is for a loss
                raise Failure(f"the drill of {name} could not be run:\n{drill.log}")
        finally:
            drill.stop()
        return json.loads(drill.wait_log(r"^\{.*").group())["lost"] / DEPLOYS

    def lost_calls(self) -> Figures:
        return {name: self._lost_per_deploy(name) for name in self._among(FULL)}
