"""The examples in the README and docs/ run, and their links lead somewhere."""

import csv
import gzip
import re
import shlex
import statistics
import subprocess
import time

import pytest

from harness import ROOT, TIMEOUT, free_port, json_lines, skip, story, wait_for

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
RECIPES = ROOT / "docs/recipes.md"
RECIPE_TOOLS = ROOT / "build/recipes-venv"
# Other examples install, build, test or measure; tests/deploy runs some of those.
RUNNABLE = re.compile(r"(echo .*\| )?(tidings|curl|redis-cli) ")
SERVES = re.compile(r"tidings (run|demo)\b")
NEEDS_MONITOR = re.compile(r"^curl |--server ")
ADDRESS = re.compile(r"\b(https?|redis\S*)://[^\s/'\"]+|\b[a-z\d.]+:\d{4}\b")

TITLES = ["Fed hints at a rate cut", "Oil and crude fall", "Tesla profits soar", "比亚迪销量上涨"]
NEWS = json_lines(story(title, "2023-10-23 14:05:00") for title in TITLES)
FILES = {
    "news.jsonl": NEWS,
    "news.jsonl.gz": NEWS,
    "stories.jsonl": NEWS,
    "archive/2022.jsonl": json_lines([story("Peloton and Netflix fall", "2022-02-10 08:00:00")]),
    "export.csv": "Date,When,Title,Story\n2023-10-24,23/10/2023 14:05,Oil falls,Crude is cheap\n",
    "20200102.CNN.2gram.txt.gz": "20200102\tCNN\t1400\tclimate change\t3\n",
    "brands.txt": "tesla=tesla OR 特斯拉\n",
    "token": "0123456789abcdef0123456789abcdef\n",
}


def examples(page):
    blocks = re.findall(r"(?ms)^```sh\n(.*?)^```", page.read_text())
    lines = "".join(blocks).replace("\\\n", " ").splitlines()
    return [line for line in lines if RUNNABLE.match(line)]


class Reader:
    """Types examples in a folder that has the files they name, with servers of its own."""

    def __init__(self, tidings, kafka, redis_server):
        self.tidings = tidings
        tidings.data = tidings.directory / "tidings-data"
        self.redis_port = redis_server.port
        self.addresses = {
            "localhost:9092": kafka.address,
            "redis://localhost": redis_server.url,
            "0.0.0.0:8420": "127.0.0.1:0",
            "http://127.0.0.1:8420": None,
        }
        self.monitor = None
        for topic in ("news", "wire", "cn"):
            kafka.create_topic(topic)
        for name, text in FILES.items():
            path = tidings.directory / name
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(
                gzip.compress(text.encode()) if name.endswith(".gz") else text.encode()
            )
        (tidings.directory / "slack-url").write_text(f"http://127.0.0.1:{free_port()}/\n")
        tidings.run("replay", "news.jsonl", "archive")
        tidings.replay([story("Oil falls", "6/9/2023 10:00")], status=3)

    def localise(self, line):
        """An address that is not in the table fails, so no example reaches another's server."""
        assert "--feeds" not in line, "the addresses in a list of feeds would be polled"
        line = ADDRESS.sub(lambda address: self.addresses[address[0]], line)
        line = re.sub(r"^curl", "curl --silent --fail-with-body --noproxy '*'", line)
        return re.sub(r"^redis-cli", f"redis-cli -e -p {self.redis_port}", line)

    def serve(self, line):
        self.stop()
        words = shlex.split(self.localise(line), comments=True)[1:]
        listen = [] if "--listen" in words else ["--listen", "127.0.0.1:0"]
        self.monitor = self.tidings.spawn(*words, *listen).wait_until_serving()
        self.addresses["http://127.0.0.1:8420"] = self.monitor.url

    def stop(self):
        if self.monitor:
            self.monitor.stop()

    def type(self, line):
        if SERVES.match(line):
            return self.serve(line)
        if NEEDS_MONITOR.search(line) and not self.monitor:
            self.serve("tidings run")
        return self.execute("bash", "-e", "-o", "pipefail", "-c", self.localise(line))

    def execute(self, *command):
        environment = self.tidings.environment()
        folders = (self.tidings.binary.parent, RECIPE_TOOLS / "bin", environment["PATH"])
        environment["PATH"] = ":".join(map(str, folders))
        done = subprocess.run(
            command,
            cwd=self.tidings.directory,
            env=environment,
            input="",
            text=True,
            capture_output=True,
            timeout=TIMEOUT,
            check=False,
        )
        assert done.returncode == 0, f"{command[-1]}\n{done.stdout}{done.stderr}"

    def follow(self, heading):
        """Runs each block of a recipe whole. A block's last line may start a monitor."""
        section = RECIPES.read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
        for language, block in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", section):
            *before, last = block.splitlines()
            if language == "python":
                self.execute("python", "-c", block)
            elif SERVES.match(last):
                self.type("\n".join(before))
                self.serve(last)
            else:
                self.type(block)

    def table(self, name):
        return list(csv.DictReader((self.tidings.directory / name).read_text().splitlines()))


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if examples(page) and page != RECIPES],
    ids=lambda page: page.name,
)
def test_examples_run(page, tidings, request, redis_server):
    # Only a real broker has the transactions that a cluster needs.
    kafka = request.getfixturevalue("real_kafka" if page.name == "cluster.md" else "mock_kafka")
    reader = Reader(tidings, kafka, redis_server)
    for line in examples(page):
        reader.type(line)
    reader.stop()


