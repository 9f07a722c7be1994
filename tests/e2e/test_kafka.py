"""`tidings run` on Kafka: resuming, bad messages, logs that change, outages and security."""

import base64
import json
import time

import confluent_kafka
import pytest

from harness import TIMEOUT, free_port, story, wait_for

NINE = "2023-10-01T09:00:00Z"


def stories(word, count, when="2023-10-01 09:10:53"):
    return [story(f"{word} {number}", when) for number in range(count)]


def catch_up(tidings, kafka, topic, *options, **expectations):
    """Reads to the end of the topic, and returns the log."""
    arguments = [*kafka.reading(topic), "--until-end", "--listen", "127.0.0.1:0", *options]
    return tidings.run("run", *arguments, **expectations).stderr


def health(monitor):
    return monitor.get("/api/health")[0]


def test_every_partition_of_every_topic_reaches_redis_and_monthly_files(
    tidings, kafka, redis_server
):
    first, second = kafka.new_topic(3), kafka.new_topic(2)
    kafka.produce(first, stories("oil", 30))
    kafka.produce(second, stories("gas", 10) + stories("late oil", 2, "2023-08-31 23:59:59"))
    watching = ["--redis", redis_server.url, "--watch", "oil=oil"]
    catch_up(tidings, kafka, first, "--topic", second, *watching)
    assert redis_server.hourly("oil") == {NINE: (30, 40), "2023-08-31T23:00:00Z": (2, 2)}
    assert {"2023-08", "2023-10"} <= {path.name for path in tidings.data.iterdir()}


def test_a_late_story_after_a_restart_joins_its_flushed_hour(tidings, kafka, redis_server):
    topic = kafka.new_topic(2)
    options = [*kafka.reading(topic), "--redis", redis_server.url, "--watch", "oil=oil"]
    monitor = tidings.start(*options)
    kafka.produce(topic, stories("oil", 2) + stories("gas", 2))
    wait_for(lambda: redis_server.hourly("oil"), {NINE: (2, 4)})
    monitor.stop()
    assert tidings.count() == 4

    monitor = tidings.start(*options)
    kafka.produce(topic, [story("more oil", "2023-10-01 09:15:00")])
    wait_for(lambda: redis_server.hourly("oil"), {NINE: (3, 5)})
    assert health(monitor)["read"] == 1


def test_updates_and_withdrawals_take_effect_from_any_partition(tidings, kafka, redis_server):
    topic = kafka.new_topic(2)
    tidings.start(*kafka.reading(topic), "--redis", redis_server.url, "--watch", "oil=oil")
    kept, gone = stories("oil", 2)
    kafka.produce(topic, [kept, gone], partition=0)
    wait_for(lambda: redis_server.hourly("oil"), {NINE: (2, 2)})
    later = {"updateTime": "2023-10-02 00:00:00"}
    kafka.produce(topic, [kept | later | {"title": "gas"}, gone | later | {"delFlag": 1}, kept], 1)
    wait_for(lambda: redis_server.hourly("oil"), {NINE: (0, 1)})


def test_bad_messages_are_set_aside_with_their_place_and_the_stream_goes_on(tidings, kafka):
    topic = kafka.new_topic()
    kafka.produce(topic, [story("one"), '{"title":"x\\u12', "", "[]", None, story("two")])
    assert "4 rejected" in catch_up(tidings, kafka, topic, status=3)
    assert tidings.count() == 2
    found = tidings.rejects()
    assert [each["origin"] for each in found] == [f"{topic}[0]@{offset}" for offset in (1, 2, 3, 4)]
    assert [each["raw"] for each in found] == ['{"title":"x\\u12', "", "[]", ""]
    assert all(each["rejected"] for each in found)
    assert found[-1]["kind"] == "tombstone"


def registered(payload, schema_id=7):
    """A message as Schema Registry's serialisers write it."""
    body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    return b"\0" + schema_id.to_bytes(4, "big") + body


AVRO = registered(b"\x20[Update] oil up\x02\x06abc")
PROTOBUF = registered(b"\x00" + b"\x0a\x03oil" + b"\x10\x96\x01", 100_200)


