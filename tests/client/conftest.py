"""Fixtures for the tests of the client's channel."""
from collections.abc import Callable, Iterator
from typing import Any

import pytest

from client.rig import Client, Server
from support.process import Processes


@pytest.fixture
def new_server() -> Iterator[Callable[..., Server]]:
    made: list[Server] = []

    def make(*arguments: Any) -> Server:
        made.append(Server(*arguments))
        return made[-1]

    yield make
    for each in made:
        each.close()


@pytest.fixture
def server(new_server: Callable[..., Server]) -> Server:
    return new_server().listen()


@pytest.fixture
def new_client(processes: Processes) -> Iterator[Callable[..., Client]]:
    """Makes clients. Afterwards each must close its channel and exit cleanly."""
    made: list[Client] = []

    def make(target: str, **flags: object) -> Client:
        made.append(Client(processes, target, **flags))
        return made[-1]

    yield make
    for each in made:
        each.close()
