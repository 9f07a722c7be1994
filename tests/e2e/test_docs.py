"""The examples in the README and docs/ run, and their links lead somewhere."""

import gzip
import re
import shlex
import subprocess

import pytest

from harness import ROOT, TIMEOUT, free_port, json_lines, story

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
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
        environment = self.tidings.environment()
        environment["PATH"] = f"{self.tidings.binary.parent}:{environment['PATH']}"
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", self.localise(line)],
            cwd=self.tidings.directory,
            env=environment,
            input="",
            text=True,
            capture_output=True,
            timeout=TIMEOUT,
            check=False,
        )
        assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"


@pytest.mark.parametrize("page", filter(examples, PAGES), ids=lambda page: page.name)
def test_examples_run(page, tidings, request, redis_server):
    # Only a real broker has the transactions that a cluster needs.
    kafka = request.getfixturevalue("real_kafka" if page.name == "cluster.md" else "mock_kafka")
    reader = Reader(tidings, kafka, redis_server)
    for line in examples(page):
        reader.type(line)
    reader.stop()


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
