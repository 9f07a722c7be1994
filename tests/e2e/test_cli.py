"""The command line: help, mistakes, settings, output formats, and the questions that it answers."""

import contextlib
import csv
import io
import json
import os
import pty
import re
import subprocess
import time

import pytest

from harness import TIMEOUT, story

NEWS = [
    story("Oil rises", "2023-10-01 09:10:00", contentTxt_disp="Café owners fear oil and more oil."),
    story("Gas falls", "2023-10-01 09:20:00", mediaSource="Post", _ext={"desk": "energy"}),
    story("Rain due", "2023-10-01 11:00:00"),
    story("Sun due", "2023-10-01 11:30:00", mediaSource="Post"),
    story("Wind due", "2023-10-01 11:59:59"),
]
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")
COLOUR = re.compile("\x1b\\[[0-9;]*m")


@pytest.fixture
def news(tidings):
    tidings.replay(NEWS)
    return tidings


def columns(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


def on_terminal(tidings, *arguments, env=None):
    """What a command writes to a terminal, on both outputs."""
    ours, theirs = pty.openpty()
    environment = tidings.environment({"TERM": "xterm", "NO_COLOR": "", **(env or {})})
    shown = b""
    with subprocess.Popen(
        tidings.command(arguments), env=environment, stdout=theirs, stderr=theirs
    ):
        os.close(theirs)
        with contextlib.suppress(OSError):  # the end of a terminal's output is EIO
            while block := os.read(ours, 1 << 16):
                shown += block
    os.close(ours)
    return shown.decode().replace("\r\n", "\n")


def test_every_command_has_help_with_an_example(tidings):
    overview = tidings.run("--help").stdout
    names = re.findall(r"^  (\w+(?: \w+)?)  +[A-Z]", overview, re.MULTILINE)
    assert {"demo", "run", "replay", "ratio", "watch add", "export", "prune"} <= set(names)
    for name in names:
        text = tidings.run(*name.split(), "--help").stdout
        assert text.startswith(f"Usage: tidings {name}")
        assert f"tidings {name}" in text.split("Examples:")[1]
    assert tidings.run("help", "count").stdout == tidings.run("count", "-h").stdout
    assert re.fullmatch(r"tidings \d+\.\d+\.\d+\n", tidings.run("--version").stdout)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give a command"),
        (["ratoi", "oil"], "did you mean ratio?"),
        (["watch", "list"], "one of add, rm, ls"),
        (["count", "oil", "--form", "2023"], "did you mean --from?"),
        (["count", "oil", "--format", "jsno"], "did you mean json?"),
        (["count"], "needs a QUERY"),
        (["search", "oil", "gas"], "put quotes around the whole query"),
        (["count", "oil", "--from"], "--from needs a value"),
        (["count", "oil", "--from", "2023-02-30"], "no such day"),
        (["count", "oil", "--from", "2023-10", "--to", "2023-10"], "not after --from"),
        (["count", "oil", "--tz", "Berlin"], "unknown time zone"),
        (["count", "titel:oil"], 'no story has a tag named "titel"'),
        (["count", "特斯拉 (oil"], "\n  特斯拉 (oil\n         ^\n"),
        (["count", "oil", "--where", "source:A OR"], "in --where, column 12"),
        (["search", "oil", "--limit", "-1"], "the least is 0"),
        (["ratio", "oil", "--by", "1s", "--from", "2020"], "more than 1000000 buckets"),
        (["ratio", "oil", "--rolling", "90m"], "whole number of buckets"),
        (["ratio", "oil", "--by", "1mo", "--rolling", "45d"], "whole number of buckets"),
    ],
)
def test_a_mistake_is_named(news, arguments, message):
    done = news.run(*arguments, status=2)
    assert message in done.stderr
    assert done.stdout == ""


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("search oil --watch zzz", "no option --watch"),
        ("count oil --from 2023 --from 2022", "--from: it is given twice"),
        ("count oil --token a", "--token has no effect without --server"),
        ("ratio oil --limit 3", "--limit has no effect without --split"),
        ("export --ngrams 1 --fields title", "--fields has no effect with --ngrams"),
        ("export --ngrams 1 --format json", "--format json has no effect with --ngrams"),
        ("ratio oil --plot --format csv", "--format csv has no effect with --plot"),
        ("export oil --bigquery-schema", "a QUERY has no effect with --bigquery-schema"),
        ("replay - --tz Asia/Tokyo", "is --input-tz"),
        ("replay - --topic news", "--topic has no effect without --to-kafka"),
        ("replay - --dry-run --watch a=b", "--watch has no effect with --dry-run"),
        ("replay - --to-kafka --lexicon a", "--lexicon has no effect with --to-kafka"),
        ("replay - --input ngrams --input-tz UTC", "no effect with --input ngrams"),
        ("replay - --field title=a --field title=b", "title twice"),
        ("watch add a b --redis-prefix x", "--redis-prefix has no effect without --redis"),
        ("run --redis-prefix a --redis-prefix b", "given twice"),
        ("run --webhook http://127.0.0.1/a --webhook-file b", "not both"),
        ("run --input-tz Asia/Tokyo", "--input-tz has no effect without --topic"),
        ("demo --speed 2x", "--speed has no effect without a FILE"),
        ("tone --server http://127.0.0.1", "--server has no effect"),
    ],
)
def test_an_option_that_would_be_ignored_is_refused(tidings, line, message):
    assert message in tidings.run(*line.split(), status=2).stderr
    assert not tidings.data.exists()


