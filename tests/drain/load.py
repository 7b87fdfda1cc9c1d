"""Mixed unary and streaming load from stock clients, each in a process of its own.

A load program takes a name, an authority's file or "", and addresses. It prints "ID CODE DETAIL"
for each call, where the id begins with its name, and ends when its standard input does."""
import re
import subprocess
import sys
from pathlib import Path

from drain.harness import OK, Fleet, Server
from support.go import GoBuilder
from support.process import wait_until

RESULT = re.compile(r"((?:grpcio|go|lull)-\d+) (\d+) (.*)")


class Load:
    def __init__(self, fleet: Fleet, go: GoBuilder, *addresses: str) -> None:
        commands = {"grpcio": [sys.executable, "-m", "drain.grpcio_load"],
                    "go": [str(go.build("tests/drain/go", ["drain.proto"]))]}
        self._start(fleet, commands, addresses)

    def _start(self, fleet: Fleet, commands: dict[str, list[str]],
               addresses: tuple[str, ...]) -> None:
        authority = fleet.tls.authority.certificate if fleet.tls else ""
        self._fleet = fleet
        self._clients = {
            name: fleet.processes.start(*command, name, authority, *addresses,
                                        stdin=subprocess.PIPE, cwd=Path(__file__).parents[1])
            for name, command in commands.items()}

    def wait_reaching(self, server: Server) -> None:
        """Waits until each client has used its lasting channel for a call to `server`."""
        def reached() -> bool:
            assert all(client.running for client in self._clients.values())
            return {call_id.partition("-")[0] for call_id in server.ran()
                    if int(call_id.partition("-")[2]) % 2 == 0} == set(self._clients)

        wait_until(reached, "both clients to reach the server")

    def finish(self) -> int:
        """Ends the load, checks that no call failed or ran twice, and returns their number."""
        for client in self._clients.values():
            client.close_input()
        results: list[re.Match[str]] = []
        for client in self._clients.values():
            assert client.wait() == 0
            results += filter(None, map(RESULT.fullmatch, client.lines))
            client.lines[:] = [line for line in client.lines if not line.endswith(f" {OK} ")]
        assert [result[0] for result in results if int(result[2]) != OK] == []
        self._fleet.statuses |= {result[1]: lambda: OK for result in results}
        self._fleet.audit()
        return len(results)
