"""What Redis shows, through the command line, with real servers."""

import json
import signal
import subprocess

import pytest
import redis

from harness import RedisServer, free_port, json_lines, story, wait_for

NINE = "2023-10-01T09:00:00Z"
TEN = "2023-10-01T10:00:00Z"
SEPTEMBER = "2023-09-30T23:00:00Z"
STORIES = [
    story("Oil profits soar"),
    story("Gas falls", mediaSource="Post"),
    story("Oil collapses", "2023-10-01 10:05:00", mediaSource="Post"),
    story("Old oil", "2023-09-30 23:59:59"),
]
OIL = {SEPTEMBER: (1, 1), NINE: (1, 2), TEN: (1, 1)}
LATE = story("Late oil", "2023-10-01 09:15:00")
OIL_AND_LATE = {**OIL, NINE: (2, 3)}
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


def ingest(tidings, records, *arguments):
    """Replays into a running monitor, whether or not Redis can follow."""
    tidings.run("replay", "-", *arguments, input=json_lines(records), status=None)


def stream_of(server, watch):
    entries = server.client.xrange(f"tidings:stream:{watch}")
    return [(int(id.split("-")[0]), int(row["hits"]), int(row["total"])) for id, row in entries]


def test_commands_leave_redis_right_with_no_monitor(tidings, redis_server):
    client, url = redis_server.client, ("--redis", redis_server.url)
    tidings.replay(STORIES, "--watch", "oil=oil", *url)
    assert client.hgetall("tidings:watches") == {"oil": "oil"}
    assert stream_of(redis_server, "oil") == [
        (1696114800000, 1, 1),
        (1696150800000, 1, 2),
        (1696154400000, 1, 1),
    ]
    assert client.hget("tidings:status", "caught_up") == "1"
    assert not client.exists("tidings:lease")
    asked = [row for row in tidings.rows("ratio", "oil", "--tone") if row["total"]]
    assert len(asked) == len(OIL)
    for row in asked:
        held = json.loads(client.hget("tidings:hourly:oil", row["time"]))
        assert held == pytest.approx({key: row[key] for key in held}, abs=1e-4)
        assert list(held) == ["hits", "total", "ratio", "tone"]

    tidings.run("watch", "add", "post", "oil", "--where", "source:Post", *url)
    assert redis_server.hourly("post") == {NINE: (0, 1), TEN: (1, 1)}
    tidings.run("watch", "rm", "post", *url)
    assert client.keys("*post") == []
    tidings.run("prune", "--before", "2023-10", *url)
    assert redis_server.hourly("oil") == {NINE: (1, 2), TEN: (1, 1)}
    assert len(stream_of(redis_server, "oil")) == 2


def test_prefix_and_retention(tidings, redis_server):
    options = ("--redis", redis_server.url, "--redis-prefix", "news", "--redis-retain", "2h")
    tidings.replay(STORIES, "--watch", "oil=oil", *options)
    assert redis_server.hourly("oil", "news") == {NINE: (1, 2), TEN: (1, 1)}
    assert all(key.startswith("news:") for key in redis_server.client.scan_iter())


def test_changed_rows_are_announced(tidings, redis_server):
    tidings.replay(STORIES)
    tidings.start("--redis", redis_server.url, "--watch", "oil=oil")
    wait_for(lambda: redis_server.client.hget("tidings:status", "caught_up"), "1")
    listener = redis_server.client.pubsub()
    listener.subscribe("tidings:updates")
    assert wait_for(listener.get_message)["type"] == "subscribe"
    for record, expected in [
        (LATE, (NINE, 2, 3, pytest.approx(2 / 3))),
        ({**STORIES[2], "delFlag": 1}, (TEN, 0, 0, None)),
    ]:
        tidings.replay([record])
        row = json.loads(wait_for(listener.get_message)["data"])
        assert row["watch"] == "oil"
        assert (row["time"], row["hits"], row["total"], row["ratio"]) == expected
    assert redis_server.hourly("oil") == {SEPTEMBER: (1, 1), NINE: (2, 3)}


