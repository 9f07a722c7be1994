"""Whatever fails, the index and Redis end up equal to a naive model.

A seeded stream flows through the real broker while archives are replayed beside it. Meanwhile a
single monitor, or a cluster's nodes, are killed and frozen, Redis is frozen and emptied, the broker
is killed, quotas come and go, and a topic is recreated. FAULT_DISRUPTIONS sets the number of such
disruptions, of which the cluster gets a quarter. FAULT_SEED sets the stream and their order.
"""

import collections
import json
import os
import random
import signal
import threading
import time

import confluent_kafka
import pytest

from harness import TIMEOUT, free_port, json_lines, wait_for
from model import WATCHES, Model, hour_name

DISRUPTIONS = int(os.environ.get("FAULT_DISRUPTIONS", 40))
SEED = int(os.environ.get("FAULT_SEED", 1))
DISRUPTIONS_BETWEEN_CHECKS = 100
PARTITIONS = 4
PRODUCER_QUOTA = 256 << 10
CONSUMER_QUOTA = 8 << 10
QUOTA_WINDOW = 10  # seconds of a quota that the broker lets through at once


class Traffic:
    """Produces to Kafka and replays archives, each on a thread, within a `with` block."""

    def __init__(self, scene):
        self.scene = scene
        self.ending = threading.Event()
        self.failures = []
        jobs = (self.produce, self.replay)
        self.threads = [threading.Thread(target=self.guard, args=[job]) for job in jobs]

    def __enter__(self):
        for thread in self.threads:
            thread.start()

    def __exit__(self, *_):
        self.ending.set()
        for thread in self.threads:
            thread.join()
        assert not self.failures

    def guard(self, job):
        try:
            job()
        except Exception as failure:
            self.failures.append(failure)

    def delivered(self, failure, _):
        if failure:
            self.failures.append(failure)

    def produce(self):
        """Retries may repeat messages, but an idempotent producer can die with the broker."""
        scene = self.scene
        producer = confluent_kafka.Producer(scene.kafka.settings())
        while not self.ending.wait(0.05):
            values = [json.dumps(scene.model.record()) for _ in range(10)]
            for value in values + ["broken"] * (scene.model.random.random() < 0.2):
                partition = scene.model.random.randrange(PARTITIONS)
                producer.produce(
                    scene.topic, value, partition=partition, on_delivery=self.delivered
                )
            producer.poll(0)
        assert producer.flush(TIMEOUT) == 0

    def replay(self):
        while not self.ending.wait(0.4):
            self.scene.replay([self.scene.model.record() for _ in range(40)], "archive.jsonl")


