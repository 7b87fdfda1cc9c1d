"""TLS, passwords and tokens. No secret may reach a log."""
import pytest

from discovery.ends import REGISTERED, Follower, join, leave
from discovery.registries import SERVICE, Consul, Etcd, require_built_with
from support.certificates import Authority
from support.paths import built
from support.ports import free_port

SECRET, WRONG = "hush/@:?&#%+1", "hush-wrong"
ESCAPED = "hush%2F%40%3A%3F%26%23%25+1"


@pytest.fixture(autouse=True)
def no_secret_is_logged(processes):
    yield
    for process in processes.started:
        if process.command[0].endswith(("drain-server", "peer-client")):
            assert "hush" not in process.log


def assert_works(fleet, registry, url):
    server = join(fleet, url, withdraw="60s")
    assert registry.addresses() == [server.address]
    follower = Follower(fleet, url)
    follower.wait_reaching(server)
    follower.close()
    leave(server)
    assert registry.addresses() == []


def assert_refused(fleet, url, why):
    server = fleet.serve("--register", url)
    server.process.wait_log(f"cannot register at .*(?i:{why})")
    leave(server)
    assert not server.process.find_log(REGISTERED)


@pytest.mark.parametrize("kind", [Etcd, Consul])
def test_tls_checks_both_ends(plain, tmp_path, tls, kind):
    registry = kind(plain.processes, tmp_path, tls=tls)
    files = {"ca_file": tls.authority.certificate, "certificate_file": tls.server.certificate,
             "key_file": tls.server.key}
    assert_works(plain, registry, registry.url(**files))
    assert_works(plain, registry, registry.url(**files, server_name="localhost"))
    assert_refused(plain, registry.url(**files, server_name="other.test"), "certificate")
    assert_refused(plain, registry.url(**files | {"ca_file": Authority(tmp_path).certificate}),
                   "certificate")
    assert_refused(plain, registry.url(tls="true"), "certificate")
    assert_refused(plain, registry.url(ca_file=tls.authority.certificate), "")
    assert_refused(plain, registry.url(), "")


def test_etcd_takes_a_password_and_tokens_are_renewed(plain, tmp_path):
    etcd = Etcd(plain.processes, tmp_path)
    url = etcd.url().replace("//", f"//app:{ESCAPED}@")
    assert_works(plain, etcd, url)  # while authentication is off
    for command in ("user add root:root", "user grant-role root root", "role add app",
                    f"user add app --new-user-password {SECRET}",
                    f"role grant-permission app --prefix readwrite {SERVICE}/",
                    "user grant-role app app", "auth enable"):
        etcd.ctl(*command.split())
    etcd.credentials = ["--user", "root:root"]
    assert_works(plain, etcd, url)
    assert_refused(plain, etcd.url(), "user name is empty|permission denied")
    assert_refused(plain, url.replace(ESCAPED, WRONG), "authentication failed")
    assert_refused(plain, url.replace(SERVICE, "other"), "permission denied")

    file = tmp_path / "pass word"
    file.write_text(f"\ufeff{SECRET}\r\n")
    url = etcd.url(password_file=file, ttl=60).replace("//", "//app@")
    server = join(plain, url, withdraw="60s")
    # A new password voids the user's tokens.
    file.write_text(WRONG)
    etcd.ctl("user", "passwd", "app", "--interactive=false", given=WRONG)
    leave(server)
    assert etcd.addresses() == []


def test_consul_takes_a_token(plain, tmp_path, monkeypatch):
    consul = Consul(plain.processes, tmp_path, token="root")
    rules = f'service "{SERVICE}" {{policy = "write"}} node_prefix "" {{policy = "read"}}'
    consul.ask("acl/policy", "PUT", {"Name": "app", "Rules": rules})
    token = consul.ask("acl/token", "PUT", {"Policies": [{"Name": "app"}]})["SecretID"]
    assert_works(plain, consul, consul.url(token=token))
    assert_refused(plain, consul.url(), "HTTP 403")
    assert_refused(plain, consul.url(token=WRONG), "HTTP 403")

    file = tmp_path / "token"
    file.write_text(WRONG)
    server = plain.serve("--register", consul.url(token_file=file), withdraw="60s")
    server.process.wait_log("HTTP 403")
    file.write_text(token + "\n")
    server.process.wait_log(REGISTERED)
    leave(server)

    monkeypatch.setenv("CONSUL_HTTP_TOKEN", token)
    assert_works(plain, consul, consul.url())
    assert all(token not in process.log for process in plain.processes.started[1:])


@pytest.mark.parametrize("parameter", ["ca_file", "token_file"])
def test_a_missing_file_is_named_at_set_up(processes, tmp_path, parameter):
    require_built_with("curl")
    url = f"consul://127.0.0.1:{free_port()}/a?{parameter}={tmp_path}/missing"
    server = processes.start(built("drain-server"), "--register", url)
    assert server.wait() == 1
    server.wait_log(f"{tmp_path}/missing.*No such file")
