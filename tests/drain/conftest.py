"""Fixtures of the drain's tests."""
from collections.abc import Iterator
from pathlib import Path

import pytest

pytest.register_assert_rewrite("drain.harness", "drain.load")

from drain.harness import Fleet  # noqa: E402
from support.process import Processes  # noqa: E402


@pytest.fixture
def plain(processes: Processes, tmp_path: Path) -> Iterator[Fleet]:
    """A fleet in plaintext."""
    with Fleet(processes, tmp_path, None) as made:
        yield made


@pytest.fixture(params=["plaintext", "tls"])
def fleet(request: pytest.FixtureRequest, processes: Processes, tmp_path: Path) -> Iterator[Fleet]:
    """Runs the test in plaintext, and again over TLS."""
    tls = request.getfixturevalue("tls") if request.param == "tls" else None
    with Fleet(processes, tmp_path, tls) as made:
        yield made
