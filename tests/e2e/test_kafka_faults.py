"""Whatever fails, the index and Redis end up equal to a naive model.

A seeded stream flows through the real broker while archives are replayed beside it, and the
monitor, the broker and Redis are killed, frozen and emptied. FAULT_KILLS sets how often the monitor
is killed, and FAULT_SEED the stream and the order of the faults.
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

from harness import PATIENCE, json_lines, wait_for
from model import WATCHES, Model, hour_name

KILLS = int(os.environ.get("FAULT_KILLS", 25))
SEED = int(os.environ.get("FAULT_SEED", 1))
KILLS_A_ROUND = 25
PARTITIONS = 4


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

    def delivered(self, failure, message):
        if failure:
            self.failures.append(failure)
        elif message.value() == b"broken":
            self.scene.broken.add(f"{message.topic()}[{message.partition()}]@{message.offset()}")

    def produce(self):
        scene = self.scene
        producer = confluent_kafka.Producer(scene.kafka.settings(enable_idempotence=True))
        while not self.ending.wait(0.02):
            values = [json.dumps(scene.model.record()) for _ in range(10)]
            for value in values + ["broken"] * (scene.model.random.random() < 0.1):
                partition = scene.model.random.randrange(PARTITIONS)
                producer.produce(
                    scene.topic, value, partition=partition, on_delivery=self.delivered
                )
            producer.poll(0)
        assert producer.flush(PATIENCE) == 0

    def replay(self):
        """A replay that fails promises nothing, so it is repeated. One that succeeds never is."""
        tidings = self.scene.tidings
        archive = tidings.directory / "archive.jsonl"
        while not self.ending.wait(0.2):
            archive.write_text(json_lines(self.scene.model.record() for _ in range(100)))
            wait_for(lambda: self.attempt(archive))

    def attempt(self, archive):
        done = self.scene.tidings.run("replay", archive, status=None)
        assert done.returncode in (0, 1), done.stderr
        return done.returncode == 0


class Scene:
    """The monitor, its services, and what can be done to them."""

    def __init__(self, tidings, kafka, redis_server):
        self.tidings, self.kafka, self.redis = tidings, kafka, redis_server
        self.topic = kafka.new_topic(PARTITIONS)
        self.model = Model(SEED)
        self.random = random.Random(SEED)
        self.broken = set()
        self.monitor = None
        self.done = collections.Counter()

    def launch(self):
        watches = [f"--watch={name}={query}" for name, (query, _) in WATCHES.items()]
        flush = self.random.choice(["100ms", "100ms", "200ms", "1h"])
        self.monitor = self.tidings.spawn(
            *["run", "--listen", "127.0.0.1:0", "--flush-every", flush, "--redis", self.redis.url],
            *[*self.kafka.reading(self.topic), *watches],
        )

    def running(self):
        """Starts the monitor again if a replay had the directory. Nothing else may end it."""
        if self.monitor.process.poll() is None:
            return True
        assert "another tidings process is writing" in self.monitor.log, self.monitor.log
        self.launch()
        return False

    def pause(self, longest=0.4):
        time.sleep(self.random.uniform(0, longest))

    def kill_monitor(self):
        wait_for(self.running)
        self.monitor.kill()
        self.launch()

    def freeze(self, process):
        process.send_signal(signal.SIGSTOP)
        self.pause()
        process.send_signal(signal.SIGCONT)

    def freeze_monitor(self):
        self.freeze(self.monitor.process)

    def freeze_redis(self):
        self.freeze(self.redis.process)

    def empty_redis(self):
        self.redis.client.flushall()

    def restart_redis(self):
        self.redis.stop()
        self.pause()
        self.redis.start()

    def restart_broker(self):
        self.kafka.halt()
        self.kafka.start()

    def play_round(self, kills):
        """Any fault may come last, so the monitor must also mend things without a restart."""
        lesser = [self.freeze_monitor, self.freeze_redis, self.empty_redis, self.restart_redis]
        faults = [self.kill_monitor] * kills + lesser * 2 + [self.restart_broker]
        self.random.shuffle(faults)
        with Traffic(self):
            for fault in faults + self.random.sample(lesser, 2):
                self.pause()
                fault()
                self.done[fault.__name__] += 1

    def published(self):
        self.running()
        return {name: (self.redis.hourly(name), self.streamed(name)) for name in WATCHES}

    def streamed(self, name):
        entries = self.redis.client.xrange(f"tidings:stream:{name}")
        return [
            (hour_name(int(entry.split("-")[0]) // 1000), (int(row["hits"]), int(row["total"])))
            for entry, row in entries
        ]

    def indexed(self):
        records = [json.loads(line) for line in self.tidings.run("export").stdout.splitlines()]
        return sorted(records, key=lambda record: record["newsUrl"])

    def check_index(self):
        wait_for(self.indexed, [record for _, record in sorted(self.model.stories().items())])

    def check_redis(self):
        rows = {name: self.model.hourly(matches) for name, (_, matches) in WATCHES.items()}
        wait_for(
            self.published, {name: (each, sorted(each.items())) for name, each in rows.items()}
        )


@pytest.mark.kills_broker
def test_nothing_is_lost_or_counted_twice(tidings, real_kafka, redis_server):
    scene = Scene(tidings, real_kafka, redis_server)
    scene.launch()
    for killed in range(0, KILLS, KILLS_A_ROUND):
        scene.play_round(min(KILLS_A_ROUND, KILLS - killed))
        scene.check_redis()
        scene.check_index()
    wait_for(lambda: scene.monitor.wait_until_serving().get("/api/health")[0]["lag"], 0)
    scene.monitor.stop()

    scene.check_index()
    tidings.run("check")
    assert sorted(each["origin"] for each in tidings.rejects()) == sorted(scene.broken)
    assert not any("recreated" in each.log or "gap" in each.log for each in tidings.monitors)
    print(f"{len(scene.model.history)} records, {len(scene.model.stories())} stories, {scene.done}")
