"""Real registries on loopback, each seen and changed through its own tools."""
import abc
import json
import shutil
import ssl
import subprocess
import time
import urllib.request
from pathlib import Path
from signal import SIGCONT, SIGSTOP
from typing import Any
from urllib.parse import quote, urlencode

from support.paths import BUILD, missing, program
from support.ports import HOST, free_port
from support.process import PATIENCE_SECONDS, Process, Processes, wait_until
from support.tls import Tls

SERVICE = "orders"


def require_built_with(name: str) -> None:
    if f"#define HAVE_{name.upper()} 1" not in (BUILD / "config.h").read_text():
        missing(f"{name}, in this build,")


class Registry(abc.ABC):
    base: str

    def url(self, **parameters: object) -> str:
        return f"{self.base}?{urlencode(parameters, quote_via=quote)}".rstrip("?")

    @abc.abstractmethod
    def entries(self) -> dict[str, str]:
        """The live entries' addresses, by name."""

    def addresses(self) -> list[str]:
        return sorted(self.entries().values())

    @abc.abstractmethod
    def add(self, name: str, host: str, port: int) -> None:
        """An entry that someone else wrote, and that does not expire."""

    @abc.abstractmethod
    def remove(self, name: str) -> None: ...

    @abc.abstractmethod
    def kill(self) -> None: ...

    @abc.abstractmethod
    def start(self) -> None:
        """Starts it, empty, at the same place as before."""


class Folder(Registry):
    def __init__(self, processes: Processes, folder: Path) -> None:
        self.path = folder / "the registry" / SERVICE
        self.base = "dir://" + quote(str(self.path))
        self.path.mkdir(parents=True)

    def entries(self) -> dict[str, str]:
        found = {}
        for file in self.path.glob("[!.]*"):
            fields = dict(line.split("=") for line in file.read_text().splitlines())
            if time.time() - file.stat().st_mtime < float(fields.get("ttl", "inf")):
                found[file.name] = fields["address"]
        return found

    def add(self, name: str, host: str, port: int) -> None:
        self.put(name, f"address={host}:{port}\n".encode())

    def put(self, name: str, content: bytes) -> None:
        (self.path / ".new").write_bytes(content)
        (self.path / ".new").rename(self.path / name)

    def remove(self, name: str) -> None:
        (self.path / name).unlink()

    def kill(self) -> None:
        """A file takes the parent folder's place, so that no server can make the folder again."""
        def replace() -> bool:
            shutil.rmtree(self.path.parent, ignore_errors=True)
            self.path.parent.touch()
            return self.path.parent.is_file()

        wait_until(replace, "the folder to go")

    def start(self) -> None:
        self.path.parent.unlink()
        self.path.mkdir(parents=True, exist_ok=True)


class Daemon(Registry):
    members: list[Process]

    def freeze(self, member: int = 0) -> None:
        process = self.members[member]
        process.signal(SIGSTOP)
        wait_until(lambda: all("\nState:\tT" in status.read_text()
                               for status in Path(f"/proc/{process.pid}").glob("task/*/status")),
                   "every thread to stop")

    def thaw(self, member: int = 0) -> None:
        self.members[member].signal(SIGCONT)

    def kill(self) -> None:
        for member in self.members:
            member.kill()


