"""Making, changing and removing watches in the dashboard."""

import pytest
from selenium.webdriver import Keys

from dashboard import BOTH_BY_DAY, IN_ONE_BROWSER, start_on_archive
from harness import free_port, wait_for

pytestmark = IN_ONE_BROWSER

DEFAULTS = {"where": None, "alert": ["spike", "tone"], "sensitivity": None, "notify": None}


def stored(monitor):
    return {row.pop("name"): row for row in monitor.get("/api/watch/ls")}


def edit(page, name):
    page.click(f'[aria-label="Edit {name}"]')
    page.expect("#dialog-heading", f"Edit “{name}”")


def accept(page):
    page.click("#dialog-accept")
    page.expect("dialog")


def focused(page):
    return page.run("const {id, ariaLabel} = document.activeElement; return id || ariaLabel")


@pytest.fixture
def watching(tidings):
    hooks = [f"--webhook={name}=http://127.0.0.1:{free_port()}/secret" for name in ("press", "ops")]
    return start_on_archive(tidings, "--watch=rain=rain", "--watch=acme=acme", *hooks)


def test_every_setting_is_changed_in_one_step_and_shown_again(page, watching):
    page.open(watching.url + BOTH_BY_DAY)
    edit(page, "acme")
    page.type("#edit-q", "acme OR 石油")
    page.type("#edit-where", "source:Wire")
    page.type("#edit-name", "Acme, Inc")
    for box in ("tone", "every", "notify", "webhook-ops"):
        page.click(f"#edit-{box}")
    page.select("#edit-level", "number")
    page.type("#edit-sensitivity", "2,5")
    assert "secret" not in page.driver.page_source
    accept(page)
    saved = {
        "query": "acme OR 石油",
        "where": "source:Wire",
        "alert": ["spike", "every"],
        "sensitivity": "2.5",
        "notify": ["press"],
    }
    assert stored(watching) == {"Acme, Inc": saved, "rain": {"query": "rain", **DEFAULTS}}
    page.expect("#legend .clip", "rain", "Acme, Inc")
    assert page.view()["watch"] == ["rain", "Acme, Inc"]

    edit(page, "Acme, Inc")
    page.type("#edit-where", " ")
    accept(page)
    assert stored(watching)["Acme, Inc"] == saved | {"where": None}


def test_it_shows_the_alerts_that_the_draft_would_have_raised(page, site, relay_to):
    relay = relay_to(site)
    page.open(relay.url)
    edit(page, "acme")
    page.click("#edit-tone")
    page.expect("#preview-matches", "Matches 6 of 222 stories (2.7%)")
    page.expect("#preview :not(.dimmed) > #preview-count", "1 alert")
    page.expect_part("#preview-alerts", "10 Mar 2022, 20:30Acme collapses")

    # The share does not wait for the alerts, whose old answer is dimmed meanwhile.
    with relay.fault("delay", "spikes"):
        page.type("#edit-q", "rain")
        page.type("#edit-where", "source:Wire")
        page.expect("#preview-matches", "Matches 54 of 56 stories (96.4%)")
        page.expect("#preview .dimmed > #preview-count", "1 alert")
    page.expect("#preview-count", "No alerts")
    with relay.fault("fail", "spikes"), relay.fault("fail", "watch/add") as saves:
        page.click("#edit-every")
        page.expect_part("#preview .failure", "it broke")
        page.click("#preview .failure button")
    page.expect("#preview-count", "54 alerts")
    assert saves.count == 0
    page.select("#preview-range", "7d")
    page.expect("#preview-count", "36 alerts")
    page.type("#edit-where", " ")
    page.select("#preview-range", "all")
    page.expect("#preview-count", "More than 200 alerts; these are the newest")
    page.expect_part("#preview-alerts li:first-child", "Rain report 239")


def test_the_preview_has_the_sensitivity_of_the_monitor_or_of_the_draft(page, tidings):
    page.open(start_on_archive(tidings, "--sensitivity=0.1").url + "/?q=acme")
    # The chart's marks follow the monitor's sensitivity too. Only the spike rule needs no tone.
    marks = """return import("./spikes.js").then(({spikesResource}) =>
        spikesResource.answer?.data.flat().filter(({kind}) => kind === "spike"))"""
    wait_for(lambda: page.run(marks), [])
    page.click("#save")
    page.click("#edit-tone")
    page.expect_part("#edit-level", "As the monitor (0.1)")
    page.expect("#preview-count", "No alerts")
    page.select("#edit-level", "normal")
    page.expect("#preview-count", "1 alert")


