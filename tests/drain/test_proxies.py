"""Rolling restarts behind HAProxy and nginx, with the settings that the manual gives.

$LULL_TEST_DEPLOYS sets the number of restarts."""
import os
import re
from collections import defaultdict

import pytest

from drain.host import documented
from drain.load import Load
from support.paths import program, scale
from support.ports import HOST, free_port

DEPLOYS = scale("LULL_TEST_DEPLOYS", 2)
FRONT, BACKENDS = 50050, [(50051, 9091), (50052, 9092)]


def start_haproxy(processes, folder, settings):
    (folder / "haproxy.cfg").write_text("global\n    maxconn 500\n" + settings)
    return processes.start(program("haproxy"), "-db", "-f", folder / "haproxy.cfg")


def start_nginx(processes, folder, settings):
    places = "".join(f"{kind}_temp_path {kind};\n"
                     for kind in ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"])
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid nginx.pid; {'user root;' * (os.geteuid() == 0)}\n"
        f"events {{}}\nhttp {{\naccess_log off;\n{places}{settings}}}\n")
    return processes.start(program("nginx"), "-e", "stderr", "-p", folder, "-c", "nginx.conf")


@pytest.mark.parametrize("name, start, timings", [
    ("haproxy", start_haproxy, {"quiet": None}),
    ("nginx", start_nginx, {"quiet": None, "max_redirect": "1500ms"})], ids=["haproxy", "nginx"])
def test_a_rolling_restart_loses_no_call(plain, go, tmp_path, name, start, timings):
    def serve(nth):
        port, admin = BACKENDS[nth]
        return plain.serve("--admin", f"{HOST}:{ports[admin]}", port=ports[port], **timings)

    ports = defaultdict(free_port)
    [settings] = documented(name)
    settings = re.sub(r"\b(5005|909)\d\b", lambda port: str(ports[int(port[0])]), settings)
    servers = [serve(0), serve(1)]
    start(plain.processes, tmp_path, settings).wait_listening(ports[FRONT])
    load = Load(plain, go, f"{HOST}:{ports[FRONT]}")

    for deploy in range(DEPLOYS):
        for server in servers:
            load.wait_reaching(server)
        servers[deploy % 2].signal()
        assert servers[deploy % 2].report().aborted == 0
        servers[deploy % 2] = serve(deploy % 2)
    print(f"{DEPLOYS} restarts, {load.finish()} calls")