class Etcd(Daemon):
    def __init__(self, processes: Processes, folder: Path, size: int = 1,
                 tls: Tls | None = None) -> None:
        require_built_with("jansson")
        self._processes, self._data, self._tls = processes, folder / "etcd", tls
        self.hosts = [f"{HOST}:{free_port()}" for _ in range(size)]
        self.base = f"etcd://{','.join(self.hosts)}/{SERVICE}"
        self.asked = 0  # the member that etcdctl talks to
        self.credentials: list[object] = []
        if tls:
            self.credentials = ["--cacert", tls.authority.certificate,
                                "--cert", tls.server.certificate, "--key", tls.server.key]
        self.start()

    def _client_url(self, member: int) -> str:
        return f"{'https' if self._tls else 'http'}://{self.hosts[member]}"

    def start(self) -> None:
        shutil.rmtree(self._data, ignore_errors=True)
        peers = [f"http://{HOST}:{free_port()}" for _ in self.hosts]
        flags: list[object] = [
            "--initial-cluster", ",".join(f"m{n}={peer}" for n, peer in enumerate(peers)),
            "--logger=zap", "--enable-grpc-gateway=false", "--bcrypt-cost=4"]
        if len(peers) == 1:
            flags += ["--heartbeat-interval=20", "--election-timeout=200"]
        if self._tls:
            flags += ["--cert-file", self._tls.server.certificate,
                      "--key-file", self._tls.server.key, "--client-cert-auth",
                      "--trusted-ca-file", self._tls.authority.certificate]
        self.members = [
            self._processes.start(
                program("etcd"), f"--name=m{n}", "--data-dir", self._data / str(n),
                "--listen-client-urls", self._client_url(n), "--listen-peer-urls", peer,
                "--advertise-client-urls", self._client_url(n),
                "--initial-advertise-peer-urls", peer, *flags)
            for n, peer in enumerate(peers)]
        for member in self.members:
            member.wait_log("serving client traffic")

    def ctl(self, *arguments: object, given: str = "") -> str:
        command = [program("etcdctl"), "--endpoints", self._client_url(self.asked),
                   f"--dial-timeout={PATIENCE_SECONDS}s", f"--command-timeout={PATIENCE_SECONDS}s",
                   *self.credentials, *arguments]
        return subprocess.check_output(list(map(str, command)), text=True, input=given)

    def values(self) -> dict[str, str]:
        lines = self.ctl("get", "--prefix", f"{SERVICE}/").splitlines()
        return {key.removeprefix(f"{SERVICE}/"): value
                for key, value in zip(lines[::2], lines[1::2])}

    def entries(self) -> dict[str, str]:
        return {name: json.loads(value)["Addr"] for name, value in self.values().items()}

    def add(self, name: str, host: str, port: int) -> None:
        self.ctl("put", f"{SERVICE}/{name}", json.dumps({"Addr": f"{host}:{port}"}))

    def remove(self, name: str) -> None:
        self.ctl("del", f"{SERVICE}/{name}")


class Consul(Daemon):
    def __init__(self, processes: Processes, folder: Path, tls: Tls | None = None,
                 token: str = "") -> None:
        require_built_with("curl")
        port = free_port()
        self._processes, self._file, self._token = processes, folder / "consul.json", token
        self._api = f"{'https' if tls else 'http'}://{HOST}:{port}/v1/"
        self.base = f"consul://{HOST}:{port}/{SERVICE}"
        self._context: ssl.SSLContext | None = None
        config: dict[str, Any] = {
            "bind_addr": HOST, "client_addr": HOST, "node_name": "node", "log_level": "info",
            "disable_update_check": True, "connect": {"enabled": False},
            "ports": {"http": -1, "https" if tls else "http": port, "dns": -1, "grpc": -1,
                      "serf_wan": -1, "serf_lan": free_port(), "server": free_port()}}
        if tls:
            config |= {"cert_file": str(tls.server.certificate), "key_file": str(tls.server.key),
                       "ca_file": str(tls.authority.certificate), "verify_incoming_https": True}
            self._context = ssl.create_default_context(cafile=tls.authority.certificate)
            self._context.load_cert_chain(*tls.server)
        if token:
            config |= {"primary_datacenter": "dc1", "acl": {
                "enabled": True, "default_policy": "deny",
                "tokens": {"master": token, "agent": token}}}
        self._file.write_text(json.dumps(config))
        self.start()

    def start(self) -> None:
        self.members = [
            self._processes.start(program("consul"), "agent", "-dev", "-config-file", self._file)]
        self.members[0].wait_log("Synced node info")

    def ask(self, path: str, method: str = "GET", body: object = None) -> Any:
        request = urllib.request.Request(
            self._api + path, json.dumps(body).encode() if body else None,
            {"X-Consul-Token": self._token}, method=method)
        with urllib.request.urlopen(request, timeout=PATIENCE_SECONDS,
                                    context=self._context) as answer:
            return json.loads(answer.read() or "null")

    def entries(self) -> dict[str, str]:
        services = [each["Service"] for each in self.ask(f"health/service/{SERVICE}?passing")]
        return {each["ID"]: f"{each['Address']}:{each['Port']}" for each in services}

    def add(self, name: str, host: str, port: int) -> None:
        self.ask("agent/service/register", "PUT",
                 {"ID": name, "Name": SERVICE, "Address": host, "Port": port})

    def remove(self, name: str) -> None:
        self.ask(f"agent/service/deregister/{name}", "PUT")
