"""Three nodes on loopback with the real broker. Whatever happens to them, they equal one node."""

import http.client
import json
import re
import time
import urllib.error
import urllib.request

import pytest

from harness import TIMEOUT, free_port, json_lines, story, wait_for
from model import WATCHES, Model

SHARDS = 6
QUICK = ["-X", "session.timeout.ms=3000", "-X", "transaction.timeout.ms=3000"]
QUESTIONS = [
    ("ratio", {"q": ["oil", '"rate cut"'], "by": "1d", "tone": "true"}),
    ("ratio", {"q": "gas", "by": "1mo", "split": "source"}),
    ("ratio", {"q": "gas", "by": "1d", "distinct": "true", "tone": "true"}),
    ("count", {"q": "oil", "split": "source", "distinct": "true", "tone": "true"}),
    ("ratio", {"watches": "true", "by": "1d", "rolling": "3d", "tz": "Asia/Kolkata"}),
    ("stats", {"by": "day"}),
    ("top", {}),
    ("top", {"q": "oil", "sort": "distinctive"}),
    ("trending", {}),
    ("storylines", {"members": "true", "limit": "0"}),
    ("spikes", {"q": "storm"}),
]


def answer(monitor, command, **parameters):
    """A query's rows, or the message of a 503."""
    try:
        return monitor.get(f"/api/{command}", **parameters)
    except urllib.error.HTTPError as refusal:
        assert refusal.code == 503
        return json.load(refusal)["error"]


