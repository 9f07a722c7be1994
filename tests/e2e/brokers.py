"""Kafka for the end-to-end tests: a real broker, and librdkafka's mock cluster."""

import ctypes
import json
import os
import re
import socket
import struct
import subprocess
import uuid

import confluent_kafka
from confluent_kafka.admin import AdminClient, ConfigResource, NewPartitions, NewTopic

from harness import ROOT, TIMEOUT, wait_for

LARGEST_MESSAGE = 8 << 20

# Requests of Kafka's protocol that the Python client cannot make, as their key and version.
OFFSET_COMMIT, OFFSET_FETCH, DELETE_GROUPS, ALTER_CLIENT_QUOTAS = (8, 2), (9, 1), (42, 0), (49, 0)


def string(text):
    return struct.pack(">h", len(text)) + text.encode()


def only(element):
    """An array of one element."""
    return struct.pack(">i", 1) + element


class Broker:
    """What both kinds can do. `address` is for --brokers."""

    address: str

    def __init__(self):
        self.shared_producer = None

    def settings(self, **extra):
        properties = {name.replace("_", "."): value for name, value in extra.items()}
        quick = {"reconnect.backoff.max.ms": 200, "topic.metadata.refresh.fast.interval.ms": 20}
        return {"bootstrap.servers": self.address, "log_level": 0, **quick, **properties}

    def new_topic(self, partitions=1):
        """Creates a topic that no other test uses, and returns its name."""
        name = f"news-{uuid.uuid4().hex[:12]}"
        self.create_topic(name, partitions)
        return name

    def create_topic(self, name, partitions=1):
        raise NotImplementedError

    def produce(self, topic, messages, partition=None, **fields):
        """Sends records, strings, bytes or None, and waits for their acknowledgement.

        Without `partition` they are dealt to all partitions in turn. `fields` are a key or headers.
        """
        if self.shared_producer is None:
            settings = self.settings(
                linger_ms=1, message_max_bytes=LARGEST_MESSAGE, batch_size=500_000
            )
            self.shared_producer = confluent_kafka.Producer(settings)
        producer = self.shared_producer
        count = len(producer.list_topics(topic, TIMEOUT).topics[topic].partitions)
        failures = []
        for index, message in enumerate(messages):
            value = json.dumps(message) if isinstance(message, (dict, list)) else message
            target = index % count if partition is None else partition
            producer.produce(
                topic,
                value,
                partition=target,
                on_delivery=lambda e, _: failures.append(e),
                **fields,
            )
            if index % 10_000 == 9_999:
                producer.flush(TIMEOUT)
        assert producer.flush(TIMEOUT) == 0
        assert not any(failures), next(each for each in failures if each)

    def first_value(self, topic):
        consumer = confluent_kafka.Consumer(self.settings(group_id="tests"))
        try:
            consumer.assign([confluent_kafka.TopicPartition(topic, 0, 0)])
            return consumer.poll(TIMEOUT).value()
        finally:
            consumer.close()

    def origins_of(self, topic, value):
        """Where the topic holds that value, each as TOPIC[PARTITION]@OFFSET."""
        settings = self.settings(group_id="tests", enable_partition_eof=True)
        consumer = confluent_kafka.Consumer({**settings, "enable.auto.commit": False})
        try:
            unread = set(consumer.list_topics(topic, TIMEOUT).topics[topic].partitions)
            consumer.assign([confluent_kafka.TopicPartition(topic, each, 0) for each in unread])
            origins = []
            while unread:
                message = consumer.poll(TIMEOUT)
                if failure := message.error():
                    assert failure.code() == confluent_kafka.KafkaError._PARTITION_EOF, failure
                    unread.discard(message.partition())
                elif message.value() == value:
                    origins.append(f"{topic}[{message.partition()}]@{message.offset()}")
            return origins
        finally:
            consumer.close()

    def committed(self, group, topic, partition=0):
        """The offset that a group has committed; negative if there is none."""
        consumer = confluent_kafka.Consumer(self.settings(group_id=group))
        try:
            asked = [confluent_kafka.TopicPartition(topic, partition)]
            return consumer.committed(asked, TIMEOUT)[0].offset
        finally:
            consumer.close()

    def commit(self, group, topic, offset):
        consumer = confluent_kafka.Consumer(self.settings(group_id=group))
        try:
            offsets = [confluent_kafka.TopicPartition(topic, 0, offset)]
            consumer.commit(offsets=offsets, asynchronous=False)
        finally:
            consumer.close()

    def reading(self, *topics):
        """The options that make `tidings run` read these topics."""
        return ["--brokers", self.address, *(word for each in topics for word in ("--topic", each))]


