"""Fixtures of the tests of limits."""
import pytest

pytest.register_assert_rewrite("limits.floods", "limits.honest", "limits.subject")

from drain.conftest import fleet, plain  # noqa: E402, F401