@pytest.mark.parametrize("mode", [[], ["--cluster", "--shards", "1"]], ids=["single", "cluster"])
def test_json_from_schema_registry_is_read_and_other_formats_are_named(tidings, real_kafka, mode):
    topic = real_kafka.new_topic()
    ids = [1, 10, 123, 200, 100_001, 2**31 - 1]
    framed = [registered(story(f"oil {each}"), each) for each in ids]
    real_kafka.produce(topic, [AVRO, PROTOBUF, registered(b'{"title":'), *framed, story("plain")])
    monitor = tidings.start(*real_kafka.reading(topic), *mode)
    wait_for(tidings.count, len(ids) + 1)
    monitor.stop()
    files = sorted(tidings.data.glob("**/rejected/*.jsonl"))
    avro, protobuf, broken = (
        json.loads(x) for path in files for x in path.read_text().splitlines()
    )
    assert [each["kind"] for each in (avro, protobuf, broken)] == ["avro", "protobuf", "json"]
    assert "Avro with Schema Registry id 7" in avro["rejected"]
    assert "Protobuf with Schema Registry id 100200" in protobuf["rejected"]


def test_a_reject_from_schema_registry_can_be_replayed(tidings):
    """The first release rejected such messages whole, as text or, if they were not, in base64."""
    text, binary = registered(story("oil")), registered(story("gas"), 200)
    lines = [
        {"rejected": "not valid JSON", "raw": text.decode()},
        {"rejected": "not UTF-8", "raw_base64": base64.b64encode(binary).decode()},
        {"rejected": "not valid JSON", "raw": AVRO.decode()},
    ]
    saved = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)
    assert tidings.rows("replay", "-", input=saved, status=3)[0]["added"] == 2
    assert [each["kind"] for each in tidings.rejects()] == ["avro"]


def test_a_tombstone_withdraws_the_story_that_its_json_key_names(tidings, kafka):
    topic = kafka.new_topic()
    kafka.produce(topic, [story(f"oil {number}", id=number) for number in range(3)])
    kafka.produce(topic, [None], key=json.dumps({"id": 0}))
    kafka.produce(topic, [None], key=registered({"id": 1}))
    catch_up(tidings, kafka, topic, "--key", "id")
    assert [row["title"] for row in tidings.rows("search", "*")] == ["oil 2"]


def test_a_lone_surrogate_and_a_huge_number_do_not_cost_the_story(tidings, kafka):
    topic = kafka.new_topic()
    record = r'{"createTime":"2023-10-01 09:10:53","title":"Intel gains \ud83d","n":' + "9" * 25
    kafka.produce(topic, [record + "}"])
    catch_up(tidings, kafka, topic)
    assert tidings.count("intel") == 1


def test_ids_that_one_double_would_confuse_are_two_stories(tidings, kafka):
    topic = kafka.new_topic()
    kafka.produce(topic, [story("same", id=2**53), story("same", id=2**53 + 1)])
    catch_up(tidings, kafka, topic, "--tag", "id=id", "--key", "id")
    assert tidings.count() == 2


def test_fields_and_zone_belong_to_a_topic(tidings, kafka):
    plain, eastern = kafka.new_topic(), kafka.new_topic()
    kafka.produce(plain, [story("oil here")])
    kafka.produce(eastern, [{"at": "2023-10-01 17:30:00", "item": {"head": "oil there"}}])
    own = ["input-tz=Asia/Shanghai", "field=time=at", "field=title=item.head"]
    options = [word for each in own for word in ("--topic-option", f"{eastern}:{each}")]
    catch_up(tidings, kafka, plain, "--topic", eastern, *options)
    assert [(row["time"], row["hits"]) for row in tidings.rows("ratio", "oil")] == [(NINE, 2)]


def test_a_topic_and_a_partition_that_appear_later_are_read(tidings, real_kafka):
    topic = f"later-{free_port()}"
    monitor = tidings.start(*real_kafka.reading(topic))
    monitor.wait_for_log(f"topic '{topic}' does not exist")
    assert not health(monitor)["ready"]
    real_kafka.create_topic(topic)
    real_kafka.produce(topic, stories("first", 2))
    wait_for(tidings.count, 2)
    real_kafka.grow_topic(topic, 3)
    real_kafka.produce(topic, stories("second", 6))
    wait_for(tidings.count, 8)
    wait_for(lambda: (health(monitor)["ready"], health(monitor)["lag"]), (True, 0))


