"""docs/identity.md, case by case: in one directory, in a cluster, and from Kafka."""

import collections
import json

import pytest

from harness import free_port, json_lines, story, wait_for

NOON = "2023-10-01 12:00:00"
LATER = "2023-10-01 13:00:00"
DAWN, DUSK = "2023-10-01 05:00:00", "2023-10-01 19:00:00"
WRAPS = [f"Stocks: market wrap for {day}" for day in ("Monday", "Tuesday")]
WRAPS += [f"10月{day}日A股市场收盘综述" for day in (9, 10)]
PAGE = "http://example.com/page"
UNAVAILABLE = "__debezium_unavailable_value"
OIL, GAS, TIN = "Oil prices rise again", "Storm closes the harbour", "Bank names new chief"
RETOUCHED = "Oil prices rise once again"
ARTICLE = "Crude climbed for a third day on Monday, as producers agreed to hold back more output."


def item(title=None, url=None, time=NOON, **fields):
    record = {"time": time, "source": "Wire", "title": title, "url": url, **fields}
    return {name: value for name, value in record.items() if value is not None}


def change(op, before=None, after=None):
    return {"op": op, "before": before, "after": after, "source": {"connector": "postgresql"}}


def link(number):
    return f"http://example.com/{number}"


# Each case has the records of one file, the titles that stand, and the counts that are not 0.
# fmt: off
CASES = {
    "one guid on three items": (
        [item(title, link(n), guid="g") for n, title in enumerate([OIL, GAS, TIN])],
        [OIL, GAS, TIN], {"added": 1, "conflicts": 2}),
    "one guid and link on two posts": (
        [item(OIL, PAGE, guid=PAGE), item(GAS, PAGE, LATER, guid=PAGE)],
        [OIL, GAS], {"added": 1, "conflicts": 1}),
    "one guid on two hosts": (
        [item(OIL, f"http://{host}/1", guid="1042", source=None) for host in ("a.org", "b.org")],
        [OIL, OIL], {"added": 1, "conflicts": 1}),
    "a retouched title an hour later": (
        [item(OIL, link(1), guid="g"), item(RETOUCHED, link(2), LATER, guid="g")],
        [RETOUCHED], {"added": 1, "replaced": 1}),
    "a developing story at one address": (
        [item("Harbour storm: ferries stay in port for a second day", PAGE, guid="g"),
         item("Harbour storm: mayor promises help to flooded shops", PAGE, LATER, guid="g")],
        ["Harbour storm: mayor promises help to flooded shops"], {"added": 1, "replaced": 1}),
    "templated titles at different addresses": (
        [item(f"Story number {n} of the day", link(n), guid="g") for n in range(3)],
        [f"Story number {n} of the day" for n in range(3)], {"added": 1, "conflicts": 2}),
    "templated bodies at different addresses": (
        [item(f"{team} match preview", link(team), guid="g", body=f"{team} play today. {ARTICLE}")
         for team in ("Rovers", "United")],
        ["Rovers match preview", "United match preview"], {"added": 1, "conflicts": 1}),
    "a daily column with one title": (
        [item("Morning briefing", link(n), time, guid="g") for n, time in enumerate([DAWN, DUSK])],
        ["Morning briefing"] * 2, {"added": 1, "conflicts": 1}),
    "a daily column at one address": (
        [item(WRAPS[0], PAGE, DAWN, guid="g"), item(WRAPS[1], PAGE, DUSK, guid="g")],
        WRAPS[:2], {"added": 1, "conflicts": 1}),
    "one row number on titles that name their day": (
        [item(title, id=1) for title in WRAPS], WRAPS, {"added": 1, "conflicts": 3}),
    "a title of two words is retouched": (
        [item("Tesla recal", PAGE, guid="g"), item("Tesla recall", PAGE, LATER, guid="g")],
        ["Tesla recall"], {"added": 1, "replaced": 1}),
    "a live page with one guid": (
        [item(f"Update {n}", PAGE, guid="g", id=n) for n in range(3)]
        + [item("Update 0", PAGE, guid="g", id=9), item(OIL, PAGE, guid="g", id=1)],
        ["Update 0", OIL, "Update 2"], {"added": 1, "conflicts": 2, "replaced": 2}),
    "rows of a table with one guid": (
        [change("c", after=item(OIL, link(0), id=0, guid="g")),
         change("c", after=item(GAS, link(1), id=1, guid="g")),
         change("u", after=item(TIN, link(2), LATER, id=1, guid="g"))],
        [OIL, TIN], {"added": 1, "conflicts": 1, "replaced": 1}),
    "spellings of one address": (
        [item(OIL, url) for url in (PAGE, "https://www.example.com/page/", PAGE + "#comments")]
        + [item(GAS, PAGE + "#post-2")],
        [OIL, GAS], {"added": 2, "replaced": 2}),
    "a retouched Chinese title": (
        [item("特斯拉发布新车", guid="g"), item("特斯拉正式发布新车", time=LATER, guid="g"),
         item("央行下调存款准备金率", guid="g")],
        ["特斯拉正式发布新车", "央行下调存款准备金率"],
        {"added": 1, "replaced": 1, "conflicts": 1}),
    "a new headline over the same article": (
        [item(OIL, PAGE, guid="g", body=ARTICLE), item(TIN, PAGE, LATER, guid="g", body=ARTICLE)],
        [TIN], {"added": 1, "replaced": 1}),
    "an outlet's name makes no titles alike": (
        [item(f"{word} - The Daily Wire Report", guid="g", source="The Daily Wire Report")
         for word in ("Oil", "Gas")],
        ["Oil - The Daily Wire Report", "Gas - The Daily Wire Report"],
        {"added": 1, "conflicts": 1}),
    "a notice of removal": (
        [item(OIL, PAGE, guid="g"), item("Removed", PAGE, LATER, guid="g", deleted=1)],
        [], {"added": 1, "deleted": 1}),
    "one of three items is withdrawn": (
        [item(title, link(n), guid="g") for n, title in enumerate([OIL, GAS, TIN])]
        + [item(url=link(1), time=LATER, guid="g", deleted=1)],
        [OIL, TIN], {"added": 1, "conflicts": 2, "deleted": 1}),
    "a live page": (
        [item(f"Live update {n}", PAGE, id=n) for n in range(5)] + [item(OIL, PAGE, id=3)],
        [OIL, *(f"Live update {n}" for n in (0, 1, 2, 4))],
        {"added": 1, "conflicts": 4, "replaced": 1}),
    "long ids with equal text": (
        [item(OIL, id=1708000000000000001), item(OIL, id=1708000000000000002)],
        [OIL, OIL], {"added": 1, "conflicts": 1}),
    "an id without a URL": (
        [item(OIL, id=7), item(RETOUCHED, id=7), item(id=7, delFlag=1)],
        [], {"added": 1, "replaced": 1, "deleted": 1}),
    "a withdrawal by id of a story with a URL": (
        [item(OIL, PAGE, id=7), item(GAS, link(8), id=8), item(id=7, delFlag=1)],
        [GAS], {"added": 2, "deleted": 1}),
    "one row number on two stories": (
        [item(OIL, id=1), item(GAS, id=1), item(TIN, PAGE, id=1)],
        [OIL, GAS, TIN], {"added": 1, "conflicts": 2}),
    "one story under two numbers": (
        [item(OIL, id=1), item(OIL, id=2), item(GAS, PAGE, id=3), item(GAS, PAGE, id="a-uuid")],
        [OIL, GAS], {"added": 2, "replaced": 2}),
    "tracking parameters": (
        [item(OIL, PAGE + end) for end in ("", "?ref=rss", "?utm_source=x")]
        + [item(GAS, PAGE + "?ref=1042")],
        [OIL, GAS], {"added": 2, "replaced": 2}),
    "a correction without an update time": (
        [item(OIL, PAGE, updateTime=LATER), item(GAS, PAGE), item(TIN, PAGE, updateTime=NOON)],
        [GAS], {"added": 1, "replaced": 1, "outdated": 1}),
    "a withdrawal without an update time": (
        [item(OIL, PAGE, updateTime=LATER), item(OIL, PAGE, delFlag=1)],
        [], {"added": 1, "deleted": 1}),
    "withdrawn and restored": (
        [item(OIL, PAGE, delFlag=flag) for flag in (0, 1, 0)],
        [OIL], {"added": 2, "deleted": 1}),
    "a withdrawal of nothing": ([item(OIL, PAGE, delFlag=1)], [], {"unchanged": 1}),
    "insert, delete, insert": (
        [change("c", after=item(OIL, PAGE, id=1)), change("d", before=item(OIL, PAGE, id=1)),
         change("c", after=item(OIL, PAGE, id=1))],
        [OIL], {"added": 2, "deleted": 1}),
    "URL A, B, A": (
        [change("c", after=item(OIL, link("a"))),
         change("u", item(OIL, link("a")), item(OIL, link("b"))),
         change("u", item(OIL, link("b")), item(OIL, link("a")))],
        [OIL], {"added": 3, "deleted": 2}),
    "URL A, B, A of a row with an id": (
        [change("c", after=item(OIL, link("a"), id=1)),
         change("u", item(OIL, link("a"), id=1), item(OIL, link("b"), id=1)),
         change("u", item(OIL, link("b"), id=1), item(OIL, link("a"), id=1))],
        [OIL], {"added": 3, "deleted": 2}),
    "updates without the old row": (
        [change("c", after=item(OIL, link("a"), id=1)), change("u", after=item(GAS, id=1))],
        [GAS], {"added": 1, "replaced": 1}),
    "an enormous revision number": (
        [item(OIL, updated="99999999999999999999e-15")], [OIL], {"added": 1}),
}
# fmt: on


