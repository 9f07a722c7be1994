"""Fixtures for every end-to-end test. harness.py and brokers.py describe what they give."""

import os
import warnings
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness", "brokers")

from brokers import MockBroker, RealBroker  # noqa: E402
from harness import ROOT, RedisServer, Tidings, skip  # noqa: E402

NO_KAFKA = "Apache Kafka cannot be fetched from Maven Central"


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
def fetched_kafka(tmp_path_factory):
    """The one real broker of a test run, or None if it cannot be had."""
    broker = RealBroker(tmp_path_factory.mktemp("kafka"))
    if not broker.can_be_fetched():
        yield None
        return
    try:
        broker.start()
        yield broker
    finally:
        broker.stop()


@pytest.fixture
def real_kafka(fetched_kafka):
    """For tests that need what only a real broker does."""
    return fetched_kafka or skip(NO_KAFKA)


@pytest.fixture
def mock_kafka():
    """For tests that inject faults, or that should start at once."""
    broker = MockBroker()
    yield broker
    broker.stop()


@pytest.fixture
def kafka(request, fetched_kafka):
    """The real broker; outside CI, the mock where that cannot be had."""
    if fetched_kafka or os.environ.get("CI") == "true":
        return request.getfixturevalue("real_kafka")
    warnings.warn(f"{NO_KAFKA}: using the mock cluster", stacklevel=1)
    return request.getfixturevalue("mock_kafka")
