"""Fixtures for every end-to-end test. harness.py and brokers.py describe what they give."""

import contextlib
import fcntl
import os
import shutil
import tempfile
import warnings
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness", "brokers", "browser")

from brokers import MockBroker, RealBroker  # noqa: E402
from browser import Browser  # noqa: E402
from dashboard import start_on_archive  # noqa: E402
from harness import ROOT, RedisServer, Tidings, skip  # noqa: E402
from relay import Relay  # noqa: E402

NO_KAFKA = "Apache Kafka cannot be fetched from Maven Central"
SHARED_KAFKA = "SHARED_KAFKA_DIRECTORY"


def pytest_configure(config):
    """The first process of a run owns the shared broker. Its workers inherit the variable."""
    if SHARED_KAFKA not in os.environ:
        directory = os.environ[SHARED_KAFKA] = tempfile.mkdtemp(prefix="tidings-kafka-")
        config.add_cleanup(lambda: shutil.rmtree(directory))
        config.add_cleanup(RealBroker(Path(directory)).stop)


def pytest_collection_modifyitems(items):
    """The tests with a real broker take longest. They go first, so that no run ends on one."""
    items.sort(key=lambda item: "real_kafka" not in item.fixturenames)


@pytest.hookimpl(trylast=True)
def pytest_runtest_call(item):
    """After a test has passed, ends its monitors while the servers that they use are still up.

    A browser's page has to close first, so there it is left to the `tidings` fixture.
    """
    if "tidings" in item.funcargs and "page" not in item.funcargs:
        item.funcargs["tidings"].end_monitors()


@pytest.fixture(scope="session")
def binary():
    path = Path(os.environ.get("TIDINGS_BINARY", ROOT / "build/tidings")).resolve()
    assert path.is_file(), f"build {path} first, or set TIDINGS_BINARY"
    return path


@pytest.fixture
def tidings(binary, tmp_path):
    """The command line, with a data directory of its own."""
    program = Tidings(binary, tmp_path)
    yield program
    program.close()


@pytest.fixture
def monitor(tidings):
    """A running monitor with no brokers, on the data directory of `tidings`."""
    return tidings.start()


@pytest.fixture
def redis_server(tmp_path):
    server = RedisServer(tmp_path).start()
    yield server
    server.stop()


@pytest.fixture(scope="session")
def shared_kafka():
    """The real broker that all workers share, or None if it cannot be had."""
    broker = RealBroker(Path(os.environ[SHARED_KAFKA]))
    broker.halt = lambda: pytest.fail("other tests use this broker; mark the test kills_broker")
    with open(broker.directory / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not broker.can_be_fetched():
            return None
        broker.start()  # only reads the addresses if another worker has started it
    return broker


@pytest.fixture
def real_kafka(request, shared_kafka, tmp_path_factory):
    """For tests that need what only a real broker does."""
    if not shared_kafka:
        skip(NO_KAFKA)
    if not request.node.get_closest_marker("kills_broker"):
        return shared_kafka
    broker = RealBroker(tmp_path_factory.mktemp("kafka"))
    request.addfinalizer(broker.stop)
    broker.start()
    return broker


@pytest.fixture
def mock_kafka():
    """For tests that inject faults, or that should start at once."""
    broker = MockBroker()
    yield broker
    broker.stop()


@pytest.fixture
def kafka(request, shared_kafka):
    """The real broker; outside CI, the mock where that cannot be had."""
    if shared_kafka or os.environ.get("CI") == "true":
        return request.getfixturevalue("real_kafka")
    warnings.warn(f"{NO_KAFKA}: using the mock cluster", stacklevel=1)
    return request.getfixturevalue("mock_kafka")


@pytest.fixture(scope="session")
def browser():
    chromium = Browser()
    yield chromium
    chromium.driver.quit()


@pytest.fixture
def page(browser, tidings):
    """The browser. No test may leave an error in its console, as a request to another host would.

    It takes `tidings` so that the page is closed before its monitor is.
    """
    # The chart may ask for a watch that has just been removed, before the page has heard of that.
    # Chromium logs the reply, though the page shows no failure.
    browser.forgiven = ["/api/ratio .* status of 404"]
    yield browser
    browser.driver.get("about:blank")
    assert browser.complaints() == []


@pytest.fixture(scope="module")
def site(binary, tmp_path_factory):
    """The address of a monitor of dashboard.py's archive, for tests that change nothing."""
    program = Tidings(binary, tmp_path_factory.mktemp("site"))
    yield start_on_archive(program, "--watch=rain=rain", "--watch=acme=acme").url
    program.close()


@pytest.fixture
def relay_to(page):
    """Starts a Relay to a monitor's address."""
    with contextlib.ExitStack() as started:
        page.forgive("net::ERR_|status of 500")
        yield lambda url: started.enter_context(contextlib.closing(Relay(url)))
