"""The examples in docs/feeds.md run, with a server on loopback in place of every host."""

import json
import re
import shlex

import pytest

from feed_server import item, rss, site_fixture  # noqa: F401
from harness import ROOT

EXAMPLES = re.findall(r"(?m)^tidings ([^|\n]*)", (ROOT / "docs/feeds.md").read_text())
ARTICLE = {"source": {"name": "Post"}, "title": "Oil", "publishedAt": "2023-10-01T09:10:53Z"}
GDELT_ARTICLE = {"url": "http://a.example/1", "title": "Oil", "seendate": "20231001T091053Z"}


@pytest.mark.parametrize("example", EXAMPLES)
def test_an_example_reads_its_story(tidings, site, mock_kafka, example):
    url = site.add("/rss.xml", rss(item("Oil")))
    site.add("/v2/top-headlines", json.dumps({"status": "ok", "articles": [ARTICLE]}))
    site.add("/api/v2/doc/doc", json.dumps({"articles": [GDELT_ARTICLE]}))
    opml = f'<opml><body><outline xmlUrl="{url}"/></body></opml>'
    (tidings.directory / "my-feeds.opml").write_text(opml)
    assert set(re.findall(r"--feeds[ =](\S+)", example)) <= {"my-feeds.opml"}
    topic = mock_kafka.new_topic()
    line = re.sub(r"https?://[^/\s']+", f"http://{site.host}", example)
    line = re.sub(r"--brokers \S+ --topic \S+", shlex.join(mock_kafka.reading(topic)), line)
    words = shlex.split(line.replace("newsapi.org=", f"{site.host}="))
    to_end = ("--until-end", "--listen", "127.0.0.1:0")

    if words[0] == "run":
        tidings.run(*words, *to_end, env={"NEWSAPI_KEY": "key"})
    elif "--to-kafka" in words:
        tidings.run(*words, "--once")
        tidings.run("run", *mock_kafka.reading(topic), *to_end)
    else:
        tidings.run("ingest", input=tidings.run(*words).stdout)
    assert tidings.count("oil") == 1
