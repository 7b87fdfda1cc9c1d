"""lull as its users have it: installed, and found through the environment."""
import fcntl
import os
import re
import shlex
from pathlib import Path

from support.commands import run
from support.paths import BUILD


def _configured(name: str) -> str:
    """A variable of lull's own build, whose compiler and sanitizers its users must share."""
    return re.findall(rf"^{name} = ?(.*)$", (BUILD / "Makefile").read_text(), re.M)[0]


def _install(stage: Path) -> None:
    run("make", "-C", BUILD, "install", f"DESTDIR={stage}")
    package = next(stage.rglob("lull.pc"))
    package.write_text(re.sub(r"^(\w+)=/", rf"\1={stage}/", package.read_text(), 0, re.M))


class Installation:
    """The build, staged in a folder away from its configured prefix by whoever asks first."""

    def __init__(self, stage: Path) -> None:
        with open(stage.with_suffix(".lock"), "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not stage.exists():
                _install(stage)
        libraries = next(stage.rglob("lull.pc")).parents[1]
        self.docs = next(stage.rglob("CHANGELOG.md")).parent
        self.env = {
            "PATH": f"{next(stage.rglob('lull-rpcgen')).parent}:{os.environ['PATH']}",
            "PKG_CONFIG_PATH": f"{libraries}/pkgconfig:{os.environ.get('PKG_CONFIG_PATH', '')}",
            "lull_DIR": f"{libraries}/cmake/lull", "LD_LIBRARY_PATH": str(libraries),
            "CC": _configured("CC"), "CFLAGS": f"{_configured('CFLAGS')} -O0",
            "LDFLAGS": _configured("LDFLAGS")}

    def compile(self, folder: Path, *arguments: object) -> None:
        """Runs the compiler in `folder`, with the flags that pkg-config gives."""
        command = " ".join(self.env[name] for name in ("CC", "CFLAGS", "LDFLAGS"))
        flags = run("pkg-config", "--cflags", "--libs", "lull", env=self.env)
        run(*shlex.split(command), *arguments, *shlex.split(flags), cwd=folder)
