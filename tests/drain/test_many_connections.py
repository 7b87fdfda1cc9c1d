"""A drain of many connections, each with a call in flight.

$LULL_TEST_CONNECTIONS sets how many; -rP shows the time that the drain took."""
import resource
import selectors

from drain.harness import OK, Report, sequences
from support.paths import scale
from support.process import PATIENCE_SECONDS

CONNECTIONS = scale("LULL_TEST_CONNECTIONS", 100)


def test_every_call_on_every_connection_ends_ok(fleet):
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    server = fleet.serve("--max-connections", CONNECTIONS + 1)
    selector = fleet.enter_context(selectors.DefaultSelector())
    chats = []
    for _ in range(CONNECTIONS):
        client = fleet.raw(server.address)
        chats.append(client.begin_chat())
        selector.register(client.socket, selectors.EVENT_READ, client)

    # Each client ends its call only after the final GOAWAY.
    server.signal()
    while selector.get_map():
        ready = selector.select(PATIENCE_SECONDS)
        assert ready
        for key, _ in ready:
            client, goaways = key.data, len(key.data.goaways)
            while client.read(timeout=0) and not client.closed:
                pass
            if goaways < 2 <= len(client.goaways):
                client.send_job(client.streams[1], end=True)
            if client.closed:
                selector.unregister(client.socket)
                client.close()

    assert [(chat.status, sequences(chat)) for chat in chats] == [(OK, [1, 2])] * CONNECTIONS
    assert server.report() == Report(completed=CONNECTIONS)
    fleet.audit()
    print(f"{CONNECTIONS} connections drained in {server.drain_seconds()} s")