@pytest.fixture(params=["directory", "cluster"])
def target(request, tidings):
    """The command line, on a directory of its own or on that of a stopped cluster."""
    if request.param == "cluster":
        nowhere = ["-b", f"127.0.0.1:{free_port()}", "-t", "news"]
        tidings.start(*nowhere, "--cluster", "--shards", 5).stop()
    return tidings


def counts(summary):
    assert 2 * summary["read"] == sum(summary.values())
    return {name: count for name, count in summary.items() if count and name != "read"}


def load(tidings, records, *options, command="replay"):
    (tidings.directory / "news.jsonl").write_text(json_lines(records))
    return counts(tidings.rows(command, "news.jsonl", *options)[0])


def titles(tidings):
    exported = [json.loads(line) for line in tidings.run("export").stdout.splitlines()]
    return sorted(record["title"] for record in exported)


def apart(number, record):
    """Moves a record of a case to a year of its own, and gives it guids of its own."""
    text = json.dumps(record).replace("2023-10-01", f"{1980 + number}-10-01")
    return json.loads(text.replace('"guid": "', f'"guid": "{number}-'))


ALL_RECORDS = [apart(n, record) for n, case in enumerate(CASES.values()) for record in case[0]]
ALL_TITLES = sorted(title for case in CASES.values() for title in case[1])
ALL_COUNTS = dict(
    sum((collections.Counter(case[2]) for case in CASES.values()), collections.Counter())
)


