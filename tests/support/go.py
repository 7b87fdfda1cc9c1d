"""Builds Go programs against the distribution's grpc-go, with no download."""
import fcntl
import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from support.paths import SOURCE, missing, program

SYSTEM_GOPATH = Path("/usr/share/gocode")


class GoBuilder:
    def __init__(self, gopath: Path) -> None:
        self._gopath = gopath

    def build(self, folder: str, protos: Sequence[str] = ()) -> Path:
        """Builds the main package in `folder`, a path from the top of the sources.

        The messages and stubs of `protos`, which are files under proto/, join that package."""
        if not (SYSTEM_GOPATH / "src/google.golang.org/grpc").is_dir():
            missing("grpc-go")
        package = self._gopath / "src" / folder
        package.mkdir(parents=True, exist_ok=True)
        binary = package / package.name
        with open(package / "lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not binary.exists():
                for source in (SOURCE / folder).glob("*.go"):
                    shutil.copyfile(source, package / source.name)
                if protos:
                    subprocess.run(
                        ["protoc", f"--plugin={program('protoc-gen-go')}", f"-I{SOURCE / 'proto'}",
                         f"--go_out=plugins=grpc,import_path=main:{package}", *protos], check=True)
                subprocess.run(
                    [program("go"), "build", "-ldflags=-s -w", "-o", binary], cwd=package,
                    env=os.environ | {"GO111MODULE": "off", "CGO_ENABLED": "0", "GOFLAGS": "",
                                      "GOPATH": f"{self._gopath}:{SYSTEM_GOPATH}"}, check=True)
        return binary
