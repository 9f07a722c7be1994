"""The dashboard when replies are slow, dropped or failed, or the monitor is locked or away."""

import urllib.parse

import pytest
from selenium.webdriver import Keys

from dashboard import BOTH_BY_DAY, IN_ONE_BROWSER, daily, start_on_archive
from harness import free_port, story, wait_for

pytestmark = IN_ONE_BROWSER

LABELS = "#legend .clip, #storylines-heading, #stories-heading"
TONE_FIELDS = "time,source,url,title,tone,sentence"
RAIN = "/?q=rain&by=1d&metric=count"


def labels(query):
    return [query, f"What happened: {query}", f"Stories: {query}"]


def opacity(page, panel):
    return float(page.find(f"#{panel}-panel .body").value_of_css_property("opacity"))


@pytest.mark.parametrize("kind", ["delay", "drop", "fail"])
def test_a_label_changes_only_with_its_data(page, site, relay_to, kind):
    relay = relay_to(site)
    page.open(relay.url + RAIN)
    page.expect(LABELS, *labels("rain"))
    page.expect_part("#stories", "Rain report")
    with relay.fault(kind, q="acme"):
        page.ask("acme")
        wait_for(lambda: all(opacity(page, each) < 0.5 for each in ("chart", "stories")))
        if kind != "delay":
            page.expect_part("#chart-panel .failure", "Could not load acme")
        assert page.texts(LABELS) == labels("rain")
        assert page.values() == [daily(24, 24)] and "Acme" not in page.texts("#stories")[0]
    page.expect(LABELS, *labels("acme"))
    assert page.values() == [daily(0, 6)]
    page.expect_part("#stories", "Acme")
    page.expect(".failure, .stale")


def test_an_answer_that_never_comes_can_be_asked_for_again(page, site, relay_to):
    relay = relay_to(site)
    with relay.fault("delay", "ratio") as lost:
        page.open(relay.url + RAIN)
        wait_for(lambda: lost.count)
        relay.faults.clear()
        page.click("#chart-panel .retry")
        wait_for(page.values, [daily(24, 24)])


def test_a_late_answer_does_not_replace_a_newer_one(page, site, relay_to):
    relay = relay_to(site)
    with relay.fault("delay", q="rain") as held:
        page.open(relay.url + RAIN)
        wait_for(lambda: held.count)
        page.ask("acme")
        page.expect(LABELS, *labels("acme"))
    page.click("#metric [value=share]")
    wait_for(page.values, [daily(0, 0.2)])
    assert page.texts(LABELS) == labels("acme")


PARTS = {
    "ratio": "#legend li",
    "search": "#stories li",
    "storylines": "#storylines li",
    "trending": "#trending li",
    "watch/overview": "#watches .unusual",
    "alerts": "#alerts-panel .note",
}


@pytest.mark.parametrize(
    "failing", [["ratio", "trending", "alerts"], ["search", "storylines", "watch/overview"]]
)
def test_a_failure_leaves_the_other_panels_and_is_retried(page, site, relay_to, failing):
    def shown():
        return [command for command, selector in PARTS.items() if page.texts(selector)]

    relay = relay_to(site)
    first, second, third = (relay.fault("fail", command) for command in failing)
    with first, second, third:
        page.open(relay.url + "/?watch=acme")
        wait_for(shown, [command for command in PARTS if command not in failing])
        wait_for(lambda: sum("it broke" in text for text in page.texts(".failure")), 3)
    wait_for(shown, list(PARTS))
    page.expect(".failure")


def test_a_query_and_the_overview_do_not_need_the_watches(page, site, relay_to):
    relay = relay_to(site)
    with relay.fault("fail", "watch/ls"):
        page.open(relay.url)
        page.expect_part("#stories-panel .failure", "it broke")
        page.expect_part("#storylines", "Acme")
        page.ask("acme")
        page.expect(LABELS, *labels("acme"))
    page.expect("#watches .name", "acme", "rain")


def test_the_panels_load_even_if_health_fails(page, site, relay_to):
    relay = relay_to(site)
    with relay.fault("fail", "health"):
        page.open(relay.url + RAIN)
        page.expect("#connection", "Disconnected")
        page.expect(LABELS, *labels("rain"))
    page.expect("#connection", "Live")