@pytest.mark.parametrize("name", CASES)
def test_a_case(tidings, name):
    records, standing, expected = CASES[name]
    assert load(tidings, records) == expected
    assert titles(tidings) == sorted(standing)


def test_all_cases_and_a_second_replay_that_changes_nothing(target):
    assert load(target, ALL_RECORDS) == ALL_COUNTS
    assert titles(target) == ALL_TITLES
    target.run("compact")
    assert load(target, ALL_RECORDS).keys() == {"unchanged", "outdated"}
    target.replay(ALL_RECORDS)
    assert titles(target) == ALL_TITLES


def test_all_cases_from_a_topic_that_is_read_twice(tidings, kafka):
    expected = ", ".join(f"{ALL_COUNTS[name]} {name}" for name in ("outdated", "conflicts"))
    logs = []
    for _ in range(2):
        topic = kafka.new_topic()
        kafka.produce(topic, ALL_RECORDS)
        logs.append(tidings.run("run", *kafka.reading(topic), "--until-end").stderr)
        assert titles(tidings) == ALL_TITLES
    assert expected in logs[0]
    assert logs[0].count("[0]@1: conflict") == logs[0].count(": outdated") == 1


def test_all_cases_through_a_clusters_router(tidings, real_kafka):
    topic = real_kafka.new_topic()
    real_kafka.produce(topic, ALL_RECORDS)
    node = tidings.start(*real_kafka.reading(topic), "--cluster", "--shards", 3)
    wait_for(lambda: node.get("/api/health")[0]["ready"])
    assert titles(tidings) == ALL_TITLES
    for outcome, count in ALL_COUNTS.items():
        assert f'records_total{{outcome="{outcome}"}} {count}\n' in node.fetch("/metrics")


