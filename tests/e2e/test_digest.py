"""The digest agrees with the other commands, and fits each place that it is posted to."""

import random
import re
import time

import pytest

import chats
from chats import READERS, Shown, read_markdown_line
from harness import json_lines, story, wait_for
from test_alerts import DAY, SOURCES, burst, history
from test_webhooks import MARKUP

new_chat = chats.new_chat

END = 1698019200  # 2023-10-23T00:00:00Z
DAY_RANGE = ("--from", END - DAY, "--to", END)
USUAL_RANGE = ("--from", END - 29 * DAY, "--to", END - DAY)
BLAST = "Explosion at Acme anvil plant kills three workers"


@pytest.fixture
def news(tidings):
    """Forty days on which Acme is praised once, a day with an explosion, and one more story."""
    hours = range(END - 41 * DAY, END, 3600)
    stories = [story(f"Rain {at}", at, mediaSource=SOURCES[at // 3600 % 4]) for at in hours]
    stories += [story(f"Acme wins praise for great results {at}", at + 60) for at in hours[::24]]
    stories += [story(f"{BLAST}, says {each}", END - 600, mediaSource=each) for each in SOURCES]
    stories += [story("Globex opens a shop", END - 60), story("Acme and Hooli tomorrow", END)]
    tidings.replay(stories, *(f"--watch={name}={name}" for name in ("acme", "globex", "hooli")))
    tidings.run("watch", "add", "rain", "rain", "--where", "source:Wire")
    return tidings


def test_the_numbers_are_those_of_count_and_storylines(news):
    rows = news.rows("digest", "--to", END)
    assert [row["name"] for row in rows] == ["acme", "globex", "rain", "hooli"]
    for row in rows:
        query = (row["query"], *(("--where", row["where"]) if row["where"] else ()))
        (day,) = news.rows("count", *query, "--tone", *DAY_RANGE)
        (usual,) = news.rows("count", *query, "--tone", *USUAL_RANGE)
        assert all(row[key] == day[key] for key in ("hits", "total", "ratio", "tone"))
        assert (row["usual_ratio"], row["usual_tone"]) == (usual["ratio"], usual["tone"])
        found = news.rows("storylines", *query, "--limit", 3, *DAY_RANGE)
        assert [{key: each[key] for key in found[0]} for each in row["storylines"]] == found
    assert news.rows("digest", *DAY_RANGE, "--limit", 1) == rows[:1]
    assert news.rows("digest", "rain", "globex", *DAY_RANGE) == rows[1:3]
    narrowed = news.rows("digest", "acme", "rain", *DAY_RANGE, "--where", "source:Post")
    assert [(row["hits"], row["total"]) for row in narrowed] == [(1, 7), (0, 0)]
    assert "no watch 'acne'" in news.run("digest", "acne", status=1).stderr

    monitor = news.start()
    assert monitor.get("/api/digest", to=END) == rows == news.rows("digest", "--to", END)
    page = news.run("digest", "--to", END).stdout
    assert monitor.fetch("/api/digest", to=END, format="markdown") == page


def test_the_page_is_markdown(news):
    page = news.run("digest", "--to", END, "--tz", "Asia/Tokyo", "--storylines", 1).stdout
    sections = page.split("\n\n## ")
    assert sections[0] == "# News digest, 2023-10-22 09:00 to 2023-10-23 09:00 UTC+09:00"
    assert re.fullmatch(
        r"acme\n\n5 mentions, 16\.67% of the news: 4\.2 times the usual 4\.00%\. "
        r"Tone -\d\.\d\d, usually \+\d\.\d\d\.\n\n"
        rf"- \[{BLAST}, says \w+\]\(http://example.com/\S+\) — 4 stories from 4 sources, tone -\S+",
        sections[1],
    )
    assert "1 mention, 3.33% of the news, after none in the 28 days before" in sections[2]
    assert sections[-1] == "Not mentioned\n\nhooli\n"
    assert "no stories at all" in news.run("digest").stdout
    assert "3 more watches are left out" in news.run("digest", "--limit", 1).stdout


def test_the_usual_tone_of_many_stories_is_exact(tidings):
    rng = random.Random(15)
    moods = ["wins praise for great results", "suffers a terrible collapse", "meets on Monday"]
    times = range(END - 29 * DAY, END, 1200)
    tidings.replay([story(f"Acme {rng.choice(moods)} {at}", at) for at in times], "--watch=a=acme")
    (usual,) = tidings.rows("count", "acme", "--tone", *USUAL_RANGE)
    assert usual["hits"] > 2000 and usual["tone"] is not None
    (row,) = tidings.rows("digest", *DAY_RANGE)
    assert row["usual_tone"] == usual["tone"]


def test_a_watch_with_an_alert_comes_first(tidings):
    backfill = [*history(), *burst("Globex"), *burst("Globex", "rises")]
    tidings.replay(backfill, "--watch=acme=acme", "--watch=globex=globex")
    monitor = tidings.start()
    tidings.run("ingest", input=json_lines(burst("Acme")))
    wait_for(lambda: monitor.get("/api/alerts"))
    monitor.stop()
    acme, globex = tidings.rows("digest")
    assert acme["surprise"] < globex["surprise"] and globex["alerts"] == []
    assert [each["id"] for each in acme["alerts"]] == [
        each["id"] for each in tidings.rows("alerts")
    ][::-1]
    assert re.search(
        r"\*\*Spike\*\* at [-\d]+ \d\d:\d\d: \d mentions in", tidings.run("digest").stdout
    )
    assert tidings.rows("digest", "--to", int(time.time()) - 3600)[0]["alerts"] == []


def test_a_damaged_segment_is_named_and_never_read_as_silence(news):
    next(news.data.glob("2023-09/*.segment")).unlink()
    rows = news.rows("digest", *DAY_RANGE)
    assert all(row["hits"] is None and "2023-09" in row["error"] for row in rows)
    page = news.run("digest", *DAY_RANGE).stdout
    assert page.count("Incomplete: ") == 4 and "Not mentioned" not in page


def test_a_long_digest_fits_every_webhook_and_keeps_its_text(tidings, new_chat):
    rng = random.Random(15)
    pieces = [*" ".join(MARKUP).split(), "🚀" * 60, "_" * 60, "&" * 40, "plain", "words"]
    names = [f"w{number:03}" for number in range(150)]
    titles = [" ".join([*rng.choices(pieces, k=rng.randrange(6)), name]) for name in names]
    urls = [f"https://a.test/{name}/{'x' * rng.choice([5, 5, 900, 1100])}" for name in names]
    tidings.replay(
        [story(title, END - 9, newsUrl=url) for title, url in zip(titles, urls, strict=True)]
    )
    tidings.run("watch", "import", "-", input="".join(f"{name}={name}\n" for name in names))
    rows = tidings.rows("digest", *DAY_RANGE)
    items = [f"• {row['storylines'][0]['title']} — Wire" for row in rows]
    links = [row["storylines"][0]["url"] for row in rows]

    page = Shown()
    for line in re.findall(r"(?m)^- (.*)", tidings.run("digest", *DAY_RANGE).stdout):
        read_markdown_line(line, page)
    assert [f"• {line}" for line in page.lines] == items

    hooks = {format: new_chat(format) for format in READERS}
    hooks["discord"].answers = [None, (429, {"Retry-After": 1}, "")]
    options = [f"--webhook={name}={chat.url}" for name, chat in hooks.items()]
    posted = tidings.rows("webhook", "digest", *DAY_RANGE, *options)
    assert [row["posts"] for row in posted] == [1, 5, 5, 5]
    for format, chat in hooks.items():
        lines = [line.replace(" (link)", "") for line in chat.shown.lines]
        shown = [line for line in lines if line in names]
        assert len(shown) > 20 and shown == names[: len(shown)]
        assert lines[-1].startswith(f"{len(names) - len(shown)} more watches are left out")
        assert sum(line.endswith("(continued)") for line in lines) == len(chat.bodies) - 1
        assert chat.shown.links == [url for url in links[: len(shown)] if len(url) <= 1000]
        if format == "json":
            assert [row["name"] for row in chat.bodies[0]["digest"]["watches"]] == shown
        else:
            assert [line for line in lines if line.startswith("•")] == items[: len(shown)]


def test_a_running_monitor_posts_it_where_it_is_told(news, new_chat):
    desk, legal, other = new_chat("slack"), new_chat("teams"), new_chat()
    monitor = news.start(f"--webhook=desk={desk.url}", f"--webhook=legal={legal.url}")
    news.run("webhook", "digest", "acme", *DAY_RANGE, "--notify", "desk", "--server", monitor.url)
    assert desk.shown.bold[1:] == ["acme"]
    news.run("webhook", "digest", *DAY_RANGE, env={"TIDINGS_WEBHOOK": other.url})
    assert other.bodies[0]["digest"]["left_out"] == 0
    assert (desk.attempts, legal.attempts) == (1, 0)
    legal.status = 404
    assert "'legal' failed: HTTP status 404" in news.run("webhook", "digest", status=1).stderr
