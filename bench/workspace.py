"""Where things are, and how a process is run and measured."""

import contextlib
import os
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
TIDINGS = BUILD / "tidings"
DRIVERS = BUILD / "bench"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "tidings" / "bench"

MEGABYTE = 10**6
BLOCK_BYTES = 512  # the unit of getrusage
MEMORY_SAMPLE_SECONDS = 0.02
# A quick job is repeated and its best time kept; a slow one is steady enough as it is.
REPEATS = 5
REPEAT_SECONDS = 3.0

Word = str | int | float | Path


class BenchError(Exception):
    """Something could not be run, or gave a wrong answer."""


@dataclass
class Measured:
    seconds: float
    processor_seconds: float
    anonymous_bytes: int  # the greatest sample
    output: str
    read_bytes: int = 0  # from the disk


def anonymous_bytes(process: int) -> int:
    for line in Path(f"/proc/{process}/status").read_text().splitlines():
        if line.startswith("RssAnon:"):
            return int(line.split()[1]) * 1024
    return 0


def pinned(cores: int | None) -> list[Word]:
    if cores is None:
        return []
    return ["taskset", "--cpu-list", ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))]


def measure(
    *command: Word,
    cores: int | None = None,
    feed: Iterable[bytes] = (),
    keep_output: bool = True,
) -> Measured:
    """Runs a command to its end, on that many cores, with `feed` as its standard input."""
    words = [str(word) for word in (*pinned(cores), *command)]
    samples = [0]
    ended = threading.Event()

    def sample() -> None:
        while not ended.wait(MEMORY_SAMPLE_SECONDS):
            samples.append(anonymous_bytes(process.pid))

    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(
            words,
            stdin=subprocess.PIPE,
            stdout=output if keep_output else subprocess.DEVNULL,
            stderr=errors,
        )
        sampler = threading.Thread(target=sample, daemon=True)
        sampler.start()
        assert process.stdin
        with contextlib.suppress(BrokenPipeError), process.stdin:
            process.stdin.writelines(feed)
        # Left unreaped, the process keeps its place in /proc until the sampler has stopped.
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        seconds = time.perf_counter() - started
        ended.set()
        sampler.join()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            said = errors.read() or output.read()
            raise BenchError(f"{' '.join(words)} exited with {process.returncode}:\n{said}")
        busy = usage.ru_utime + usage.ru_stime
        return Measured(seconds, busy, max(samples), output.read(), usage.ru_inblock * BLOCK_BYTES)


def best_of(
    job: Callable[[], Measured], repeats: int = REPEATS, seconds: float = REPEAT_SECONDS
) -> Measured:
    deadline = time.monotonic() + seconds
    runs = [job()]
    while len(runs) < repeats and time.monotonic() < deadline:
        runs.append(job())
    return min(runs, key=lambda run: run.seconds)


def emptied(directory: Path) -> Path:
    """Removes the directory, and waits for the disk so that the next job does not pay for it."""
    shutil.rmtree(directory, ignore_errors=True)
    os.sync()
    return directory


def directory_bytes(directory: Path) -> int:
    return sum(path.stat().st_size for path in directory.rglob("*") if path.is_file())


def evict(directory: Path) -> None:
    """Takes the directory's files, and no others, out of the page cache."""
    for path in filter(Path.is_file, directory.rglob("*")):
        with path.open("rb") as file:
            os.fsync(file)
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def replay(directory: Path, *arguments: Word, cores: int | None = None) -> Measured:
    """The best time to replay into an empty directory."""
    command = (TIDINGS, "replay", *arguments, "--data")
    return best_of(lambda: measure(*command, emptied(directory), cores=cores))
