"""The dashboard in headless Chromium, against a running monitor: its chart and its address."""

import csv
import re

import pytest
from selenium.webdriver import Keys

from dashboard import BOTH_BY_DAY, BURST, DAYS, IN_ONE_BROWSER, daily, start_on_archive
from harness import story, wait_for

pytestmark = IN_ONE_BROWSER

SPANS = "#chart-span, #storylines-span, #stories-span"


def dates(page, selector):
    """Versions of ICU put different spaces round a dash."""
    return [re.sub(r"\s*–\s*", "-", text) for text in page.texts(selector)]


def test_it_opens_on_an_old_archive_with_the_unusual_watch_first(page, site):
    page.open(site)
    page.expect("#watches .name", "acme", "rain")
    page.expect_part("#chart-span", "10 Mar 2022")
    page.expect("#connection", "Live")
    page.expect_part("#watches .unusual", "▲")
    acme_share, acme_tone, rain_share, _ = page.texts("#watches .figure")
    assert (acme_share, rain_share) == ("20%", "80%") and acme_tone.startswith("\N{MINUS SIGN}")
    assert page.run("return document.querySelector('#watches path').getBBox().height") > 0
    assert all(any(line) for line in wait_for(page.values))


def test_stray_stories_decide_neither_range_nor_bucket_nor_scale(page, tidings):
    march = 1_646_092_800
    strays = [story("Oil spills", f"2024-06-0{day}") for day in range(1, 6)]
    tidings.replay(
        [
            *(story(f"{'Gas' if i % 12 else 'Oil'} {i}", march + 600 * i) for i in range(4_400)),
            *strays,
        ]
    )
    page.open(tidings.start().url)
    page.expect("#range [aria-pressed=true]", "All")
    page.driver.get(page.driver.current_url + "?zoom=2022-03-01T00:00Z/2022-03-31T00:00Z")
    wait_for(page.values, [[36] * 120])
    page.click("#metric [value=tone]")
    wait_for(lambda: len(page.values()[0]), 30)
    page.click("#metric [value=share]")
    page.ask("oil")
    page.expect_part("#chart-panel .note", "lie above the scale")
    assert page.chart("graph.yAxisRange()[1]") < 0.2


def test_the_chart_compares_watches_with_gaps_and_spikes(page, site):
    page.open(site + BOTH_BY_DAY)
    wait_for(page.values, [daily(0, 0.2), daily(1, 0.8)])
    wait_for(lambda: page.chart("picture.spikes.map((each) => each.length)"), [1, 0])
    page.click("#metric [value=count]")
    wait_for(page.values, [daily(0, 6), daily(24, 24)])
    page.click("#watches li:last-child .row")
    wait_for(page.values, [daily(0, 6)])


def test_range_bucket_and_zone_live_in_the_address(page, site):
    page.open(site + "/?watch=rain&metric=count")
    page.click("#range [value='24h']")
    page.select("#by", "1d")
    page.select("#zone", "Asia/Tokyo")
    wait_for(page.values, [[24, 9]])
    assert {"range": ["24h"], "by": ["1d"], "tz": ["Asia/Tokyo"]}.items() <= page.view().items()
    page.driver.refresh()
    wait_for(page.values, [[24, 9]])
    page.driver.back()
    wait_for(page.values, [[24, 24]])


def test_chart_and_stories_cover_the_same_whole_buckets(page, site):
    page.open(site + "/?watch=rain&metric=count&range=24h&by=1mo")
    wait_for(page.values, [[216]])
    page.expect_part("#stories-summary", "216 of 222 stories")
    wait_for(lambda: dates(page, SPANS), ["1-31 Mar 2022"] * 3)


def test_the_page_cuts_buckets_where_the_monitor_does(page, monitor):
    """Each span holds a change of the clock: at night or at midnight; or the start of 1970."""
    page.open(monitor.url)
    script = """const [times, by, zone] = arguments;
        return import("./calendar.js").then(({wholeBuckets}) => times.map(Date.parse).slice(1)
            .filter((to, i) => {
                const from = Date.parse(times[i]);
                return [from, to - 1].map((at) => wholeBuckets({from: at, to: at + 1}, by, zone))
                    .some((bucket) => bucket.from !== from || bucket.to !== to);
            }).map((time) => new Date(time).toISOString()))"""
    changes = [
        ("America/New_York", "2022-03-12", "2022-03-15"),
        ("America/New_York", "2022-11-05", "2022-11-08"),
        ("America/Santiago", "2022-09-10", "2022-09-13"),
        ("America/Havana", "2022-11-05", "2022-11-08"),
        ("Asia/Kathmandu", "1969-12-30", "1970-01-02"),
    ]
    for zone, first, last in changes:
        wide = {"from": str(int(first[:4]) - 1), "to": str(int(last[:4]) + 1)}
        for by in ("10m", "1h", "6h", "1d", "1w", "1mo"):
            span = wide if by in ("1w", "1mo") else {"from": first, "to": last}
            times = [row["time"] for row in monitor.get("/api/stats", by=by, tz=zone, **span)]
            assert len(times) > 2 and page.run(script, times, by, zone) == [], (zone, by)


def test_a_chosen_day_stays_that_day_in_another_zone(page, site):
    page.open(site + "/?watch=acme&by=1d&range=all&at=2022-03-10/2022-03-11")
    page.expect_part("#stories-summary", "6 of 30 stories")
    page.select("#zone", "Asia/Tokyo")
    page.expect("#stories-panel .note", "No match among 24 stories.")
    page.settle()
    assert page.texts("#stories-span") == ["10 Mar 2022"]
    marked = page.run("return import('./chart.js').then((chart) => chart.chosenBuckets())")
    assert [page.chart(f"picture.series[0].buckets[{row}].time") for row in marked] == [
        "2022-03-10T00:00:00+09:00"
    ]