class Scene:
    """A cluster, and a single monitor on the same topic to compare it with."""

    def __init__(self, tidings, kafka, redis_server):
        self.tidings, self.kafka, self.redis = tidings, kafka, redis_server
        self.topic = kafka.new_topic(4)
        self.model = Model(seed=8)
        self.options = [*kafka.reading(self.topic), "--redis", redis_server.url]
        self.options += [f"--watch={name}={query}" for name, (query, _) in WATCHES.items()]
        self.alone = tidings.start(*self.options, "--data", "alone", "--redis-prefix", "alone")

    def join(self, *options):
        cluster = ["--cluster", "--shards", SHARDS, "--flush-every", "1h"]
        return self.tidings.start(*self.options, *cluster, *QUICK, *options)

    def produce(self, count=600):
        self.kafka.produce(self.topic, [self.model.record() for _ in range(count)])

    def shards(self, node):
        partitions = node.get("/api/health")[0]["partitions"]
        return {each["partition"] for each in partitions if each["topic"] != self.topic}

    def settle(self, *nodes):
        """Waits until the nodes have equal shares of all the shards."""
        wait_for(
            lambda: [len(self.shards(each)) for each in nodes], [SHARDS // len(nodes)] * len(nodes)
        )

    def exported(self, node):
        lines = answer(node, "export")
        return lines if isinstance(lines, str) else sorted(lines, key=lambda each: each["newsUrl"])

    def keys(self, prefix):
        client = self.redis.client
        return [client.hgetall(f"{prefix}:watches")] + [
            (
                client.hgetall(f"{prefix}:hourly:{name}"),
                [row for _, row in client.xrange(f"{prefix}:stream:{name}")],
            )
            for name in WATCHES
        ]

    def check(self, *nodes):
        records = [record for _, record in sorted(self.model.stories().items())]
        for node in (self.alone, *nodes):
            wait_for(lambda node=node: self.exported(node), records)
        for command, parameters in QUESTIONS:
            expected = answer(self.alone, command, **parameters)
            assert [answer(node, command, **parameters) for node in nodes] == [expected] * len(
                nodes
            )
        for name, (_, matches) in WATCHES.items():
            wait_for(lambda name=name: self.redis.hourly(name), self.model.hourly(matches))
        wait_for(lambda: self.keys("tidings") == self.keys("alone"))


@pytest.fixture
def scene(tidings, real_kafka, redis_server):
    return Scene(tidings, real_kafka, redis_server)


def test_joining_leaving_dying_and_freezing_change_no_answer(scene):
    scene.produce()
    scene.kafka.produce(scene.topic, ["broken"])
    first = scene.join()
    scene.check(first)

    second, third = scene.join(), scene.join()
    scene.produce()
    scene.settle(first, second, third)
    scene.produce()
    scene.check(first, second, third)

    second.stop()
    scene.produce()
    scene.check(first, third)
    scene.settle(first, third)

    scene.produce()
    scene.check(first, third)
    known = len(scene.model.stories())
    first.kill()
    refusal = answer(third, "count", q="*")
    assert refusal == [{"hits": known, "total": known, "ratio": 1}] or "shard " in refusal
    scene.produce()
    scene.check(third)

    first, second = scene.join(), scene.join()
    scene.settle(first, second, third)
    scene.produce()
    third.freeze()
    scene.settle(first, second)
    scene.produce()
    scene.check(first, second)
    third.thaw()
    scene.check(third)
    scene.settle(first, second, third)
    scene.produce()
    scene.check(first, second, third)

    for node in (first, second, third):
        node.stop()
    assert scene.tidings.count() == len(scene.model.stories())
    assert scene.tidings.rows("stats")[0]["rejected"] == 1
    scene.tidings.run("check")


@pytest.mark.kills_broker
def test_with_the_broker_dead_in_mid_stream_a_node_stops_and_the_other_loses_nothing(scene):
    first, second = scene.join(), scene.join()
    scene.settle(first, second)
    scene.produce(3000)
    scene.kafka.halt()
    try:
        first.stop()
    finally:
        scene.kafka.start()
    scene.check(second)


def test_a_silent_shard_is_named_and_never_left_out(scene):
    long_session = ["-X", "session.timeout.ms=45000"]
    first, second = scene.join(*long_session), scene.join(*long_session)
    scene.settle(first, second)
    scene.produce()
    scene.check(first, second)
    silent = min(scene.shards(second))
    second.freeze()
    assert (
        answer(first, "count", q="*") == f"shard {silent}: its node, {second.url}, does not answer"
    )
    assert f"shard {silent}" in first.get("/api/health")[0]["problems"][0]
    assert f"shard {silent}" in scene.tidings.run("count", "*", status=1).stderr
    overview = scene.tidings.run("watch", "overview", "--server", first.url)
    assert f"may be out of date: shard {silent}" in overview.stderr
    second.thaw()
    scene.check(first, second)


def test_commands_work_on_a_running_and_on_a_stopped_cluster(scene):
    tidings = scene.tidings
    first, second = scene.join(), scene.join("--token", "only-for-users")
    wait_for(lambda: len(scene.shards(first)), SHARDS // 2)
    old = [story(f"archived oil {number}", "2020-01-05 10:00:00") for number in range(50)]
    assert tidings.replay([*old, {"title": "no time"}], status=3)["added"] == 50
    assert tidings.replay(old)["unchanged"] == 50
    live = json_lines(story(f"fresh oil {number}") for number in range(20))
    assert tidings.rows("ingest", "--server", first.url, input=live)[0]["added"] == 20
    assert first.get("/api/count", q="oil")[0]["hits"] == tidings.count("oil") == 70

    tidings.run("watch", "add", "old", "archived", "--server", first.url)
    listed = tidings.rows("watch", "ls", "--server", second.url, "--token", "only-for-users")
    assert "old" in [row["name"] for row in listed]
    wait_for(lambda: scene.redis.hourly("old").get("2020-01-05T10:00:00Z"), (50, 50))

    assert tidings.rows("snapshot", "backup")[0]["stories"] == 70
    assert tidings.rows("prune", "--before", "2021-01")[0]["stories"] == 50
    wait_for(lambda: scene.redis.hourly("old"), {"2023-10-01T09:00:00Z": (0, 20)})
    tidings.run("compact")
    assert (tidings.count(), tidings.count("*", "--data", "backup")) == (20, 70)

    first.kill()
    second.kill()
    assert tidings.replay(old)["added"] == 50
    assert tidings.count() == 70
    shards = [tidings.count("*", "--data", path) for path in sorted(tidings.data.glob("shard-*"))]
    assert (len(shards), sum(shards)) == (SHARDS, 70)


def test_a_spike_is_raised_once_and_known_to_every_node(scene):
    first, second = scene.join(), scene.join()
    scene.settle(first, second)
    now = int(time.time())
    scene.tidings.replay(story(f"calm {n}", now - 3 * 3600 - n * 600) for n in range(1500))
    for node in (first, second):
        wait_for(lambda node=node: node.get("/api/health")[0]["ready"])
        wait_for(lambda node=node: node.get("/api/watch/overview")[0]["total"])
    burst = [story(f"oil shock {n}", now, mediaSource=f"Source {n}") for n in range(12)]
    scene.kafka.produce(scene.topic, burst)
    [alert] = wait_for(lambda: first.get("/api/alerts"))
    wait_for(lambda: second.get("/api/alerts"), [alert])
    wait_for(lambda: scene.redis.client.xlen("tidings:alerts"), 1)


def test_counts_pages_and_watches_read_no_other_nodes_segments(scene):
    first, second = scene.join(), scene.join()
    scene.settle(first, second)
    for node in (first, second):
        wait_for(lambda node=node: node.get("/api/health")[0]["ready"])
    old = [story(f"oil {n}", f"2020-01-05 10:00:{n:02}") for n in range(60)]
    scene.tidings.replay(old)
    theirs = {f"shard-{number:03}" for number in scene.shards(second)}

    def mapped():
        with open(f"/proc/{first.process.pid}/maps") as maps:
            return set(re.findall(r"(shard-\d+)/.*\.segment", maps.read()))

    wait_for(lambda: scene.redis.hourly("oil"), {"2020-01-05T10:00:00Z": (60, 60)})
    assert first.get("/api/count", q="oil", tone="true")[0]["hits"] == 60
    [stats] = first.get("/api/stats")
    assert (stats["stories"], stats["days"]) == (
        60,
        [{"time": "2020-01-05T00:00:00Z", "stories": 60}],
    )
    assert "no story has a tag" in scene.tidings.run("count", "dsk:d1", status=2).stderr
    assert first.get("/api/top", limit="1") == [{"term": "oil", "hits": 60, "occurrences": 60}]
    pages = {
        order: first.get("/api/search", q="oil", sort=order, offset="5", limit="30")
        for order in ("newest", "oldest", "relevance")
    }
    assert [hit["title"] for hit in pages["oldest"]] == [f"oil {n}" for n in range(5, 35)]
    assert not mapped() & theirs
    for order, page in pages.items():
        assert first.get("/api/search", q="oil", sort=order, limit="0")[5:35] == page
    assert mapped() >= theirs


def test_damage_that_only_another_node_sees_is_a_problem_until_it_is_gone(scene):
    first, second = scene.join(), scene.join()
    scene.settle(first, second)
    scene.tidings.replay(story(f"oil {n}", f"2020-01-05 10:00:{n:02}") for n in range(60))
    [lost] = scene.tidings.data.glob(f"shard-{min(scene.shards(second)):03}/*/*.segment")
    lost.rename(lost.with_suffix(".moved"))

    def is_reported():
        return lost.name in str(first.get("/api/health")[0]["problems"])

    assert len(second.get("/api/search", q="oil", limit="100")) == 60
    search = ["search", "oil", "--limit", "0", "--server", first.url]
    assert lost.name in scene.tidings.run(*search, status=1).stderr
    wait_for(is_reported)
    lost.with_suffix(".moved").rename(lost)
    scene.tidings.run(*search)
    wait_for(is_reported, False)


def test_queries_go_on_while_nodes_join_and_stop(scene):
    scene.produce()
    first = scene.join()
    scene.check(first)
    expected = first.get("/api/count", q="oil", split="source", tone="true")

    def ask_until_it_holds(shards):
        def ask():
            assert first.get("/api/count", q="oil", split="source", tone="true") == expected
            return len(scene.shards(first))

        wait_for(ask, shards)

    second = scene.join()
    ask_until_it_holds(SHARDS // 2)
    scene.settle(first, second)
    second.process.terminate()
    ask_until_it_holds(SHARDS)


def test_only_a_reader_of_the_shared_directory_may_ask_a_node(scene):
    node = scene.join()
    scene.settle(node)
    [claim] = (scene.tidings.data / "shard-000/owners").iterdir()
    secrets = json.loads(claim.read_text())
    assert claim.stat().st_mode & 0o007 == 0

    def ask(shard, secret):
        headers = {"Authorization": f"Bearer {secret}"}
        request = urllib.request.Request(f"{node.url}/cluster/3/{shard}/list", b"", headers)
        try:
            return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).read()
        except urllib.error.HTTPError as refusal:
            return refusal.code

    assert ask(0, secrets["question"]).startswith(secrets["answer"].encode())
    assert (ask(0, "guess"), ask(1, secrets["question"])) == (403, 403)
    assert secrets["question"] not in node.log


def test_only_messages_deleted_unread_are_a_gap(tidings, real_kafka):
    topic = real_kafka.new_topic()
    options = [*real_kafka.reading(topic), "--cluster", "--shards", "1"]
    node = tidings.start(*options, "-X", "session.timeout.ms=45000")
    real_kafka.produce(topic, [story("first")])
    wait_for(tidings.count, 1)
    node.freeze()
    # A fetch that is under way can still bring the first of these, but not the second.
    for title in ("second", "third", "fourth"):
        real_kafka.produce(topic, [story(title)])
        time.sleep(0.2)
    real_kafka.delete_records(topic, 3)
    node.thaw()
    wait_for(lambda: tidings.count("fourth"))
    assert int(node.wait_for_log(r"has a gap: (\d+) messages")[1]) == 4 - tidings.count()

    wait_for(lambda: node.get("/api/health")[0]["lag"], 0)
    [shard] = [each for each in node.get("/api/health")[0]["partitions"] if each["topic"] != topic]
    node.stop()
    real_kafka.delete_records(shard["topic"], shard["end"])
    node = tidings.start(*options)
    real_kafka.produce(topic, [story("fifth")])
    wait_for(lambda: tidings.count("fifth"))
    assert "gap" not in node.log


def test_topics_may_come_and_go_under_a_node(tidings, real_kafka):
    node = tidings.start(*real_kafka.reading("fleeting"), "--cluster", "--shards", "1")
    node.wait_for_log("'fleeting' does not exist")
    for word, count in ("first", 10), ("second", 30):
        real_kafka.create_topic("fleeting")
        real_kafka.produce("fleeting", [story(f"{word} {n}") for n in range(count)])
        wait_for(lambda word=word: tidings.count(word), count)
        real_kafka.delete_topic("fleeting")
        wait_for(lambda: len(node.get("/api/health")[0]["partitions"]), 1)
    real_kafka.delete_topic(node.get("/api/health")[0]["partitions"][0]["topic"])
    wait_for(lambda: "-shards' does not exist" in str(node.get("/api/health")[0]["problems"]))
    node.stop()


def test_stopping_ends_the_wait_of_an_ingest_for_a_shard(tidings):
    node = tidings.start("-b", f"127.0.0.1:{free_port()}", "-t", "news", "--cluster")
    connection = http.client.HTTPConnection(node.url.removeprefix("http://"))
    connection.request("POST", "/api/ingest", json_lines([story("oil")]))
    node.wait_for_log("cannot reach Kafka")
    node.process.terminate()
    assert node.process.wait(TIMEOUT / 2) == 0


def test_options_that_do_not_fit_the_directory_are_refused(tidings):
    reading = ["run", "--listen", "127.0.0.1:0", "-b", f"127.0.0.1:{free_port()}", "-t", "news"]
    tidings.start(*reading[1:], "--cluster", "--shards", "2").stop()
    tidings.replay([story("oil")], "--data", "single")
    causes = {
        "has --shards 2": ["--cluster", "--shards", "3"],
        "has --group tidings": ["--cluster", "--group", "other"],
        "add --cluster": [],
        "one shard of a cluster": ["--data", "data/shard-001"],
        "only for --cluster": ["--shards", "2"],
        "a single monitor's": ["--cluster", "--data", "single"],
    }
    for cause, options in causes.items():
        assert cause in tidings.run(*reading, *options, status=2).stderr
