"""Ports that no other test takes, even while nothing listens on them."""
import fcntl
import os
import random
import socket
import tempfile
import threading

HOST = "127.0.0.1"
# Below the ephemeral range, so that no client's socket takes one between two restarts.
PORTS = range(10000, 21000)

# Byte N of this file is locked by the process that owns port N, until that process ends.
_owners = os.open(os.path.join(tempfile.gettempdir(), f"lull-test-ports-{os.getuid()}"),
                  os.O_WRONLY | os.O_CREAT, 0o600)
_untried = random.sample(PORTS, len(PORTS))
_lock = threading.Lock()


def free_port() -> int:
    """A TCP port on loopback, reserved for this process."""
    with _lock:
        while True:
            port = _untried.pop()
            try:
                fcntl.lockf(_owners, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, port)
                with socket.socket() as probe:
                    probe.bind((HOST, port))
            except OSError:
                continue
            return port
