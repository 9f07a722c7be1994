"""What the first release wrote is not doubled when this build reads the same records again."""

import fcntl
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from harness import ROOT, Tidings, free_port, json_lines, skip, story, wait_for
from test_identity import GAS, LATER, OIL, PAGE, RETOUCHED, TIN, change, counts, item, link

RELEASE = "ed8fa20"
CLUSTER_FIXTURE = ROOT / "tests/fixtures/cluster-1"
CLUSTER = ["--cluster", "--shards", 4]
QUICK = ["-X", "session.timeout.ms=3000", "-X", "transaction.timeout.ms=3000"]
OPTIONS = ["--input-tz", "Asia/Shanghai", "--field", "title=caption"]


def typed(row):
    """A Kafka Connect message whose time the first release read as an epoch."""
    column = {"field": "time", "type": "int64", "name": "io.debezium.time.Timestamp"}
    return {"schema": {"type": "struct", "fields": [column]}, "payload": row}


def captioned(record):
    return json.loads(json.dumps(record).replace('"title"', '"caption"'))


# The first release kept these as one story each, but for the tracking URLs and the withdrawals.
KEPT = [
    *(item(f"plain {n}", link(n), f"2023-10-0{n} 09:00:00", id=n) for n in range(1, 7)),
    *(item("tracked", link("t") + end) for end in ("", "?ref=rss", "?utm_source=x")),
    item("tracked only", link("o") + "?utm_source=x"),
    item("tracked guid", guid=link("g") + "?utm_source=x"),
    item("no url", id=70),
    item("joined body", abstract="One.", lead_paragraph="Two."),
    item("newer source", link("m"), source=None, media_name="Cloud"),
    item("tweet", source='<a href="http://app.example">App</a>', id_str="1708000000000000009"),
    typed(item("typed time", link("d"), 1698069900000)),
    change("c", after=item("row", link("r"), id=71)),
    item(OIL, link("e"), guid="edited"),
    item(RETOUCHED, link("e"), LATER, guid="edited"),
    item("newest", link("u") + "?ref=rss", updateTime=LATER),
    item("older", link("u") + "?ref=rss", updateTime="2023-10-01 12:30:00"),
]
WITHDRAWN = [
    item("gone plain", link("w")),
    item("gone tracked", link("x") + "?utm_source=x"),
    item("gone cloud", link("y"), source=None, media_name="Cloud"),
    item("gone guid", guid="gone"),
    typed(item("gone typed", link("z"), 1698069900000)),
]
# Of each group, the first release kept only the last.
MERGED = [
    *(item(title, link(f"s{n}"), guid="shared") for n, title in enumerate([OIL, GAS, TIN])),
    *(item(f"Live update {n}", PAGE, id=n, updateTime=f"2023-10-02 0{n}:00:00") for n in range(5)),
    *(item("equal text", id=1708000000000000000 + n) for n in range(2)),
]
ARCHIVE = [captioned(record) for record in KEPT + WITHDRAWN + MERGED]
WITHDRAWALS = [
    captioned(
        typed(record["payload"] | {"delFlag": 1})
        if "payload" in record
        else record | {"delFlag": 1}
    )
    for record in WITHDRAWN
]
OLD_COUNT = len(KEPT) - 2 + 3
RECOVERED = len(MERGED) - 3


def build_release(folder):
    source = folder / "source"
    source.mkdir(exist_ok=True)
    archive = subprocess.run(["git", "-C", ROOT, "archive", RELEASE], capture_output=True)
    if archive.returncode != 0:
        skip(f"commit {RELEASE} is not in this checkout")
    subprocess.run(["tar", "-x", "-C", source], input=archive.stdout, check=True)
    # Without optimisation it compiles several times faster.
    subprocess.run(["cmake", "-GNinja", "-DCMAKE_BUILD_TYPE=None", source], cwd=folder, check=True)
    subprocess.run(["ninja", "tidings"], cwd=folder, check=True)


@pytest.fixture(scope="session")
def released_binary():
    folder = ROOT / "build" / f"release-{RELEASE}"
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "tidings").exists():
            build_release(folder)
    return folder / "tidings"


@pytest.fixture
def released(released_binary, tidings):
    """The first release's command line, on the data directory of `tidings`."""
    (tidings.directory / "released").mkdir()
    program = Tidings(released_binary, tidings.directory / "released")
    program.data = tidings.data
    yield program
    program.close()


def create_cluster(program):
    program.start("-b", f"127.0.0.1:{free_port()}", "-t", "news", *CLUSTER).stop()


def fill(program):
    program.replay(ARCHIVE, *OPTIONS)
    program.replay(WITHDRAWALS, *OPTIONS)
    assert program.count() == OLD_COUNT


def assert_read_again(tidings):
    assert tidings.count() == OLD_COUNT + RECOVERED
    assert (tidings.count("gone"), tidings.count("older"), tidings.count("live")) == (0, 0, 5)


