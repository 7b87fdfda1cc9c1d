"""What the tests of a server on its host share: the admin port, and the manual's settings."""
import contextlib
import http.client
import os
import re
import resource
from collections.abc import Iterator

from drain.harness import Server
from support.paths import SOURCE
from support.ports import HOST
from support.process import PATIENCE_SECONDS

SAMPLE = re.compile(r'([a-z_]+(?:\{(?:[a-z]+="(?:[^"\\]|\\.)*",?)+\})?) (\d+(?:\.\d+)?)')


def fetch(port: int, path: str, method: str = "GET") -> tuple[int, str]:
    with contextlib.closing(http.client.HTTPConnection(HOST, port, PATIENCE_SECONDS)) as link:
        link.request(method, path)
        response = link.getresponse()
        return response.status, response.read().decode()


def metrics(port: int) -> dict[str, float]:
    """The samples by name and labels, without the prefix that all of them have."""
    status, text = fetch(port, "/metrics")
    assert status == 200
    samples = {}
    for line in text.splitlines():
        if not line.startswith("#"):
            sample = SAMPLE.fullmatch(line)
            assert sample and line.startswith("lull_server_"), line
            samples[sample[1].removeprefix("lull_server_")] = float(sample[2])
    return samples


def documented(language: str) -> list[str]:
    """The code blocks of docs/deploying.md in one language."""
    page = (SOURCE / "docs/deploying.md").read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", page, re.MULTILINE | re.DOTALL)


@contextlib.contextmanager
def out_of_descriptors(server: Server) -> Iterator[None]:
    """Lowers the server's limit to the first number that it does not use."""
    pid = server.process.pid
    used = set(map(int, os.listdir(f"/proc/{pid}/fd")))
    usual = resource.prlimit(pid, resource.RLIMIT_NOFILE)
    first_free = min(set(range(len(used) + 1)) - used)
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (first_free, usual[1]))
    yield
    if server.process.running:
        resource.prlimit(pid, resource.RLIMIT_NOFILE, usual)