def test_a_drag_zooms_to_the_days_at_its_ends(page, site):
    page.open(site + BOTH_BY_DAY)
    wait_for(page.values)
    drag = page.mouse().move_to_element_with_offset(*page.place_of(2)).move_by_offset(-9, 0)
    drag.click_and_hold().move_to_element_with_offset(*page.place_of(7)).move_by_offset(-9, 0)
    drag.release().perform()
    wait_for(lambda: dates(page, SPANS), ["3-8 Mar 2022"] * 3)
    assert "at" not in page.view()
    page.click("#unzoom")
    wait_for(lambda: len(page.values()[0]), DAYS)


def test_a_click_on_a_spike_says_why(page, site):
    page.open(site + BOTH_BY_DAY)
    wait_for(page.values)
    page.mouse().move_to_element_with_offset(*page.place_of(DAYS - 1)).click().perform()
    page.expect_part("#tooltip", "Spike: ")
    chart, tooltip = page.find("#chart").rect, page.find("#tooltip").rect
    assert chart["y"] < tooltip["y"] < chart["y"] + chart["height"] - tooltip["height"]
    page.expect_part("#storylines-panel .spike", "expected")
    page.expect_part("#stories-summary", "6 of 30 stories (20%). Mean tone \N{MINUS SIGN}")
    page.expect("#stories h3 mark", *["Acme"] * 6)
    page.expect_part("#storylines li:first-child", BURST)
    assert page.texts("#storylines-span, #stories-span") == ["10 Mar 2022"] * 2
    assert sorted(page.texts("#sources li")) == ["Herald 1", "Post 2", "Times 1", "Wire 2"]
    page.click("#zoom-point")
    page.select("#by", "1h")
    wait_for(lambda: len(page.values()[0]), 24)


def test_the_keyboard_reaches_each_point_and_zooms_about_the_chosen_day(page, site):
    page.open(site + BOTH_BY_DAY)
    wait_for(page.values)
    page.find("#chart-frame").send_keys(Keys.HOME, Keys.RIGHT, Keys.DOWN, Keys.ENTER)
    page.expect_part("#stories-summary", "24 of 24 stories")
    assert page.texts("#stories-heading, #stories-span") == ["Stories: rain", "2 Mar 2022"]
    for days in ("1-4 Mar 2022", "2 Mar 2022"):
        page.press("+")
        wait_for(lambda: dates(page, SPANS), [days, "2 Mar 2022", "2 Mar 2022"])
    page.press("/volcano")
    page.expect("#legend .clip", "acme", "rain", "volcano")


def test_back_returns_to_each_query_and_a_new_one_drops_the_zoom(page, site):
    page.open(site + "/?q=rain&zoom=2022-03-02/2022-03-04")
    for query in ("acme", "volcano"):
        page.type("#query", query)
        page.expect("#legend .clip", query)
        assert page.view() == {"q": [query]}
    for query in ("acme", "rain"):
        page.driver.back()
        page.expect("#legend .clip", query)
        assert page.find("#query").get_property("value") == query
    assert "zoom" in page.view()


def test_a_mistake_is_pointed_at_until_it_is_mended(page, site):
    page.forgive("status of 400")
    page.open(site + "/?by=1d&metric=count")
    page.ask('acme "volcano')
    page.expect("#query-error mark", '"')
    assert not page.find("#save").is_enabled() and page.texts(".failure") == []
    page.press('"')
    wait_for(page.values, [daily(0, 6)])
    page.expect("#query-error, .failure")
    page.driver.back()
    page.expect("#legend .clip", "acme", "rain")


def test_too_many_points_are_refused_until_there_are_fewer(page, site):
    page.open(site + "/?watch=rain&by=1m&zoom=2022-01-01/2022-04-01")
    page.expect_part("#chart-panel .failure", "Choose a larger bucket")
    page.select("#by", "1mo")
    wait_for(page.values, [[None, None, 216 / 222]])
    page.expect(".failure")


def test_a_link_to_a_missing_watch_says_so_and_draws_nothing_else(page, site):
    page.open(site + "/?watch=gone")
    page.expect(".missing span", "There is no watch named “gone”.")
    page.expect("#chart-note", "Choose a watch, or type a query.")
    assert page.texts("#legend li, #stories-panel") == []
    page.click(".missing button")
    page.expect("#legend .clip", "All stories")


def test_the_download_has_the_rows_of_the_chart(page, tidings, tmp_path):
    monitor = start_on_archive(tidings, "--watch=Acme, 公司=acme")
    tidings.replay([story("Later", "2022-03-10 23:30:00")])
    behaviour = {"behavior": "allow", "downloadPath": str(tmp_path)}
    page.driver.execute_cdp_cmd("Browser.setDownloadBehavior", behaviour)
    page.open(monitor.url + "/?watch=Acme, 公司&q=rain&by=1d&source=Wire")
    drawn = wait_for(page.values)
    page.click("#download")
    path = tmp_path / "tidings.csv"
    content = wait_for(lambda: path.exists() and path.read_text())
    assert content.startswith("\N{BYTE ORDER MARK}")
    rows = list(csv.DictReader(content[1:].splitlines()))
    for name, values in zip(("Acme, 公司", "rain"), drawn, strict=True):
        ratios = [row["ratio"] for row in rows if row["name"] == name]
        assert [float(ratio) if ratio else None for ratio in ratios] == pytest.approx(values, 1e-4)
