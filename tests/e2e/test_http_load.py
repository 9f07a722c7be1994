"""A monitor under load: the queries' memory budget, their turns, and room for every client."""

import contextlib
import http.client
import json
import re
import resource
import shutil
import socket
import urllib.parse
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import TIMEOUT, Tidings, story, wait_for
from test_http import address_of, ask, ingest

MEBIBYTE = 1 << 20
MALLOC_KEEPS = 8 * 4 * MEBIBYTE  # freed small blocks, in the heaps of eight queries' threads
STORIES = 1200
WORDS_EACH = 250


@pytest.fixture(scope="module")
def archive(binary, tmp_path_factory):
    """A data directory of 300,000 different words, whose `top` needs about 33 MiB."""
    program = Tidings(binary, tmp_path_factory.mktemp("archive"))
    bodies = (" ".join(f"w{i}x{j}" for j in range(WORDS_EACH)) for i in range(STORIES))
    program.replay(story(f"Oil {i}", body=body) for i, body in enumerate(bodies))
    # The need depends on the number of segments, which a replay leaves to chance.
    program.run("compact")
    # Otherwise a monitor would score the stories in the background while its memory is measured.
    program.run("count", "*", "--tone")
    program.close()
    return program.data


@pytest.fixture
def start(tidings, archive):
    shutil.copytree(archive, tidings.data)
    return tidings.start


@pytest.fixture
def clients():
    with contextlib.ExitStack() as stack:
        yield stack


def metric(monitor, name):
    return float(re.search(rf"^tidings_{re.escape(name)} (.+)", monitor.fetch("/metrics"), re.M)[1])


def anonymous_memory(monitor):
    status = Path(f"/proc/{monitor.process.pid}/status").read_text()
    return int(re.search(r"RssAnon:\s+(\d+)", status)[1]) << 10


def send(clients, monitor, target):
    """Sends a request from a client with small buffers, and returns the unread response."""
    client = clients.enter_context(socket.socket())
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 1024)
    client.settimeout(TIMEOUT)
    client.connect(address_of(monitor))
    client.sendall(f"GET {target} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
    return clients.enter_context(http.client.HTTPResponse(client))


def begin(clients, monitor, target):
    """Reads the headers of the response, and leaves its body waiting."""
    response = send(clients, monitor, target)
    response.begin()
    return response


def assert_others_are_served(monitor):
    assert [ask(monitor, path).status for path in ("/healthz", "/metrics", "/")] == [200] * 3
    assert ingest(monitor, [story("Gas")])["added"] == 1
    assert monitor.get("/api/count", q="gas")[0]["hits"] == 1


def capped(tidings, limit=resource.RLIMIT_DATA):
    """The arguments for starting a monitor that may use 1 GiB."""

    def cap():
        resource.setrlimit(limit, (1024 * MEBIBYTE, 1024 * MEBIBYTE))

    # A sanitizer reserves terabytes of addresses, so only the ordinary build can start under a cap.
    return {"preexec_fn": None if tidings.sanitized else cap}


def test_the_default_budget_follows_the_memory_that_the_process_may_use(tidings):
    monitor = tidings.start("--threads=2", **capped(tidings))
    budget = metric(monitor, "query_memory_limit_bytes")
    assert budget >= 256 * MEBIBYTE if tidings.sanitized else budget == 256 * MEBIBYTE


def test_a_query_that_cannot_fit_says_what_to_do(tidings, start):
    monitor = start("--query-memory=16M")
    series = "ratio?q=oil&by=1s&from=2023-10-01&to=2023-10-10&tone=true"
    targets = ["top", "trending", "export?ngrams=5", series]
    for target in targets:
        reply = ask(monitor, f"/api/{target}")
        assert reply.status == 400, target
        assert "narrow its range" in reply.text and "--query-memory above 16M" in reply.text
    assert "--query-memory" in tidings.run("top", status=2).stderr
    assert metric(monitor, 'queries_refused_total{reason="too_large"}') == len(targets) + 1
    assert metric(monitor, "query_memory_bytes") == 0
    assert monitor.get("/api/top", q="w7x7", limit=1)[0]["hits"] == 1


def test_a_query_that_fits_on_one_thread_is_not_refused_for_its_helpers(tidings, start):
    """A second month has the same words, so two threads would each hold all of them."""
    bodies = (" ".join(f"w{i}x{j}" for j in range(WORDS_EACH)) for i in range(STORIES))
    tidings.replay(story(f"Gas {i}", "2023-11-01 09:00:00", body=b) for i, b in enumerate(bodies))
    tidings.run("compact")
    expected = tidings.rows("top")
    monitor = start("--query-memory=48M")
    assert monitor.get("/api/top") == expected
    assert metric(monitor, 'queries_refused_total{reason="too_large"}') == 0


def test_large_queries_share_the_budget_and_give_it_back(tidings, start):
    expected = tidings.rows("top")
    monitor = start("--query-memory=48M")
    assert monitor.get("/api/count", q="oil")
    idle = peak = anonymous_memory(monitor)
    with ThreadPoolExecutor(8) as pool:
        answers = [pool.submit(monitor.get, "/api/top") for _ in range(5)]
        answers += [pool.submit(tidings.rows, "top") for _ in range(3)]
        while not all(answer.done() for answer in answers):
            assert metric(monitor, "query_memory_bytes") <= 48 * MEBIBYTE
            peak = max(peak, anonymous_memory(monitor))
    assert [answer.result() for answer in answers] == [expected] * 8
    assert metric(monitor, "query_memory_bytes") == 0
    if not tidings.sanitized:
        assert peak - idle <= 60 * MEBIBYTE
        assert anonymous_memory(monitor) - idle <= MALLOC_KEEPS


def test_queries_fit_under_a_limit_on_addresses(tidings, start, clients):
    expected = tidings.rows("top")
    monitor = start("--threads=2", **capped(tidings, resource.RLIMIT_AS))
    assert {begin(clients, monitor, "/api/events").status for _ in range(32)} == {200}
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(monitor.get, ["/api/top"] * 8)) == [expected] * 8


