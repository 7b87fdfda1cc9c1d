"""The servers and clients that are compared: how each is built and started.

A server takes a mode, which says where Echo is answered: `loop`, `pool` or another `thread`. It
listens on 127.0.0.1:$PORT, with TLS if $TLS_CERTIFICATE and $TLS_KEY are set.

A client takes MODE TARGET REQUEST_FILE SECONDS COUNT, and fails at the first wrong reply.
  async     keeps COUNT calls in flight; prints the calls made and its CPU time, in nanoseconds
  blocking  makes one call at a time; prints each one's latency, in nanoseconds
  paced     starts COUNT calls a second; prints the same (lull only)
"""
import functools
import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from support.go import GoBuilder
from support.paths import BUILD, SOURCE, built
from support.ports import free_port
from support.process import Process
from support.tls import Tls

LULL, HYPER, CPP, GO = "lull", "hyper+prost", "gRPC C++", "grpc-go"
PEERS = SOURCE / "tests/bench/peers"

# What is measured has the first CPU, and what it talks to has the last.
CPUS = sorted(os.sched_getaffinity(0))
SERVER_CPU, CLIENT_CPU, BOTH_CPUS = f"{CPUS[0]}", f"{CPUS[-1]}", f"{CPUS[0]},{CPUS[-1]}"


class Failure(Exception):
    """A measurement that cannot be trusted, or not be made."""


def output(*command: object, cpus: str = "") -> str:
    """Runs a program to its end, on `cpus` if they are given."""
    words = ["taskset", "-c", cpus] * bool(cpus) + [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, timeout=600)
    if done.returncode != 0:
        raise Failure(f"{' '.join(words)} exited with {done.returncode}:\n{done.stderr}")
    return done.stdout


@functools.cache
def _make(peer: str) -> Path:
    folder = BUILD / "bench"
    folder.mkdir(exist_ok=True)
    output("make", "-s", "-C", folder, "-f", os.path.relpath(PEERS / "GNUmakefile", folder), peer)
    return folder / peer


class Programs:
    """Builds each peer when it is first needed. `folder` is for temporary files."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @functools.cached_property
    def tls(self) -> Tls:
        return Tls(self.folder)

    def path(self, name: str, role: str) -> Path:
        """The "server" or "client" of an implementation."""
        if name == LULL:
            return built(f"bench-{role}")
        if name == GO:
            return GoBuilder(self.folder / "go").build("tests/bench/peers/grpc-go", ["echo.proto"])
        return _make(f"{'hyper' if name == HYPER else 'grpc-cpp'}-{role}")

    @contextmanager
    def server(self, name: str, mode: str = "loop", tls: bool = False, cpus: str = SERVER_CPU,
               more_addresses: Sequence[str] = ()) -> Iterator[Process]:
        env: dict[str, object] = {"PORT": free_port()}
        if tls:
            env |= {"TLS_CERTIFICATE": self.tls.server.certificate, "TLS_KEY": self.tls.server.key}
        server = Process(["taskset", "-c", cpus, self.path(name, "server"), mode, *more_addresses],
                         env)
        try:
            server.wait_listening(int(more_addresses[-1].split(":")[1]) if more_addresses else None)
            yield server
        finally:
            crashed = not server.running
            server.kill()
            if crashed:
                raise Failure(f"{name}'s server exited with {server.wait()}:\n{server.log}")

    def client(self, name: str, mode: str, target: str, request: bytes, seconds: float,
               count: int = 1) -> list[int]:
        """The numbers that the client prints."""
        file = self.folder / "request"
        file.write_bytes(request)
        printed = output(self.path(name, "client"), mode, target, file, seconds, count,
                         cpus=CLIENT_CPU)
        return [int(word) for word in printed.split()]
