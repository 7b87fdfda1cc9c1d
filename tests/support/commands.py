"""Commands that run to their end, such as compilers."""
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]


def attempt(*command: object, cwd: Path | None = None,
            env: Mapping[str, str] = {}) -> subprocess.CompletedProcess[str]:
    """Runs a command to its end. An outer make's settings do not reach it."""
    own = {name: value for name, value in os.environ.items()
           if name not in ("MAKEFLAGS", "MAKELEVEL", "MFLAGS", "PROTOC")}
    return subprocess.run([str(word) for word in command], cwd=cwd, env={**own, **env},
                          stdin=subprocess.DEVNULL, capture_output=True, text=True,
                          errors="replace")


def run(*command: object, **options: Any) -> str:
    """As attempt(), but the command must succeed. Returns its output."""
    result = attempt(*command, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout
