"""Logging in to Kafka with OAUTHBEARER. The broker accepts any unsigned JWT until it expires."""

import base64
import json
import time
from pathlib import Path

import pytest

from harness import free_port, json_lines, story, wait_for

LOGIN = ["-X", "security.protocol=SASL_SSL", "-X", "sasl.mechanism=OAUTHBEARER"]
FILE = "sasl.oauthbearer.token.file"
COMMAND = "sasl.oauthbearer.token.command"

# Prints a token that lasts a few seconds, and adds it to the file `issued`.
ISSUER = r"""
part() { printf %s "$1" | base64 -w0 | tr '+/' '-_' | tr -d =; }
now=$(date +%s)
claims="{\"sub\":\"tidings\",\"iat\":$now,\"exp\":$((now + 4))}"
echo "$(part '{"alg":"none"}').$(part "$claims")." | tee -a issued /dev/stderr
"""


def encoded(part):
    return base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=")


def token(lifetime=3600):
    claims = {"sub": "tidings", "exp": int(time.time()) + lifetime}
    return f"{encoded({'alg': 'none'})}.{encoded(claims)}."


def claims_of(text):
    return text.split(".")[1]


def options(kafka, topic, source):
    trust = ["-X", f"ssl.ca.location={kafka.certificate}"]
    return ["-b", kafka.listeners["SASL_SSL"], "-t", topic, *LOGIN, *trust, "-X", source]


def shown_by(monitor):
    return monitor.log + "".join(map(monitor.fetch, ("/api/health", "/api/stats", "/metrics")))


@pytest.mark.parametrize("mode", [[], ["--cluster", "--shards", "1"]], ids=["single", "cluster"])
def test_a_command_is_run_again_before_its_token_expires(tidings, real_kafka, mode):
    topic = real_kafka.new_topic()
    (tidings.directory / "issuer").write_text(ISSUER)
    reading = options(real_kafka, topic, f"{COMMAND}=sh issuer")
    monitor = tidings.start(*reading, *mode, "--verbose", "-X", "debug=security,conf,protocol")
    real_kafka.produce(topic, [story("before")])
    wait_for(tidings.count, 1)
    issued = tidings.directory / "issued"
    so_far = len(issued.read_text().split())
    # Tokens are at least a second apart, so by then all of those so far have expired.
    wait_for(lambda: len(issued.read_text().split()) > so_far + 4)
    real_kafka.produce(topic, [story("after")])
    wait_for(tidings.count, 2)
    shown = shown_by(monitor)
    assert not [each for each in issued.read_text().split() if claims_of(each) in shown]
    monitor.stop()


def test_a_file_is_read_again_until_it_holds_a_good_token(tidings, real_kafka):
    topic = real_kafka.new_topic()
    real_kafka.produce(topic, [story("oil")])
    monitor = tidings.start(*options(real_kafka, topic, f"{FILE}=token"))
    monitor.wait_for_log(f"cannot log in to Kafka.*{FILE}: the file does not exist")
    expired, good = token(-60), token()
    (tidings.directory / "token").write_text(expired)
    wait_for(lambda: "its token expired" in monitor.fetch("/api/health"))
    (tidings.directory / "token").write_text(good + "\n")
    wait_for(tidings.count, 1)
    assert not [each for each in (expired, good) if claims_of(each) in shown_by(monitor)]


def test_replay_writes_with_a_token_endpoints_reply_and_extensions(tidings, real_kafka):
    topic = real_kafka.new_topic()
    (tidings.directory / "reply").write_text(json.dumps({"access_token": token()}))
    login = [*options(real_kafka, topic, f"{COMMAND}=cat reply")]
    login += ["-X", "sasl.oauthbearer.extensions=logicalCluster=a,identityPoolId=b"]
    tidings.run("replay", "-", "--to-kafka", *login, input=json_lines([story("oil")]))
    tidings.run("run", *login, "--until-end", "--listen", "127.0.0.1:0")
    assert tidings.count() == 1


@pytest.mark.parametrize(
    ("command", "cause"),
    [("echo hunter2 >&2; exit 7", "exited with code 7"), ("echo hunter2", "invalid_token")],
)
def test_a_failed_login_is_named_without_the_command(tidings, real_kafka, command, cause):
    reading = options(real_kafka, "news", f"{COMMAND}={command}")
    log = tidings.run("run", *reading, "--until-end", "--listen", "127.0.0.1:0", status=1).stderr
    assert cause in log.splitlines()[-1]
    assert "hunter2" not in log


@pytest.mark.parametrize("mode", [[], ["--cluster"]], ids=["single", "cluster"])
def test_a_stop_ends_a_command_that_hangs(tidings, real_kafka, mode):
    hanging = f"{COMMAND}=echo $$ > pid; exec sleep 600"
    monitor = tidings.start(*options(real_kafka, "news", hanging), *mode)
    wait_for(lambda: "waiting for an OAUTHBEARER token" in monitor.fetch("/api/health"))
    status = Path("/proc", (tidings.directory / "pid").read_text().strip(), "status")
    monitor.stop()

    def has_ended():
        try:
            return "zombie" in status.read_text()
        except (FileNotFoundError, ProcessLookupError):
            return True

    wait_for(has_ended)


@pytest.mark.parametrize(
    ("properties", "cause"),
    [
        (LOGIN, FILE),
        ([*LOGIN, "--cluster"], FILE),
        ([*LOGIN, "-X", f"{FILE}=a", "-X", f"{COMMAND}=b"], "one source"),
        (["-X", f"{FILE}=a"], "only with sasl.mechanism=OAUTHBEARER"),
    ],
)
def test_without_exactly_one_source_of_tokens_it_is_refused(tidings, properties, cause):
    reading = ["-b", f"127.0.0.1:{free_port()}", "-t", "news", "--listen", "127.0.0.1:0"]
    assert cause in tidings.run("run", *reading, *properties, status=2).stderr
    assert not tidings.data.exists()
