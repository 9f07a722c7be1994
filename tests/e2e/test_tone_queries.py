"""A mention has one tone wherever it is asked for, and a directory's lexicons apply to all of it.

Nothing here depends on the model's exact scores.
"""

import csv
import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import free_port, story, wait_for
from test_upgrade import released, released_binary  # noqa: F401

TITLES = [
    "Acme profits soar to a record",
    "Globex beats failing Acme",
    "Acme wins, and ACME's rivals collapse into bankruptcy",
    "Dozens killed as floods destroy the Acme plant. Globex is fine.",
    "Acme is cromulent",
    "Acme公司利润大幅增长",
    "Acme объявила о росте цен на свои товары",
]
START = 1_696_118_400
HOUR = 3600
STORIES = [story(title, START + HOUR * number) for number, title in enumerate(TITLES)]
CROMULENT = "2023-10-01T04:00:00Z"
BAD = "Floods killed dozens and destroyed the Acme plant."
GOOD = "Globex profits soared to a record."


def write(tidings, name, text):
    (tidings.directory / name).write_text(text)
    return name


def tones(rows):
    return [row["tone"] for row in rows]


def searched(tidings, query, *options):
    return tones(tidings.rows("search", query, "--sort", "oldest", *options))


def scored(tidings, target, *options):
    lines = "".join(f"{target}\t{title}\n" for title in TITLES)
    return tidings.rows("tone", "--targets", *options, input=lines)


def published(redis_server, watch):
    rows = redis_server.client.hgetall(f"tidings:hourly:{watch}")
    return {hour: json.loads(row)["tone"] for hour, row in sorted(rows.items())}


def caches(tidings):
    return sorted(tidings.data.rglob("*.tone"))


def assert_one_answer(tidings, redis_server, monitor=None):
    for query, target in ("acme", "Acme"), ("*", ""):
        lines = scored(tidings, target)
        expected = [row["score"] for row in lines]
        assert len(set(expected)) > 3 and expected[-1] is None
        assert searched(tidings, query) == expected
        assert tones(tidings.rows("ratio", query, "--tone")) == expected
        assert tones(tidings.rows("ratio", query, "--tone", "--split", "source")) == expected
        for label in "neg", "neu", "pos":
            found = tidings.rows("search", f"{query} tone:{label}", "--sort", "oldest")
            assert [row["title"] for row in found] == [
                row["text"] for row in lines if row["label"] == label
            ]
        if monitor:
            assert tones(monitor.get("/api/ratio", q=query, tone="true")) == expected
            assert tones(monitor.get("/api/search", q=query, sort="oldest")) == expected
        held = pytest.approx(expected, abs=1e-5)
        wait_for(lambda name=target or "all": list(published(redis_server, name).values()), held)


def test_every_interface_gives_one_answer(tidings, redis_server):
    watches = ["--watch", "Acme=acme", "--watch", "all=*", "--redis", redis_server.url]
    monitor = tidings.start(*watches)
    tidings.replay(STORIES[::2])
    tidings.replay(STORIES[1::2])
    assert_one_answer(tidings, redis_server, monitor)
    tidings.run("compact")
    assert_one_answer(tidings, redis_server, monitor)
    monitor.stop()
    [cache] = caches(tidings)
    assert_one_answer(tidings, redis_server)
    cache.unlink()
    assert_one_answer(tidings, redis_server)


def test_a_monitor_fills_the_cache_unasked(tidings):
    tidings.replay(STORIES)
    tidings.run("ratio", "acme")
    assert not caches(tidings)
    tidings.start()
    wait_for(lambda: caches(tidings))


def test_processes_that_fill_one_cache_agree(tidings):
    tidings.replay(story(f"{TITLES[n % len(TITLES)]} {n}", START + n) for n in range(3000))
    tidings.run("compact")
    queries = ["*", "acme", "globex", "acme tone:neg"] * 2

    def ask(query):
        return tidings.rows("count", query, "--tone")

    with ThreadPoolExecutor(len(queries)) as pool:
        together = list(pool.map(ask, queries))
    assert [ask(query) for query in queries] == together
    assert together[:4] == together[4:]
    [cache] = caches(tidings)
    assert sorted(cache.parent.iterdir()) == [cache.with_suffix(".segment"), cache]


