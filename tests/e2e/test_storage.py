"""The data directory as an operator meets it: damage, backups, pruning, crashes."""

import datetime
import resource
import subprocess

import pytest

from harness import json_lines, story, wait_for

SEPTEMBER = "2023-09-15 12:30:00"
STORIES = [story("oil falls", SEPTEMBER), story("oil rises"), story("gas rises")]


@pytest.fixture(params=["stopped", "running"])
def monitor(request, tidings):
    """A directory with STORIES, with and without a monitor on it."""
    (tidings.directory / "news.jsonl").write_text(json_lines(STORIES))
    tidings.run("replay", "news.jsonl")
    return tidings.start() if request.param == "running" else None


def flip_a_byte(path):
    with open(path, "r+b") as file:
        # Past the header, of which a running monitor has an intact copy.
        place = file.seek(path.stat().st_size * 3 // 4)
        byte = file.read(1)[0]
        file.seek(place)
        file.write(bytes([byte ^ 1]))


@pytest.mark.usefixtures("monitor")
def test_repair_names_the_hours_and_the_same_replay_refills_them(tidings):
    [segment] = (tidings.data / "2023-09").iterdir()
    flip_a_byte(segment)
    assert segment.name in tidings.run("search", "oil", status=1).stderr
    assert segment.name in tidings.run("check", status=1).stdout

    [damage] = tidings.rows("check", "--repair")
    assert (damage["from"], damage["to"]) == ("2023-09-15T12:00:00Z", "2023-09-15T13:00:00Z")
    assert tidings.count("oil") == 1
    [summary] = tidings.rows("replay", "news.jsonl")
    assert (summary["added"], summary["unchanged"]) == (1, 2)
    assert tidings.count("oil") == 2
    tidings.run("check")


@pytest.mark.usefixtures("monitor")
def test_a_backup_is_a_data_directory(tidings):
    tidings.run("watch", "add", "crude", "oil")
    tidings.run("snapshot", "backup")
    tidings.replay([story("oil after the backup")])
    assert tidings.count("oil", "--data", "backup") == 2
    assert [row["name"] for row in tidings.rows("watch", "ls", "--data", "backup")] == ["crude"]
    assert tidings.replay(STORIES, "--data", "backup")["unchanged"] == len(STORIES)


@pytest.mark.usefixtures("monitor")
def test_compact_changes_no_answer_and_prune_drops_months(tidings):
    tidings.replay([story("oil again"), story("gas rises", delFlag=1)])
    before = sorted(tidings.run("export").stdout.splitlines())
    tidings.run("compact")
    assert len(list(tidings.data.glob("*/*.segment"))) == 2
    assert sorted(tidings.run("export").stdout.splitlines()) == before
    assert tidings.replay(STORIES)["added"] == 0

    assert tidings.rows("prune", "--before", "2023-10")[0]["stories"] == 1
    assert not (tidings.data / "2023-09").exists()
    assert tidings.count() == 2


def test_retention_and_prune_reach_redis(tidings, redis_server):
    days_since_2000 = (datetime.date.today() - datetime.date(2000, 1, 1)).days
    tidings.replay([story("oil", "1990-01-01 00:00:00"), *STORIES])
    tidings.start(
        "--retain", f"{days_since_2000}d", "--redis", redis_server.url, "--watch", "crude=oil"
    )
    october = {"2023-10-01T09:00:00Z": (1, 2)}
    wait_for(lambda: redis_server.hourly("crude"), {"2023-09-15T12:00:00Z": (1, 1), **october})
    tidings.run("prune", "--before", "2023-10")
    wait_for(lambda: redis_server.hourly("crude"), october)


def test_an_acknowledged_replay_survives_a_kill(tidings):
    running = tidings.start("--flush-every", "1h")
    tidings.replay(STORIES)
    running.kill()
    assert tidings.count() == len(STORIES)
    tidings.start()
    assert tidings.count() == len(STORIES)


def test_a_write_that_the_system_refuses_is_named_and_harms_nothing(tidings):
    tidings.replay(STORIES)
    many = [story(f"story {number}") for number in range(3000)]
    done = subprocess.run(
        tidings.command(["replay", "-"]),
        input=json_lines(many),
        text=True,
        env=tidings.environment(),
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
        check=False,
    )
    assert done.returncode == 1
    assert ".segment" in done.stderr
    assert tidings.count() == len(STORIES)
    assert tidings.replay(many)["added"] == len(many)


def test_a_shuffled_archive_with_revisions_gives_what_a_sorted_one_does(tidings):
    def version(number, text):
        month = number * 7 % 200
        when = f"{2000 + month // 12}-{month % 12 + 1:02}-01 00:00:00"
        return story(f"story {number}", when, contentTxt_disp=f"{text} " * 100)

    count = 12_000
    records = [version(number, "draft") for number in range(count)]
    records += [version(number, "final") for number in range(0, count, 3)]
    (tidings.directory / "shuffled.jsonl").write_text(json_lines(records))
    [summary] = tidings.rows("replay", "shuffled.jsonl", "--memory", "16M", "--threads", "2")
    assert (summary["added"], summary["replaced"]) == (count, count // 3)
    assert (tidings.count("final"), tidings.count()) == (count // 3, count)
