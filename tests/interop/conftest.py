"""Fixtures for the tests of calls."""
from collections.abc import Iterator

import pytest

pytest.register_assert_rewrite("interop")

from interop.programs import Programs  # noqa: E402
from support.process import Processes  # noqa: E402


@pytest.fixture
def programs(processes: Processes) -> Iterator[Programs]:
    with Programs(processes) as group:
        yield group
