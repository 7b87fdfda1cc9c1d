"""Python messages and grpcio stubs for a .proto file, made at test time."""
import functools
import subprocess
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import grpc
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from support.paths import SOURCE

GRPC_PROTOS = Path("/usr/share/grpc-proto")


class Proto:
    """One file. Its top-level messages are attributes: `load("ledger.proto").Entry(id=1)`.

    Each has a pool of its own, and no module is generated, so names such as `grpc.health` clash
    with nothing."""

    def __init__(self, name: str, roots: tuple[Path, ...]) -> None:
        encoded = subprocess.run(
            ["protoc", *(f"-I{root}" for root in roots), "--include_imports", "-o/dev/stdout",
             name], check=True, stdout=subprocess.PIPE).stdout
        files = descriptor_pb2.FileDescriptorSet.FromString(encoded).file
        self._file = files[-1]
        self._pool = descriptor_pool.DescriptorPool()
        self._factory = message_factory.MessageFactory(self._pool)
        for file in files:
            self._pool.Add(file)

    def __getattr__(self, name: str) -> Any:
        try:
            message = self.message(self._full_name(name))
        except KeyError:
            raise AttributeError(name) from None
        setattr(self, name, message)
        return message

    def _full_name(self, name: str) -> str:
        return f"{self._file.package}.{name}".lstrip(".")

    def _methods(self, service: str) -> list[tuple[str, str, Any, Any]]:
        """Each method's name, grpcio's word for its kind, and its request and response types."""
        words = ("unary", "stream")
        found = next(each for each in self._file.service if each.name == service)
        return [(method.name, f"{words[method.client_streaming]}_{words[method.server_streaming]}",
                 self.message(method.input_type), self.message(method.output_type))
                for method in found.method]

    def message(self, full_name: str) -> Any:
        """The class of any message in the file or its imports."""
        return self._factory.GetPrototype(self._pool.FindMessageTypeByName(full_name.lstrip(".")))

    def stub(self, channel: Any, service: str) -> SimpleNamespace:
        """A client stub on a grpc or grpc.aio channel."""
        return SimpleNamespace(**{
            name: getattr(channel, kind)(f"/{self._full_name(service)}/{name}",
                                         request.SerializeToString, response.FromString)
            for name, kind, request, response in self._methods(service)})

    def handler(self, service: str, servicer: object) -> grpc.GenericRpcHandler:
        """For grpc.server(handlers=[...]): serves the methods that `servicer` has."""
        return grpc.method_handlers_generic_handler(self._full_name(service), {
            name: getattr(grpc, f"{kind}_rpc_method_handler")(
                getattr(servicer, name), request.FromString, response.SerializeToString)
            for name, kind, request, response in self._methods(service) if hasattr(servicer, name)})


@functools.cache
def load(name: str, *roots: Path) -> Proto:
    """Compiles a file under `roots`; by default under proto/, or else among gRPC's own."""
    own = SOURCE / "proto"
    return Proto(name, roots or (own if (own / name).exists() else GRPC_PROTOS,))
