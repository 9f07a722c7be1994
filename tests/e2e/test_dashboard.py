"""The dashboard in headless Chromium, against a running monitor."""

import csv
import re
import time
from datetime import datetime, timedelta

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select

from browser import Browser
from feed_server import FeedServer, item, rss
from harness import Tidings, free_port, json_lines, story, wait_for

SOURCES = ["Wire", "Post", "Times", "Herald"]
DAYS = 10
SILENT_DAY = 6
BOTH_BY_DAY = "/?watch=acme&watch=rain&range=all&by=1d"
BURST = "Acme collapses into bankruptcy as the volcano erupts, and all its staff go home early"

# One worker runs them all, so that Chromium starts once.
pytestmark = pytest.mark.xdist_group("dashboard")


def archive():
    """1 to 10 March 2022: a story of rain each hour, but for one day, and of Acme at the end."""
    hours = [datetime(2022, 3, 1) + timedelta(hours=hour) for hour in range(DAYS * 24)]
    rain = [
        story(f"Rain report {i}", str(hour), mediaSource=SOURCES[i % 4])
        for i, hour in enumerate(hours)
        if hour.day != SILENT_DAY
    ]
    burst = [
        story(f"{BURST} {i}", "2022-03-10 20:30:00", mediaSource=SOURCES[i % 4]) for i in range(6)
    ]
    return rain + burst


def daily(usual, last):
    return [None if day == SILENT_DAY else usual for day in range(1, DAYS)] + [last]


@pytest.fixture(scope="module")
def browser():
    chromium = Browser()
    yield chromium
    chromium.driver.quit()


@pytest.fixture(scope="module")
def site(binary, tmp_path_factory):
    """The address of a monitor of the archive, for tests that change nothing."""
    program = Tidings(binary, tmp_path_factory.mktemp("site"))
    program.replay(archive())
    # The model finds these reports almost negative, and they are meant to raise no alert.
    (program.directory / "words").write_text("rain report,neutral\n")
    yield program.start("--watch=rain=rain", "--watch=acme=acme", "--lexicon=words").url
    program.close()


@pytest.fixture
def page(browser, tidings):
    """The browser. No test may leave an error in its console or ask another host for anything.

    It takes `tidings` so that the page is closed before its monitor is.
    """
    yield browser
    browser.driver.get("about:blank")
    complaints, hosts = browser.complaints(), browser.hosts_asked()
    assert complaints == [] and hosts == {"127.0.0.1"}


def forgive(page, pattern):
    """Chromium logs each request that fails, however well the page takes it."""
    assert [line for line in page.complaints() if not re.search(pattern, line)] == []


def place_of(page, row):
    """A point of the first line, as the chart and an offset from its centre."""
    x, y = page.chart(
        f"graph.toDomCoords(picture.edges[{row}], graph.getValue({row}, 1))"
        ".map((at, i) => at - [graph.width_, graph.height_][i] / 2)"
    )
    return page.find("#chart-frame"), int(x), int(y)


def test_it_opens_on_an_old_archive_with_the_unusual_watch_first(page, site):
    page.open(site)
    page.expect("#watches .name", "acme", "rain")
    page.expect_part("#chart-span", "10 Mar 2022")
    page.expect("#connection", "Live")
    page.expect_part("#health", "222")
    assert len(page.texts("#watches .unusual")) == 1
    acme_share, acme_tone, rain_share, _ = page.texts("#watches .figure")
    assert (acme_share, rain_share) == ("20%", "80%") and acme_tone.startswith("\N{MINUS SIGN}")
    assert page.run("return document.querySelector('#watches path').getBBox().height") > 0
    assert all(any(line) for line in wait_for(page.values))


def test_the_chart_compares_watches_with_gaps_and_spikes(page, site):
    page.open(site + BOTH_BY_DAY)
    wait_for(page.values, [daily(0, 0.2), daily(1, 0.8)])
    assert page.chart("picture.series.map(({spikes}) => spikes.length)") == [1, 0]
    page.click("#metric [value=count]")
    wait_for(page.values, [daily(0, 6), daily(24, 24)])
    page.click("#watches li:last-child .row")
    wait_for(page.values, [daily(0, 6)])
    page.click("#metric [value=tone]")
    wait_for(lambda: page.values()[0][:-1], [None] * (DAYS - 1))
    assert page.values()[0][-1] < -0.5