def test_shared_settings_and_harmless_options_are_not_refused(news):
    (news.directory / "conf").write_text("limit = 1\ntopic = news\nredis-prefix = x\ntoken = t\n")
    shared = {"TIDINGS_CONFIG": "conf", "TIDINGS_WATCH": "a=b", "TIDINGS_TZ": "Asia/Tokyo"}
    harmless = ["--threads", "1", "--tz", "UTC", "--tz", "UTC", "--format", "csv"]
    assert news.rows("replay", "-", *harmless, input="{}", env=shared)[0]["read"] == 0
    assert len(news.rows("ratio", "oil", *harmless, env=shared)) > 1
    monitor = news.start()
    assert len(news.rows("ratio", "oil", "--server", monitor.url, env=shared)) > 1


def test_a_running_monitor_refuses_what_it_was_not_started_with(tidings, redis_server):
    for name in "ab":
        (tidings.directory / name).write_text("cromulent,1")
    tidings.start("--lexicon", "a", "--redis", redis_server.url)
    tidings.replay([story("Oil")], "--lexicon", "./a", "--redis", redis_server.url + "/0")
    for options in (
        ["--lexicon", "b"],
        ["--redis", redis_server.url + "/1"],
        ["--redis", redis_server.url, "--redis-prefix", "other"],
    ):
        done = tidings.run("replay", "-", *options, input=json.dumps(story("Gas")), status=2)
        assert f"{options[-2]} would have no effect" in done.stderr
    assert tidings.count() == 1


def test_a_topics_own_field_overrides_the_shared_one(tidings, mock_kafka):
    topic = mock_kafka.new_topic()
    mock_kafka.produce(topic, [story("Oil", a="shared", b="own")])
    options = ["--field", "body=a", "--topic-option", f"{topic}:field=body=b", "--until-end"]
    tidings.run("run", "--listen", "127.0.0.1:0", *mock_kafka.reading(topic), *options)
    assert (tidings.count("shared"), tidings.count("own")) == (0, 1)


