"""Reaching Redis: logins, Sentinel, Redis Cluster and TLS, with real servers."""

from pathlib import Path

import pytest
import redis

from certificates import self_signed
from harness import RedisServer, free_port, json_lines, wait_for
from test_redis import LATE, OIL, OIL_AND_LATE, STORIES, ingest

SECRET = "s3cr/t@w:rd"


@pytest.fixture
def servers(tmp_path):
    """Starts further servers, and stops them afterwards."""
    started = []

    def start(*options, password=None, configuration=None):
        directory = tmp_path / f"redis-{len(started)}"
        directory.mkdir()
        server = RedisServer(directory, *options, password=password)
        if configuration:
            (directory / "redis.conf").write_text(configuration)
            script = directory / "start"
            script.write_text(f'#!/bin/sh\nexec "{server.program}" "{directory}/redis.conf" "$@"\n')
            script.chmod(0o755)
            server.program = script
        started.append(server)
        return server.start()

    yield start
    for server in started:
        server.stop()


def test_user_password_database_and_socket(tidings, servers, tmp_path):
    socket = tmp_path / "r.sock"
    server = servers("--unixsocket", socket, password="other")
    server.client.execute_command(
        "ACL", "SETUSER", "ann", "on", f">{SECRET}", "~tidings:*", "&tidings:*", "+@all", "-@admin"
    )
    (tmp_path / "password").write_text(SECRET + "\n")
    address = f"127.0.0.1:{server.port}"
    tidings.replay(STORIES)
    for database, options, env in [
        (1, [f"redis://ann:{SECRET}@{address}/1"], {}),
        (2, [f"unix://ann:@{socket}?db=2", "--redis-password-file", "password"], {}),
        (3, [f"redis://ann:@{address}/3"], {"TIDINGS_REDIS_PASSWORD": SECRET}),
    ]:
        tidings.run("watch", "add", "oil", "oil", "--redis", *options, env=env)
        assert server.client.info("keyspace")[f"db{database}"]["keys"] == 5


def test_a_wrong_password_is_named_and_never_shown(tidings, servers):
    server = servers(password="other")
    monitor = tidings.start("--redis", f"redis://:{SECRET}@127.0.0.1:{server.port}", "--verbose")
    monitor.wait_for_log("authentication failed")
    shown = [monitor.fetch(path) for path in ("/metrics", "/api/health", "/api/stats")]
    assert "s3cr" not in "".join([*shown, monitor.log])
    server.client.config_set("requirepass", SECRET)
    monitor.wait_for_log("publishing to Redis")


def test_an_unreachable_redis_fails_a_command_but_keeps_the_stories(tidings):
    url = f"redis://127.0.0.1:{free_port()}"
    done = tidings.run("replay", "-", "--redis", url, input=json_lines(STORIES), status=1)
    assert f"Redis at {url}: cannot connect" in done.stderr
    assert tidings.count() == len(STORIES)


def test_sentinel_failover(tidings, servers):
    master = servers("--repl-diskless-sync-delay", "0")
    replica = servers("--replicaof", "127.0.0.1", master.port)
    wait_for(lambda: replica.client.info("replication")["master_link_status"], "up")
    sentinel = servers(
        "--sentinel",
        configuration=f"sentinel monitor main 127.0.0.1 {master.port} 1\n"
        "sentinel down-after-milliseconds main 500\nsentinel failover-timeout main 1000\n",
    )
    url = f"redis+sentinel://127.0.0.1:{free_port()},127.0.0.1:{sentinel.port}/main"
    tidings.start("--redis", url, "--watch", "oil=oil")
    tidings.replay(STORIES)
    wait_for(lambda: replica.hourly("oil"), OIL)
    wait_for(
        lambda: [each["master-port"] for each in sentinel.client.sentinel_slaves("main")],
        [master.port],
    )
    master.stop()
    ingest(tidings, [LATE])
    wait_for(lambda: replica.hourly("oil"), OIL_AND_LATE)


def cluster_rows(node):
    try:
        return node.hourly("oil", "{tidings}")
    except redis.ResponseError:
        return None