def test_range_bucket_and_zone_live_in_the_address(page, site):
    page.open(site + "/?watch=rain&metric=count")
    wait_for(page.values)
    page.click("#range [value='24h']")
    Select(page.find("#by")).select_by_value("1d")
    Select(page.find("#zone")).select_by_value("Asia/Tokyo")
    wait_for(page.values, [[24, 9]])
    assert {"range": ["24h"], "by": ["1d"], "tz": ["Asia/Tokyo"]}.items() <= page.view().items()
    page.driver.refresh()
    wait_for(page.values, [[24, 9]])
    page.driver.back()
    wait_for(page.values, [[24, 24]])


def test_a_drag_zooms_and_a_click_lists_the_stories(page, site):
    page.open(site + BOTH_BY_DAY)
    wait_for(page.values)
    drag = ActionChains(page.driver, duration=0).move_to_element_with_offset(*place_of(page, 6))
    drag.click_and_hold().move_by_offset(5, 0)
    drag.move_to_element_with_offset(*place_of(page, 8)).release().perform()
    wait_for(lambda: len(page.values()[0]) < DAYS)
    assert "zoom" in page.view() and "at" not in page.view()
    page.click("#unzoom")
    wait_for(lambda: len(page.values()[0]), DAYS)

    mouse = ActionChains(page.driver, duration=0)
    mouse.move_to_element_with_offset(*place_of(page, DAYS - 1)).click().perform()
    page.expect_part(
        "#stories-summary", "6 of 30 stories (20%), with a mean tone of \N{MINUS SIGN}"
    )
    page.expect_part("#tooltip", "Spike: 6 in 1 h")
    assert page.texts("#stories-span") == ["10 Mar 2022"]
    assert page.texts("#stories h3 mark") == ["Acme"] * 6
    assert sorted(page.texts("#stories h3")) == [f"{BURST} {i}" for i in range(6)]
    assert sorted(page.texts("#sources li")) == ["Herald 1", "Post 2", "Times 1", "Wire 2"]
    page.click("#zoom-point")
    wait_for(lambda: len(page.values()[0]), 24)


def test_the_keyboard_reaches_the_query_and_each_point(page, site):
    page.open(site + BOTH_BY_DAY)
    wait_for(page.values)
    page.find("#chart-frame").send_keys(Keys.HOME, Keys.RIGHT, Keys.DOWN, Keys.ENTER)
    page.expect_part("#stories-summary", "24 of 24 stories")
    assert page.texts("#stories-panel .heading > :not(button)") == ["Stories: rain", "2 Mar 2022"]
    ActionChains(page.driver).send_keys("/volcano").perform()
    page.expect("#legend .clip", "acme", "rain", "volcano")


def test_a_trending_word_becomes_the_query(page, site):
    page.open(site)
    word = wait_for(lambda: page.texts("#trending .clip"))[0]
    assert word in BURST.lower()
    page.click("#trending button")
    page.expect_part("#stories-summary", "6 of 222 stories")
    assert word in page.find("#query").get_property("value")


def test_the_download_has_the_rows_of_the_chart(page, site, tmp_path):
    behaviour = {"behavior": "allow", "downloadPath": str(tmp_path)}
    page.driver.execute_cdp_cmd("Browser.setDownloadBehavior", behaviour)
    page.open(site + BOTH_BY_DAY)
    wait_for(page.values)
    page.click("#download")
    path = tmp_path / "tidings.csv"
    wait_for(lambda: path.exists() and path.stat().st_size)
    rows = list(csv.DictReader(path.read_text().splitlines()))
    assert [row["watch"] for row in rows] == ["acme"] * DAYS + ["rain"] * DAYS
    assert [float(row["ratio"]) if row["ratio"] else None for row in rows[:DAYS]] == daily(0, 0.2)


def test_it_fits_a_phone_and_follows_the_theme(page, site):
    def brightness():
        return int(
            re.findall(r"\d+", page.find("body").value_of_css_property("background-color"))[0]
        )

    page.open(site, width=360, scheme="dark")
    page.expect_part("#stories", "Acme")
    assert page.run("return document.documentElement.scrollWidth") == 360
    assert brightness() < 50
    page.click("#theme")
    page.driver.refresh()
    wait_for(lambda: brightness() > 200)
    page.click("#theme")


def test_a_query_is_drawn_as_typed_and_saved_as_a_watch(page, tidings):
    tidings.replay(archive())
    monitor = tidings.start()
    page.open(monitor.url + "/?by=1d&metric=count")
    page.expect("#legend .clip", "All stories")
    page.find("#query").send_keys('acme "volcano')
    page.expect("#query-error mark", '"')
    assert not page.find("#save").is_enabled()
    page.find("#query").send_keys('"')
    page.expect("#query-error")
    wait_for(page.values, [daily(0, 6)])
    forgive(page, "status of 400")

    page.click("#save")
    page.click("#prompt-accept")
    page.expect("#watches .name", "acme-volcano")
    assert [watch["query"] for watch in monitor.get("/api/watch/ls")] == ['acme "volcano"']
    page.click("#watches .remove")
    page.click("#prompt-accept")
    page.expect("#watches .name")
    assert monitor.get("/api/watch/ls") == []


