"""`run --feed` and `collect`, against servers on loopback."""

import gzip
import json
import threading
import time
from datetime import UTC, datetime
from email.utils import formatdate

import pytest

from certificates import self_signed
from feed_server import DATE, FeedServer, answer, hang, item, rss, site_fixture  # noqa: F401
from harness import TIMEOUT, free_port, story, wait_for

OFTEN = ("--poll-every", "100ms")
KEY = "hunter2"


def feeds_of(monitor):
    return monitor.get("/api/health")[0]["feeds"]


def hits(monitor, query="*"):
    return monitor.get("/api/count", q=query)[0]["hits"]


def collect(tidings, *arguments, **options):
    done = tidings.run("collect", "--once", *arguments, **options)
    return [json.loads(line) for line in done.stdout.splitlines()]


def error_of(tidings, url, *arguments, env=None):
    return tidings.run("collect", "--once", "--feed", url, *arguments, status=1, env=env).stderr


def test_a_story_counts_once_through_edits_a_new_title_and_restarts(tidings, site):
    url = site.add("/feed", rss(item("Oil falls")))
    monitor = tidings.start("--feed", url, *OFTEN)
    wait_for(lambda: hits(monitor), 1)
    edited = item("Oil falls", formatdate(), "<description>Crude is cheap</description>")
    site.add("/feed", rss(edited, item("Gas rises")))
    wait_for(lambda: hits(monitor, "crude OR gas"), 2)
    monitor.stop()

    site.add("/feed", rss(edited, item("Gas rises"), title="Wire, 2 stories"))
    monitor = tidings.start("--feed", url, *OFTEN)
    site.wait_for_poll("/feed")
    assert (hits(monitor), feeds_of(monitor)[0]["records"]) == (2, 0)
    monitor.kill()

    (tidings.data / "feed-state").unlink()
    site.add("/feed", rss(edited, item("Gas rises")))
    said = tidings.run("run", "--feed", url, "--until-end", "--listen", "127.0.0.1:0").stderr
    assert "Read 2 records: 0 added, 0 replaced, 2 unchanged" in said


def test_what_a_crash_lost_is_fetched_again(tidings, site):
    def conditional(handler):
        matches = handler.headers["If-None-Match"] == version
        answer("" if matches else body, 304 if matches else 200, ETag=version)(handler)

    version, body = "1", rss(item("Oil"))
    options = ("--feed", site.add("/feed", conditional), *OFTEN, "--flush-every", "1h")
    monitor = tidings.start(*options)
    wait_for((tidings.data / "feed-state").exists)
    body, version = rss(item("Gas")), "2"
    wait_for(lambda: hits(monitor), 2)
    monitor.kill()
    monitor = tidings.start(*options)
    wait_for(lambda: hits(monitor), 2)


@pytest.mark.parametrize("date", [None, "the other day", "01 Jan 2999 00:00 GMT"])
def test_an_item_without_a_usable_date_keeps_the_time_of_its_first_poll(tidings, site, date):
    def poll():
        tidings.run("run", "--feed", url, "--until-end", "--listen", "127.0.0.1:0")
        [found] = tidings.rows("search", "oil")
        return datetime.fromisoformat(found["time"])

    url = site.add("/feed", rss(item("Oil falls", date)))
    before = datetime.now(UTC).replace(microsecond=0)
    first = poll()
    assert before <= first <= datetime.now(UTC)
    site.add("/feed", rss(item("Oil falls", date, "<description>Crude</description>")))
    assert (poll(), tidings.count("crude")) == (first, 1)
    (tidings.data / "feed-state").unlink()
    assert poll() == first