@pytest.mark.parametrize("regrown", [2, 5, 8])
@pytest.mark.parametrize("monitor_is", ["stopped", "frozen"])
def test_a_recreated_topic_is_noticed_and_read_whole(tidings, real_kafka, monitor_is, regrown):
    topic = real_kafka.new_topic()
    real_kafka.produce(topic, stories("old", 5))
    monitor = tidings.start(*real_kafka.reading(topic))
    wait_for(tidings.count, 5)
    if monitor_is == "stopped":
        monitor.stop()
    else:
        monitor.freeze()
    real_kafka.recreate_topic(topic)
    real_kafka.produce(topic, stories("new", regrown))
    if monitor_is == "stopped":
        monitor = tidings.start(*real_kafka.reading(topic))
    else:
        monitor.thaw()
    wait_for(lambda: tidings.count("new"), regrown)
    assert tidings.count("old") == 5
    assert monitor.log.count("recreated") == 1


def test_a_topic_that_retention_had_emptied_is_noticed_when_recreated(tidings, real_kafka):
    topic = real_kafka.new_topic()
    real_kafka.produce(topic, stories("old", 5))
    real_kafka.delete_records(topic, before=5)
    monitor = tidings.start(*real_kafka.reading(topic))
    wait_for(lambda: health(monitor)["caught_up"])
    monitor.freeze()
    real_kafka.recreate_topic(topic)
    real_kafka.produce(topic, stories("new", 8))
    monitor.thaw()
    wait_for(tidings.count, 8)


def test_messages_deleted_unread_are_reported_and_counted(tidings, real_kafka):
    topic = real_kafka.new_topic()
    real_kafka.produce(topic, stories("early", 10))
    catch_up(tidings, real_kafka, topic)
    real_kafka.produce(topic, stories("later", 45))
    real_kafka.delete_records(topic, before=50)
    monitor = tidings.start(*real_kafka.reading(topic))
    monitor.wait_for_log("gap: 40 messages, from offset 10")
    wait_for(tidings.count, 15)
    wait_for(lambda: "tidings_kafka_missed_total 40\n" in monitor.fetch("/metrics"))
    assert "deleted unread since the start: 40" in monitor.fetch("/api/health")
    monitor.stop()
    assert "gap" not in catch_up(tidings, real_kafka, topic)


def test_a_partition_that_falls_out_of_range_while_running_goes_on(tidings, mock_kafka):
    topic = mock_kafka.new_topic()
    mock_kafka.produce(topic, [story("first")])
    monitor = tidings.start(*mock_kafka.reading(topic))
    wait_for(tidings.count, 1)
    monitor.freeze()
    for number in range(12):  # more than the 5 MiB that the mock keeps
        mock_kafka.produce(topic, [story(f"filler {number}", padding="x" * 800_000)])
    mock_kafka.produce(topic, [story("last")])
    monitor.thaw()
    missed = int(monitor.wait_for_log(r"gap: (\d+) messages").group(1))
    wait_for(lambda: tidings.count("last"), 1)
    assert tidings.count() + missed == 14


def test_only_committed_transactions_count_and_their_markers_raise_no_alarm(tidings, real_kafka):
    topic = real_kafka.new_topic()
    producer = confluent_kafka.Producer(real_kafka.settings(transactional_id=topic))
    producer.init_transactions(TIMEOUT)
    endings = {"kept": producer.commit_transaction, "aborted": producer.abort_transaction}
    for title, end in endings.items():
        producer.begin_transaction()
        producer.produce(topic, json.dumps(story(title)))
        producer.flush(TIMEOUT)
        end(TIMEOUT)
    producer.begin_transaction()
    producer.produce(topic, json.dumps(story("undecided")))
    producer.flush(TIMEOUT)
    for _ in range(2):
        assert "partition" not in catch_up(tidings, real_kafka, topic)
        assert [row["title"] for row in tidings.rows("search", "*")] == ["kept"]


def test_the_group_is_told_only_of_durable_offsets_and_is_never_believed(tidings, kafka):
    topic = kafka.new_topic()
    kafka.produce(topic, stories("oil", 7))
    monitor = tidings.start(*kafka.reading(topic), "--group", topic, "--flush-every", "1h")
    wait_for(tidings.count, 7)
    assert kafka.committed(topic, topic) <= 0
    monitor.kill()
    kafka.commit(topic, topic, 7)
    catch_up(tidings, kafka, topic, "--group", topic)
    assert tidings.count() == 7


