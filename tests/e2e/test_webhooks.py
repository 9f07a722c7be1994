"""Alerts reach each webhook once, in its own format, whatever happens on the way."""

import time
import urllib.error
import urllib.request

import pytest

import chats
from chats import READERS, SECRET
from harness import json_lines, story, wait_for
from test_alerts import SOURCES, burst, history

new_chat = chats.new_chat

MARKUP = [
    "<!channel> <@U1> @everyone @here <at>Ann</at> &amp; :fire:",
    "*bold* __under__ `code` ~~gone~~ ||hidden|| \\ {{DATE(2017-02-14T06:08:39Z)}}",
    "# [click](https://example.org/x) > 1. 特斯拉 🚀",
]


def watch(tidings, *names, notify=()):
    for name in names:
        options = [f"--notify={each}" for each in notify]
        tidings.run("watch", "add", name, name, "--alert", "spike", *options)


def raise_spike(tidings, name):
    tidings.run("ingest", input=json_lines(burst(name)))
    wait_for(lambda: name in [alert["watch"] for alert in tidings.rows("alerts")])


def health(monitor):
    return monitor.get("/api/health")[0]


def outbox(monitor, name="default"):
    return next(each for each in health(monitor)["webhooks"] if each["name"] == name)


@pytest.fixture
def news(tidings):
    tidings.replay(history())
    return tidings


def test_each_watch_reaches_its_webhooks_and_a_wrong_name_reaches_all(news, new_chat):
    desk, legal, first, second = (new_chat() for _ in range(4))
    watch(news, "acme")
    watch(news, "globex", notify=["desk", "default-2"])
    watch(news, "initech", notify=["legal", "lgeal"])
    hooks = [f"desk={desk.url}", first.url, f"legal={legal.url}", second.url]
    monitor = news.start(*(f"--webhook={each}" for each in hooks))
    watch(news, "hooli", notify=["dsek"])
    for name in ("acme", "globex", "initech", "hooli"):
        raise_spike(news, name)
    wait_for(desk.watches, ["acme", "globex", "hooli"])
    wait_for(second.watches, ["acme", "globex", "hooli"])
    wait_for(legal.watches, ["acme", "initech", "hooli"])
    wait_for(first.watches, ["acme", "hooli"])
    wait_for(lambda: "tidings_watches_misrouted 2\n" in monitor.fetch("/metrics"))
    assert "watch 'hooli' notifies 'dsek'" in health(monitor)["problems"][0]
    monitor.wait_for_log("watch 'initech' notifies 'lgeal'")
    news.run("watch", "rm", "hooli", "initech")
    wait_for(lambda: health(monitor)["problems"], [])


def test_a_watch_that_names_a_webhook_is_a_problem_where_there_is_none(tidings):
    watch(tidings, "acme", notify=["desk"])
    assert "no alert is posted" in health(tidings.start())["problems"][0]


def test_webhooks_come_from_variables_files_and_the_configuration(tidings, new_chat):
    a, b = new_chat(), new_chat("slack")
    (tidings.directory / "hooks").write_text(f"\ufeff# Ours\r\nc={a.url}\r\n\r\nd={b.url}\r\n")
    (tidings.directory / "conf").write_text(f"webhook = a={a.url}\nwebhook = b={b.url}\n")

    def names(*options, **env):
        return [row["webhook"] for row in tidings.rows("webhook", "test", *options, env=env)]

    assert names("--config", "conf") == ["a", "b"]
    assert names(TIDINGS_WEBHOOK=f"{a.url}\nb={b.url}") == ["default", "b"]
    assert names("--config", "conf", TIDINGS_WEBHOOK_FILE="hooks") == ["a", "b", "c", "d"]
    assert names("--config", "conf", "--webhook-file", "hooks") == ["c", "d"]
    assert names("--webhook", a.url, TIDINGS_WEBHOOK_FILE="hooks") == ["default"]
    assert not tidings.data.exists()
    monitor = tidings.start("--config", "conf")
    listed = [(each["name"], each["format"]) for each in health(monitor)["webhooks"]]
    assert listed == [("a", "json"), ("b", "slack")]
    (tidings.directory / "hooks").write_text(f"{a.url}\n{SECRET}\n")
    error = tidings.run("webhook", "test", "--webhook-file", "hooks", status=2).stderr
    assert "hooks:2: expected" in error and SECRET not in error


