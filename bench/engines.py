"""The engines that are compared, and how each is installed.

An engine is a program with two commands:

    ingest DIRECTORY CORPUS THREADS
        Indexes the corpus durably and prints the seconds taken, start-up and warm-up left out.
        Tidings alone is timed as a whole process, by `tidings replay`.
    query DIRECTORY QUERIES START BUCKETS STEP SECONDS
        Repeats each query for SECONDS, at least twice, and prints a line for it: the best time,
        then the hits of each of the BUCKETS of STEP seconds from START, or the number of records
        and of their bytes. With SECONDS 0 it runs each query once, and nothing is warmed up.
        A line of QUERIES is, tab-separated: series|records, the kind, Tidings' text, the words.
"""

import re
import shutil
import sys
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from corpora import Corpus, Period
from queries import Query
from workspace import (
    CACHE,
    DRIVERS,
    ROOT,
    TIDINGS,
    BenchError,
    Measured,
    Word,
    best_of,
    emptied,
    evict,
    measure,
    replay,
)

BENCH = ROOT / "bench"
SECONDS_A_QUERY = 0.02
OLDEST_JAVA = 21


@dataclass
class Answer:
    seconds: float
    counts: list[int]


@dataclass
class Engine:
    name: str
    version: str
    command: list[Word]
    source: Path  # the file or directory of the program, which decides what a peer's index holds
    answers_queries: bool = True
    # Otherwise it is asked every query twice. On a large index, a query's first run can spend all
    # of SECONDS_A_QUERY on page faults.
    warms_itself_up: bool = False

    def ingest(self, directory: Path, corpus: Corpus, cores: int) -> Measured:
        if self.name == "Tidings":
            return replay(directory, corpus.path, "--threads", cores, cores=cores)

        def once() -> Measured:
            arguments = (emptied(directory), corpus.path, cores)
            run = measure(*self.command, "ingest", *arguments, cores=cores)
            return replace(run, seconds=float(run.output))

        return best_of(once)

    def ask(
        self,
        directory: Path,
        period: Period,
        queries: list[Query],
        seconds: float,
        cores: int | None = None,
    ) -> Measured:
        listing = directory.with_suffix(".tsv")
        rows = ([query.job, query.kind, query.text, *query.words] for query in queries)
        listing.write_text("".join("\t".join(row) + "\n" for row in rows))
        arguments = (directory, listing, period.start, period.buckets, period.step, seconds)
        return measure(*self.command, "query", *arguments, cores=cores)

    def answer(
        self, directory: Path, period: Period, queries: list[Query], cores: int | None = None
    ) -> list[Answer]:
        asked = queries if self.warms_itself_up else queries + queries
        output = self.ask(directory, period, asked, SECONDS_A_QUERY, cores).output
        lines = output.splitlines()[len(asked) - len(queries) :]
        return [Answer(float(best), list(map(int, rest))) for best, *rest in map(str.split, lines)]

    def answer_cold(self, directory: Path, period: Period, query: Query) -> Measured:
        """The time is the query's, and the bytes read include those that opened the index."""
        evict(directory)
        run = self.ask(directory, period, [query], 0)
        return replace(run, seconds=float(run.output.split()[0]))


def tidings() -> Engine:
    version = measure(TIDINGS, "--version").output.split()[1]
    return Engine("Tidings", version, [DRIVERS / "query_driver"], TIDINGS)


def tantivy() -> Engine:
    project = BENCH / "tantivy" / "Cargo.toml"
    manifest = tomllib.loads(project.read_text())
    if not shutil.which("cargo"):
        raise BenchError("Tantivy needs a current Rust, which rustup installs")
    target = ["--manifest-path", project, "--target-dir", CACHE / "tantivy"]
    # The other engines choose this processor's instructions as they run.
    native = ["--config", "build.rustflags = ['-Ctarget-cpu=native']"]
    measure("cargo", "build", "--quiet", "--release", *native, *map(str, target))
    version = manifest["dependencies"]["tantivy"]["version"].lstrip("=")
    return Engine(
        "Tantivy", version, [CACHE / "tantivy" / "release" / "tantivy-peer"], project.parent / "src"
    )


def newest_java() -> tuple[int, Path]:
    compilers = list(Path("/usr/lib/jvm").glob("*/bin/javac"))
    compilers += [Path(found).resolve() for found in [shutil.which("javac")] if found]
    versions = [(0, Path())]
    for compiler in compilers:
        release = (compiler.parent.parent / "release").read_text()
        versions += [(int(v), compiler.parent) for v in re.findall(r'JAVA_VERSION="(\d+)', release)]
    if max(versions)[0] < OLDEST_JAVA:
        raise BenchError(f"Lucene needs a JDK {OLDEST_JAVA} or later on the PATH")
    return max(versions)


def lucene() -> Engine:
    java_version, java = newest_java()
    project = BENCH / "lucene" / "pom.xml"
    home = CACHE / "lucene"
    home.mkdir(parents=True, exist_ok=True)
    listing = home / "classpath"
    goal = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:build-classpath"
    measure("mvn", "--batch-mode", "--quiet", "-f", project, goal, f"-Dmdep.outputFile={listing}")
    classes = f"{home}:{listing.read_text()}"
    measure(java / "javac", "-cp", classes, "-d", home, *project.parent.rglob("*.java"))
    version = re.findall(r"lucene-core-([\d.]+)\.jar", classes)[0]
    options = ["-Xms1g", "-Xmn256m", "-XX:+AlwaysPreTouch", "-XX:+UseParallelGC"]
    options += ["-XX:+UseTransparentHugePages", "--add-modules=jdk.incubator.vector"]
    options += ["--enable-native-access=ALL-UNNAMED", "-cp", classes]
    command: list[Word] = [java / "java", *options, "Peer"]
    version += f" on Java {java_version}"
    return Engine("Lucene", version, command, project.parent / "src", warms_itself_up=True)


def clickhouse() -> Engine:
    version = measure(sys.executable, "-c", "import chdb; print(chdb.engine_version)").output
    program = BENCH / "clickhouse_peer.py"
    command: list[Word] = [sys.executable, program, "joined"]
    return Engine("ClickHouse", version.strip(), command, program, warms_itself_up=True)


def clickhouse_lean() -> Engine:
    """ClickHouse as it ingests quickest. Its queries would be the other set-up's."""
    joined = clickhouse()
    command = [*joined.command[:-1], "lean"]
    return replace(joined, name="ClickHouse lean", command=command, answers_queries=False)


INSTALLERS: dict[str, Callable[[], Engine]] = {
    install.__name__: install for install in (tidings, tantivy, lucene, clickhouse, clickhouse_lean)
}