def test_share_and_count_do_not_wait_for_tone(page, site, relay_to):
    relay = relay_to(site)
    with (
        relay.fault("delay", tone="true"),
        relay.fault("delay", "spikes"),
        relay.fault("delay", "search", fields=TONE_FIELDS),
    ):
        page.open(relay.url + "/?q=acme&by=1d")
        wait_for(page.values, [daily(0, 0.2)])
        page.expect("#stories-summary", "6 of 222 stories (2.7%). ")
        assert len(page.texts("#stories h3")) == 6 and page.texts("#stories .tone") == []
        page.click("#metric [value=tone]")
        wait_for(lambda: opacity(page, "chart") < 0.5)
        assert page.texts("#chart-heading") == ["Share of stories"]
        page.click("#metric [value=count]")
        wait_for(page.values, [daily(0, 6)])
    page.expect_part("#stories-summary", "6 negative, 0 positive")
    page.expect_part("#stories .tone", "from the headline")


def test_it_says_when_the_monitor_is_away_and_recovers(page, tidings):
    page.forgive("net::ERR_")
    listen = ("--listen", f"127.0.0.1:{free_port()}")
    tidings.replay([story("Before")])
    monitor = tidings.start(*listen)
    page.open(monitor.url + "/?q=before")
    page.expect(LABELS, *labels("before"))
    monitor.kill()
    page.expect("#connection", "Disconnected")
    page.expect_part("#banner", "may be old")
    page.ask("after")
    page.expect_part("#stories-panel .failure", "did not answer")
    assert page.texts(LABELS) == labels("before")
    tidings.replay([story("After", "2023-10-01 10:00:00")])
    tidings.start(*listen)
    page.expect(LABELS, *labels("after"))
    page.expect("#stories h3", "After")
    page.expect("#connection", "Live")
    page.expect("#banner, .failure")


def test_a_wrong_token_can_be_corrected(page, tidings):
    page.forgive("status of 401")
    page.open(tidings.start(env={"TIDINGS_TOKEN": "correct-horse"}).url)
    page.expect("#connection", "Locked")
    for token, error in [("wrong", "token"), ("correct–horse", "this one has “–”")]:
        page.type("#token", token)
        page.press(Keys.ENTER)
        page.expect_part("#dialog-error", error)
    page.click("#dialog-cancel")
    page.click("#banner button")
    page.type("#token", "“correct-horse”")
    page.press(Keys.ENTER)
    page.expect("#connection", "Live")
    page.driver.refresh()
    page.expect("#connection", "Live")


def test_the_token_is_taken_from_the_address_also_in_an_open_tab(page, tidings):
    page.forgive("status of 401")
    token = "100%-of-%41"
    url = tidings.start(env={"TIDINGS_TOKEN": token}).url
    for spelling in (token, urllib.parse.quote(token)):
        page.open(url)
        page.expect("#connection", "Locked")
        page.open(f"{url}/#token={spelling}")
        page.expect("#connection", "Live")
        page.expect("dialog")
        assert page.driver.current_url == f"{url}/"
        page.run("sessionStorage.clear()")
    page.open("about:blank")
    page.open(f"{url}/#token={token}")
    page.expect("#connection", "Live")


def test_the_page_holds_no_connection_so_that_windows_do_not_block_each_other(
    page, monitor, tidings
):
    """All windows share six connections to a host. Five are taken here, which leaves it one."""
    tidings.replay([story("First")])
    page.open(monitor.url)
    page.expect("#stories h3", "First")
    script = """window.streams = [1, 2, 3, 4, 5].map(() => fetch("api/events", {method: "POST"}));
        return Promise.all(streams).then((replies) => replies.map(({status}) => status))"""
    assert page.run(script) == [200] * 5
    tidings.replay([story("Second", "2023-10-01 10:00:00")])
    page.expect("#stories h3", "Second", "First")


def test_a_watch_that_goes_while_it_is_asked_for_shows_no_failure(page, tidings, relay_to):
    relay = relay_to(start_on_archive(tidings, "--watch=rain=rain", "--watch=acme=acme").url)
    page.open(relay.url + BOTH_BY_DAY)
    page.expect("#legend .clip", "acme", "rain")
    page.run("""new MutationObserver(() => {
        window.failure ??= document.querySelector(".failure:not(.missing)")?.textContent;
    }).observe(document.body, {childList: true, subtree: true})""")
    # Without its reports of health, only the chart's own request tells the page of the removal.
    with relay.fault("delay", "health") as held:
        wait_for(lambda: held.count)
        tidings.run("watch", "rm", "acme")
        page.click("#metric [value=count]")
        page.expect("#legend .clip", "rain")
    page.expect_part(".missing", "no watch named “acme”")
    assert page.run("return window.failure") is None