def test_live_stories_and_their_alert_appear(page, tidings):
    now = int(time.time())
    hours = range(now - DAYS * 24 * 3600, now, 600)
    tidings.replay([story(f"Rain {at}", at, mediaSource=SOURCES[at // 600 % 4]) for at in hours])
    monitor = tidings.start("--watch=acme=acme")
    page.open(monitor.url + "/?metric=count")
    page.expect_part("#stories-note", "None of the")
    burst = [story(f"Acme falls {each}", now, mediaSource=each) for each in SOURCES]
    page.run("return fetch('api/ingest', {method: 'POST', body: arguments[0]})", json_lines(burst))
    page.expect("#alerts b", "acme")
    wait_for(page.values)
    wait_for(lambda: sum(filter(None, page.values()[0])), 4)
    page.click("#alerts button")
    page.expect("#stories mark", *["Acme"] * 4)
    assert page.view()["of"] == ["acme"]


def test_stories_and_queries_stay_text(page, tidings):
    markup = "<img hidden src=x onerror=window.ran=1>"
    # Escaped, with a first attribute that has no value, the analyser takes this for prose.
    escaped = "&lt;img hidden src=x onerror=window.ran=1&gt;"
    links = ["javascript:window.ran=1", " JavaScript:window.ran=1", "data:text/html,x", "//x.test/"]
    safe = "https://example.com/?a=%22onclick=%22"
    fields = {"mediaSource": markup, "contentTxt_disp": f"😀 {escaped} trap </p><script>ran=1"}
    tidings.replay(story(f"{markup} {url}", newsUrl=url, **fields) for url in [*links, safe])
    page.open(tidings.start(f'--watch=odd=trap OR "{markup}"').url)
    page.expect("#sources li", f"{markup} 5")
    page.find("#query").send_keys(f'trap OR "{markup}"')
    page.expect("#legend .clip", f'trap OR "{markup}"')
    page.find("#query").send_keys(Keys.CONTROL, "a", Keys.NULL, "trap")
    page.expect("#stories mark", *["trap"] * 5)
    assert all(markup in text for text in page.texts("#stories h3, #stories .snippet"))
    assert page.run("return [...document.querySelectorAll('main a')].map((a) => a.href)") == [safe]
    assert page.run("return document.querySelector('main img, main script') ?? window.ran") is None
    forgive(page, "status of 400")


def test_it_asks_for_the_token_or_takes_it_from_the_address(page, tidings):
    token = "correct-horse-battery"
    url = tidings.start(env={"TIDINGS_TOKEN": token}).url
    page.open(url)
    page.expect("#connection", "Locked")
    page.find("#prompt-value").send_keys("wrong", Keys.ENTER)
    page.expect_part("#prompt-error", "token")
    page.find("#prompt-value").clear()
    page.find("#prompt-value").send_keys(token, Keys.ENTER)
    page.expect("#connection", "Live")
    page.expect_part("#chart-note", "No stories yet")
    forgive(page, "status of 401")

    page.run("sessionStorage.clear()")
    page.open("about:blank")
    page.open(f"{url}/#token={token}")
    page.expect("#connection", "Live")
    assert token not in page.driver.current_url


def test_it_says_when_the_monitor_is_away_and_recovers(page, tidings):
    listen = ("--listen", f"127.0.0.1:{free_port()}")
    tidings.replay([story("Before")])
    monitor = tidings.start(*listen)
    page.open(monitor.url)
    page.expect("#stories h3", "Before")
    monitor.kill()
    page.expect("#connection", "Disconnected")
    page.expect_part("#banner", "may be old")
    tidings.replay([story("After", "2023-10-01 10:00:00")])
    tidings.start(*listen)
    page.expect("#stories h3", "After", "Before")
    page.expect("#connection", "Live")
    page.expect("#banner")
    forgive(page, "net::ERR_|Failed to fetch")


def test_the_ingest_panel_lists_the_feeds_with_the_failing_first(page, tidings):
    with FeedServer() as server:
        good, gone = server.add("/good", rss(item("Oil"))), f"http://{server.host}/gone"
        page.open(tidings.start("--feed", good, "--feed", gone).url)
        page.expect("#feed-summary", "Feeds: 2, 1 failing")
        page.click("#feed-summary")
        page.expect("#feed-list span:first-child", gone, good)
        page.expect_part("#feed-list li:first-child", "the server answered 404")
        page.expect_part("#feed-list li:last-child", "Read ")