def test_an_outage_and_an_emptied_redis_are_put_right(tidings, redis_server):
    monitor = tidings.start("--redis", redis_server.url, "--watch", "oil=oil")
    tidings.replay(STORIES)
    redis_server.stop()
    monitor.wait_for_log(r"Redis at redis://127.0.0.1:\d+: cannot connect")
    ingest(tidings, [LATE])
    assert tidings.count("oil") == 4
    redis_server.start()
    wait_for(lambda: redis_server.hourly("oil"), OIL_AND_LATE)
    redis_server.client.flushall()
    wait_for(lambda: redis_server.hourly("oil"), OIL_AND_LATE)
    redis_server.client.delete("tidings:hourly:oil", "tidings:status")
    wait_for(lambda: redis_server.hourly("oil"), OIL_AND_LATE)


def test_a_full_redis_is_named_and_filled_once_there_is_room(tidings, redis_server):
    monitor = tidings.start("--redis", redis_server.url, "--watch", "oil=oil")
    redis_server.client.config_set("maxmemory", 1)
    monitor.wait_for_log("OOM.*--redis-retain")
    ingest(tidings, STORIES)
    redis_server.client.config_set("maxmemory", 0)
    wait_for(lambda: redis_server.hourly("oil"), OIL)


def test_a_standby_takes_over_and_a_thawed_publisher_writes_nothing(tidings, redis_server):
    options = ("--redis", redis_server.url, "--watch", "oil=oil")
    other = ("--data", tidings.directory / "other")
    tidings.replay(STORIES)
    tidings.replay([*STORIES, LATE], *other)
    first = tidings.start(*options)
    wait_for(lambda: redis_server.hourly("oil"), OIL)
    tidings.start(*options, *other).wait_for_log("standing by")
    assert redis_server.hourly("oil") == OIL
    first.process.send_signal(signal.SIGSTOP)
    redis_server.client.pexpire("tidings:lease", 1)
    wait_for(lambda: redis_server.hourly("oil"), OIL_AND_LATE)
    first.process.send_signal(signal.SIGCONT)
    first.wait_for_log("standing by")
    first.stop()
    assert redis_server.hourly("oil") == OIL_AND_LATE
    assert redis_server.client.exists("tidings:lease")


def test_a_restart_after_a_kill_takes_its_own_lease(tidings, redis_server):
    options = ("--redis", redis_server.url, "--watch", "oil=oil")
    monitor = tidings.start(*options)
    tidings.replay(STORIES)
    monitor.kill()
    assert redis_server.client.persist("tidings:lease")
    tidings.replay([LATE], *options)
    assert redis_server.hourly("oil") == OIL_AND_LATE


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
        assert server.client.info("keyspace")[f"db{database}"]["keys"] == 4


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


def test_cluster_is_followed_from_any_node_even_after_that_one_dies(tidings, servers):
    buses = [free_port(), free_port()]
    seed, owner = nodes = [servers("--cluster-enabled", "yes", "--cluster-port", b) for b in buses]
    owner.client.execute_command("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
    seed.client.execute_command("CLUSTER", "MEET", "127.0.0.1", owner.port, buses[1])
    for node in nodes:
        wait_for(
            lambda node=node: "cluster_state:ok" in node.client.execute_command("CLUSTER", "INFO")
        )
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


def test_tls_checks_the_authority_and_the_name_or_is_refused(tidings, servers, tmp_path):
    certificate, key, port = tmp_path / "certificate.pem", tmp_path / "key.pem", free_port()
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=redis"]
        + ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate],
        capture_output=True,
        check=True,
    )
    server = servers(
        *["--tls-port", port, "--tls-auth-clients", "no"],
        *["--tls-cert-file", certificate, "--tls-key-file", key],
    )
    tidings.replay(STORIES)

    def publish(url, status):
        return tidings.run("watch", "add", "oil", "oil", "--redis", url, status=status)

    untrusted = publish(f"rediss://127.0.0.1:{port}", None)
    if untrusted.returncode == 2:
        assert "needs hiredis 1.0" in untrusted.stderr
        return
    assert "TLS failed" in untrusted.stderr
    assert "mismatch" in publish(f"rediss://localhost:{port}?cacert={certificate}", 1).stderr
    assert not server.hourly("oil")
    publish(f"rediss://127.0.0.1:{port}?cacert={certificate}", 0)
    assert server.hourly("oil") == OIL
