"""Certificate authorities and certificates, made at test time with the openssl command.

    ca = Authority(tmp_path)
    server = ca.issue("server")                                  # localhost, 127.0.0.1 and ::1
    client = ca.issue("client", ["URI:spiffe://example/client"])
    ca.certificate, server.certificate, server.key               # paths of PEM files

As a program, it makes the set that the unit tests use in the folder given.
"""

import subprocess
import sys
from pathlib import Path
from typing import NamedTuple, Optional, Sequence, Union

LOOPBACK = ("DNS:localhost", "IP:127.0.0.1", "IP:::1")
ELLIPTIC = ("ec", "-pkeyopt", "ec_paramgen_curve:P-256")
RSA = ("rsa:2048",)


class Identity(NamedTuple):
    certificate: Path
    key: Path


def _openssl(*arguments: Union[str, Path], stdin: bytes = b"") -> bytes:
    done = subprocess.run(["openssl", *arguments], input=stdin, capture_output=True)
    if done.returncode != 0:
        raise RuntimeError(done.stderr.decode())
    return done.stdout


def _make(folder: Path, name: str, issuer: Optional["Authority"], extensions: Sequence[str],
          days: int = 30, key_type: Sequence[str] = ELLIPTIC) -> Identity:
    made = Identity(folder / f"{name}.pem", folder / f"{name}.key")
    request = _openssl("req", "-new", "-config", "/dev/null", "-utf8", "-subj", f"/CN={name}",
                       "-newkey", *key_type, "-noenc", "-keyout", made.key,
                       *(word for extension in extensions for word in ("-addext", extension)))
    signer: Sequence[Union[str, Path]] = (
        ["-CA", issuer.certificate, "-CAkey", issuer.key] if issuer else ["-key", made.key])
    signed = _openssl("x509", "-req", "-copy_extensions", "copy", "-days", str(days), *signer,
                      stdin=request)
    made.certificate.write_bytes(signed + (issuer.intermediates if issuer else b""))
    return made


class Authority:
    """A root, or with `parent` an intermediate. Its files are named after it, in `folder`."""

    def __init__(self, folder: Union[str, Path], name: str = "ca",
                 parent: Optional["Authority"] = None) -> None:
        self.folder = Path(folder)
        self.certificate, self.key = _make(
            self.folder, name, parent,
            ["basicConstraints=critical,CA:TRUE", "keyUsage=critical,keyCertSign"])
        self.intermediates: bytes = self.certificate.read_bytes() if parent else b""

    def issue(self, name: str, names: Sequence[str] = LOOPBACK, days: int = 30,
              key_type: Sequence[str] = ELLIPTIC) -> Identity:
        """A chain for either end, with common name `name`. With `days` at -1 it has expired."""
        extensions = ["extendedKeyUsage=serverAuth,clientAuth"]
        if names:
            extensions.append("subjectAltName=" + ",".join(names))
        return _make(self.folder, name, self, extensions, days, key_type)


def make_unit_test_set(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    ca = Authority(folder)
    server = ca.issue("server")
    ca.issue("client", ["IP:10.0.0.1", "DNS:client.test", "email:a@b.test", "URI:spiffe://test/c"])
    ca.issue("nameless", [])
    ca.issue("expired", days=-1)
    ca.issue("rsa", key_type=RSA)
    Authority(folder, "intermediate", ca).issue("chained", ["DNS:*.wild.test"])
    Authority(folder, "other-ca").issue("stranger")
    _openssl("pkey", "-in", server.key, "-aes128", "-passout", "pass:secret",
             "-out", folder / "encrypted.key")


if __name__ == "__main__":
    make_unit_test_set(Path(sys.argv[1]))
