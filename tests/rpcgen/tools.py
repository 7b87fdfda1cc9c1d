"""Running the generator and compilers."""
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from support.paths import BUILD, SOURCE, built

PROTO = SOURCE / "proto"
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
INCLUDES = [f"-I{SOURCE}/lib/include", f"-I{BUILD}/proto"]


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


def rpcgen(*arguments: object, **options: Any) -> str:
    return run(built("rpcgen/lull-rpcgen"), *arguments, **options)


def write(folder: Path, files: Mapping[str, str | bytes]) -> None:
    """Writes {name: text} as proto3 files, and {name: bytes} as they are."""
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes)
                         else f'syntax = "proto3";\n{text}\n'.encode())


def contents(folder: Path) -> dict[str, bytes]:
    """Every file under a folder, as {name: bytes}."""
    return {str(path.relative_to(folder)): path.read_bytes()
            for path in folder.rglob("*") if path.is_file()}