@pytest.fixture
def reader(tidings, mock_kafka, redis_server):
    if not (RECIPE_TOOLS / "requirements.txt").exists():
        skip("pandas and DuckDB are not installed; tests/run e2e installs them")
    return Reader(tidings, mock_kafka, redis_server)


def check_panel(reader, follow):
    reader.tidings.replay(
        [
            story("Apple profits soar to a record", "2023-11-03T15:59:00-04:00"),
            story("Target goes bankrupt", "2023-11-03T16:00:00-04:00"),
            story("The Big Apple gets a price target", "2023-11-04T12:00:00-04:00"),
            story("Facebook wins", "2023-11-06T15:30:00-05:00"),
            story("Rain", "2023-11-06T16:00:00-05:00", content="Wet. Cold. Share on Facebook."),
        ]
    )
    follow()
    rows = {(row["name"], row["day"]): row for row in reader.table("panel.csv")}
    assert {key: float(row["attention"]) for key, row in rows.items() if row["hits"] != "0"} == {
        ("AAPL", "2023-11-03"): 1,
        ("TGT", "2023-11-06"): pytest.approx(1 / 3),
        ("META", "2023-11-06"): pytest.approx(1 / 3),
    }
    assert float(rows["AAPL", "2023-11-03"]["net_tone"]) == 1


def check_uncertainty(reader, follow):
    hits = {"Post": [1, 3, 2], "Times": [0, 4, 0], "Blog": [4, 0, 0]}
    titles = ["Congress leaves the economy uncertain", "The economy is uncertain"]
    reader.tidings.replay(
        story(f"{titles[i >= count]} {paper} {month} {i}", f"2023-0{month}-15", mediaSource=paper)
        for paper, counts in hits.items()
        for month, count in enumerate(counts, 1)
        for i in range(4)
    )
    follow()
    post, times = ([n / statistics.stdev(hits[p]) for n in hits[p]] for p in ("Post", "Times"))
    sums = [a + b for a, b in zip(post, times, strict=True)]
    found = [float(row["epu"]) for row in reader.table("epu.csv") if row["epu"]]
    assert found == pytest.approx([100 * each / statistics.mean(sums) for each in sums])


def check_share_of_voice(reader, follow):
    copies = [story("BYD opens a plant", newsUrl=f"http://example.com/{i}") for i in range(3)]
    reader.tidings.replay([*copies, story("BYD cuts its prices")])
    follow()
    last = reader.table("voice.csv")[-1]
    assert last == {"time": "2023-10-01T00:00:00Z", "watch:BYD": "0.75", "watch:Tesla": "0.25"}


def check_brand(reader, follow):
    follow()
    wait_for(lambda: reader.monitor.get("/api/health")[0]["ready"])
    titles = ["The acme of recall", "Acme recalls its anvils"]
    records = json_lines(story(title, int(time.time())) for title in titles)
    reader.tidings.run("ingest", input=records)
    (alert,) = wait_for(lambda: reader.monitor.get("/api/alerts"))
    assert (alert["watch"], [each["title"] for each in alert["stories"]]) == (
        "acme-trouble",
        titles[1:],
    )


def check_parquet(reader, follow):
    (reader.tidings.directory / "dump").mkdir()
    rows = """(TIMESTAMP '2021-05-01 09:30:00', 'Post', 'Copper', 'Its price "rose".'),
              (TIMESTAMP '2019-05-01 09:30:00', 'Post', 'Copper', 'Too old.')"""
    table = f"SELECT * FROM (VALUES {rows}) AS news(seen, outlet, headline, story)"
    reader.execute("duckdb", "-c", f"COPY ({table}) TO 'dump/1.parquet'")
    follow()
    (found,) = reader.tidings.rows("search", "title:copper")
    assert (found["time"], found["source"]) == ("2021-05-01T09:30:00Z", "Post")
    assert found["record"]["body"] == 'Its price "rose".'


# Each gives its recipe some news, calls `follow`, and checks what came of it.
RECIPE_CHECKS = {
    "A daily panel of attention and tone": check_panel,
    "The Economic Policy Uncertainty index": check_uncertainty,
    "Share of voice": check_share_of_voice,
    "Brand monitoring with alerts": check_brand,
    "Parquet": check_parquet,
}


@pytest.mark.parametrize("heading", re.findall(r"(?m)^## (.*)", RECIPES.read_text()))
def test_recipes_give_the_right_answers(reader, heading):
    RECIPE_CHECKS[heading](reader, lambda: reader.follow(heading))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_links_lead_somewhere_and_the_readme_has_one_to_every_page():
    broken = []
    for page in (*PAGES, ROOT / "CONTRIBUTING.md"):
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
