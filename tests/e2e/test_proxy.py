"""The API and the dashboard behind a real nginx, and the dashboard when the monitor is busy."""

import contextlib
import http.client
import re
import urllib.parse

import pytest

from browser import PUBLIC_NAME
from dashboard import IN_ONE_BROWSER
from harness import ROOT, json_lines, story, wait_for
from proxy import Nginx
from test_http import NEWS, ask, ingest, next_event, opened

pytestmark = IN_ONE_BROWSER

AT_ROOT = "location / { proxy_pass MONITOR; }"
UNDER_A_PATH = "location /news/ { proxy_pass MONITOR/; }"
WITHOUT_A_SLASH = "location /news { proxy_pass MONITOR/; }"
LAYOUTS = pytest.mark.parametrize(
    ("directives", "path"),
    [(AT_ROOT, ""), (UNDER_A_PATH, "/news"), (WITHOUT_A_SLASH, "/news")],
    ids=["root", "path", "path without a slash"],
)


@pytest.fixture
def nginx(tmp_path):
    """Starts an nginx with these directives, in which MONITOR stands for the monitor's URL.

    A test names it before `page`, so that the page is closed first.
    """
    with contextlib.ExitStack() as started:

        def start(monitor, directives):
            proxy = Nginx(tmp_path / "nginx", directives.replace("MONITOR", monitor.url))
            started.callback(proxy.stop)
            return proxy

        yield start


def use_the_dashboard(page, tidings):
    page.expect("#connection", "Live")
    page.ask("oil")
    page.expect("#stories h3", "Oil rises")
    page.click("#save")
    page.click("#dialog-accept")
    page.expect("#watches .name", "oil")
    tidings.replay([story("Oil falls", "2023-10-01 10:00:00")])
    page.expect("#stories h3", "Oil falls", "Oil rises")


@LAYOUTS
def test_the_api_works_with_only_proxy_pass(tidings, nginx, directives, path):
    monitor = tidings.start("--token=s3cret")
    proxy = nginx(monitor, directives)
    token = {"Authorization": "Bearer s3cret"}
    assert ask(proxy, f"{path}/api/count?q=oil").status == 401
    with opened(proxy, f"{path}/api/events", **token) as stream:
        assert next_event(stream, "health")["stories"] == 0
        for server in (proxy.url + path, f"{proxy.url}{path}/"):
            remote = ["--server", server, "--token=s3cret"]
            assert tidings.rows("ingest", *remote, input=json_lines(NEWS))[0]["read"] == len(NEWS)
            assert tidings.count("oil", *remote) == 1
        assert next_event(stream, "health")["stories"] == len(NEWS)
    (server,) = ask(proxy, f"{path}/api/openapi.json", **token).json["servers"]
    assert urllib.parse.urljoin(f"{path}/api/openapi.json", server["url"]) == f"{path}/"


@LAYOUTS
def test_the_dashboard_works_with_only_proxy_pass(tidings, nginx, page, directives, path):
    tidings.replay(NEWS)
    monitor = tidings.start()
    proxy = nginx(monitor, directives)
    page.forgive("Failed to ")  # Before it adds the slash, the page asks for files at the root.
    page.open(f"{proxy.url}{path}?range=all")
    use_the_dashboard(page, tidings)
    assert page.driver.current_url.startswith(f"{proxy.url}{path}/?")
    assert page.complaints() == []
    page.forgiven.clear()
    page.open(f"{proxy.url}{path}/")
    page.expect("#watches .name", "oil")
    assert page.complaints() == []


@pytest.mark.parametrize("option", ["--token=s3cret", f"--allow-host={PUBLIC_NAME}"])
def test_the_dashboard_works_under_a_name_without_tls(tidings, nginx, page, option):
    tidings.replay(NEWS)
    proxy = nginx(tidings.start(option), UNDER_A_PATH)
    page.forgive("Failed to ")
    page.open(f"http://{PUBLIC_NAME}:{proxy.port}/news#token=s3cret")
    use_the_dashboard(page, tidings)