@pytest.mark.parametrize("withdraw_with", ["replay", "ingest"])
def test_an_old_archive_cannot_bring_back_a_withdrawn_story(target, withdraw_with):
    archive = [item(OIL, link(1), updateTime=NOON), item(GAS, link(2), id=2), item(TIN, guid="g")]
    archive += [item(RETOUCHED, PAGE, delFlag=flag) for flag in (0, 1, 0)]
    withdrawals = [item(url=link(1)), item(id=2), {"source": "Wire", "guid": "g"}, item(url=PAGE)]
    load(target, archive)
    withdrawals = [record | {"delFlag": 1} for record in withdrawals]
    assert load(target, withdrawals, command=withdraw_with) == {"deleted": 4}
    target.run("compact")
    assert load(target, archive) == {"outdated": 5, "unchanged": 1}
    assert load(target, [item(GAS, link(2), id=99)]) == {"outdated": 1}
    assert load(target, [item(OIL, link(1), updateTime=LATER)]) == {"added": 1}


def test_requests_are_one_ordered_stream(target):
    outcomes = [load(target, [story(OIL, delFlag=flag)], command="ingest") for flag in (0, 1, 0)]
    assert outcomes == [{"added": 1}, {"deleted": 1}, {"added": 1}]


def test_an_old_archive_does_not_undo_an_edit_that_has_an_update_time(tidings):
    original = [item(OIL, PAGE)]
    load(tidings, original)
    assert load(tidings, [item(GAS, PAGE, updateTime=LATER)]) == {"replaced": 1}
    assert load(tidings, original) == {"outdated": 1}


def test_the_latest_update_time_outlasts_any_number_of_corrections(tidings):
    records = [item(f"v{n}", PAGE, updated=0 if n % 2 else n + 1) for n in range(20_000)]
    assert load(tidings, records) == {"added": 1, "replaced": len(records) - 1}
    assert load(tidings, [item(OIL, PAGE, updated=len(records) - 2)]) == {"outdated": 1}


def test_a_story_that_was_rewritten_step_by_step_is_not_doubled(tidings):
    steps = ["one two three four", "two three four five", "three four five six"]
    records = [item(title, guid="g") for title in steps]
    for _ in range(2):
        tidings.replay(records)
        assert titles(tidings) == steps[-1:]


def test_the_first_of_each_kind_is_named_with_the_option_that_settles_it(target):
    load(target, [item(OIL, PAGE)], command="ingest")
    records = [item(TIN, guid="g"), item(GAS, PAGE), item(OIL, guid="g"), item(TIN, PAGE)]
    (target.directory / "old.jsonl").write_text(json_lines(records))
    outdated, conflict = target.run("replay", "old.jsonl").stderr.splitlines()
    assert "old.jsonl:2: outdated" in outdated and "--field updated=" in outdated
    assert "old.jsonl:3: conflict" in conflict and "--key source,id" in conflict


@pytest.mark.parametrize(
    ("options", "standing"),
    [
        (["--key", "source,id"], [GAS]),
        (["--key", "source,id", "--keep", "first"], [OIL]),
        (["--field", "id=_id"], [GAS]),
        (["--key", "source,time,url"], [OIL, GAS]),
    ],
)
def test_a_named_key_is_trusted(target, options, standing):
    records = [item(OIL, link(1), _id=7), item(GAS, link(2), LATER, _id=7)]
    assert "conflicts" not in load(target, records, *options)
    assert titles(target) == standing


def test_a_feed_with_one_guid_for_everything_is_not_doubled(tidings):
    records = [item(f"w{n} x{n}", link(n), guid="same") for n in range(600)]
    assert load(tidings, records) == {"added": 1, "conflicts": 599}
    assert counts(tidings.replay(records)) == {"unchanged": 600}


