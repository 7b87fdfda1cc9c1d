"""lull's side of the discovery tests: servers that register, and clients that follow."""
import subprocess

from drain.harness import Fleet, Server
from drain.load import Load
from support.paths import built
from support.process import wait_until

REGISTERED = r"lull: registered \S+ at "


class Follower:
    """A channel to a target, which stays open between questions."""

    def __init__(self, fleet: Fleet, *arguments: object, env: dict[str, str] = {}) -> None:
        self.process = fleet.processes.start(built("peer-client"), *arguments, env=env,
                                             stdin=subprocess.PIPE, bufsize=0)
        self._rounds = 0

    def round(self) -> set[str]:
        """The peers of a few calls, or the messages of those that failed."""
        assert self.process.popen.stdin
        self.process.popen.stdin.write(b"\n")
        self._rounds += 1
        return set(self.process.wait_log(r"^round:\t(.*)", self._rounds)[1].split("\t"))

    def wait_reaching(self, *servers: Server) -> None:
        """Waits until calls go to all of these and to no other."""
        wanted = {server.address for server in servers}
        wait_until(lambda: self.round() == wanted, f"calls to reach {wanted}")

    def close(self) -> None:
        self.process.close_input()
        assert self.process.wait() == 0


class LullLoad(Load):
    def __init__(self, fleet: Fleet, target: str) -> None:
        self._start(fleet, {"lull": [str(built("load-client"))]}, (target,))


def join(fleet: Fleet, url: str, **timings: str | None) -> Server:
    """Starts a server, and waits until it has registered."""
    server = fleet.serve("--register", url, port=0, **timings)
    server.process.wait_log(REGISTERED)
    return server


def leave(server: Server) -> None:
    server.signal()
    assert_left(server)


def assert_left(server: Server) -> None:
    report = server.report()
    assert (report.cancelled, report.aborted) == (0, 0)
    server.process.wait_log("drain-server: freed")
