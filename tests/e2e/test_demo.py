"""`tidings demo`: it needs no set-up and leaves nothing behind."""

import fcntl
import os
import pty
import re
import shutil
import signal
import socket
import struct
import subprocess
import tempfile
import termios
from pathlib import Path

import pytest
import redis

from harness import TIMEOUT, json_lines, story, wait_for

NOBODY = 65534


@pytest.fixture
def scratch(tidings):
    """The demo's temporary directory, which any user may write to."""
    path = Path(tempfile.mkdtemp())
    path.chmod(0o777)
    yield path
    # When a demo has ended, its helper process may still be deleting its folder.
    tidings.end_monitors()
    shutil.rmtree(path, ignore_errors=True)


def start_demo(tidings, scratch, *arguments, env=None, **options):
    environment = {"TMPDIR": str(scratch), **(env or {})}
    demo = tidings.spawn("demo", "--listen", "127.0.0.1:0", *arguments, env=environment, **options)
    return demo.wait_until_serving()


def redis_port(demo):
    return int(demo.wait_for_log(r"redis-cli -p (\d+)").group(1))


def is_closed(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0


def one_story(tidings):
    path = tidings.directory / "one.jsonl"
    path.write_text(json_lines([story("Oil prices rise")]))
    return path


def test_an_ordinary_user_gets_history_live_ratios_and_an_alert(tidings, scratch):
    tidings.binary = shutil.copy(tidings.binary, scratch)
    user = {"user": NOBODY, "group": NOBODY} if os.geteuid() == 0 else {}
    demo = start_demo(tidings, scratch, cwd="/", **user)
    demo.wait_for_log(r"\(generated, live\).* voltara \d+\.\d%")
    demo.wait_for_log(r"Alert: voltara")
    client = redis.Redis("127.0.0.1", redis_port(demo))
    wait_for(lambda: client.hlen("tidings:hourly:oil") >= 35 * 24)
    wait_for(lambda: client.xlen("tidings:alerts"))

    days = demo.get("/api/ratio", q="Voltara", by="1d", tone="true")
    assert min(day["tone"] for day in days[1:-1]) < max(day["tone"] for day in days[1:-1])
    assert demo.get("/api/spikes", q="Halcyra")
    found = demo.get("/api/search", q="*", limit=500)
    assert all(row["record"]["generated"] and "generated" in row["source"] for row in found)
    assert len({row["source"] for row in found}) > 20
    demo.stop()
    assert "\x1b" not in demo.log
    assert [path.name for path in scratch.iterdir()] == [Path(tidings.binary).name]


def test_files_larger_than_the_embedded_broker_arrive_whole(tidings, scratch):
    path = tidings.directory / "large.jsonl"
    records = [story(f"oil {number}", padding="x" * 4000) for number in range(4000)]
    path.write_text(json_lines([*records, story("gas", padding="x" * 3_000_000)]))
    demo = start_demo(tidings, scratch, path, "--watch", "oil=oil")
    demo.wait_for_log(r"4001 stories \(all files sent\)")
    assert demo.get("/api/count", q="oil")[0]["hits"] == 4000


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGHUP, signal.SIGKILL])
def test_it_cleans_up_however_it_ends(tidings, scratch, ending):
    demo = start_demo(tidings, scratch, one_story(tidings), start_new_session=True)
    port = redis_port(demo)
    assert list(scratch.iterdir()) and not is_closed(port)
    os.killpg(demo.process.pid, ending)
    demo.wait(-ending if ending == signal.SIGKILL else 0)
    wait_for(lambda: is_closed(port) and not list(scratch.iterdir()))


def test_a_file_that_cannot_work_ends_it_with_the_cause(tidings, scratch):
    (tidings.directory / "odd.jsonl").write_text(json_lines([{"colour": "red"}] * 5))
    arguments = ["demo", "odd.jsonl", "--listen", "127.0.0.1:0"]
    done = tidings.run(*arguments, env={"TMPDIR": str(scratch)}, status=2)
    assert "colour" in done.stderr
    assert not list(scratch.iterdir())


def test_it_keeps_away_from_a_real_monitors_data_and_redis(tidings, scratch, redis_server):
    tidings.replay([story("real")])
    demo = start_demo(tidings, scratch, one_story(tidings), env={"TIDINGS_REDIS": redis_server.url})
    demo.wait_for_log(r"1 stories")
    demo.stop()
    assert (tidings.count(), redis_server.client.keys()) == (1, [])
    assert "not empty" in tidings.run("demo", "--data", tidings.data, status=2).stderr


def test_without_redis_installed_it_says_so_and_goes_on(tidings, scratch):
    (tidings.directory / "rm").symlink_to(shutil.which("rm"))
    demo = start_demo(tidings, scratch, one_story(tidings), env={"PATH": str(tidings.directory)})
    demo.wait_for_log(r"(?s)redis-server is not installed.*1 stories")


def test_a_terminal_gets_a_table_that_is_redrawn(tidings, scratch):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    command = tidings.command(["demo", one_story(tidings), "--listen", "127.0.0.1:0"])
    environment = tidings.environment({"TMPDIR": str(scratch), "NO_COLOR": "1"})
    with subprocess.Popen(command, stdout=theirs, env=environment) as demo:
        os.close(theirs)
        try:
            screen = bytearray()
            redrawn = rb"(?s)energy +1 +1 +100.*\x1b\[\d+A"
            wait_for(lambda: screen.extend(os.read(ours, 4096)) or re.search(redrawn, screen))
        finally:
            demo.terminate()
        assert demo.wait(TIMEOUT) == 0
    os.close(ours)
