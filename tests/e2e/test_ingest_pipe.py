"""The stories of a pipe into `ingest` are seen while it is still open."""

import json
import signal
import subprocess
from contextlib import contextmanager

import pytest

from feed_server import item, rss
from harness import TIMEOUT, json_lines, story, wait_for


@contextmanager
def open_pipe(tidings, *arguments):
    with subprocess.Popen(
        tidings.command(["ingest", "--format", "json", *arguments]),
        env=tidings.environment(),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
        # A shell starts its background jobs with this signal ignored, and children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("way", ["directory", "socket", "http"])
def test_each_line_is_seen_before_the_next_is_written(tidings, way):
    tidings.replay([story("Rain")])
    monitor = None if way == "directory" else tidings.start()
    text = json_lines(story(f"Oil {n}") for n in range(3)).encode()
    second_half = text.rindex(b"title")
    with open_pipe(tidings, *(["--server", monitor.url] if way == "http" else [])) as pipe:
        pipe.stdin.write(text[:second_half])
        wait_for(lambda: tidings.count("oil"), 2)
        pipe.stdin.write(text[second_half:])
        wait_for(lambda: tidings.count("oil"), 3)
        summary = json.loads(pipe.communicate(b"not JSON\n", TIMEOUT)[0])
    assert (pipe.returncode, summary["added"], summary["rejected"]) == (3, 3, 1)


@pytest.mark.parametrize(
    "write",
    [
        lambda title: json.dumps(story(title), indent=0),
        lambda title: json.dumps([story(title)], indent=1),
        lambda title: rss(item(title)),
    ],
    ids=["objects", "arrays", "feeds"],
)
def test_a_value_of_many_lines_is_seen_once_it_is_whole(tidings, monitor, write):
    first, second = write("Oil").encode(), write("Gas").encode()
    cut = second.rindex(b"\n", 0, -2) + 1
    with open_pipe(tidings) as pipe:
        pipe.stdin.write(first + second[:cut])
        wait_for(lambda: monitor.get("/api/count", q="*")[0]["hits"], 1)
        summary = json.loads(pipe.communicate(second[cut:], TIMEOUT)[0])
    assert (summary["read"], summary["added"]) == (2, 2)


def test_a_comment_that_comes_after_its_feed_is_no_reject(tidings, monitor):
    with open_pipe(tidings) as pipe:
        pipe.stdin.write(rss(item("Oil")).encode())
        wait_for(tidings.count, 1)
        assert json.loads(pipe.communicate(b"<!-- cached -->\n", TIMEOUT)[0])["read"] == 1


def test_an_interrupted_pipe_keeps_its_stories_and_frees_the_monitor(tidings, monitor):
    with open_pipe(tidings) as pipe:
        pipe.stdin.write(json_lines([story("Oil")]).encode())
        wait_for(tidings.count, 1)
        pipe.send_signal(signal.SIGINT)
        assert pipe.wait(TIMEOUT) != 0
        monitor.stop()
    assert tidings.count() == 1