def test_dying_between_the_flush_and_the_group_commit_counts_each_story_once(
    tidings, kafka, redis_server
):
    topic = kafka.new_topic()
    kafka.produce(topic, [*stories("oil", 7), "broken"])
    options = ["--group", topic, "--redis", redis_server.url, "--watch", "oil=oil"]
    monitor = tidings.start(*kafka.reading(topic), *options, "--flush-every", "100ms")
    wait_for(lambda: kafka.committed(topic, topic), 8)
    monitor.kill()
    kafka.commit(topic, topic, 0)
    assert "Read 0 records" in catch_up(tidings, kafka, topic, *options)
    assert redis_server.hourly("oil") == {NINE: (7, 7)}
    assert (tidings.count(), len(tidings.rejects())) == (7, 1)
    assert kafka.committed(topic, topic) == 8


def test_history_is_skipped_only_on_request_and_only_the_first_time(tidings, kafka):
    topic = kafka.new_topic()
    for word in ("old", "new"):
        kafka.produce(topic, stories(word, 3))
        catch_up(tidings, kafka, topic, "-X", "auto.offset.reset=latest")
    assert (tidings.count("old"), tidings.count("new")) == (0, 3)


def test_a_corrupt_batch_is_not_skipped(tidings, real_kafka):
    topic = real_kafka.new_topic()
    for title in ("before", "fragile", "after"):
        real_kafka.produce(topic, [story(title)])
    (log,) = (real_kafka.directory / "data" / f"{topic}-0").glob("*.log")
    intact = log.read_bytes()
    with open(log, "r+b", buffering=0) as file:
        file.write(intact.replace(b"fragile", b"fragilE"))
        monitor = tidings.start(*real_kafka.reading(topic))
        monitor.wait_for_log(r"/0 at offset 1: .*CRC")
        wait_for(tidings.count, 1)
        file.seek(0)
        file.write(intact)
    wait_for(tidings.count, 3)
    assert tidings.count("=fragile") == 1


def test_a_pause_longer_than_the_poll_interval_loses_no_partition(tidings, mock_kafka):
    topic = mock_kafka.new_topic()
    short_session = ["-X", "max.poll.interval.ms=300", "-X", "session.timeout.ms=300"]
    monitor = tidings.start(*mock_kafka.reading(topic), *short_session)
    wait_for(lambda: health(monitor)["caught_up"])
    monitor.freeze()
    time.sleep(1)
    monitor.thaw()
    mock_kafka.produce(topic, stories("oil", 3))
    wait_for(tidings.count, 3)


def test_an_outage_is_named_and_waited_out_and_does_not_hold_up_a_stop(tidings, mock_kafka):
    topic = mock_kafka.new_topic()
    mock_kafka.call("broker_set_down", 1)
    monitor = tidings.start(*mock_kafka.reading(topic))
    monitor.wait_for_log(f"cannot reach Kafka at {mock_kafka.address}.*refused")
    assert tidings.count() == 0
    mock_kafka.call("broker_set_up", 1)
    mock_kafka.produce(topic, stories("oil", 3))
    wait_for(tidings.count, 3)
    monitor.wait_for_log("being read again")
    mock_kafka.call("broker_set_down", 1)
    monitor.stop()
    assert tidings.count() == 3


def test_a_bounded_run_fails_with_the_cause(tidings, real_kafka):
    causes = {
        "does not exist": real_kafka.reading("no-such-topic"),
        "Connection refused": ["--brokers", f"127.0.0.1:{free_port()}", "--topic", "news"],
    }
    bounded = ["run", "--until-end", "--listen", "127.0.0.1:0"]
    runs = {cause: tidings.spawn(*bounded, "--data", cause, *how) for cause, how in causes.items()}
    for cause, run in runs.items():
        run.wait(status=1)
        assert cause in run.log.splitlines()[-1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--topic news", "--brokers"),
        ("--brokers {broker}", "--topic"),
        ("--until-end", "--topic"),
        ("-b {broker} -t bad/name", "bad/name"),
        ("-b {broker} -t news -X no.such=1", "no.such"),
        ("-b {broker} -t news -X fetch.wait.max.ms=soon", "fetch.wait.max.ms"),
        ("-b {broker} -t news -F missing.conf", "missing.conf"),
        ("-b {broker} -t news --topic-option other:key=url", "no --topic other"),
        ("-b {broker} -t news --topic-option news:zone=UTC", "input-tz"),
        ("-b {broker} -t news --topic-option news:input-tz=Mars/Base", "Mars/Base"),
        ("-b {broker} -t news,tv --topic-option tv:input=ngrams", "separate runs"),
    ],
)
def test_a_wrong_option_is_named_before_anything_is_created(tidings, mock_kafka, options, cause):
    done = tidings.run("run", *options.format(broker=mock_kafka.address).split(), status=2)
    assert cause in done.stderr
    assert not tidings.data.exists()


