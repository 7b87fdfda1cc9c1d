"""A test's usual TLS set-up: one authority, a server on loopback, and clients that trust it."""
import ssl
from pathlib import Path

import grpc

from support.certificates import Authority


class Tls:
    def __init__(self, folder: Path) -> None:
        self.authority = Authority(folder)
        self.server = self.authority.issue("server")

    def client_context(self) -> ssl.SSLContext:
        """For a raw client."""
        context = ssl.create_default_context(cafile=self.authority.certificate)
        context.set_alpn_protocols(["h2"])
        return context

    def channel_credentials(self) -> grpc.ChannelCredentials:
        """For a grpcio client."""
        return grpc.ssl_channel_credentials(self.authority.certificate.read_bytes())

    def server_credentials(self) -> grpc.ServerCredentials:
        """For a grpcio server."""
        return grpc.ssl_server_credentials(
            [(self.server.key.read_bytes(), self.server.certificate.read_bytes())])