def test_a_fault_stands_beside_its_field_until_it_is_corrected(page, watching, tidings):
    page.forgive("status of 40[09]")
    tidings.run("watch", "add", "wet", "watch:rain")
    before = stored(watching)
    page.open(watching.url)
    edit(page, "rain")
    cases = [
        ("q", "rain (snow", "Column 6: this ( is never closed", "rain"),
        ("q", " ", "Type what to watch", "rain"),
        ("where", "watch:none", "no watch", " "),
        ("name", "acme", "Another watch has this name", "rain"),
        ("name", "a=b", "holds `=`", "rain"),
        ("name", "drizzle", "other watches use it: 'wet'", "rain"),
        ("sensitivity", "11", "Give a number from 0.1 to 10", "1"),
    ]
    page.select("#edit-level", "number")
    for field, wrong, message, right in cases:
        page.type(f"#edit-{field}", wrong)
        page.click("#dialog-accept")
        page.expect_part(f"#edit-{field}-remark.bad", message)
        wait_for(lambda: focused(page), f"edit-{field}")
        page.type(f"#edit-{field}", right)
        page.expect(".remark.bad")
    for box in ("notify", "webhook-press", "webhook-ops"):
        page.click(f"#edit-{box}")
    page.click("#dialog-accept")
    page.expect("#edit-notify-remark.bad", "Choose at least one webhook.")
    assert stored(watching) == before

    # A watch may wait for a tag that no story has yet.
    page.click("#edit-notify")
    page.type("#edit-where", "desk:weather")
    page.expect_part("#edit-where-remark.warn", "So far")
    accept(page)
    assert stored(watching)["rain"]["where"] == "desk:weather"


def test_saving_and_removing_act_once_and_survive_a_failure(page, watching, relay_to):
    relay = relay_to(watching.url)
    page.open(relay.url + "/?q=volcano")
    page.click("#save")

    def accept_impatiently(command):
        with relay.fault("fail", command):
            page.click("#dialog-accept")
            page.expect("#dialog-error", "it broke")
        with relay.fault("delay", command) as held:
            page.press(Keys.ENTER)
            page.find("#dialog-accept[aria-disabled=true]")
            page.mouse().double_click(page.find("#dialog-accept")).perform()
            page.press(Keys.ENTER)
            wait_for(lambda: held.count)
            page.expect("#dialog-error", "")
        page.expect("dialog")
        assert held.count == 1

    accept_impatiently("watch/add")
    assert set(stored(watching)) == {"acme", "rain", "volcano"}
    edit(page, "volcano")
    page.click("#edit-remove")
    accept_impatiently("watch/rm")
    assert set(stored(watching)) == {"acme", "rain"}
    assert "volcano" not in page.driver.current_url
    assert focused(page) == "new-watch"


def test_it_tells_of_a_change_that_someone_else_makes_meanwhile(page, watching, tidings):
    page.open(watching.url)
    edit(page, "acme")
    tidings.run("watch", "add", "acme", "acme", "--alert=none", "--notify=gone")
    page.expect_part("#edit-notice", "changed elsewhere")
    page.click("#edit-theirs")
    page.expect_part(".webhooks", "gone not on this monitor")
    tidings.run("watch", "rm", "acme")
    page.expect_part("#edit-notice", "removed or renamed elsewhere")
    accept(page)
    settings = {"query": "acme", "alert": ["none"], "notify": ["gone"]}
    assert stored(watching)["acme"] == DEFAULTS | settings


def test_a_save_never_undoes_a_change_that_the_user_has_not_seen(page, watching, tidings, relay_to):
    page.forgive("status of 409")
    relay = relay_to(watching.url)
    page.open(relay.url)
    edit(page, "acme")
    page.type("#edit-q", "mine")
    with relay.fault("delay", "watch/add") as held:
        page.click("#dialog-accept")
        wait_for(lambda: held.count)
        tidings.run("watch", "add", "acme", "theirs")
    page.expect_part("#edit-notice", "changed elsewhere")
    wait_for(lambda: focused(page), "edit-mine")
    page.click("#dialog-accept")
    wait_for(lambda: focused(page), "edit-mine")
    assert stored(watching)["acme"]["query"] == "theirs"
    page.press(Keys.ENTER)
    accept(page)
    assert stored(watching)["acme"]["query"] == "mine"


def test_the_keyboard_alone_makes_a_watch_on_an_empty_monitor(page, monitor):
    page.open(monitor.url)
    page.find("#new-watch").send_keys(Keys.ENTER)
    page.expect_part("#preview", "no stories to try it on yet")
    page.press("oil OR gas", Keys.TAB, "lang:en", Keys.TAB * 4, Keys.SPACE, Keys.ENTER)
    page.expect("#watches .name", "oil-gas")
    page.expect("dialog")
    settings = {"query": "oil OR gas", "where": "lang:en", "alert": ["spike", "tone", "every"]}
    assert stored(monitor) == {"oil-gas": DEFAULTS | settings}

    # Declining to remove it goes back to the draft, and Escape then to where the editor began.
    page.find('[aria-label="Edit oil-gas"]').send_keys(Keys.ENTER)
    page.press(" -olive")
    page.find("#edit-remove").send_keys(Keys.ENTER)
    page.expect("#dialog-heading", "Remove “oil-gas”?")
    page.press(Keys.ESCAPE)
    assert page.find("#edit-q").get_property("value") == "oil OR gas -olive"
    page.press(Keys.ESCAPE)
    page.expect("dialog")
    assert focused(page) == "Edit oil-gas"
    assert stored(monitor)["oil-gas"]["query"] == "oil OR gas"


def test_on_a_phone_it_fits_and_save_stays_in_reach(page, site):
    page.open(site + "/?q=acme " + "x" * 200, width=360, height=600)
    page.click("#save")
    page.expect("#preview-count", "No alerts")
    assert page.is_in_view("#edit-q") and page.is_in_view("#dialog-accept")
    sizes = (
        "const box = document.querySelector('dialog'); return [box.scrollWidth, box.offsetWidth]"
    )
    content, window = page.run(sizes)
    assert content <= window == 360
