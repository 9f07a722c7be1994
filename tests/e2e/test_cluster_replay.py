"""Writing straight to a cluster's shards: order, resuming, and peers of other versions."""

import gzip
import http.server
import json
import re
import shutil
import threading
import urllib.request

import pytest

from harness import free_port, json_lines, story, wait_for

SHARDS = 3
COUNT = 3000
# With this little memory, every chunk of a file makes a delivery of its own.
SMALL = ["--memory", "1M", "--threads", "4"]
FILLER = " ".join(f"word{number}" for number in range(200))
# Stories of one source and time share a shard, so each has a time of its own.
STORIES = [story(f"report {n}", 1_696_118_400 + n, contentTxt_disp=FILLER) for n in range(COUNT)]


@pytest.fixture
def stopped(tidings):
    """The command line, on a cluster whose nodes have never reached Kafka and are stopped."""
    nowhere = ["-b", f"127.0.0.1:{free_port()}", "-t", "news"]
    tidings.start(*nowhere, "--cluster", "--shards", SHARDS).stop()
    return tidings


@pytest.fixture
def node(tidings, real_kafka):
    started = tidings.start(
        *real_kafka.reading(real_kafka.new_topic()), "--cluster", "--shards", SHARDS
    )
    wait_for(lambda: started.get("/api/health")[0]["ready"])
    return started


def write_archive(tidings, records, share=1.0):
    packed = gzip.compress(json_lines(records).encode(), 1)
    (tidings.directory / "a.gz").write_bytes(packed[: int(len(packed) * share)])


def interrupt(tidings, records, share):
    """Replays an archive that breaks off, and returns how many stories the cluster then has."""
    write_archive(tidings, records, share)
    tidings.run("replay", "a.gz", *SMALL, status=1)
    return tidings.count()


def finish(tidings, records):
    """Replays the whole archive, and returns the summary, with whether it was resumed."""
    write_archive(tidings, records)
    done = tidings.run("replay", "a.gz", *SMALL, "--format", "json")
    assert tidings.count() == len(records)
    return {**json.loads(done.stdout), "resumed": "resuming after" in done.stderr}


def test_versions_of_a_story_keep_their_order_across_threads(stopped):
    """Nothing but their order in the file tells these versions apart. Each round of edits is about
    a chunk long, and the slow ones to decode are followed by quick ones."""
    edits = []
    for edit in range(12):
        padding = {f"extra{n}": n for n in range(150)} if edit % 2 == 0 else {"extra": FILLER}
        edits += [
            story(f"report {n}", contentTxt_disp=f"edit{edit}", **padding) for n in range(250)
        ]
    edits += [story(f"report {n}", contentTxt_disp="final") for n in range(250)]
    write_archive(stopped, edits)
    [summary] = stopped.rows("replay", "a.gz", "--threads", "4")
    assert (summary["added"], summary["replaced"]) == (250, len(edits) - 250)
    assert stopped.count("final") == stopped.count() == 250

    stopped.run("prune", "--before", "2024-01")
    stopped.run("replay", "a.gz", "--keep", "first", *SMALL)
    assert stopped.count("edit0") == stopped.count() == 250


def test_an_unfinished_replay_resumes_and_a_finished_one_is_read_again(stopped):
    kept = interrupt(stopped, STORIES, 0.6)
    assert 0 < kept < COUNT
    summary = finish(stopped, STORIES)
    assert summary["resumed"] and summary["read"] == summary["added"] == COUNT - kept
    summary = finish(stopped, STORIES)
    assert not summary["resumed"] and summary["unchanged"] == COUNT


def test_another_file_of_the_same_name_is_read_from_its_start(stopped):
    interrupt(stopped, STORIES, 0.6)
    summary = finish(stopped, [{**STORIES[0], "title": "edited"}, *STORIES[1:]])
    assert (summary["read"], summary["replaced"]) == (COUNT, 1)


