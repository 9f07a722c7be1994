"""Feeds as files, as request bodies and as Kafka messages."""

import gzip
import json
from datetime import UTC, datetime

import pytest

from feed_server import item, rss

RSS_1 = """<rdf:RDF xmlns="http://purl.org/rss/1.0/" xmlns:dc="http://purl.org/dc/elements/1.1/"
  xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><channel><title>Wire</title></channel>
<item rdf:about="urn:1"><title>Oil falls</title><link>http://wire.example/1</link>
<description>Crude is cheap</description>
<dc:date>2023-10-01T11:10:53+02:00</dc:date></item></rdf:RDF>"""
RSS_2 = """<?xml version="1.0" encoding="ISO-8859-1"?><rss><channel><title>Wire</title>
<item><title>Oil falls</title><link>http://wire.example/1</link>
<description>Crude is&nbsp;cheap & café</description>
<pubDate>Sun, 01 Oct 2023 09:10:53 GMT</pubDate></item></channel></rss>"""
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom" xml:base="http://wire.example/"><title>Wire</title>
<entry><id>1</id><title>Oil falls</title><link href="1"/><updated>2023-10-01T09:10:53Z</updated>
<content type="xhtml"><div><p>Crude is <b>cheap</b></p></div></content></entry></feed>"""
JSON_ITEM = {
    "id": "1",
    "url": "http://wire.example/1",
    "title": "Oil falls",
    "content_html": "<p>Crude is cheap</p>",
    "date_published": "2023-10-01T09:10:53Z",
}
JSON_FEED = {"version": "https://jsonfeed.org/version/1.1", "title": "Wire", "items": [JSON_ITEM]}
FEEDS = {
    "RSS 1.0": RSS_1.encode(),
    "RSS 2.0": RSS_2.encode("latin-1"),
    "Atom": ATOM.encode(),
    "UTF-16": ATOM.encode("utf-16"),
    "JSON Feed": json.dumps(JSON_FEED, indent=1).encode(),
}


@pytest.mark.parametrize("way", ["replay", "ingest", "kafka"])
@pytest.mark.parametrize("feed", FEEDS.values(), ids=FEEDS)
def test_every_kind_of_feed_is_read_by_every_way(tidings, request, feed, way):
    if way == "kafka":
        kafka = request.getfixturevalue("mock_kafka")
        topic = kafka.new_topic()
        kafka.produce(topic, [feed, feed])
        tidings.run("run", *kafka.reading(topic), "--until-end", "--listen", "127.0.0.1:0")
    else:
        assert tidings.rows(way, "-", input=feed)[0]["added"] == 1
        assert tidings.rows(way, "-", input=feed)[0]["unchanged"] == 1
    [found] = tidings.rows("search", 'title:oil AND "crude is cheap"')
    assert (found["time"], found["source"]) == ("2023-10-01T09:10:53Z", "Wire")
    assert found["url"] == "http://wire.example/1"


def test_exported_items_are_the_same_stories(tidings):
    tidings.run("replay", "-", input=gzip.compress(rss(item("Oil"), item("Gas")).encode()))
    exported = tidings.run("export").stdout
    assert tidings.rows("replay", "-", input=exported)[0]["unchanged"] == 2


@pytest.mark.parametrize("way", ["replay", "ingest"])
def test_feeds_that_are_larger_than_a_record_are_read(tidings, way):
    text = "word " * 1000
    items = [{**JSON_ITEM, "id": f"n{n}", "content_html": text} for n in range(900)]
    large = rss(*(item(f"Gas {n}", more=f"<description>{text}</description>") for n in range(900)))
    for feed in large, json.dumps({**JSON_FEED, "items": items}):
        assert tidings.rows(way, "-", input=feed)[0]["added"] == 900
    assert tidings.count("source:Wire") == 1800


def test_an_undated_item_needs_a_time_in_an_archive_but_not_live(tidings):
    feed = rss(item("Oil"), item("Gas", date=None))
    said = tidings.run("replay", "-", input=feed, status=3).stderr
    assert "standard input:3: rejected: no time" in said and "--default-time" in said
    before = datetime.now(UTC).replace(microsecond=0)
    tidings.run("ingest", input=feed)
    [first] = tidings.rows("search", "gas")
    assert before <= datetime.fromisoformat(first["time"]) <= datetime.now(UTC)
    assert tidings.rows("ingest", input=feed)[0]["unchanged"] == 2
    assert tidings.rows("search", "gas")[0]["time"] == first["time"]


def test_a_feed_that_is_cut_short_keeps_its_whole_items_and_says_so(tidings):
    cut = rss(item("Oil"), item("Gas"))[:-40]
    assert "ends at line 3" in tidings.run("replay", "-", input=cut, status=1).stderr
    assert tidings.count() == 1
    assert tidings.rows("ingest", input=cut, status=3)[0]["rejected"] == 1
    assert [reject["kind"] for reject in tidings.rejects()] == ["feed"]


@pytest.mark.parametrize("way", ["replay", "ingest"])
@pytest.mark.parametrize("ending", ["", "],}"])
def test_a_broken_json_feed_gives_no_story_without_its_source(tidings, way, ending):
    broken = json.dumps(JSON_FEED, indent=1).rstrip("]}\n ") + "}" + ending
    summary = tidings.rows(way, "-", input=broken, status=3)[0]
    assert (summary["read"], summary["rejected"]) == (1, 1)