def test_every_format_shows_a_story_as_it_was_written(news, new_chat):
    hooks = {format: new_chat(format) for format in READERS}
    news.run("watch", "add", "a_b", "acme", "--alert", "spike")
    news.start(*(f"--webhook={chat.url}" for chat in hooks.values()))
    titles = [f"{markup} Acme recalls rocket powered anvils in Ohio and Texas" for markup in MARKUP]
    stories = [
        story(title, int(time.time()), mediaSource=f"*{source}*", newsUrl=f"http://a.test/({i}) |>")
        for i, (title, source) in enumerate(zip(titles, SOURCES, strict=False))
    ]
    news.run("ingest", input=json_lines(stories))
    wait_for(lambda: all(chat.bodies or chat.faults for chat in hooks.values()))
    (alert,) = news.rows("alerts")
    assert alert["stories"] and hooks["json"].bodies[0]["alert"].keys() >= alert.keys()
    items = [f"• {each['title']} — {each['source']}" for each in alert["stories"]]
    links = [
        each["url"].replace("(", "%28").replace(") |>", "%29%20%7C%3E") for each in alert["stories"]
    ]
    for format, chat in hooks.items():
        assert chat.shown.lines[0].startswith("Spike in a_b: 3 mentions in the last hour")
        assert (chat.shown.bold, chat.shown.links) == (["a_b"], links)
        if format != "json":
            assert [line.replace(" (link)", "") for line in chat.shown.lines[1:]] == items


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_an_outbox_outlasts_the_monitor_and_a_dead_webhook_delays_no_other(news, new_chat, end):
    up, down, stuck, moved = (new_chat() for _ in range(4))
    down.status = stuck.status = 503
    stuck.responsive.clear()
    watch(news, "acme", "globex", "initech")
    options = (f"--webhook=stuck={stuck.url}", f"--webhook=up={up.url}")
    monitor = news.start(f"--webhook=down={down.url}", *options, "--verbose")
    raise_spike(news, "acme")
    raise_spike(news, "globex")
    wait_for(lambda: outbox(monitor, "up")["delivered"], 2)
    problem = "Webhook: 'down' fails (HTTP status 503); alerts that wait: 2"
    wait_for(lambda: problem in health(monitor)["problems"])
    metrics = monitor.fetch("/metrics")
    for sample in ('waiting{webhook="stuck"} 2', 'up{webhook="down"} 0', 'up{webhook="up"} 1'):
        assert f"tidings_webhook_{sample}\n" in metrics
    told = [metrics, str(health(monitor))]
    getattr(monitor, end)()

    # The outbox has its own copies, and follows its name to a new URL.
    (news.data / "state/alerts").unlink()
    stuck.status = 200
    stuck.responsive.set()
    monitor = news.start(f"--webhook=down={moved.url}", *options)
    raise_spike(news, "initech")
    for chat in (up, stuck, moved):
        wait_for(chat.watches, ["acme", "globex", "initech"])
    wait_for(lambda: [each["waiting"] for each in health(monitor)["webhooks"]], [0, 0, 0])
    assert health(monitor)["problems"] == []
    monitor.stop()
    told += [each.log for each in news.monitors]
    told += [path.read_text("latin-1") for path in news.data.rglob("*") if path.is_file()]
    assert not [text for text in told if SECRET in text or f":{down.server_port}" in text]


def test_alerts_wait_while_a_url_is_wrong_or_revoked(news, new_chat):
    broken = {status: new_chat() for status in (301, 401, 403, 404, 410)}
    for status, chat in broken.items():
        chat.status = status
    watch(news, "acme")
    monitor = news.start(*(f"--webhook={status}={chat.url}" for status, chat in broken.items()))
    raise_spike(news, "acme")
    problems = [f"Webhook: '{s}' fails (HTTP status {s}); alerts that wait: 1" for s in broken]
    wait_for(lambda: health(monitor)["problems"], problems)
    monitor.stop()
    mended = new_chat()
    news.start(*(f"--webhook={status}={mended.url}" for status in broken))
    wait_for(mended.watches, ["acme"] * len(broken))


def test_an_alert_that_is_refused_comes_without_its_stories_or_is_reported_lost(news, new_chat):
    picky, strict = new_chat(), new_chat()
    picky.answers = [(413, {}, ""), (503, {}, ""), (413, {}, "")]
    strict.answers = [(400, {}, "invalid_payload")] * 2
    watch(news, "acme", "globex")
    monitor = news.start(f"--webhook=picky={picky.url}", f"--webhook=strict={strict.url}")
    raise_spike(news, "acme")
    raise_spike(news, "globex")
    wait_for(
        lambda: [(each["delivered"], each["dropped"]) for each in health(monitor)["webhooks"]],
        [(2, 0), (1, 1)],
    )
    assert (picky.watches(), strict.watches()) == (["acme", "globex"], ["globex"])
    bare, whole = (body["alert"] for body in picky.bodies)
    assert bare["stories"] == [] and whole["stories"]
    assert picky.shown.lines[0].startswith("Spike in acme")
    assert "refused the alert's stories" in picky.shown.lines[1]
    monitor.wait_for_log(f"alert {bare['id']} for watch 'acme' was not delivered .*'strict'")
    (problem,) = health(monitor)["problems"]
    assert "'strict' that were not delivered since the start: 1" in problem


