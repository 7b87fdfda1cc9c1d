"""Fixtures for the tests that run real processes."""
import os
from collections.abc import Iterator
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

# The tests stay on loopback, whatever the developer's shell says, and start from lull's defaults.
for name in list(os.environ):
    if name.lower() in ("http_proxy", "https_proxy", "grpc_proxy") or "LULL_DRAIN_" in name:
        del os.environ[name]
os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"

from support.go import GoBuilder  # noqa: E402
from support.installation import Installation  # noqa: E402
from support.process import Processes  # noqa: E402
from support.tls import Tls  # noqa: E402


@pytest.fixture
def processes() -> Iterator[Processes]:
    """Starts programs. Afterwards none is left, and a sanitizer's report fails the test."""
    with Processes() as group:
        yield group


@pytest.fixture(scope="session")
def tls(tmp_path_factory: pytest.TempPathFactory) -> Tls:
    """A new authority, and a certificate from it for a server on loopback."""
    return Tls(tmp_path_factory.mktemp("tls"))


@pytest.fixture(scope="session")
def run_folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A temporary folder that all of this run's xdist workers share."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own


@pytest.fixture(scope="session")
def go(run_folder: Path) -> GoBuilder:
    """Builds Go programs, each once in a run."""
    return GoBuilder(run_folder / "go")


@pytest.fixture(scope="session")
def lull(run_folder: Path) -> Installation:
    """An installed copy of the build, made once in a run."""
    return Installation(run_folder / "stage")
