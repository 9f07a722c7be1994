"""`count` and `ratio` over several queries and watches, and in a calendar of the user's choice."""

import csv
import io
import random
from collections import Counter
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from harness import story


def columns(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


@pytest.fixture
def news(tidings):
    tidings.replay(
        [
            story("Oil soars on strong demand", "2023-03-31 10:00:00"),
            story("Oil and gas collapse", "2023-04-01 10:00:00", mediaSource="Post"),
            story("Gas is cheap", "2023-04-02 10:00:00"),
            story("Rain is due", "2023-04-03 10:00:00", mediaSource="Post"),
        ]
    )
    return tidings


def test_count_takes_several_queries_and_splits(news):
    assert news.rows("count", "oil") == [{"hits": 2, "total": 4, "ratio": 0.5}]
    both = news.rows("count", "oil", "rain", "--tone")
    assert both == [{"query": q, **news.rows("count", q, "--tone")[0]} for q in ("oil", "rain")]
    split = news.rows("count", "gas -oil", "rain", "--split", "source", "--tone")
    assert columns(split, "query", "source", "hits", "total") == [
        ("gas -oil", "Wire", 1, 2),
        ("gas -oil", "Post", 0, 2),
        ("rain", "Post", 1, 2),
        ("rain", "Wire", 0, 2),
    ]
    for row in split:
        where = ("--where", f"source:{row.pop('source')}")
        assert news.rows("count", row.pop("query"), *where, "--tone") == [row]
    first = news.rows("count", "rain", "--split", "source", "--limit", 1)
    assert columns(first, "source", "hits") == [("Post", 1)]
    assert "without --split" in news.run("count", "rain", "--limit", 1, status=2).stderr
    empty = news.rows("count", "oil", "rain", "--from", "2030")
    assert columns(empty, "hits", "total", "ratio") == [(0, 0, None)] * 2


def test_each_watch_is_a_named_series(news):
    assert "no watches" in news.run("count", "--watches").stderr
    news.run("watch", "add", "fuel", "oil OR gas")
    news.run("watch", "add", "wire oil", "oil", "--where", "source:Wire")
    news.run("watch", "add", "later", "ticker:X")
    assert columns(news.rows("count", "rain", "--watches"), "name", "query", "hits", "total") == [
        ("rain", "rain", 1, 4),
        ("fuel", "oil OR gas", 3, 4),
        ("later", "ticker:X", 0, 4),
        ("wire oil", "oil", 1, 2),
    ]
    narrowed = news.rows("count", "--watches", "--where", "gas")
    assert columns(narrowed, "hits", "total") == [(2, 2), (0, 2), (0, 1)]

    options = ("--by", "1q", "--tone")
    rows = news.rows("ratio", "--watches", *options)
    assert [row["time"][:10] for row in rows] == ["2023-01-01"] * 3 + ["2023-04-01"] * 3
    alone = news.rows("ratio", "oil", "--where", "source:Wire", *options)
    assert rows[2::3] == [{"name": "wire oil", **row} for row in alone]
    assert "wire oil" in news.run("ratio", "--watches", "--plot").stdout
    assert news.start().get("/api/ratio", watches="true", by="1q", tone="true") == rows


def test_too_many_rows_of_watches_are_refused(news):
    news.run("watch", "import", input="".join(f"w{i}=oil\n" for i in range(20)))
    assert "more than 5000000 rows" in news.run("ratio", "--watches", "--by", "1s", status=2).stderr


@pytest.mark.parametrize(("format", "delimiter"), [("csv", ","), ("tsv", "\t")])
def test_names_come_back_as_they_are_unless_they_could_run(news, format, delimiter):
    names = ["+Plus", "-oil", "@Home", "AT&T", "Ford, Inc.", "特斯拉"]
    formulas = ["+cmd|' /C calc'!A0", "@SUM(A1)"]
    lines = "".join(f"{name}==US\n" for name in names + formulas)
    news.run("watch", "import", input=lines)
    printed = news.run("count", "--watches", "--format", format).stdout
    found = [row["name"] for row in csv.DictReader(io.StringIO(printed), delimiter=delimiter)]
    assert sorted(found) == sorted(names + ["'" + formula for formula in formulas])


FIRST_DAYS = {
    "1d": lambda day: day,
    "1w": lambda day: day - timedelta(days=day.weekday()),
    "1mo": lambda day: day.replace(day=1),
    "1q": lambda day: date(day.year, (day.month - 1) // 3 * 3 + 1, 1),
    "1y": lambda day: date(day.year, 1, 1),
}
QUARTER_HOUR = timedelta(minutes=15)


class Calendar:
    """A day starts at the first quarter of an hour at which the clock has reached its time."""

    def __init__(self, zone, starts):
        self.zone = ZoneInfo(zone)
        hours, minutes = map(int, starts[:5].split(":"))
        self.shift = timedelta(days=-starts.endswith("-1d"), hours=hours, minutes=minutes)

    def start(self, day):
        wanted = datetime(day.year, day.month, day.day) + self.shift
        time = wanted.replace(tzinfo=UTC) - timedelta(hours=15)
        while time.astimezone(self.zone).replace(tzinfo=None) < wanted:
            time += QUARTER_HOUR
        return time

    def day(self, time):
        day = time.date() + timedelta(days=2)
        while self.start(day) > time:
            day -= timedelta(days=1)
        return day

    def label(self, day):
        return self.start(day).astimezone(self.zone).isoformat().replace("+00:00", "Z")


@pytest.mark.parametrize(
    ("zone", "starts"),
    [
        ("America/New_York", "16:00"),
        ("America/New_York", "16:00-1d"),
        ("America/New_York", "02:30"),
        ("Europe/London", "01:30"),
        ("Australia/Lord_Howe", "02:15"),
        ("America/Santiago", "23:30"),
        ("Asia/Kolkata", "15:30"),
    ],
)
def test_days_start_when_the_clock_says_so(tidings, zone, starts):
    calendar = Calendar(zone, starts)
    days = [date(2022, 12, 20) + timedelta(days=i) for i in range(390)]
    choice = random.Random(1)
    offsets = [timedelta(seconds=each) for each in (-1, 0, 1800, 2700, 43200)]
    times = [calendar.start(day) + each for day in days for each in choice.sample(offsets, 3)]
    tidings.replay([story(f"Story {i}", time.isoformat()) for i, time in enumerate(times)])
    daily = Counter(calendar.day(time) for time in times)
    options = ("*", "--tz", zone, "--day-starts", starts)

    for size, first_day in FIRST_DAYS.items():
        firsts = sorted({first_day(day) for day in (min(daily), *days)})
        totals = Counter(first_day(day) for day in daily.elements())
        expected = [(calendar.label(first), totals[first]) for first in firsts]
        assert columns(tidings.rows("ratio", *options, "--by", size), "time", "total") == expected

    year = [day for day in days if day.year == 2023]
    weekly = [sum(daily[day - timedelta(days=back)] for back in range(7)) for day in year]
    bounds = ("--from", "2023", "--to", "2024-01-01")
    rolled = tidings.rows("ratio", *options, *bounds, "--by", "1d", "--rolling", "7d")
    assert columns(rolled, "time", "total") == list(
        zip(map(calendar.label, year), weekly, strict=True)
    )

    # These are the days whose length is not 24 hours, and the days after them.
    one = timedelta(days=1)
    uneven = [day for day in year if calendar.start(day + one) - calendar.start(day) != one]
    for day in (year[0], *uneven, *(day + one for day in uneven)):
        assert tidings.count(*options, "--from", day, "--to", day + one) == daily[day]


def test_a_wrong_start_of_the_day_is_refused(news):
    message = news.run("ratio", "oil", "--day-starts", "4pm", status=2).stderr
    assert '--day-starts: "4pm" is not a time of day' in message