def test_polled_stories_raise_alerts(tidings, site):
    now = int(time.time())
    tidings.replay(story("Rain", at) for at in range(now - 10 * 24 * 3600, now, 600))
    monitor = tidings.start("--feed", site.add("/feed", rss()), *OFTEN, "--watch", "acme=acme")
    wait_for(lambda: monitor.get("/api/health")[0]["ready"])
    wait_for(lambda: monitor.get("/api/health")[0]["loading_watches"], 0)
    site.wait_for_poll("/feed")
    titles = [
        "Acme falls",
        "Fire at Acme",
        "Acme is sued",
        "Who runs Acme",
        "Acme cuts",
        "Acme ends",
    ]
    site.add("/feed", rss(*(item(t, formatdate(), f"<source>{t[-4:]}</source>") for t in titles)))
    assert wait_for(lambda: monitor.get("/api/alerts"))[0]["watch"] == "acme"


def test_the_first_round_raises_no_alert_but_what_came_during_a_stop_does(tidings, site):
    tidings.run("watch", "add", "acme", "acme", "--alert", "every")
    backlog = [item("Acme opens", formatdate()), item("Acme hires", date=None)]
    url = site.add("/feed", rss(*backlog))
    monitor = tidings.start("--feed", url, *OFTEN)
    wait_for(lambda: monitor.get("/api/health")[0]["ready"])
    wait_for(lambda: monitor.get("/api/health")[0]["loading_watches"], 0)
    monitor.stop()
    site.add("/feed", rss(*backlog, item("Acme closes", formatdate())))
    monitor = tidings.start("--feed", url, *OFTEN)
    [alert] = wait_for(lambda: monitor.get("/api/alerts"))
    assert [each["title"] for each in alert["stories"]] == ["Acme closes"]


def test_requests_are_conditional_compressed_and_signed(tidings, site):
    validators = {"ETag": 'W/"a b"', "Last_Modified": "yesterday"}
    body = gzip.compress(rss(item("Oil")).encode())
    url = site.add("/feed", answer(body, Content_Encoding="gzip", **validators))
    assert len(collect(tidings, "--feed", url, "--state", "state")) == 1
    site.add("/feed", answer("", 304))
    for _ in range(2):
        assert collect(tidings, "--feed", url, "--state", "state") == []
    first, _, last = (request.headers for request in site.requests["/feed"])
    assert first["User-Agent"].startswith("Tidings/") and "gzip" in first["Accept-Encoding"]
    assert (last["If-None-Match"], last["If-Modified-Since"]) == ('W/"a b"', "yesterday")
    assert "If-None-Match" not in first


@pytest.mark.parametrize(
    "after", [lambda: 3600, lambda: formatdate(time.time() + 3600, usegmt=True)]
)
def test_retry_after_is_obeyed_also_after_a_restart(tidings, site, after):
    busy = site.add("/busy", answer("", 429, Retry_After=after()))
    options = ("--feed", busy, "--feed", site.add("/feed", rss()), *OFTEN)
    for _ in range(2):
        monitor = tidings.start(*options)
        due = datetime.fromisoformat(wait_for(lambda m=monitor: feeds_of(m)[0]["next_poll"]))
        assert due.timestamp() > time.time() + 3000
        site.wait_for_poll("/feed")
        monitor.stop()
    assert len(site.requests["/busy"]) == 1


def test_a_failing_feed_is_tried_less_often_and_shown_until_it_works(tidings, site):
    url = site.add("/feed", answer("", 500))
    monitor = tidings.start("--feed", url, *OFTEN)
    feed = wait_for(lambda: [feed for feed in feeds_of(monitor) if feed["failures"] >= 4])[0]
    third, fourth = site.requests["/feed"][2:4]
    assert fourth.time - third.time > 0.35
    assert (feed["url"], feed["error"]) == (url, "the server answered 500")
    assert feed["last_success"] is None and feed["last_failure"]
    health, metrics = monitor.get("/api/health")[0], monitor.fetch("/metrics")
    assert health["problems"] == [f"Feeds: 1 of 1 failing: {url}: the server answered 500"]
    assert f'tidings_feed_up{{feed="{url}"}} 0' in metrics
    assert health["ready"] and health["lag"] is None and "kafka" not in metrics
    assert monitor.log.count("answered 500") == 1

    site.add("/feed", rss(item("Oil")))
    wait_for(lambda: feeds_of(monitor)[0]["last_success"])
    assert monitor.get("/api/health")[0]["problems"] == []
    assert f'tidings_feed_records_total{{feed="{url}"}} 1' in monitor.fetch("/metrics")


