"""A cluster on Kafka as it is hosted: quotas, limits on message size, and topics that change."""

import base64
import json
import os
import random
import shutil
import socket
import struct

import pytest

from brokers import LARGEST_MESSAGE
from harness import story, wait_for

# With this, a node that is frozen keeps its partitions.
LONG_SESSION = ["-X", "session.timeout.ms=45000"]


def stories(word, count):
    return [story(f"{word} {number}") for number in range(count)]


def noise(size, seed):
    """Words that do not compress."""
    text = base64.b32encode(random.Random(seed).randbytes(size * 5 // 8)).decode()
    return " ".join(text[start : start + 60] for start in range(0, len(text), 60))


def health(node):
    return node.get("/api/health")[0]


class Cluster:
    """Starts nodes that read one new topic."""

    def __init__(self, tidings, kafka):
        self.tidings, self.kafka = tidings, kafka
        self.topic = kafka.new_topic()

    def join(self, *options, shards=1):
        reading = [*self.kafka.reading(self.topic), "-X", f"client.id={self.topic}"]
        return self.tidings.start(*reading, "--cluster", "--shards", shards, *options)

    def produce(self, messages):
        self.kafka.produce(self.topic, messages)

    def recreate(self, messages):
        self.kafka.recreate_topic(self.topic)
        self.produce(messages)

    def partitions(self, node, of_shards):
        listed = health(node)["partitions"]
        return [each for each in listed if (each["topic"] != self.topic) == of_shards]

    def name(self, node):
        """The cluster's name in Kafka, which is also the routers' group."""
        shard, *_ = wait_for(lambda: self.partitions(node, of_shards=True))
        return shard["topic"].removesuffix("-shards")

    def count(self, query="*"):
        """The hits of a query, or None while a shard is changing hands."""
        done = self.tidings.run("count", query, "--format", "json", status=None)
        return json.loads(done.stdout)["hits"] if done.returncode == 0 else None


@pytest.fixture
def cluster(tidings, real_kafka):
    return Cluster(tidings, real_kafka)


@pytest.mark.parametrize("regrown", [40, 150])
@pytest.mark.parametrize("node_is", ["frozen", "stopped"])
def test_a_recreated_topic_is_noticed_and_read_whole(cluster, node_is, regrown):
    cluster.produce(stories("old", 100))
    node = cluster.join(*LONG_SESSION, shards=2)
    wait_for(cluster.count, 100)
    if node_is == "stopped":
        node.stop()
        cluster.recreate(stories("new", regrown))
        node = cluster.join(shards=2)
    else:
        wait_for(lambda: health(node)["ready"])
        node.freeze()
        cluster.recreate(stories("new", regrown))
        node.thaw()
    wait_for(cluster.count, 100 + regrown)
    assert "recreated" in node.log
    wait_for(lambda: "tidings_kafka_restarts_total 0\n" not in node.fetch("/metrics"))


def test_an_offset_committed_in_a_recreated_topic_does_not_mislead_the_next_owner(cluster):
    """A node may read on at its old offset and commit there, before its next probe."""
    cluster.produce(stories("old", 100))
    node = cluster.join()
    wait_for(cluster.count, 100)
    name = cluster.name(node)
    node.stop()
    anchor = cluster.kafka.committed_metadata(name, cluster.topic)
    (cluster.tidings.data / "state/offsets").unlink()
    cluster.recreate(stories("new", 150))
    cluster.kafka.commit_with_metadata(name, cluster.topic, 150, anchor)
    node = cluster.join()
    wait_for(cluster.count, 250)
    assert "recreated" in node.log


def test_offsets_without_an_anchor_are_trusted_and_then_protected(cluster):
    """The first release committed bare offsets, and kept no copy of them."""
    cluster.produce([*stories("old", 99), "broken"])
    node = cluster.join()
    wait_for(cluster.count, 99)
    name = cluster.name(node)
    node.stop()
    (cluster.tidings.data / "state/offsets").unlink()
    cluster.kafka.commit(name, cluster.topic, 100)

    node = cluster.join(*LONG_SESSION)
    wait_for(
        lambda: health(node)["ready"] and cluster.kafka.committed_metadata(name, cluster.topic)
    )
    assert "tidings_kafka_messages_total 0\n" in node.fetch("/metrics")
    node.freeze()
    cluster.recreate(stories("new", 150))
    node.thaw()
    wait_for(cluster.count, 249)
    assert cluster.tidings.rows("stats")[0]["rejected"] == 1


def test_a_gap_is_noticed_after_kafka_has_dropped_the_offsets(cluster):
    cluster.produce(stories("early", 10))
    node = cluster.join()
    wait_for(cluster.count, 10)
    # A node copies the offsets only once it has measured its backlog, as a ready one has.
    wait_for(lambda: health(node)["ready"])
    name = cluster.name(node)
    node.stop()
    cluster.produce(stories("later", 45))
    cluster.kafka.delete_records(cluster.topic, before=50)
    cluster.kafka.delete_group(name)
    cluster.join().wait_for_log("gap: 40 messages, from offset 10")
    wait_for(cluster.count, 15)


def test_a_gap_in_the_shards_topic_stays_in_health_until_the_topics_are_read_again(cluster):
    node = cluster.join()
    wait_for(lambda: health(node)["ready"])
    cluster.tidings.run("snapshot", "empty")
    cluster.produce(stories("early", 10))
    wait_for(cluster.count, 10)
    [shard] = cluster.partitions(node, of_shards=True)
    node.stop()
    shutil.rmtree(cluster.tidings.data)
    (cluster.tidings.directory / "empty").rename(cluster.tidings.data)
    cluster.kafka.delete_records(shard["topic"], before=-1)
    for _ in range(2):
        node = cluster.join()
        wait_for(lambda node=node: "shard 0 may lack stories" in str(health(node)["problems"]))
        node.stop()
    assert ("has a gap" in node.log, cluster.count()) == (False, 0)

    cluster.kafka.delete_topic(shard["topic"])
    node = cluster.join()
    wait_for(cluster.count, 10)
    wait_for(lambda: health(node)["problems"], [])


def test_a_command_that_cannot_reach_a_running_node_does_not_take_it_for_stopped(cluster):
    cluster.produce(stories("unwritten", 10))
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{refusing.getsockname()[1]}"
        node = cluster.join("--advertise", url, "--flush-every", "1h")
        wait_for(lambda: health(node)["stories"], 10)
        refusal = cluster.tidings.run("count", "*", status=1).stderr
        assert f"its node is running, but is not found at {url}" in refusal
        assert "stop the cluster" in cluster.tidings.run("check", "--repair", status=1).stderr
        node.kill()
        assert cluster.count() == 0


def test_a_write_that_fails_after_the_shard_was_taken_does_not_fail_the_node(cluster):
    options = ["--flush-every", "1h", "-X", "session.timeout.ms=3000"]
    cluster.produce(stories("oil", 10))
    replaced = cluster.join(*options)
    wait_for(cluster.count, 10)
    replaced.freeze()
    successor = cluster.join(*options)
    wait_for(lambda: cluster.partitions(successor, of_shards=True))
    # Without the successor's owner file, only the failed write tells the node of the takeover.
    [owner_file] = (cluster.tidings.data / "shard-000/owners").iterdir()
    owner_file.unlink()
    obstacle = cluster.tidings.data / "shard-000/2023-10"
    obstacle.touch()
    replaced.process.terminate()
    replaced.thaw()
    replaced.wait(status=0)

    obstacle.unlink()
    successor.stop()
    cluster.join()
    wait_for(cluster.count, 10)


def test_under_a_producer_quota_a_backlog_gets_through_and_the_quota_is_named(cluster):
    """QUOTA_RATE and QUOTA_BACKLOG, in KiB, make it a longer test. A broker lets ten seconds'
    worth through at once, so the backlog must be more than that."""
    rate = int(os.environ.get("QUOTA_RATE", 128))
    count = int(os.environ.get("QUOTA_BACKLOG", 14 * rate)) // 16
    cluster.kafka.set_quota(cluster.topic, "producer_byte_rate", rate << 10)
    cluster.produce([story(f"oil {n}", content=noise(16 << 10, n)) for n in range(count)])
    cluster.produce(["broken"])
    node = cluster.join("-X", "transaction.timeout.ms=1500", shards=8)
    node.wait_for_log("throttled by a quota.*producer_byte_rate")
    wait_for(lambda: "throttled" in str(health(node)["problems"]))
    wait_for(lambda: health(node)["stories"], count, timeout=60 + 2 * 16 * count / rate)
    wait_for(lambda: health(node)["ready"])
    assert (cluster.count(), cluster.tidings.rows("stats")[0]["rejected"]) == (count, 1)
    node.stop()


def test_the_largest_records_pass_through_a_topic_with_the_default_message_size(cluster):
    kafka = cluster.kafka
    kafka.delete_topic(cluster.topic)
    kafka.create_topic(cluster.topic, 2, {"max.message.bytes": LARGEST_MESSAGE})
    nodes = [cluster.join(), cluster.join()]
    wait_for(lambda: [len(cluster.partitions(each, of_shards=False)) for each in nodes], [1, 1])
    [shard] = wait_for(lambda: sum((cluster.partitions(each, True) for each in nodes), []))
    assert int(kafka.topic_setting(shard["topic"], "max.message.bytes")) <= 1 << 20

    large = [story(f"large {n}", content=noise(4_000_000, n)) for n in range(2)]
    too_large = story("too large", content=noise(5_000_000, 2))
    cluster.produce([*large, too_large, *stories("small", 20)])
    wait_for(cluster.count, 22)
    exported = cluster.tidings.run("export", "title:large").stdout.splitlines()
    assert sorted(map(json.loads, exported), key=lambda each: each["title"]) == large
    for node in nodes:
        node.stop()
    [rejected] = (cluster.tidings.data / "shard-000/rejected").iterdir()
    assert json.loads(json.loads(rejected.read_text())["raw"]) == too_large


def test_a_shard_that_stops_among_the_fragments_of_a_batch_takes_each_batch_once(cluster):
    """Rejects show this, because unlike stories they would be counted twice."""
    cluster.produce(["broken"])
    node = cluster.join()
    shards = cluster.name(node) + "-shards"
    batch = cluster.kafka.first_value(shards)

    def send_fragment(batch_id, index):
        headers = {"fragment": struct.pack("<QII", batch_id, index, 2)}
        cluster.kafka.produce(shards, [(batch[:20], batch[20:])[index]], headers=headers)

    def rejected():
        return cluster.tidings.rows("stats")[0]["rejected"]

    send_fragment(1, 0)
    send_fragment(2, 0)
    send_fragment(1, 1)
    cluster.kafka.produce(shards, [batch])
    wait_for(rejected, 3)
    node.stop()
    send_fragment(2, 1)
    cluster.produce([story("last")])
    cluster.join()
    wait_for(cluster.count, 1)
    assert rejected() == 4


def test_a_shard_that_goes_to_a_node_on_a_backup_is_reported(cluster):
    original = cluster.join(shards=2)
    wait_for(lambda: health(original)["ready"])
    cluster.tidings.run("snapshot", "backup")
    copy = cluster.join("--data", "backup", shards=2)
    wait_for(lambda: "runs on a copy of this directory" in str(health(original)["problems"]))

    original.wait_for_log("leaves its Kafka group and joins it again")
    copy.stop()
    cluster.produce(stories("later", 10))
    wait_for(cluster.count, 10)
    wait_for(lambda: health(original)["problems"], [])


def test_the_backlog_of_a_node_without_a_shard_shows_on_the_others(cluster):
    cluster.kafka.grow_topic(cluster.topic, 2)
    nodes = [cluster.join(*LONG_SESSION), cluster.join(*LONG_SESSION)]

    def shares():
        return sorted(len(health(each)["partitions"]) for each in nodes)

    wait_for(lambda: shares() == [1, 2] and all(cluster.partitions(n, False) for n in nodes))
    wait_for(lambda: all(health(each)["ready"] for each in nodes))
    shardless, owner = sorted(nodes, key=lambda each: len(health(each)["partitions"]))
    shardless.freeze()
    cluster.produce(stories("oil", 60))
    wait_for(lambda: (health(owner)["stories"], health(owner)["lag"]), (30, 30))
    shardless.thaw()
    wait_for(lambda: (health(owner)["stories"], health(owner)["lag"]), (60, 0))