def test_failures_and_rejects_have_their_own_status(tidings):
    assert "no data directory" in tidings.run("count", "oil", status=1).stderr
    assert not tidings.data.exists()
    assert "absent.jsonl" in tidings.run("replay", "absent.jsonl", status=1).stderr
    summary = tidings.replay([story("Oil"), story("Gas", "noon")], status=3)
    assert columns([summary], "read", "added", "rejected") == [(2, 1, 1)]


def test_a_watch_on_an_unknown_tag_is_kept_with_a_note(news):
    assert 'tag named "titel"' in news.run("watch", "add", "oil", "titel:oil").stderr
    assert [(row["name"], row["query"], row["where"]) for row in news.rows("watch", "ls")] == [
        ("oil", "titel:oil", None)
    ]


def test_the_command_line_beats_variables_which_beat_the_file(news):
    (news.directory / "conf").write_text('# zones\ntz = Asia/Tokyo\n[ratio]\ntz = "Asia/Dubai"\n')

    def offset(*arguments, **variables):
        return news.rows(*arguments, "--config", "conf", env=variables)[0]["time"][-6:]

    assert offset("search", "oil") == "+09:00"
    assert offset("ratio", "oil") == "+04:00"
    assert offset("ratio", "oil", TIDINGS_TZ="Asia/Kolkata") == "+05:30"
    assert offset("ratio", "oil", "--tz=Asia/Dhaka", TIDINGS_TZ="Asia/Kolkata") == "+06:00"


def test_a_wrong_setting_is_placed(news):
    (news.directory / "conf").write_text("tz = UTC\nfromat = csv\n")
    message = news.run("count", "oil", "--config", "conf", status=2).stderr
    assert "conf:2: fromat" in message and "did you mean format?" in message
    (news.directory / "conf").write_text("tz = UTC\ntz = Asia/Tokyo\n")
    message = news.run("count", "oil", "--config", "conf", status=2).stderr
    assert "conf:2: tz is set twice" in message
    assert "TIDINGS_LIMIT" in news.run("top", env={"TIDINGS_LIMIT": "x"}, status=2).stderr


def test_every_format_gives_the_same_rows(news):
    def printed(format):
        return news.run("ratio", "oil", "--format", format).stdout

    assert columns(news.rows("ratio", "oil"), "time", "query", "hits", "total", "ratio") == [
        ("2023-10-01T09:00:00Z", "oil", 1, 2, 0.5),
        ("2023-10-01T10:00:00Z", "oil", 0, 0, None),
        ("2023-10-01T11:00:00Z", "oil", 0, 3, 0),
    ]
    assert printed("csv").splitlines() == [
        "time,query,hits,total,ratio,partial",
        "2023-10-01T09:00:00Z,oil,1,2,0.5,false",
        "2023-10-01T10:00:00Z,oil,0,0,,false",
        "2023-10-01T11:00:00Z,oil,0,3,0,false",
    ]
    assert printed("tsv") == printed("csv").replace(",", "\t")
    assert printed("table").splitlines() == [
        "time                  hits  total   ratio",
        "2023-10-01T09:00:00Z     1      2  50.00%",
        "2023-10-01T10:00:00Z     0      0       -",
        "2023-10-01T11:00:00Z     0      3   0.00%",
    ]


def test_colour_is_only_for_a_terminal(news):
    assert COLOUR.search(on_terminal(news, "search", "oil"))
    assert COLOUR.search(news.run("search", "oil", "--color", "always").stdout)
    piped = news.run("search", "oil").stdout
    assert "fear [oil] and" in piped and not COLOUR.search(piped)
    assert on_terminal(news, "search", "oil", env={"NO_COLOR": "1"}) == piped
    assert on_terminal(news, "search", "oil", "--color", "never") == piped