def trickle(handler):
    answer("", Content_Length=10**6)(handler)
    while True:
        handler.wfile.write(b" ")
        time.sleep(0.02)


BAD_REPLIES = {
    "the reply is empty": answer(""),
    "a web page, not a feed": answer("<!DOCTYPE html><html><p>Please log in"),
    "neither a feed nor stories": answer('{"status": "error", "code": "rateLimited"}'),
    "cut short": answer(rss(item("Oil"))[:-5]),
    "answered 304": answer("", 304),
    "larger than 16 MiB": answer(gzip.compress(bytes(17 << 20)), Content_Encoding="gzip"),
    "redirects more than 5 times": answer("", 302, Location="/feed"),
    "other than an http or https URL": answer("", 302, Location="file:///no/such/feed"),
}


@pytest.mark.parametrize("message", BAD_REPLIES)
def test_a_bad_reply_is_named(tidings, site, message):
    assert message in error_of(tidings, site.add("/feed", BAD_REPLIES[message]))


@pytest.mark.parametrize("route", [hang, trickle])
def test_a_reply_is_bounded_in_time(tidings, site, route):
    said = error_of(tidings, site.add("/feed", route), "--poll-timeout", "200ms")
    assert "timed out after 0.2 s" in said


def test_any_reply_that_replay_reads_is_polled(tidings, site):
    article = {"source": {"name": "Post"}, "title": "Oil", "publishedAt": "2023-10-01T09:10:53Z"}
    gdelt = {"url": "http://a.example/1", "title": "Gas", "seendate": "20231001T091053Z"}
    cyrillic = rss(item("Нефть").replace("http://wire.example", "")).encode("cp1251")
    replies = [
        json.dumps({"status": "ok", "articles": [article]}, indent=1),
        json.dumps({"articles": [gdelt]}),
        "{}",
        gzip.compress(f'title,date\nCoal,"{DATE}"\nTin,\n'.encode()),
        answer(cyrillic, Content_Type="text/xml; charset=windows-1251"),
    ]
    urls = [f"--feed={site.add(f'/{n}', reply)}" for n, reply in enumerate(replies)]
    records = {record["title"]: record for record in collect(tidings, *urls)}
    assert sorted(records) == ["Coal", "Gas", "Oil", "Tin", "Нефть"]
    assert records["Нефть"]["url"].startswith(f"http://{site.host}/%D0")
    assert tidings.replay(records.values())["added"] == 5


@pytest.mark.parametrize("scheme", ["http:", ""])
def test_a_header_goes_only_to_its_own_host(tidings, site, scheme):
    with FeedServer() as other:
        target = other.add("/feed", rss(item("Oil"))).replace("http:", scheme)
        site.add("/moved", answer("", 307, Location=target))
        url = site.add("/feed", answer("", 301, Location="moved")).replace("//", f"//me:{KEY}@")
        feeds = ("--feed", f"{url}?key={KEY}", "--feed", other.add("/own", rss()))
        header = ("--feed-header", f"{site.host}=X-Api-Key: ${{env:KEY}}")
        assert len(collect(tidings, *feeds, *header, env={"KEY": KEY})) == 1
        for path in "/feed", "/moved":
            assert site.requests[path][0].headers["X-Api-Key"] == KEY
            assert site.requests[path][0].headers["Authorization"]
        for [request] in other.requests["/feed"], other.requests["/own"]:
            assert set(request.headers) == {"Host", "User-Agent", "Accept", "Accept-Encoding"}
            assert KEY not in request.target