@pytest.mark.parametrize("behind", [0, SHARDS - 1])
def test_a_delivery_that_missed_a_shard_is_repeated(stopped, behind):
    shard, earlier = stopped.data / f"shard-{behind:03}", stopped.directory / "earlier"
    kept = interrupt(stopped, STORIES, 0.4)
    shutil.copytree(shard, earlier)
    # With the default memory, all that this reads goes in one delivery.
    write_archive(stopped, STORIES, 0.8)
    stopped.run("replay", "a.gz", status=1)
    assert stopped.count() > kept
    shutil.rmtree(shard)
    earlier.rename(shard)
    summary = finish(stopped, STORIES)
    assert summary["resumed"] and summary["read"] == COUNT - kept and summary["unchanged"] > 0


def test_a_prune_of_one_shard_makes_the_replay_start_over(stopped):
    records = [story("old", "2020-01-05 10:00:00"), *STORIES]
    interrupt(stopped, records, 0.6)
    assert stopped.rows("prune", "--before", "2021-01")[0]["stories"] == 1
    assert finish(stopped, records)["read"] == len(records)


def test_a_repair_of_one_shard_makes_the_replay_start_over(stopped):
    kept = interrupt(stopped, STORIES, 0.6)
    next((stopped.data / "shard-001/2023-10").glob("*.segment")).write_bytes(b"damaged")
    stopped.run("check", "--repair")
    assert stopped.count() < kept
    assert finish(stopped, STORIES)["read"] == COUNT


def test_a_killed_replay_into_a_running_cluster_resumes(tidings, node):
    records = [story(f"report {n}", contentTxt_disp=FILLER) for n in range(10 * COUNT)]
    write_archive(tidings, records)
    replay = tidings.spawn("replay", "a.gz", *SMALL)

    def pause_once_under_way():
        """It runs only in short steps, so that it cannot finish between two looks."""
        replay.thaw()
        hits = node.get("/api/count", q="*")[0]["hits"]
        replay.freeze()
        return hits > COUNT

    wait_for(pause_once_under_way)
    replay.kill()
    summary = finish(tidings, records)
    assert summary["resumed"] and 0 < summary["read"] < len(records)


def test_a_node_tells_a_peer_of_another_version_why_it_refuses(tidings, node):
    [owner_file] = (tidings.data / "shard-000/owners").iterdir()
    owner = json.loads(owner_file.read_text())
    headers = {"Authorization": f"Bearer {owner['question']}"}
    request = urllib.request.Request(f"{node.url}/cluster/1/0/chore", b"{}", headers)
    reply = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).read()
    assert reply.startswith(owner["answer"].encode() + b"\x01its node speaks version 3 ")


class ReleasedNode(http.server.BaseHTTPRequestHandler):
    """Answers a ping as a node of the first release does, and refuses all else."""

    ANSWER = "a" * 32

    def do_POST(self):
        is_ping = re.fullmatch(r"/cluster/1/\d+/ping", self.path)
        body = self.ANSWER.encode() + b"\0" if is_ping else b""
        self.send_response(200 if body else 403)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def test_a_node_of_the_first_release_is_not_taken_for_a_stopped_one(stopped):
    interrupt(stopped, STORIES, 0.6)
    with http.server.HTTPServer(("127.0.0.1", 0), ReleasedNode) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        owner = {"url": url, "question": "q" * 32, "answer": ReleasedNode.ANSWER}
        for owner_file in stopped.data.glob("shard-*/owners/*"):
            owner_file.write_text(json.dumps(owner))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            for command in (["count", "*"], ["replay", "a.gz"], ["compact"]):
                message = stopped.run(*command, status=1).stderr
                assert "shard 0: its node speaks version 1 of the cluster's protocol" in message
        finally:
            server.shutdown()
    assert finish(stopped, STORIES)["resumed"]


def test_a_newer_record_batch_stops_the_node_and_is_never_skipped(real_kafka, tidings):
    topic = real_kafka.new_topic()
    options = [*real_kafka.reading(topic), "--cluster", "--shards", "1"]
    node = tidings.start(*options)
    wait_for(lambda: node.get("/api/health")[0]["ready"])
    [shards] = {each["topic"] for each in node.get("/api/health")[0]["partitions"]} - {topic}
    real_kafka.produce(shards, [b"TDRB" + (99).to_bytes(4, "little")])
    node.wait(status=1)
    again = tidings.spawn("run", "--listen", "127.0.0.1:0", *options)
    again.wait(status=1)
    for log in (node.log, again.log):
        assert "the record batch is of version 99" in log
