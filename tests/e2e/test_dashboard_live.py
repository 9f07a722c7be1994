"""The dashboard while stories arrive: its watches and alerts, on a desktop and on a phone."""

import re
import time

import pytest
from selenium.webdriver import Keys

from dashboard import BOTH_BY_DAY, DAYS, IN_ONE_BROWSER, SOURCES, start_on_archive
from harness import json_lines, story, wait_for

pytestmark = IN_ONE_BROWSER

PHONE = 390


def ingest(tidings, stories):
    tidings.run("ingest", input=json_lines(stories))


@pytest.fixture
def alerted(tidings):
    """A monitor whose watch `firm` has raised an alert for Acme in two of four sources."""
    monitor = tidings.start()
    tidings.run("watch", "add", "firm", "acme", "--alert=every", "--where=source:(Wire OR Post)")
    wait_for(lambda: [row["loading"] for row in monitor.get("/api/watch/overview")], [False])
    now = int(time.time())
    names = ("Acme", "Globex")
    ingest(
        tidings,
        [story(f"{name} in {each}", now, mediaSource=each) for name in names for each in SOURCES],
    )
    wait_for(lambda: monitor.get("/api/alerts"))
    return monitor


def test_live_stories_and_their_alert_appear(page, tidings):
    now = int(time.time())
    hours = range(now - DAYS * 24 * 3600, now, 600)
    tidings.replay([story(f"Rain {at}", at, mediaSource=SOURCES[at // 600 % 4]) for at in hours])
    page.open(tidings.start("--watch=acme=acme").url + "/?metric=count")
    page.expect_part("#stories-panel .note", "No match among")
    page.expect("#watches .row > .muted.clip", "0 in 24 h")
    wait_for(lambda: tidings.rows("health")[0]["loading_watches"], 0)
    ingest(tidings, [story(f"Acme falls {each}", now, mediaSource=each) for each in SOURCES])
    page.expect("#alerts b", "acme")
    wait_for(lambda: sum(filter(None, (page.values() or [[]])[0])), 4)
    page.click("#alerts button")
    page.expect("#stories mark", *["Acme"] * 4)
    assert page.view()["of"] == ["acme"]

    # With more stories of that second the rules give other figures, but the page keeps the alert's.
    # These have no tone, so they cannot turn the story bad and raise a second alert.
    title = "Компания Acme открыла новый завод в городе"
    ingest(tidings, [story(f"{title} {i}", now, mediaSource=s) for i, s in enumerate(SOURCES)])
    page.driver.refresh()
    found = """return import("./spikes.js").then(({spikesResource}) =>
        spikesResource.answer?.data.flat().map(({hits}) => hits))"""
    wait_for(lambda: page.run(found), [8])
    page.expect_part("#alerts", "4 in 1 h")
    page.expect_part("#storylines-panel .spike", ": 4 in 1 h")
    assert len(page.texts("#storylines-panel .spike")) == 1


@pytest.mark.parametrize(
    "fate", [("add", "firm", "globex"), ("rm", "firm")], ids=["changed", "removed"]
)
def test_an_alert_opens_its_own_query_and_filter(page, tidings, alerted, fate):
    tidings.run("watch", *fate)
    page.open(alerted.url)
    page.click("#alerts button")
    wait_for(lambda: sorted(page.texts("#stories h3")), ["Acme in Post", "Acme in Wire"])
    assert page.find("#query").get_property("value") == "acme"
    page.expect_part("#filters", "source:(Wire OR Post)")


def test_a_hidden_tab_counts_new_alerts_in_its_title(page, tidings, alerted):
    hide = """Object.defineProperty(document, "hidden", {value: arguments[0], configurable: true});
        document.dispatchEvent(new Event("visibilitychange"))"""
    tidings.run("watch", "add", "rival", "initech", "--alert=every")
    wait_for(lambda: [row["loading"] for row in alerted.get("/api/watch/overview")], [False] * 2)
    page.open(alerted.url)
    page.expect("#alerts b", "firm")
    page.run(hide, True)
    ingest(tidings, [story("Initech opens", int(time.time()))])
    wait_for(lambda: len(alerted.get("/api/alerts")), 2)
    page.run("return import('./live.js').then(({poll}) => poll())")
    wait_for(lambda: page.driver.title, "(1) Tidings")
    page.run(hide, False)
    wait_for(lambda: page.driver.title, "Tidings")


def test_stories_update_under_the_mouse_and_the_focus(page, tidings, monitor):
    ingest(tidings, [story("First")])
    page.open(monitor.url)
    link = page.find("#stories a")
    page.run("arguments[0].focus()", link)
    page.mouse().move_to_element(link).perform()
    ingest(tidings, [story("Second", "2023-10-01 09:10:54")])
    page.expect("#stories h3", "Second", "First")
    assert page.driver.switch_to.active_element == link


def test_a_click_on_a_watch_survives_an_update_between_press_and_release(page, tidings):
    monitor = start_on_archive(tidings, "--watch=rain=rain", "--watch=acme=acme")
    page.open(monitor.url + "/?watch=rain")
    page.expect("#watches .name", "acme", "rain")
    row = page.find("#watches .row")
    page.mouse().click_and_hold(page.find("#watches .figure")).perform()
    ingest(tidings, [story(f"Rain flood {i}", "2022-03-10 23:00:00") for i in range(30)])
    page.expect_part("#watches .figure", "10%")
    page.mouse().release().perform()
    page.expect("#legend .clip", "rain", "acme")
    assert page.driver.switch_to.active_element == row


def test_a_row_keeps_the_focus_when_it_moves(page, site):
    page.open(site)
    script = """return import("./dom.js").then(async ({h, mount}) => {
        const show = async (keys) => mount(() => [...keys].map((key) => h("button", {key}, key)));
        await show("abcd");
        const page = document.getElementById("page");
        page.children[2].focus();
        const seen = [];
        for (const keys of ["cabd", "dbxac", "bcd"]) {
            await show(keys);
            seen.push(page.textContent + " " + document.activeElement.textContent);
        }
        return seen;
    })"""
    page.settle()
    assert page.run(script) == ["cabd c", "dbxac c", "bcd c"]


def test_each_of_300_watches_has_figures_and_the_chart_is_a_few_tabs_away(page, tidings):
    watches = [f"--watch=w{i:03}=rain OR x{i}" for i in range(300)]
    monitor = start_on_archive(tidings, *watches)
    shares = "#watches svg + .figure"
    page.open(monitor.url)
    page.click("#watches-panel .more")
    page.expect(shares, *["80%"] * 120)
    page.type("#watch-filter", "w299")
    page.expect("#watches .name", "w299")
    page.expect(shares, "80%")

    page.open(monitor.url + "/?q=drizzle OR rain")
    page.click("#save")
    page.click("#dialog-accept")
    page.expect("#watches [aria-pressed=true] .name", "drizzle-rain")
    page.expect("#watches [aria-pressed=true] svg + .figure", "80%")

    page.settle()
    page.find("#watch-filter").send_keys(Keys.TAB, Keys.DOWN, Keys.DOWN)
    assert page.driver.switch_to.active_element == page.find("#watches li:nth-child(3) .row")
    page.press(Keys.TAB * 3)
    assert page.driver.switch_to.active_element == page.find("#metric button")


def test_on_a_phone_alerts_and_outages_come_first(page, alerted):
    page.forgive("net::ERR_")
    page.open(alerted.url, width=PHONE)
    page.expect("#alerts b", "firm")
    assert page.is_in_view("#alerts button")
    page.click("#alerts button")
    page.settle()
    wait_for(lambda: page.is_in_view("#storylines li"))
    page.run("scrollTo(0, document.body.scrollHeight)")
    alerted.kill()
    wait_for(lambda: page.is_in_view("#banner"))


def test_on_a_phone_a_tap_shows_what_it_changed(page, site):
    page.open(site + BOTH_BY_DAY, width=PHONE, height=640)
    wait_for(page.values)
    page.settle()
    assert page.run("return document.documentElement.scrollWidth") == PHONE
    page.run("arguments[0].scrollIntoView({block: 'end'})", page.find("#chart"))
    page.tap(*page.place_of(DAYS - 1))
    page.expect("#storylines-span", "10 Mar 2022")
    wait_for(lambda: page.is_in_view("#storylines li"))
    page.settle()
    page.click("#trending button")
    wait_for(lambda: page.is_in_view("#chart-frame"))
    assert "q" in page.view()


def test_it_follows_the_theme_until_the_user_chooses(page, site):
    def brightness():
        colour = page.find("body").value_of_css_property("background-color")
        return int(re.findall(r"\d+", colour)[0])

    page.open(site, scheme="dark")
    assert brightness() < 50
    page.click("#theme")
    page.driver.refresh()
    wait_for(lambda: brightness() > 200)
    page.click("#theme")