@pytest.mark.parametrize("running", [False, True])
def test_a_closed_pipe_is_no_error_but_a_full_disk_is(news, running):
    if running:
        news.start()

    def write_to(output):
        command = news.command(["ratio", "oil", "--by", "1s"])
        done = subprocess.run(
            command, env=news.environment(), stdout=output, stderr=subprocess.PIPE, timeout=TIMEOUT
        )
        os.close(output)
        return done.returncode, done.stderr

    reader, writer = os.pipe()
    os.close(reader)
    assert write_to(writer) == (0, b"")
    status, message = write_to(os.open("/dev/full", os.O_WRONLY))
    assert status == 1 and b"No space left" in message


def test_control_characters_never_reach_a_terminal(tidings):
    text = "oil \x1b[2J\x07\x9b1m\x7f\u202e\rspill"
    record = story(text, mediaSource=text, newsUrl=text, contentTxt_disp=text)
    tidings.replay([record])
    tidings.run("watch", "add", "spill", f'"{text}"')
    for arguments in [
        *(["search", "oil", "--format", each] for each in ("table", "json", "csv", "tsv")),
        ["export"],
        ["export", "--format", "csv"],
        ["export", "--ngrams", "1"],
        ["ratio", "oil", "--split", "source"],
        ["ratio", f'"{text}"', "--split", "source", "--plot"],
        ["explain", "source:*"],
        ["watch", "ls"],
        ["count", "(" + text],
    ]:
        shown = on_terminal(tidings, *arguments, "--color", "never")
        assert "spill" in shown and not CONTROLS.search(shown), arguments
    assert json.loads(on_terminal(tidings, "export")) == record


@pytest.mark.parametrize(("format", "delimiter"), [("csv", ","), ("tsv", "\t")])
def test_cells_cannot_become_formulas(tidings, format, delimiter):
    titles = ["=SUM(A1,A2)", "+1 a", "-1 a", "@cmd", " =1 a", "＝1 a"]
    tidings.replay([story(title, change=-1.5) for title in titles])
    printed = tidings.run("export", "--fields", "title,change", "--format", format).stdout
    cells = list(csv.reader(io.StringIO(printed), delimiter=delimiter))[1:]
    assert sorted(cells) == sorted(["'" + title, "-1.5"] for title in titles)


def test_ratio_compares_narrows_and_splits(news):
    def daily(*arguments):
        return news.rows("ratio", *arguments, "--by", "1d")

    both = daily("oil", "-oil")
    assert columns(both, "query", "hits", "total") == [("oil", 1, 5), ("-oil", 4, 5)]
    assert columns(daily("due", "--where", "source:wire"), "hits", "total") == [(2, 3)]
    split = daily("due", "--split", "source")
    assert columns(split, "source", "hits", "total") == [("Wire", 2, 3), ("Post", 1, 2)]
    assert "1 of 2 values" in news.run("ratio", "due", "--split", "source", "--limit", 1).stderr
    assert news.run("ratio", "oil", "gas").stdout.split()[:6] == [
        *("time", "total", "oil", "ratio", "gas", "ratio")
    ]
    assert "no stories in the range" in news.run("ratio", "oil", "--from", "2024").stderr


def test_tone_is_that_of_the_matching_sentences(tidings):
    text = "Acme profits soared. Globex collapsed into bankruptcy."
    tidings.replay([story("Monday", contentTxt_disp=text)])
    acme, globex = tidings.rows("ratio", "acme", "globex", "--tone")
    assert acme["tone"] > 0 > globex["tone"]
    assert columns([acme, globex], "negative", "positive") == [(0, 1), (1, 0)]


def test_rolling_sums_whole_buckets_from_before_the_range(tidings):
    days = ["2023-01-31", "2023-02-01", "2023-02-28", "2023-03-01", "2023-04-30"]
    tidings.replay([story("Oil", day) for day in days])

    def totals(*arguments):
        return [row["total"] for row in tidings.rows("ratio", "oil", *arguments)]

    assert totals("--by", "1mo", "--rolling", "2mo") == [1, 3, 3, 2]
    assert totals("--by", "1mo", "--rolling", "3mo", "--from", "2023-03") == [4, 4]
    march = ["--from", "2023-03-01", "--to", "2023-03-04"]
    assert totals("--by", "1d", "--rolling", "48h", *march) == [2, 1, 0]