def test_search_shows_the_sentence_that_weighed_most(tidings):
    body = f"Acme is in Ohio. {BAD.replace('dozens', '<b>dozens</b>')}\n{GOOD} Globex is in Utah."
    tidings.replay([story("A report", contentTxt_disp=body), STORIES[-1]])
    assert [row["sentence"] for row in tidings.rows("search", "acme")] == [BAD, None]
    assert tidings.rows("search", "globex", "--fields", "sentence") == [{"sentence": GOOD}]
    assert f"tone from: {GOOD}\n" in tidings.run("search", "globex").stdout
    for name, separator in ("csv", ","), ("tsv", "\t"):
        lines = tidings.run("search", "globex", "--format", name).stdout.splitlines()
        assert [row["sentence"] for row in csv.DictReader(lines, delimiter=separator)] == [GOOD]
    monitor = tidings.start()
    assert monitor.get("/api/search", q="globex")[0]["sentence"] == GOOD
    whole = monitor.get("/api/search", q="*")[0]
    assert whole["sentence"] == (BAD if whole["tone"] < 0 else GOOD)


def test_a_target_picks_its_sentences_and_must_be_in_its_text(tidings):
    text = f"{BAD} {GOOD}"
    lines = [f"acme PLANT\t{text}", f"Globex\t{text}", "Acme fell", f"Initech\t{text}", ""]
    done = tidings.run(
        "tone", "--targets", "--format=json", input="\n".join(lines) + "\n", status=3
    )
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert [row["label"] for row in rows] == ["neg", "pos", None, None, None]
    assert (rows[1]["target"], rows[1]["text"]) == ("Globex", text)
    assert ":3 has no tab" in done.stderr and ":4 has a target that is not" in done.stderr
    assert ":5" not in done.stderr


def test_a_target_is_never_part_of_a_word(tidings):
    [row] = tidings.rows("tone", "--targets", input="ford\tOxford wins award\n", status=3)
    assert row["score"] is None


def test_a_wide_near_has_the_tone_of_its_operands(tidings):
    filler = "The meeting is on Tuesday. " * 20
    tidings.replay([story("A report", contentTxt_disp=f"{BAD} {filler}" * 200)])
    near = tidings.rows("count", "acme NEAR/1000 dozens NEAR/1000 floods", "--tone")
    assert near == tidings.rows("count", "acme dozens floods", "--tone")


def label_of_cromulent(tidings, *options):
    [row] = tidings.rows("count", "cromulent", "--tone", *options)
    return "neg" if row["negative"] else "pos" if row["positive"] else "other"


def test_a_lexicon_is_kept_and_applies_to_history(tidings, redis_server):
    redis = ["--redis", redis_server.url]
    tidings.replay(STORIES, "--watch", "Acme=acme", "--watch", "all=*", *redis)
    before = searched(tidings, "acme")
    tidings.replay([], "--lexicon", write(tidings, "bad.csv", "cromulent,neg"), *redis)
    (tidings.directory / "bad.csv").unlink()
    assert label_of_cromulent(tidings) == "neg"
    assert published(redis_server, "Acme")[CROMULENT] < -0.3
    assert_one_answer(tidings, redis_server)

    good = write(tidings, "good.csv", "cromulent,pos")
    assert scored(tidings, "Acme", "--lexicon", good)[4]["label"] == "pos"
    assert tidings.rows("lexicon", "ls") == [{"name": "bad.csv", "bytes": 13}]
    tidings.run("snapshot", "backup")
    tidings.run("lexicon", "set", good, *redis)
    assert label_of_cromulent(tidings) == "pos"
    assert label_of_cromulent(tidings, "--data", "backup") == "neg"
    assert published(redis_server, "Acme")[CROMULENT] > 0.3

    faulty = write(tidings, "faulty.csv", "good,1\nbad,very\n")
    assert "faulty.csv, line 2" in tidings.run("lexicon", "set", good, faulty, status=2).stderr
    assert "faulty.csv, line 2" in tidings.run("replay", "-", "--lexicon", faulty, status=2).stderr
    assert (
        tidings.rows("remove", "cromulent tone:pos", "--yes", "--data", "backup")[0]["stories"] == 0
    )
    assert (
        tidings.rows("remove", "cromulent tone:neg", "--yes", "--data", "backup")[0]["stories"] == 1
    )

    tidings.run("lexicon", "clear", *redis)
    assert tidings.rows("lexicon", "ls") == []
    assert searched(tidings, "acme") == before
    assert_one_answer(tidings, redis_server)


def test_a_damaged_lexicon_fails_only_what_needs_tone(tidings):
    tidings.replay(STORIES, "--lexicon", write(tidings, "words", "cromulent,neg"))
    kept = tidings.data / "state/lexicons"
    kept.write_bytes(kept.read_bytes().replace(b"neg", b"pos"))
    assert tidings.count("acme") == len(STORIES)
    assert "lexicons is damaged" in tidings.run("count", "acme", "--tone", status=1).stderr
    tidings.run("lexicon", "set", "words")
    assert label_of_cromulent(tidings) == "neg"