def secured(kafka, topic, protocol, *properties):
    trust = [f"security.protocol={protocol}", f"ssl.ca.location={kafka.certificate}", *properties]
    options = [word for each in trust for word in ("-X", each)]
    return ["--brokers", kafka.listeners[protocol], "--topic", topic, *options]


def login(mechanism, password):
    return [f"sasl.mechanism={mechanism}", "sasl.username=tidings", f"sasl.password={password}"]


def test_tls_needs_a_trusted_certificate(tidings, real_kafka):
    topic = real_kafka.new_topic()
    real_kafka.produce(topic, stories("oil", 2))
    options = ["--brokers", real_kafka.listeners["SSL"], "--topic", topic]
    monitor = tidings.start(*options, "-X", "security.protocol=SSL")
    monitor.wait_for_log("certificate verify failed")
    monitor.stop()
    assert tidings.count() == 0
    tidings.start(*secured(real_kafka, topic, "SSL"))
    wait_for(tidings.count, 2)


@pytest.mark.parametrize("kept_in", ["variable", "file", "property file"])
def test_a_sasl_password_works_and_shows_nowhere(tidings, real_kafka, kept_in):
    topic = real_kafka.new_topic()
    real_kafka.produce(topic, stories("oil", 2))
    password = real_kafka.password_file.read_text().strip()
    (tidings.directory / "login.conf").write_text("\n".join(login("PLAIN", password)))
    options = {
        "variable": secured(real_kafka, topic, "SASL_SSL", *login("PLAIN", "${env:SECRET}")),
        "file": secured(
            real_kafka, topic, "SASL_SSL", *login("PLAIN", f"${{file:{real_kafka.password_file}}}")
        ),
        "property file": [*secured(real_kafka, topic, "SASL_SSL"), "-F", "login.conf"],
    }[kept_in]
    monitor = tidings.start(*options, "--verbose", "-X", "debug=all", env={"SECRET": password})
    wait_for(tidings.count, 2)
    shown = [monitor.fetch(path) for path in ("/api/health", "/api/stats", "/metrics")]
    assert password not in "".join([*shown, tidings.run("stats").stdout, monitor.log])


def test_a_wrong_password_is_named_but_not_shown(tidings, real_kafka):
    monitor = tidings.start(*secured(real_kafka, "news", "SASL_SSL", *login("PLAIN", "hunter2")))
    monitor.wait_for_log("Invalid username or password")
    assert "hunter2" not in monitor.log + monitor.fetch("/api/health")


def test_scram_works_or_the_old_library_is_named(tidings, real_kafka):
    topic = real_kafka.new_topic()
    real_kafka.produce(topic, stories("oil", 2))
    scram = login("SCRAM-SHA-256", f"${{file:{real_kafka.password_file}}}")
    monitor = tidings.start(*secured(real_kafka, topic, "SASL_SSL", *scram))
    wait_for(lambda: tidings.count() == 2 or "needs librdkafka 2.6.1" in monitor.log)
    if "needs librdkafka 2.6.1" in monitor.log:
        pytest.skip("SCRAM against this broker needs librdkafka 2.6.1")


def test_checking_many_partitions_raises_no_false_alarm(tidings, real_kafka):
    topic = real_kafka.new_topic(12)
    real_kafka.produce(topic, stories("oil", 240))
    bounded = ["run", "--until-end", "--listen", "127.0.0.1:0", *real_kafka.reading(topic)]
    assert "warning" not in tidings.run(*bounded).stderr
    assert tidings.count() == 240