def test_buckets_and_bounds_follow_the_zone(tidings):
    times = ["10-29T00:30Z", "10-29T01:30Z", "11-01T02:00Z", "12-01T18:20Z", "12-01T18:40Z"]
    tidings.replay([story("Oil", "2023-" + each) for each in times])

    def series(zone, start, end, by):
        bounds = ["--from", "2023-" + start, "--to", "2023-" + end]
        rows = tidings.rows("ratio", "oil", "--tz", zone, "--by", by, *bounds)
        return [(row["time"][5:], row["hits"]) for row in rows]

    autumn = series("Europe/Berlin", "10-29", "10-30", "1h")
    assert len(autumn) == 25
    assert autumn[2:4] == [("10-29T02:00:00+02:00", 1), ("10-29T02:00:00+01:00", 1)]
    assert series("America/New_York", "10-31", "11-01", "1d") == [("10-31T00:00:00-04:00", 1)]
    assert series("Asia/Kolkata", "12-01", "12-03", "1d") == [
        ("12-01T00:00:00+05:30", 1),
        ("12-02T00:00:00+05:30", 1),
    ]


def test_bounds_take_every_form_and_the_running_bucket_is_partial(news):
    news.replay([story("Oil today", int(time.time()) + 3600)])
    starts = ["2023-10", "2023-10-02", "2023-10-01T11:30", "1696159800000", "7d"]
    assert [news.count("*", "--from", start) for start in starts] == [6, 1, 3, 3, 1]
    assert news.count("*", "--to", "2023-10-01T11:30") == 3
    rows = news.rows("ratio", "oil", "--from", "3d", "--by", "1d")
    assert (rows[0]["partial"], rows[-1]["partial"]) == (False, True)


def test_a_plot_fits_the_width(news):
    lines = news.run("ratio", "oil", "--plot", "--width", 60).stdout.splitlines()
    assert lines[0].strip() == "━ oil"
    assert re.fullmatch(" *50.00% ┤[\u2801-\u28ff]", lines[1])
    assert lines[-1].split() == ["2023-10-01T09:00:00Z", "2023-10-01T11:00:00Z"]
    assert max(map(len, lines)) <= 60


def test_search_highlights_pages_and_chooses_fields(news):
    (hit,) = news.rows("search", "cafe OR owners")
    assert hit["record"] == NEWS[0]
    assert [hit["snippet"][begin:end] for begin, end in hit["highlights"]] == ["Café", "owners"]

    def titles(*arguments):
        return [row["title"] for row in news.rows("search", *arguments)]

    assert titles("due", "--limit", 2) == ["Wind due", "Sun due"]
    assert titles("due", "--offset", 2) == ["Rain due"]
    assert titles("oil OR due", "--sort", "relevance")[0] == "Oil rises"
    assert "--offset 2" in news.run("search", "due", "--limit", 2).stderr
    chosen = news.rows("search", "gas", "--fields", "source,_ext.desk")
    assert chosen == [{"source": "Post", "_ext.desk": "energy"}]


def test_top_counts_stories_and_occurrences(news):
    def top(*arguments):
        rows = news.rows("top", *arguments)
        return {row["term"]: (row["hits"], row["occurrences"]) for row in rows}

    assert top("oil")["oil"] == (1, 3)
    assert not {"and", "gas"} & top("oil").keys()
    assert top("oil", "--function-words")["and"] == (1, 1)


def test_explain_expands_wildcards_but_needs_no_data(tidings):
    assert tidings.rows("explain", "Ra* or U.S.")[0]["text"] == 'ra* OR "u s"'
    tidings.replay(NEWS)
    assert sorted(tidings.rows("explain", "r*")[0]["words"]) == ["rain", "rises"]