class RealBroker(Broker):
    """Apache Kafka, run by tests/kafka, which describes its listeners and secrets."""

    UNAVAILABLE = 69

    def __init__(self, directory):
        super().__init__()
        self.directory = directory
        self.certificate = directory / "certificate.pem"
        self.password_file = directory / "password"
        self.listeners = {}

    def script(self, *arguments, check=True):
        environment = {**os.environ, "KAFKA_DIRECTORY": str(self.directory)}
        command = [ROOT / "tests/kafka", *arguments]
        return subprocess.run(
            command, env=environment, stdout=subprocess.PIPE, text=True, check=check
        )

    def can_be_fetched(self):
        return self.script("fetch", check=False).returncode != self.UNAVAILABLE

    def start(self):
        self.address = self.script("start").stdout.split()[-1]
        lines = (self.directory / "listeners").read_text().split()
        self.listeners = dict(line.split("=") for line in lines)

    def halt(self):
        """Kills the broker. `start` brings it back with its data and ports."""
        self.shared_producer = None
        self.script("halt")

    def stop(self):
        self.shared_producer = None
        self.script("stop")

    def administer(self, request, topic, partitions):
        """Makes a request, then waits until `topic` has so many partitions with a leader."""
        admin = AdminClient(self.settings())
        request(admin)[topic].result(TIMEOUT)

        def led():
            found = admin.list_topics(timeout=TIMEOUT).topics.get(topic)
            return sum(each.leader >= 0 for each in found.partitions.values()) if found else 0

        wait_for(led, partitions)

    def create_topic(self, name, partitions=1, config=None):
        topic = NewTopic(name, partitions, 1, config=config or {})
        self.administer(lambda admin: admin.create_topics([topic]), name, partitions)

    def delete_topic(self, name):
        self.shared_producer = None
        self.administer(lambda admin: admin.delete_topics([name]), name, 0)

    def recreate_topic(self, name, partitions=1):
        self.delete_topic(name)
        self.create_topic(name, partitions)

    def topic_setting(self, topic, name):
        admin = AdminClient(self.settings())
        [answer] = admin.describe_configs([ConfigResource("topic", topic)]).values()
        return answer.result(TIMEOUT)[name].value

    def request(self, kind, body):
        """Sends one request, and returns the body of the reply."""
        message = struct.pack(">hhi", *kind, 0) + string("tests") + body
        host, port = self.address.split(":")
        with socket.create_connection((host, port), TIMEOUT) as connection:
            connection.sendall(struct.pack(">i", len(message)) + message)
            with connection.makefile("rb") as reply:
                size, _ = struct.unpack(">ii", reply.read(8))
                return reply.read(size - 4)

    def set_quota(self, client_id, name, bytes_a_second):
        """Sets producer_byte_rate or consumer_byte_rate for one client.id; None removes it."""
        entity = only(string("client-id") + string(client_id))
        change = only(string(name) + struct.pack(">d?", bytes_a_second or 0, not bytes_a_second))
        reply = self.request(ALTER_CLIENT_QUOTAS, only(entity + change) + struct.pack("?", False))
        *_, error_code = struct.unpack_from(">iih", reply)
        assert error_code == 0

    def committed_metadata(self, group, topic):
        """The text that a group has committed beside its offset in partition 0."""
        partition = only(string(topic) + only(struct.pack(">i", 0)))
        reply = self.request(OFFSET_FETCH, string(group) + partition)
        start = len(partition) + struct.calcsize(">qh")  # the offset and the text's length follow
        return reply[start:-2].decode()

    def commit_with_metadata(self, group, topic, offset, metadata):
        nobody = struct.pack(">i", -1) + string("") + struct.pack(">q", -1)
        partition = only(string(topic) + only(struct.pack(">iq", 0, offset) + string(metadata)))
        assert self.request(OFFSET_COMMIT, string(group) + nobody + partition).endswith(bytes(2))

    def delete_group(self, group):
        """Drops a group's offsets, as their expiry would."""
        assert self.request(DELETE_GROUPS, only(string(group))).endswith(bytes(2))

    def delete_records(self, topic, before):
        """Deletes the start of partition 0, as retention would."""
        # Tests that run at once share the broker's directory, but no topic.
        request = self.directory / f"{topic}-deletion.json"
        partitions = [{"topic": topic, "partition": 0, "offset": before}]
        request.write_text(json.dumps({"version": 1, "partitions": partitions}))
        tool = "org.apache.kafka.tools.DeleteRecordsCommand"
        command = ("tool", tool, "--bootstrap-server", self.address, "--offset-json-file", request)
        # The tool exits with 0 even if the broker has refused, so its report is read.
        assert re.search(r"low_watermark: [1-9]", self.script(*command).stdout)

    def grow_topic(self, name, partitions):
        self.shared_producer = None
        more = NewPartitions(name, partitions)
        self.administer(lambda admin: admin.create_partitions([more]), name, partitions)


class MockBroker(Broker):
    """librdkafka's mock cluster, in this process. It keeps only 5 MiB a partition."""

    def __init__(self):
        super().__init__()
        self.library = ctypes.CDLL("librdkafka.so.1")
        for name in ("rd_kafka_new", "rd_kafka_conf_new", "rd_kafka_mock_cluster_new"):
            getattr(self.library, name).restype = ctypes.c_void_p
        self.library.rd_kafka_mock_cluster_bootstraps.restype = ctypes.c_char_p
        settings = ctypes.c_void_p(self.library.rd_kafka_conf_new())
        self.library.rd_kafka_conf_set(settings, b"log_level", b"0", None, 0)
        self.client = ctypes.c_void_p(self.library.rd_kafka_new(0, settings, None, 0))
        self.cluster = ctypes.c_void_p(self.library.rd_kafka_mock_cluster_new(self.client, 1))
        self.address = self.call("cluster_bootstraps").decode()

    def call(self, name, *arguments):
        """Calls rd_kafka_mock_NAME on the cluster."""
        return getattr(self.library, f"rd_kafka_mock_{name}")(self.cluster, *arguments)

    def create_topic(self, name, partitions=1):
        assert self.call("topic_create", name.encode(), partitions, 1) == 0

    def stop(self):
        self.shared_producer = None
        self.call("cluster_destroy")
        self.library.rd_kafka_destroy(self.client)