def test_https_checks_the_authority_and_the_name(tidings, site, tmp_path):
    files = self_signed(tmp_path, "IP:127.0.0.1")
    trust = {"SSL_CERT_FILE": files[0]}
    with FeedServer(files) as secure:
        url = secure.add("/feed", rss(item("Oil")))
        assert "its certificate" in error_of(tidings, url, env={"SSL_CERT_FILE": ""})
        assert "its certificate" in error_of(
            tidings, url.replace("127.0.0.1", "localhost"), env=trust
        )
        assert "cannot be read" in error_of(tidings, url, env={"SSL_CERT_FILE": "missing"})
        assert not secure.requests
        for start in url, site.add("/moved", answer("", 301, Location=url)):
            assert len(collect(tidings, "--feed", start, env=trust)) == 1


@pytest.mark.parametrize("step", ["${env:KEY}", "0123456789abcdef"])
def test_a_key_in_the_path_stays_out_of_relative_links(tidings, site, step):
    items = (item(link).replace("http://wire.example/", "") for link in ("near", "/far"))
    site.add(f"/{step.replace('${env:KEY}', KEY)}/feed", rss(*items))
    records = collect(tidings, "--feed", f"http://{site.host}/{step}/feed", env={"KEY": KEY})
    links = [record["url"].removeprefix(f"http://{site.host}") for record in records]
    assert links == ["/***/near", "/far"]


def test_no_secret_is_shown_or_stored(tidings, site):
    echoes = [answer(f"{KEY} is wrong", 401), f"{KEY},is wrong\n", json.dumps({"message": KEY})]
    urls = [site.add(f"/{n}", echo) + f"?q=oil&apiKey={KEY}" for n, echo in enumerate(echoes)]
    urls.append(f"http://me:{KEY}@127.0.0.1:{free_port()}/")
    site.add(f"/{KEY}", answer("", 404))
    urls.append(f"http://{site.host}/${{env:KEY}}")
    relative = rss(item("Oil").replace("http://wire.example/", "#"))
    urls.append(site.add("/feed", relative).replace("//", f"//me:{KEY}@") + f"?k={KEY}")
    options = [f"--feed={url}" for url in urls] + [f"--feed-header=127.0.0.1=X-Key: {KEY}"]
    monitor = tidings.start(*options, "--verbose", env={"KEY": KEY})
    wait_for(lambda: all(feed["next_poll"] for feed in feeds_of(monitor)))
    assert feeds_of(monitor)[0]["url"] == f"http://{site.host}/0?q=oil&apiKey=***"
    assert [bool(feed["error"]) for feed in feeds_of(monitor)] == [True] * 5 + [False]
    wait_for(lambda: hits(monitor), 1)
    shown = [monitor.fetch(path) for path in ("/api/health", "/metrics", "/api/export")]
    monitor.stop()
    shown += [monitor.log, (tidings.data / "feed-state").read_text(), str(tidings.rejects())]
    assert [text for text in shown if KEY in text] == []
    assert site.requests[f"/{KEY}"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["collect"], "no feed to poll"),
        (["run", f"--feed=ftp://me:{KEY}@HOST/"], "--feed: expected a URL that starts with http"),
        (["run", "--feeds=list"], "list:3: expected a URL"),
        (["run", "--feeds=missing"], "missing"),
        (["run", "--poll-every=1m"], "no effect without --feed or --feeds"),
        (["run", "--feed=http://HOST/", f"--feed-header={KEY}"], "expected 'NAME: VALUE'"),
        (["run", "--feed=http://HOST/", f"--feed-header=a.example=K: {KEY}"], "no feed is on"),
        (["run", "--feed=http://HOST/", "--feed=http://OTHER/", "--feed-header=K: v"], "several"),
        (["run", "--feed=http://HOST/", "--cluster"], "collect --to-kafka"),
        (["collect", "--feed=http://HOST/", "--topic=news"], "no effect without --to-kafka"),
    ],
)
def test_wrong_options_are_refused_before_any_request(tidings, site, arguments, message):
    (tidings.directory / "list").write_text(f"# Feeds\nhttp://{site.host}/\n{KEY}\n")
    other = f"127.0.0.1:{free_port()}"
    words = [word.replace("HOST", site.host).replace("OTHER", other) for word in arguments]
    said = tidings.run(*words, status=2).stderr
    assert message in said and KEY not in said
    assert not site.requests and not tidings.data.exists()