def test_queries_wait_for_memory_or_get_a_503_while_cheap_ones_go_ahead(tidings, start, clients):
    monitor = start("--query-memory=76M")
    with contextlib.ExitStack() as slow:
        assert begin(slow, monitor, "/api/top?limit=0").status == 200
        over_http = send(clients, monitor, "/api/top?limit=1")
        over_socket = tidings.spawn("top", "--limit=1")
        wait_for(lambda: metric(monitor, "queries_waiting"), 2)
        assert tidings.count("oil") == monitor.get("/api/count", q="oil")[0]["hits"] == STORIES

        def refusal():
            reply = ask(monitor, "/api/top?timeout=1s")
            return reply if "busy" in reply.text else None

        reply = wait_for(refusal)
        assert (reply.status, reply.headers["Retry-After"]) == (503, "1")
        assert metric(monitor, 'queries_refused_total{reason="busy"}') == 1
    over_http.begin()
    assert json.load(over_http)[0]["term"] == "oil"
    over_socket.wait()


def test_a_cheap_count_overtakes_heavy_ones(start):
    monitor = start("--request-timeout=1h")
    heavy = " OR ".join(f"(w1*{i}* NEAR/900 w1* NEAR/900 w1*1*)" for i in range(10))
    target = "/api/ratio?" + urllib.parse.urlencode({"q": [heavy] * 200, "tone": "true"}, True)

    def in_progress():
        return metric(monitor, "queries_running") + metric(monitor, "queries_waiting")

    with contextlib.ExitStack() as clients:
        for _ in range(12):
            send(clients, monitor, target)
        wait_for(in_progress, 12)
        assert monitor.get("/api/count", q="oil")[0]["hits"] == STORIES
        wait_for(in_progress, 12)
    wait_for(in_progress, 0)


@pytest.mark.parametrize(
    ("target", "kind", "limit"),
    [("/api/events", "event_stream", 256), ("/api/export", "long_reply", 128)],
)
def test_lasting_replies_have_a_limit_and_leave_room_for_others(
    tidings, start, target, kind, limit
):
    monitor = start("--threads=2", **capped(tidings))
    with contextlib.ExitStack() as clients:
        assert {begin(clients, monitor, target).status for _ in range(limit)} == {200}
        refused = begin(clients, monitor, target)
        assert (refused.status, refused.headers["Retry-After"]) == (503, "1")
        assert f"serving {limit} " in json.load(refused)["error"] and refused.will_close
        assert metric(monitor, f'http_refused_total{{kind="{kind}"}}') == 1
        assert_others_are_served(monitor)
    wait_for(lambda: metric(monitor, f'http_requests{{kind="{kind}"}}'), 0)


def test_the_deepest_input_fits_the_stack_of_a_request(tidings, monitor):
    deep = "[" * 2040 + "]" * 2040
    for path in "/api/count", "/api/ingest", "/api/watch/import":
        assert ask(monitor, path, f'{{"q":{deep}}}').status < 500
    tidings.replay([story("oil and gas")])
    query = "oil"
    for level in range(60):
        query = f"(gas {('AND', 'OR')[level % 2]} {query})"
    assert tidings.count(query, "--tone") == len(monitor.get("/api/search", q=query)) == 1