class Scene:
    """Some monitors on one data directory, their services, and what can be done to them.

    A disruption is a method. `weights` says how common each is. Most do not wait for a recovery,
    which makes them cheap and lets the next one strike during it.
    """

    weights: dict
    longest_pause: float
    monitor_count: int
    quota: str

    def __init__(self, tidings, kafka, redis_server):
        self.tidings, self.kafka, self.redis = tidings, kafka, redis_server
        self.topic = kafka.new_topic(PARTITIONS)
        self.volatile_topic = kafka.new_topic()
        self.volatile_stories = 0
        self.model = Model(SEED)
        self.random = random.Random(SEED)
        self.done = collections.Counter()
        self.monitors = [self.launch(index) for index in range(self.monitor_count)]
        self.fill_volatile_topic()

    def own_options(self, index):
        raise NotImplementedError

    def launch(self, index):
        watches = [f"--watch={name}={query}" for name, (query, _) in WATCHES.items()]
        flush = self.random.choice(["100ms", "100ms", "200ms", "1h"])
        return self.tidings.spawn(
            *["run", "--flush-every", flush, "--redis", self.redis.url, *watches],
            *[*self.kafka.reading(self.topic, self.volatile_topic), "-X", "client.id=monitor"],
            *self.own_options(index),
        )

    def running(self):
        """Starts a monitor again if a replay had the directory. Nothing else may end one."""
        ended = [i for i, each in enumerate(self.monitors) if each.process.poll() is not None]
        for index in ended:
            log = self.monitors[index].log
            assert "another tidings process is writing" in log, log
            self.monitors[index] = self.launch(index)
        return not ended

    def pause(self):
        time.sleep(self.random.uniform(0, self.longest_pause))

    def replay(self, records, name):
        """A replay that fails promises nothing, so it is repeated. One that succeeds never is."""
        archive = self.tidings.directory / name
        archive.write_text(json_lines(records))

        def attempt():
            done = self.tidings.run("replay", archive, status=None)
            assert done.returncode in (0, 1), done.stderr
            return done.returncode == 0

        wait_for(attempt)

    def output(self, *command):
        """The objects that a query prints; none if it fails, as it may during a recovery."""
        self.running()
        done = self.tidings.run(*command, status=None)
        assert done.returncode in (0, 1), done.stderr
        return [] if done.returncode else [json.loads(line) for line in done.stdout.splitlines()]

    def kill_monitor(self):
        wait_for(self.running)
        index = self.random.randrange(self.monitor_count)
        self.monitors[index].kill()
        self.monitors[index] = self.launch(index)

    def freeze(self, processes, meanwhile):
        for process in processes:
            process.send_signal(signal.SIGSTOP)
        meanwhile()
        for process in processes:
            process.send_signal(signal.SIGCONT)

    def freeze_monitor(self):
        self.freeze([self.random.choice(self.monitors).process], self.pause)

    def freeze_redis(self):
        self.freeze([self.redis.process], self.pause)

    def empty_redis(self):
        self.redis.client.flushall()

    def restart_redis(self):
        self.redis.stop()
        self.pause()
        self.redis.start()

    def restart_broker(self):
        self.kafka.halt()
        self.kafka.start()

    def lift_quota(self):
        self.kafka.set_quota("monitor", self.quota, None)

    def fill_volatile_topic(self):
        """The new log may end before or after the old one's last offset."""
        stories = [self.model.final_story("Volatile") for _ in range(self.random.randint(1, 30))]
        self.kafka.produce(self.volatile_topic, stories)
        self.volatile_stories += len(stories)

    def recreate_topic(self):
        """Unread messages would die with the topic, so it waits until they are all durable.

        They are once they are visible and a later replay has been acknowledged.
        """
        self.lift_quota()
        count = ["count", "source:Volatile", "--format", "json"]
        wait_for(lambda: [row["hits"] for row in self.output(*count)], [self.volatile_stories])
        self.replay([self.model.final_story("Archive")], "flush.jsonl")

        def recreate():
            self.kafka.recreate_topic(self.volatile_topic)
            self.fill_volatile_topic()

        frozen = [each.process for each in self.monitors if self.random.random() < 0.7]
        self.freeze(frozen, recreate)

    def plan(self, count):
        """Every kind comes once, and the rest by weight."""
        kinds, weights = list(self.weights), list(self.weights.values())
        plan = (kinds + self.random.choices(kinds, weights, k=count))[:count]
        self.random.shuffle(plan)
        return plan

    def play(self, disruptions):
        """Any disruption may come last, so a monitor must also mend things without a restart."""
        with Traffic(self):
            for name in disruptions:
                self.pause()
                getattr(self, name)()
                self.done[name] += 1
            self.lift_quota()

    def published(self):
        self.running()
        return {name: (self.redis.hourly(name), self.streamed(name)) for name in WATCHES}

    def streamed(self, name):
        entries = self.redis.client.xrange(f"tidings:stream:{name}")
        return [
            (hour_name(int(entry.split("-")[0]) // 1000), (int(row["hits"]), int(row["total"])))
            for entry, row in entries
        ]

    def check_index(self, export):
        expected = [record for _, record in sorted(self.model.stories().items())]
        wait_for(lambda: sorted(export(), key=lambda record: record["newsUrl"]), expected)

    def check_redis(self):
        rows = {name: self.model.hourly(matches) for name, (_, matches) in WATCHES.items()}
        wait_for(
            self.published, {name: (each, sorted(each.items())) for name, each in rows.items()}
        )

    def check_rejects(self, broken):
        files = self.tidings.data.glob("**/rejected/*.jsonl")
        lines = [line for path in files for line in path.read_text().splitlines()]
        assert sorted(json.loads(line)["origin"] for line in lines) == sorted(broken)
        assert self.tidings.rows("stats")[0]["rejected"] == len(broken)

    def log_lines(self, phrase):
        logs = (each.log for each in self.tidings.monitors)
        return [line for log in logs for line in log.splitlines() if phrase in line]


class SingleMonitor(Scene):
    weights = {
        "kill_monitor": 60,
        "freeze_monitor": 10,
        "freeze_redis": 6,
        "empty_redis": 8,
        "restart_redis": 6,
        "impose_quota": 3,
        "lift_quota": 4,
        "recreate_topic": 3,
        "restart_broker": 0.3,
    }
    longest_pause = 0.3
    monitor_count = 1
    quota = "consumer_byte_rate"

    def own_options(self, _):
        return ["--listen", "127.0.0.1:0"]

    def impose_quota(self):
        self.kafka.set_quota("monitor", self.quota, CONSUMER_QUOTA)


class Cluster(Scene):
    weights = {
        "kill_monitor": 25,
        "stop_monitor": 10,
        "freeze_monitor": 20,
        "freeze_past_session": 8,
        "freeze_redis": 6,
        "empty_redis": 8,
        "restart_redis": 6,
        "impose_quota": 8,
        "recreate_topic": 8,
        "restart_broker": 0.5,
    }
    longest_pause = 0.8
    monitor_count = 2
    quota = "producer_byte_rate"
    session = 1.0

    def __init__(self, tidings, kafka, redis_server):
        self.ports = [free_port() for _ in range(self.monitor_count)]
        self.junk_topic = kafka.new_topic()
        super().__init__(tidings, kafka, redis_server)
        for monitor in self.monitors:
            monitor.wait_until_serving()

    def own_options(self, index):
        quick = [f"session.timeout.ms={self.session * 1000:.0f}", "heartbeat.interval.ms=100"]
        options = ["--cluster", "--shards", 4, "--listen", f"127.0.0.1:{self.ports[index]}"]
        return options + [word for each in quick for word in ("-X", each)]

    def stop_monitor(self):
        index = self.random.randrange(self.monitor_count)
        self.monitors[index].wait_until_serving().stop()
        self.monitors[index] = self.launch(index)

    def freeze_past_session(self):
        node = self.random.choice(self.monitors)
        self.freeze([node.process], lambda: time.sleep(1.5 * self.session))

    def impose_quota(self):
        """Another client with the same id uses the quota up, so the nodes are throttled at once."""
        self.kafka.set_quota("monitor", self.quota, PRODUCER_QUOTA)
        neighbour = confluent_kafka.Producer(self.kafka.settings(client_id="monitor"))
        for _ in range(4 * QUOTA_WINDOW + 1):
            neighbour.produce(self.junk_topic, bytes(PRODUCER_QUOTA // 4))
        neighbour.flush(0.3)


@pytest.mark.kills_broker
@pytest.mark.parametrize(
    ("kind", "count"),
    [(SingleMonitor, DISRUPTIONS - DISRUPTIONS // 4), (Cluster, DISRUPTIONS // 4)],
    ids=["single", "cluster"],
)
def test_nothing_is_lost_or_counted_twice(tidings, real_kafka, redis_server, kind, count):
    scene = kind(tidings, real_kafka, redis_server)
    plan = scene.plan(count)
    for start in range(0, count, DISRUPTIONS_BETWEEN_CHECKS):
        scene.play(plan[start : start + DISRUPTIONS_BETWEEN_CHECKS])
        scene.check_redis()
        scene.check_index(lambda: scene.output("export"))
    for monitor in scene.monitors:
        monitor.wait_until_serving()
    broken = real_kafka.origins_of(scene.topic, b"broken")
    assert broken
    stats = ["stats", "--format", "json"]
    wait_for(lambda: [row["rejected"] for row in scene.output(*stats)], [len(broken)])
    for monitor in scene.monitors:
        monitor.stop()

    scene.check_index(lambda: map(json.loads, tidings.run("export").stdout.splitlines()))
    scene.check_rejects(broken)
    tidings.run("check")
    assert scene.log_lines("has a gap") == []
    assert [line for line in scene.log_lines("recreated") if scene.volatile_topic not in line] == []
    print(f"\n{kind.__name__}: {count} disruptions, {dict(scene.done.most_common())}")
    print(f"{len(scene.model.history)} records, {len(scene.model.stories())} stories;", end=" ")
    print({word: len(scene.log_lines(word)) for word in ("recreated", "throttled")}, "logged")