def check_upgrade(tidings):
    tidings.run("check")
    assert tidings.count() == OLD_COUNT
    for _ in range(2):
        assert "added" not in counts(tidings.replay(ARCHIVE, *OPTIONS))
        assert_read_again(tidings)
        tidings.run("compact")
    assert (tidings.count("two"), tidings.count("source:cloud")) == (1, 1)
    assert tidings.count("typed", "--to", "2023-10-23T07:00:00Z") == 1

    later = [
        item("tracked again", link("t") + "?fbclid=1"),
        item("corrected", link(1), "2023-10-01 09:00:00", id=1),
        item(url=link("o") + "?utm_source=x", delFlag=1),
        change("u", item("row", link("r"), id=71), item("row", link("moved"), id=71)),
        *(item("fresh", link("f") + end, id=9) for end in ("", "?ref=rss")),
        item(id=9, delFlag=1),
    ]
    summary = tidings.replay([captioned(record) for record in later], *OPTIONS)
    assert counts(summary) == {"replaced": 3, "deleted": 3, "added": 2}


@pytest.mark.parametrize("is_cluster", [False, True], ids=["directory", "cluster"])
def test_the_same_archive_again(tidings, released, is_cluster):
    if is_cluster:
        create_cluster(released)
    fill(released)
    check_upgrade(tidings)


def test_the_committed_cluster(tidings):
    shutil.copytree(CLUSTER_FIXTURE, tidings.data)
    check_upgrade(tidings)


@pytest.mark.parametrize("key", ["id", "source,time,url", "source,caption"])
def test_the_same_archive_again_with_a_key(tidings, released, key):
    records = [
        captioned(item(f"t{n}", link(n) + "?ref=rss", id=n, source=None, media_name="Cloud"))
        for n in range(8)
    ]
    create_cluster(released)
    released.replay(records, "--key", key, *OPTIONS)
    assert counts(tidings.replay(records, "--key", key, *OPTIONS)) == {"replaced": 8}


def test_the_same_messages_again(tidings, released, kafka):
    topic = kafka.new_topic()
    reading = ["run", *kafka.reading(topic), *OPTIONS, "--until-end"]
    kafka.produce(topic, ARCHIVE + WITHDRAWALS)
    released.run(*reading)
    assert tidings.count() == OLD_COUNT
    kafka.produce(topic, ARCHIVE + WITHDRAWALS)
    tidings.run(*reading)
    assert_read_again(tidings)


def test_batches_left_in_a_clusters_topic_and_the_same_messages_again(
    tidings, released, real_kafka
):
    topic = real_kafka.new_topic()
    options = [*real_kafka.reading(topic), *CLUSTER, *QUICK, *OPTIONS, "--flush-every", "1h"]
    options += ["--listen", f"127.0.0.1:{free_port()}"]
    real_kafka.produce(topic, ARCHIVE + WITHDRAWALS)
    old_node = released.start(*options)
    wait_for(lambda: old_node.get("/api/health")[0]["ready"])
    wait_for(released.count, OLD_COUNT)
    old_node.kill()
    assert not list(tidings.data.glob("shard-*/*/*.segment"))
    unread = tidings.run("replay", "-", input=json_lines([item("gone", link("w"), delFlag=1)]))
    assert "have not run since the upgrade" in unread.stderr

    real_kafka.produce(topic, ARCHIVE + WITHDRAWALS)
    node = tidings.start(*options)
    wait_for(lambda: node.get("/api/health")[0]["ready"])
    assert_read_again(tidings)
    assert "added" not in counts(tidings.replay(ARCHIVE, *OPTIONS))
    assert_read_again(tidings)


def write_cluster_fixture(binary):
    with tempfile.TemporaryDirectory() as scratch:
        program = Tidings(binary, Path(scratch))
        create_cluster(program)
        fill(program)
        unwanted = shutil.ignore_patterns("*lock", "reserve", "owners")
        shutil.copytree(program.data, CLUSTER_FIXTURE, ignore=unwanted)


# The fixture was written this way, given the first release's program. Never write it again.
if __name__ == "__main__":
    write_cluster_fixture(Path(sys.argv[1]))


def test_stored_watches_keep_their_meaning(tidings, released, redis_server):
    """Each of these queries would count something else, or nothing, in today's language."""
    news = [
        story("All except oil and gas", desk="metals"),
        story("Oil and metals", desk="energy"),
        story("Coffee and metals"),
        story("A coffee filter"),
    ]
    released.replay(news, "--tag", "lead=desk", "--tag", "watch=desk")
    redis = ("--redis", redis_server.url)
    watches = {
        "energy": ["oil EXCEPT gas"],
        "lead": ["lead:metals"],
        "watch": ["watch:energy -except"],
        "circle": ["watch:circle OR lead:energy"],
        "where": ["filter(coffee)", "--where", "-lead:metals"],
    }
    for name, definition in watches.items():
        released.run("watch", "add", name, *definition, *redis)
    published = {name: redis_server.hourly(name) for name in watches}
    expected = {name: (1, 3 if name == "where" else 4) for name in watches}

    def counted():
        rows = tidings.rows("count", "--watches")
        return {row["name"]: (row["hits"], row["total"]) for row in rows}

    assert {name: [*rows.values()][0] for name, rows in published.items()} == expected
    assert counted() == expected
    tidings.run("watch", "add", "new", "oil EXCEPT gas", *redis)
    assert counted() == expected | {"new": (2, 4)}
    assert {name: redis_server.hourly(name) for name in watches} == published
    assert tidings.rows("explain", "tag.lead:metals")[0]["text"] == 'tag.lead:"metals"'