def test_a_list_is_opml_or_lines_and_resolves_no_reference(tidings, site):
    oil, gas = site.add("/oil", rss(item("Oil"))), site.add("/gas", rss(item("Gas")))
    outlines = f'<outline text="News"><outline text="A & B" xmlUrl="{oil}?a=1&b=2"/></outline>'
    (tidings.directory / "opml").write_text(f"<opml><body>{outlines}</body></opml>")
    lines = f"\ufeff{oil}?a=1&b=2\r\n\r\n{gas}?k=${{env:KEY}}  # and gas\r\n"
    (tidings.directory / "lines").write_text(lines)
    assert len(collect(tidings, "--feeds", "opml", "--feeds", "lines", env={"KEY": KEY})) == 2
    assert [request.target for request in site.requests["/oil"]] == ["/oil?a=1&b=2"]
    assert KEY not in site.requests["/gas"][0].target


def test_collect_leaves_a_file_that_is_not_its_state_alone(tidings, site):
    (tidings.directory / "notes").write_text("mine")
    assert "not the state" in error_of(tidings, site.add("/feed", rss()), "--state", "notes")
    assert (tidings.directory / "notes").read_text() == "mine"


def test_collect_supplies_a_topic_and_its_restart_doubles_nothing(tidings, site, mock_kafka):
    topic = mock_kafka.new_topic(2)
    url = site.add("/feed", rss(item("Oil"), item("Gas", date=None)))
    sending = ("--feed", url, "--to-kafka", *mock_kafka.reading(topic))
    monitor = tidings.start(*mock_kafka.reading(topic))
    collector = tidings.spawn("collect", *sending, *OFTEN)
    wait_for(lambda: hits(monitor), 2)
    first = monitor.get("/api/search", q="gas")[0]["time"]
    site.wait_for_poll("/feed")
    collector.stop()
    assert collect(tidings, *sending) == []
    wait_for(lambda: monitor.get("/api/health")[0]["read"], 4)
    assert (hits(monitor), monitor.get("/api/search", q="gas")[0]["time"]) == (2, first)


def test_until_end_waits_for_the_topics_and_the_feeds(tidings, site, mock_kafka):
    def late(handler):
        released.wait(TIMEOUT)
        answer(rss(item("Oil")))(handler)

    released = threading.Event()
    topic = mock_kafka.new_topic()
    mock_kafka.produce(topic, [story("Gas")])
    monitor = tidings.start(
        *mock_kafka.reading(topic), "--feed", site.add("/a", late), "--until-end"
    )
    wait_for(lambda: hits(monitor), 1)
    released.set()
    monitor.wait()
    assert tidings.count() == 2


def test_a_thousand_feeds_are_not_held_up_by_the_dead_and_the_hanging(tidings, site):
    """The hanging ones share the host, and would hold its places for an hour."""
    dead_port = free_port()
    urls = [site.add(f"/hangs/{n}", hang) for n in range(12)]
    urls += [f"http://127.0.0.1:{dead_port}/{n}" for n in range(44)]
    urls += [site.add(f"/fails/{n}", answer("", 503)) for n in range(44)]
    urls += [site.add(f"/{n}", rss(item(f"Story {n}"), title=f"Wire {n}")) for n in range(900)]
    (tidings.directory / "list").write_text("\n".join(urls))
    monitor = tidings.start("--feeds", "list", "--poll-every", "1s", "--poll-timeout", "1h")
    wait_for(lambda: hits(monitor), 900)
    site.add("/899", rss(item("Oil")))
    wait_for(lambda: hits(monitor), 901)
    wait_for(lambda: sum(bool(feed["error"]) for feed in feeds_of(monitor)), 88)
    wait_for(lambda: monitor.get("/api/health")[0]["ready"])
    monitor.stop()