def test_a_long_batch_takes_several_posts_and_a_crash_repeats_none(tidings, new_chat):
    chat = new_chat("discord")
    chat.answers = [None, (429, {"Retry-After": 3000}, "")]
    tidings.run("watch", "add", "acme", "acme", "--alert", "every")
    monitor = tidings.start("--webhook", chat.url)
    now = int(time.time())
    urls = [f"https://a.test/{number}/{'x' * 500}" for number in range(20)]
    stories = [story(f"Acme {i}", now - 20 + i, newsUrl=url) for i, url in enumerate(urls)]
    tidings.run("ingest", input=json_lines(stories))
    wait_for(lambda: outbox(monitor)["error"], "HTTP status 429")
    monitor.kill()
    tidings.start("--webhook", chat.url)
    wait_for(lambda: chat.shown.links, urls)
    assert chat.shown.lines[0].startswith("20 new stories for acme")
    assert chat.bodies[1]["content"] == "20 new stories for **acme** (continued)"


def test_an_alert_that_was_saved_but_not_yet_in_the_outbox_is_posted(news, new_chat):
    old, new = new_chat(), new_chat()
    watch(news, "acme", "globex")
    news.start("--webhook", old.url).stop()
    monitor = news.start()
    raise_spike(news, "acme")
    monitor.kill()
    news.start("--webhook", old.url, "--webhook", f"new={new.url}")
    raise_spike(news, "globex")
    wait_for(old.watches, ["acme", "globex"])
    wait_for(new.watches, ["globex"])


def test_a_throttled_webhook_is_left_alone_for_as_long_as_it_asks(news, new_chat):
    patient, teams = new_chat(), new_chat("teams")
    patient.answers = [(429, {"Retry-After": 3000}, "")]
    # A connector reports that it is throttled in the body of a 200.
    teams.answers = [(200, {}, "Microsoft Teams endpoint returned HTTP error 429 with id")] * 2
    watch(news, "acme")
    monitor = news.start("--webhook", patient.url, "--webhook", teams.url)
    raise_spike(news, "acme")
    wait_for(lambda: (teams.attempts, len(teams.bodies)), (3, 1))
    wait_for(lambda: outbox(monitor)["error"], "HTTP status 429")
    monitor.stop()
    assert patient.attempts == 1
    news.start().wait_for_log("no --webhook called 'default', for which alerts still wait: 1")


def test_the_next_leader_of_a_cluster_posts_what_waits(tidings, real_kafka, new_chat):
    up, down = new_chat(), new_chat()
    down.status = 503
    topic = real_kafka.new_topic()
    options = [*real_kafka.reading(topic), "--cluster", "--shards", 1]
    options += ["-X", "session.timeout.ms=3000", "-X", "transaction.timeout.ms=3000"]
    options += [f"--webhook=up={up.url}", f"--webhook=down={down.url}"]
    stories = history()
    real_kafka.produce(topic, stories)
    nodes = [tidings.start(*options) for _ in range(2)]
    watch(tidings, "acme")
    for node in nodes:
        wait_for(lambda node=node: health(node)["ready"] and health(node)["stories"], len(stories))
    real_kafka.produce(topic, burst("Acme"))
    for node in nodes:
        wait_for(lambda node=node: [each["waiting"] for each in health(node)["webhooks"]], [0, 1])
    leader = wait_for(lambda: next((each for each in nodes if outbox(each, "down")["error"]), None))
    leader.kill()
    nodes.remove(leader)
    down.status = 200
    wait_for(lambda: outbox(nodes[0], "down")["delivered"], 1)
    assert up.watches() == down.watches() == ["acme"]


def test_a_test_alert_says_which_webhooks_work(tidings, new_chat):
    hooks = {format: new_chat(format) for format in READERS}
    assert "give --webhook" in tidings.run("webhook", "test", status=2).stderr
    monitor = tidings.start(*(f"--webhook={name}={chat.url}" for name, chat in hooks.items()))
    assert tidings.rows("webhook", "test") == [
        {"webhook": format, "format": format, "posts": 1} for format in READERS
    ]
    assert all(chat.shown.bold == ["Test alert"] for chat in hooks.values())
    assert hooks["json"].bodies[0]["alert"]["kind"] == "test" and tidings.rows("alerts") == []

    hooks["slack"].answers = [(410, {}, "channel_is_archived")]
    hooks["teams"].status = 503
    failed = tidings.run(
        "webhook", "test", "json", "slack", "teams", "--server", monitor.url, status=1
    )
    assert failed.stderr == (
        "tidings: webhook 'json' got it; webhook 'slack' failed: HTTP status 410, "
        "channel_is_archived; webhook 'teams' failed: HTTP status 503\n"
    )
    assert "only: json, slack" in tidings.run("webhook", "test", "desk", status=2).stderr


def test_only_the_command_line_may_give_a_running_monitor_a_url(monitor, tidings, new_chat):
    chat = new_chat()
    request = urllib.request.Request(
        f"{monitor.url}/api/webhook/test", f"webhook={chat.url}".encode()
    )
    with pytest.raises(urllib.error.HTTPError, match="400"):
        urllib.request.urlopen(request)
    tidings.run("webhook", "test", "--webhook", chat.url, "--server", monitor.url, status=2)
    assert chat.attempts == 0
    tidings.run("webhook", "test", "--webhook", chat.url)
    assert chat.watches() == ["test"]