def start_cluster(servers, seed_options=(), owner_options=(), owner_port=None):
    """Returns a node without slots, and the node that has them all."""
    buses = [free_port(), free_port()]
    seed, owner = nodes = [
        servers("--cluster-enabled", "yes", "--cluster-port", bus, *options)
        for bus, options in zip(buses, (seed_options, owner_options), strict=True)
    ]
    owner.client.execute_command("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
    seed.client.execute_command("CLUSTER", "MEET", "127.0.0.1", owner_port or owner.port, buses[1])
    for node in nodes:
        wait_for(
            lambda node=node: "cluster_state:ok" in node.client.execute_command("CLUSTER", "INFO")
        )
    return nodes


def test_cluster_is_followed_from_any_node_even_after_that_one_dies(tidings, servers):
    seed, owner = start_cluster(servers)
    tidings.replay(STORIES)
    untagged = tidings.start("--redis", owner.url)
    untagged.wait_for_log("hash tag")
    untagged.kill()

    tidings.start("--redis", seed.url, "--redis-prefix", "{tidings}", "--watch", "oil=oil")
    wait_for(lambda: cluster_rows(owner), OIL)
    seed.stop()
    owner.client.client_kill_filter(_type="normal")
    ingest(tidings, [LATE])
    wait_for(lambda: cluster_rows(owner), OIL_AND_LATE)


def tls_options(port, files, clients="no"):
    certificate, key = files
    return [
        *["--tls-port", port, "--tls-auth-clients", clients, "--tls-ca-cert-file", certificate],
        *["--tls-cert-file", certificate, "--tls-key-file", key],
    ]


def test_tls_checks_the_authority_and_the_name_and_never_falls_back(tidings, servers, tmp_path):
    files, port = self_signed(tmp_path, "IP:127.0.0.1"), free_port()
    server = servers(*tls_options(port, files))
    tidings.replay(STORIES, "--watch", "oil=oil")
    trust = f"?cacert={files[0]}"
    for url, complaint in [
        (f"rediss://127.0.0.1:{port}", "TLS failed: self-signed certificate"),
        (f"rediss://localhost:{port}{trust}", "the certificate is not for localhost"),
        (f"rediss://127.0.0.1:{server.port}{trust}", "TLS failed"),
    ]:
        monitor = tidings.spawn("run", "--listen", "127.0.0.1:0", "--redis", url)
        monitor.wait_for_log(complaint)
        monitor.kill()
    assert server.client.keys() == []
    tidings.run("watch", "add", "oil", "oil", "--redis", f"rediss://127.0.0.1:{port}{trust}")
    assert server.hourly("oil") == OIL


def test_tls_with_a_client_certificate_and_the_systems_authorities(tidings, servers, tmp_path):
    (certificate, key), port = self_signed(tmp_path, "DNS:localhost"), free_port()
    server = servers(*tls_options(port, (certificate, key), clients="yes"))
    system = {"SSL_CERT_FILE": certificate}
    tidings.replay(STORIES, "--watch", "oil=oil")
    anonymous = tidings.start("--redis", f"rediss://localhost:{port}", env=system)
    anonymous.wait_for_log("Redis at rediss://localhost")
    anonymous.kill()
    assert server.client.keys() == []
    url = f"rediss://localhost:{port}?cert={certificate}&key={key}"
    tidings.run("watch", "add", "oil", "oil", "--redis", url, env=system)
    assert server.hourly("oil") == OIL


@pytest.mark.parametrize("master_name", ["DNS:localhost", "IP:127.0.0.1", "DNS:other.invalid"])
def test_tls_checks_the_master_that_a_sentinel_names(tidings, servers, tmp_path, master_name):
    own = self_signed(tmp_path, "DNS:localhost,DNS:sentinel.invalid")
    theirs = self_signed(tmp_path, master_name)
    (tmp_path / "both.crt").write_text("".join(map(read_certificate, (own, theirs))))
    master_port, sentinel_port = free_port(), free_port()
    master = servers(*tls_options(master_port, theirs))
    servers(
        *["--sentinel", *tls_options(sentinel_port, own)],
        configuration=f"sentinel monitor main 127.0.0.1 {master_port} 1\n",
    )
    tidings.replay(STORIES, "--watch", "oil=oil")
    url = f"rediss+sentinel://localhost:{sentinel_port}/main?cacert={tmp_path}/both.crt"
    monitor = tidings.start("--redis", url)
    if "other" in master_name:
        monitor.wait_for_log("the certificate is not for 127.0.0.1")
        assert master.client.keys() == []
    else:
        wait_for(lambda: master.hourly("oil"), OIL)


def read_certificate(files):
    return Path(files[0]).read_text()


def test_tls_follows_a_clusters_redirection(tidings, servers, tmp_path):
    files, ports = self_signed(tmp_path, "DNS:localhost"), [free_port(), free_port()]
    options = [[*tls_options(port, files), "--tls-cluster", "yes"] for port in ports]
    _, owner = start_cluster(servers, *options, owner_port=ports[1])
    url = f"rediss://localhost:{ports[0]}?cacert={files[0]}"
    tidings.replay(STORIES, "--watch", "oil=oil", "--redis", url, "--redis-prefix", "{tidings}")
    assert cluster_rows(owner) == OIL