@pytest.mark.parametrize("restart", [False, True], ids=["running", "restarted"])
def test_watches_follow_a_new_lexicon_without_alerts(tidings, redis_server, mock_kafka, restart):
    topic = mock_kafka.new_topic()
    now = int(time.time())
    sources = ["Wire", "Post", "Times", "Herald"]

    def news(title, times):
        return [story(f"{title} {at}", at, mediaSource=sources[at % 4]) for at in times]

    history = news("Acme holds a meeting", range(now - 240 * HOUR, now, 1801))
    mock_kafka.produce(topic, history + news("Acme is cromulent", range(now - 40, now)))
    watches = [f"--watch={name}={name}" for name in ("acme", "initech")]
    watches.append("--watch=bad=acme tone:neg")
    options = [*mock_kafka.reading(topic), "--redis", redis_server.url, *watches]
    monitor = tidings.start(*options)
    wait_for(lambda: redis_server.client.hget("tidings:status", "caught_up"), "1")

    # The first alert shows that the watches are live, and that their memories are saved.
    mock_kafka.produce(topic, news("Initech holds a meeting", range(now - 8, now)))
    wait_for(lambda: monitor.get("/api/alerts"))
    words = write(tidings, "words", "cromulent,neg\nmeeting,pos")
    if restart:
        monitor.stop()
        monitor = tidings.start(*options, "--lexicon", words)
    else:
        tidings.run("lexicon", "set", words)

    rows = monitor.get("/api/ratio", q="acme", tone="true")
    expected = {row["time"]: row["tone"] for row in rows if row["total"]}
    assert min(expected.values()) < -0.3 and rows[0]["tone"] > 0.3
    wait_for(lambda: published(redis_server, "acme"), pytest.approx(expected, abs=1e-5))
    wait_for(lambda: sum(hits for hits, _ in redis_server.hourly("bad").values()), 40)

    # A false alert would be raised as soon as the watches were counted, and so before a true one.
    def alerted():
        return {alert["watch"] for alert in monitor.get("/api/alerts")}

    tidings.run("watch", "add", "hooli", "hooli")
    mock_kafka.produce(topic, news("Hooli holds a meeting", range(now - 8, now)))
    wait_for(lambda: "hooli" in alerted())
    assert alerted() == {"initech", "hooli"}


def test_redis_follows_a_model_that_changed_while_the_monitor_was_stopped(tidings, redis_server):
    redis = ["--redis", redis_server.url]
    tidings.replay(STORIES, "--watch", "Acme=acme", "--watch", "all=*", *redis)
    monitor = tidings.start(*redis, "--lexicon", write(tidings, "words", "cromulent,neg"))
    assert label_of_cromulent(tidings) == "neg"
    assert_one_answer(tidings, redis_server, monitor)
    entries = redis_server.client.xrange("tidings:stream:Acme")
    assert float(entries[4][1]["tone"]) < -0.3


def test_the_shards_of_a_cluster_share_its_lexicon(tidings):
    cluster = ["-b", f"127.0.0.1:{free_port()}", "-t", "news", "--cluster", "--shards", 3]
    tidings.start(*cluster).stop()
    tidings.replay(STORIES, "--lexicon", write(tidings, "words", "cromulent,neg"))
    assert searched(tidings, "acme") == [row["score"] for row in scored(tidings, "Acme")]
    assert len({cache.parent.parent for cache in caches(tidings)}) > 1
    assert tidings.rows("remove", "cromulent tone:neg", "--yes")[0]["stories"] == 1


def test_an_upgrade_keeps_only_the_scores_that_a_lexicon_gave(tidings, released):  # noqa: F811
    words = write(released, "words", "cromulent,neg\nросте,pos")
    released.replay(STORIES, "--lexicon", words)
    released.replay([story("Globex beats failing Initech", START - HOUR)])
    kept = searched(released, "acme")
    assert kept[4] < -0.3 and kept[-1] > 0.3
    [fresh] = tidings.rows("tone", "--targets", input="Initech\tGlobex beats failing Initech\n")

    def check():
        assert searched(tidings, "acme") == kept
        assert searched(tidings, "initech") == [fresh["score"]]

    check()
    tidings.replay([story("Hooli holds a meeting", START + 1)])
    tidings.run("compact")
    for cache in caches(tidings):
        cache.unlink()
    check()

    tidings.run("lexicon", "set", write(tidings, "new", "cromulent,pos"))
    now = searched(tidings, "acme")
    assert now[4] > 0.3 and now[:4] + now[5:] == kept[:4] + kept[5:]
