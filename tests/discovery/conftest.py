"""Fixtures of the discovery tests."""
from pathlib import Path

import pytest

pytest.register_assert_rewrite("discovery.ends", "discovery.registries")

from discovery.registries import Consul, Etcd, Folder, Registry  # noqa: E402
from drain.conftest import plain  # noqa: E402, F401
from support.process import Processes  # noqa: E402


@pytest.fixture(autouse=True)
def no_token(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delenv("CONSUL_HTTP_TOKEN", raising=False)


@pytest.fixture(params=[Folder, Etcd, Consul], ids=["dir", "etcd", "consul"])
def registry(request: pytest.FixtureRequest, processes: Processes, tmp_path: Path) -> Registry:
    """Runs the test with each registry."""
    made: Registry = request.param(processes, tmp_path)
    return made


@pytest.fixture(params=[Etcd, Consul], ids=["etcd", "consul"])
def daemon(request: pytest.FixtureRequest, processes: Processes, tmp_path: Path) -> Registry:
    """Runs the test with each registry that is a process."""
    made: Registry = request.param(processes, tmp_path)
    return made
