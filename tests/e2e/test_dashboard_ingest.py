"""The dashboard's Ingest panel, and the page of a monitor that has no stories."""

import itertools
import re
import subprocess
import threading
from contextlib import contextmanager

import pytest

from dashboard import IN_ONE_BROWSER, start_on_archive
from feed_server import FeedServer, answer, item, rss
from harness import TIMEOUT, json_lines, story, wait_for

pytestmark = IN_ONE_BROWSER

NEWEST = "2022-03-10 23:00:00"


def facts(page, *names):
    """The values of some lines of the panel, as of one moment."""
    texts = page.texts("#health dt, #health dd")
    shown = dict(zip(texts[::2], texts[1::2], strict=True))
    return [shown.get(name) for name in names]


def test_kafka_has_no_lag_until_it_is_reached_and_none_once_it_is_lost(page, tidings, mock_kafka):
    topic = mock_kafka.new_topic()
    mock_kafka.call("broker_set_down", 1)
    page.open(tidings.start(*mock_kafka.reading(topic)).url)
    wait_for(lambda: facts(page, "Kafka", "Kafka lag"), ["Held up", "unknown"])
    page.expect_part("#problems", f"cannot reach Kafka at {mock_kafka.address}")
    page.expect_part("#waiting", "Kafka cannot be read")
    mock_kafka.call("broker_set_up", 1)
    wait_for(lambda: facts(page, "Kafka", "Kafka lag"), ["Reading", "0"])
    page.expect_part("#waiting", f"reading Kafka ({topic})")
    mock_kafka.call("broker_set_down", 1)
    wait_for(lambda: facts(page, "Kafka", "Kafka lag"), ["Held up", "unknown"])


@contextmanager
def flowing(kafka, topic):
    """Stories keep arriving, and each of two watches takes the lead in turn."""
    stop = threading.Event()

    def produce():
        for number in itertools.count():
            word = "hail" if number // 4 % 2 else "snow"
            kafka.produce(topic, [story(f"{word} {number} {i}", NEWEST) for i in range(number + 1)])
            if stop.wait(0.2):
                return

    producer = threading.Thread(target=produce)
    producer.start()
    try:
        yield
    finally:
        stop.set()
        producer.join()


def test_on_a_real_feed_the_lag_is_true_and_no_click_is_lost(page, tidings, real_kafka):
    topic = real_kafka.new_topic()
    # A quota keeps a backlog waiting for minutes, unless it is lifted.
    real_kafka.set_quota(topic, "consumer_byte_rate", 10_000)
    backlog = [story(f"Old {number}", NEWEST, padding="x" * 10_000) for number in range(300)]
    for start in range(0, len(backlog), 2):
        real_kafka.produce(topic, backlog[start : start + 2])
    slowly = ("-X", f"client.id={topic}", "-X", "max.partition.fetch.bytes=10000")
    watches = ("--watch=hail=hail", "--watch=snow=snow")
    monitor = tidings.start(*real_kafka.reading(topic), *slowly, *watches)
    page.open(monitor.url + "/?watch=")

    def accounts_for_the_backlog():
        shown = [re.search(r"\d+", text or "") for text in facts(page, "Stories", "Kafka lag")]
        stories, lag = (int(match[0]) if match else 0 for match in shown)
        return stories > 0 and lag > 0 and stories + lag == len(backlog)

    wait_for(accounts_for_the_backlog)
    real_kafka.set_quota(topic, "consumer_byte_rate", None)
    wait_for(lambda: facts(page, "Stories", "Kafka", "Kafka lag"), ["300", "Reading", "0"])
    page.expect("#banner")

    with flowing(real_kafka, topic):
        wait_for(lambda: re.search(r"\d a second", facts(page, "Arriving")[0]))
        row = page.find("#watches li:has([aria-label='Edit hail']) .row")
        # The rows keep their order once the mouse is over them.
        page.mouse().move_to_element(row).perform()
        for pressed in ("true", "false", "true"):
            # The button goes down, the rows get new figures, and only then it comes up.
            page.mouse().click_and_hold(row).perform()
            before = page.texts("#watches")
            wait_for(lambda: page.texts("#watches") != before)  # noqa: B023
            page.mouse().release().perform()
            wait_for(lambda: row.get_attribute("aria-pressed"), pressed)


def test_nothing_is_said_of_the_present_while_the_monitor_does_not_answer(
    page, tidings, redis_server, relay_to
):
    relay = relay_to(start_on_archive(tidings, "--redis", redis_server.url).url)
    page.open(relay.url)
    wait_for(lambda: "none in the last" in (facts(page, "Arriving")[0] or ""))
    for kind in ("drop", "delay"):
        wait_for(lambda: facts(page, "Redis"), ["Publishing"])
        with relay.fault(kind, "health"):
            wait_for(lambda: facts(page, "Arriving", "Redis"), ["unknown"] * 2)
            page.expect_part("#ingest-span", "As of")
            assert facts(page, "Stories", "Kafka lag") == ["222", None]


def test_failing_feeds_are_shown_first_with_their_errors(page, tidings):
    with FeedServer() as server:
        good = server.add("/good", rss(item("Oil soars")))
        bad = server.add("/bad", answer("", 404))
        monitor = tidings.start("--feed", good, "--feed", bad + "?key=hunter2")
        page.open(monitor.url)
        page.expect("#feeds summary", "2 feeds, 1 failing")
        page.expect_part("#feeds li:first-child", "/bad")
        page.expect_part("#feeds li:first-child .bad", "404")
        page.expect_part("#feeds li:last-child", "1 new")
        assert "hunter2" not in page.driver.page_source
        page.click("#feeds summary")
        page.expect("#feeds li")


@pytest.mark.parametrize("token", ["", "s3cret"])
def test_an_empty_monitor_says_how_to_feed_it_and_that_works(page, tidings, token):
    secret = {"TIDINGS_TOKEN": token} if token else {}
    monitor = tidings.start(env=secret)
    page.open(monitor.url + (token and f"/#token={token}"))
    tidings.run("ingest", input=json_lines([{"title": "Undated"}]), status=3)
    page.expect("#waiting li", "Records have come, but were rejected. No usable time: 1.")
    page.click("#rejects summary")
    page.expect("#rejects dt, #rejects dd", "No usable time", "1")

    *_, command = page.texts("#ways code")
    assert "s3cret" not in command
    environment = tidings.environment({**secret, "no_proxy": "*"})
    subprocess.run(["sh", "-c", command], env=environment, timeout=TIMEOUT, check=True)
    page.expect("#welcome-panel")
    page.expect_part("#stories-panel", "Fed hints at a rate cut")
