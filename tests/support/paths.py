"""Where the tests find sources, built programs and other people's programs."""
import os
import shutil
from pathlib import Path
from typing import NoReturn

import pytest

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("LULL_BUILD", SOURCE / "build")).resolve()


def built(name: str) -> Path:
    """A program of this project: a name in tests/bin, or a path from the top of the build."""
    path = BUILD / name if "/" in name else BUILD / "tests/bin" / name
    if not path.exists():
        pytest.fail(f"{path} is missing: run make, or point $LULL_BUILD at the build folder")
    return path


def missing(what: str) -> NoReturn:
    """Skips the test. In CI, where nothing may be left out, fails it."""
    if os.environ.get("CI"):
        pytest.fail(f"{what} is not installed")
    pytest.skip(f"{what} is not installed")


def program(name: str) -> str:
    """The path of another project's program; see missing() if there is none."""
    search = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])
    return shutil.which(name, path=search) or missing(name)


def scale(variable: str, default: int) -> int:
    """A count that is small by default, and that the environment raises for a long run."""
    return int(os.environ.get(variable, default))