def test_an_unknown_host_name_is_told_what_it_needs(monitor, nginx, page):
    page.forgive("Failed to ")
    page.open(f"http://{PUBLIC_NAME}:{nginx(monitor, AT_ROOT).port}")
    page.expect_part("#banner", "--allow-host")


def test_another_origin_is_refused_behind_a_proxy_too(monitor, nginx):
    proxy = nginx(monitor, AT_ROOT)
    for headers, status in [
        ({"Origin": "http://192.0.2.1"}, 403),
        ({"Origin": "http://192.0.2.1", "X_Requested_With": "Tidings"}, 200),
        ({"Origin": "http://other.example", "X_Requested_With": "Tidings"}, 403),
        ({"Origin": "https://other.example", "Sec_Fetch_Site": "cross-site"}, 403),
    ]:
        assert ask(proxy, "/api/watch/add", "name=a&q=a", **headers).status == status, headers
    preflight = ask(proxy, "/api/watch/add", method="OPTIONS", Origin="http://192.0.2.1")
    assert preflight.status == 403 and "Access-Control-Allow-Origin" not in preflight.headers


def test_a_quiet_event_stream_outlasts_the_read_timeout(monitor, nginx):
    proxy = nginx(monitor, AT_ROOT + "proxy_read_timeout 10s;")
    with opened(proxy, "/api/events") as stream:
        first = next_event(stream, "health")["uptime"]
        while next_event(stream, "health")["uptime"] <= first + 10:
            pass


@pytest.mark.parametrize("ending", ["stop", "kill", "timeout"])
def test_a_reply_that_breaks_off_is_an_error_behind_the_proxy(tidings, nginx, ending):
    tidings.replay(NEWS)
    monitor = tidings.start(*["--request-timeout=2s"] * (ending == "timeout"))
    proxy = nginx(monitor, AT_ROOT + "proxy_max_temp_file_size 0;")
    rows = "/api/ratio?q=oil&by=1s&format=csv&from=2023-10-01&to="
    assert ask(proxy, rows + "2023-10-01T02:00").text.count("\n") == 7201
    with opened(proxy, rows + "2023-10-11") as reply:
        assert reply.status == 200
        if ending == "timeout":
            wait_for(lambda: 'requests{kind="long_reply"} 0' in monitor.fetch("/metrics"))
        else:
            getattr(monitor, ending)()
        with pytest.raises(http.client.IncompleteRead):
            reply.read()


def test_a_proxy_that_is_set_up_wrongly_is_named(tidings, monitor, nginx):
    proxy = nginx(monitor, AT_ROOT + "location /news/ { proxy_pass MONITOR; }")
    assert "end proxy_pass with a slash" in ask(proxy, "/news/").json["error"]
    large = json_lines([story("Oil", body="gas " * 300_000)])
    refused = tidings.run("ingest", "--server", proxy.url, input=large, status=1)
    assert "client_max_body_size" in refused.stderr


def test_the_block_in_the_manual_takes_large_bodies(tidings, monitor, nginx):
    block = re.search(r"(?s)```nginx\n(.*?)```", (ROOT / "docs/api.md").read_text())[1]
    proxy = nginx(monitor, block.replace("http://127.0.0.1:8420", "MONITOR"))
    large = json_lines([story("Oil", body="gas " * 300_000)])
    assert tidings.rows("ingest", "--server", f"{proxy.url}/tidings", input=large)[0]["added"] == 1


def test_the_dashboard_says_that_the_monitor_is_busy_and_asks_again(monitor, nginx, page, tmp_path):
    ingest(monitor, [story("Volcano"), story("Volcano ash")])
    busy = tmp_path / "busy"
    busy.touch()
    page.forgive("status of 503")
    refusal = f"""if (-f {busy}) {{ return 503 '{{"error": "no room"}}'; }} proxy_pass MONITOR;"""
    page.open(nginx(monitor, f"{AT_ROOT} location /api/trending {{ {refusal} }}").url)
    page.expect_part("#trending-panel .failure", "no room. Trying again…")
    busy.unlink()
    page.expect("#trending .clip", "volcano")
    page.expect(".failure")