@pytest.mark.parametrize("key", [{"guid": "same"}, {"id": 1}])
def test_edits_and_withdrawals_under_a_crowded_key_are_applied_once(tidings, key):
    titles_of = [(f"w{n} x{n} y{n}", f"w{n} x{n} y{n} again") for n in range(700)]
    records = [item(title, **key) for pair in titles_of for title in pair]
    records += [item(f"page {n}", link(n), **key) for n in range(700)]
    records += [item("page 300", link(300), edition=2, **key)]
    records += [item(url=link(n), delFlag=1, **key) for n in range(300)]
    first = load(tidings, records)
    assert first["deleted"] == 300 and first["replaced"] > 200
    standing = titles(tidings)
    assert [title for title in standing if "page" in title] == [
        f"page {n}" for n in range(300, 700)
    ]
    assert load(tidings, records).keys() == {"unchanged", "outdated"}
    assert titles(tidings) == standing
    assert load(tidings, [item(delFlag=1, **key)]) == {"deleted": 1}
    assert titles(tidings) == []


@pytest.mark.parametrize("together", [True, False], ids=["together", "apart"])
def test_an_update_keeps_the_text_that_debezium_left_out(target, together):
    events = [
        change("c", after=item("first", PAGE, id=1, body="oil prices rose, which is great")),
        change("u", after=item("second", PAGE, id=1, body=UNAVAILABLE)),
        change("u", after=item(UNAVAILABLE, link(2), id=1, body=UNAVAILABLE, views=3)),
        change("u", after=item("never inserted", link(3), id=2, body=UNAVAILABLE)),
    ]
    for batch in [events] if together else [[event] for event in events]:
        load(target, batch, command="ingest")
    assert load(target, events[2:], command="ingest") == {"unchanged": 2}
    assert (target.count("oil"), target.count("debezium"), target.count()) == (1, 0, 2)
    assert target.count("oil tone:pos") == 1
    assert json.loads(target.run("export", "oil").stdout) == item(
        "second", link(2), id=1, body="oil prices rose, which is great", views=3
    )


def test_a_cluster_that_was_never_written_passes_its_check(tidings):
    tidings.start("-b", f"127.0.0.1:{free_port()}", "-t", "news", "--cluster").stop()
    tidings.run("check")
    tidings.run("check", "--repair")


@pytest.mark.parametrize("is_cluster", [False, True], ids=["directory", "cluster"])
def test_kafka_tombstones_after_debezium_deletes(tidings, real_kafka, is_cluster):
    topic = real_kafka.new_topic()
    for number, title in enumerate([OIL, GAS]):
        row = item(title, link(number), id=number)
        messages = [change("c", after=row), change("d", before={"id": number}), None]
        messages += [change("c", after=row)] * number
        real_kafka.produce(topic, messages, key=json.dumps({"id": number}))
    options = ["--cluster", "--shards", 3] if is_cluster else []
    node = tidings.start(*real_kafka.reading(topic), "--key", "id", *options)
    wait_for(lambda: 'records_total{outcome="added"} 3\n' in node.fetch("/metrics"))
    wait_for(lambda: titles(tidings), [GAS])
    metrics = node.fetch("/metrics")
    for outcome, count in {"deleted": 2, "unchanged": 0, "rejected": 0}.items():
        assert f'records_total{{outcome="{outcome}"}} {count}\n' in metrics


@pytest.mark.parametrize(
    ("order", "stands"),
    [("ABA", "B"), ("BC", "C"), ("ABC", "C"), ("ACB", "B"), ("BDC", "C"), ("ABCA", "A")],
)
def test_a_stream_that_is_read_again_ends_as_before_whichever_versions_are_dated(
    tidings, order, stands
):
    dated = {"updateTime": "2023-10-02 00:00:00"}
    versions = [
        story("oil", contentTxt_disp=f"version{name}", **(dated if name in "BD" else {}))
        for name in order
    ]
    for _ in range(3):
        tidings.run("ingest", "-", input=json_lines(versions))
        assert (tidings.count(), tidings.count(f"version{stands}")) == (1, 1)
