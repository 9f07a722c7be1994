"""Replay of archives as people have them, through the real command."""

import bz2
import csv
import gzip
import io
import json
import lzma
import os
import random
import subprocess
import tarfile
import zipfile

import confluent_kafka
import pytest

from harness import TIMEOUT, json_lines, story, wait_for

STORIES = [story(f"Café report {i}", contentTxt_disp=f'oil, "gas"\nand {i}') for i in range(30)]
LINES = json_lines(STORIES).encode()


def summary(**counts):
    names = ("added", "replaced", "unchanged", "deleted", "rejected", "outdated", "conflicts")
    return {"read": sum(counts.values()), **dict.fromkeys(names, 0), **counts}


def replay(tidings, name, content, *options, status=0):
    (tidings.directory / name).write_bytes(content)
    done = tidings.run("replay", name, *options, "--format", "json", status=status)
    counts = json.loads(done.stdout or "{}")
    return {key: counts.get(key) for key in summary()}, done.stderr


def exported(tidings):
    return [json.loads(line) for line in tidings.run("export").stdout.split("\n") if line]


def table(records, **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(records[0]), **dialect)
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def tarred(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def zstd_frame(content):
    """One block that is stored as it is."""
    return b"\x28\xb5\x2f\xfd\x00\x58" + (len(content) << 3 | 1).to_bytes(3, "little") + content


def many_stories(count):
    words = random.Random(1)
    return [story(f"n{i}", contentTxt_disp=words.randbytes(400).hex()) for i in range(count)]


def test_every_shape_and_packing_gives_the_same_records(tidings):
    halves = [json_lines(part).encode() for part in (STORIES[:9], STORIES[9:])]
    forms = {
        "pretty": json.dumps(STORIES, indent=2, ensure_ascii=False).encode(),
        "reply": json.dumps({"status": "ok", "articles": STORIES}).encode(),
        "objects": "\n".join(json.dumps(each, indent=1) for each in STORIES).encode(),
        "csv": table(STORIES).encode("utf-8-sig"),
        "semicolons": table(STORIES, delimiter=";", quoting=csv.QUOTE_ALL).encode(),
        "tsv": table(STORIES, delimiter="\t").encode(),
        "gz": gzip.compress(halves[0]) + gzip.compress(halves[1]),
        "xz": lzma.compress(LINES),
        "bz2": bz2.compress(LINES),
        "zst": zstd_frame(LINES),
        "zip": zipped(
            {"README.md": "Hello", "a/1.jsonl": halves[0], "a/2.csv": table(STORIES[9:])}
        ),
        "tar": tarred({"._1.gz": b"\0\5", "1.gz": gzip.compress(halves[0]), "2": halves[1]}),
    }
    assert replay(tidings, "lines", LINES)[0] == summary(added=30)
    for name, content in forms.items():
        assert replay(tidings, name, content)[0] == summary(unchanged=30), name
    piped = tidings.rows("replay", "-", input=forms["tar"])[0]
    assert piped["unchanged"] == 30
    assert exported(tidings) == STORIES
    assert tidings.count("cafe gas") == 30


def test_damaged_packing_is_an_error_and_never_other_words(tidings):
    stored = gzip.compress(LINES, 0)
    assert "damaged" in replay(tidings, "a.gz", stored.replace(b"oil", b"ore", 1), status=1)[1]
    assert tidings.count("ore") == 0
    assert "cut short" in replay(tidings, "a.gz", stored[:-20], status=1)[1]
    assert "a.xz" in replay(tidings, "a.xz", lzma.compress(LINES)[:-40], status=1)[1]
    assert "as CSV" in replay(tidings, "a.xlsx", zipped({"xl/workbook.xml": "<a/>"}), status=1)[1]
    nested = LINES
    for _ in range(6):
        nested = gzip.compress(nested)
    assert replay(tidings, "six", nested)[0] == summary(added=30)
    assert "6 deep" in replay(tidings, "seven", gzip.compress(nested), status=1)[1]


def test_a_folder_is_read_in_name_order(tidings):
    folder = tidings.directory / "news"
    (folder / "abc.com.py").mkdir(parents=True)
    (folder / "README.txt").write_text("These are stories.")
    for part in (9, 10):
        record = story("Same", contentTxt_disp=f"part{part}")
        (folder / "abc.com.py" / f"part-{part}.json").write_text(json.dumps(record))
    assert tidings.rows("replay", "news")[0]["read"] == 2
    assert (tidings.count("part9"), tidings.count("part10")) == (0, 1)
    assert "nowhere" in tidings.run("replay", "nowhere", status=1).stderr
    assert "no files" in replay(tidings, "a.zip", zipped({"a.html": "<p>"}))[1]


def test_awkward_values_come_back_as_they_came(tidings):
    record = story("Intel gains \ud83d", id=10**24 + 1, note="a\0b", nested={"x": [1.5, None]})
    assert replay(tidings, "a", json_lines([record]).encode())[0] == summary(added=1)
    assert tidings.count("intel") == 1
    assert exported(tidings) == [record]


def test_rejects_are_placed_and_can_be_replayed(tidings):
    rows = "date,title\n28-01-2016,gold\n6/9/2017,silver\n2023-02-30,lead\n"
    counts, messages = replay(tidings, "metals.csv", rows.encode(), status=3)
    assert counts == summary(added=1, rejected=2)
    assert "metals.csv:3" in messages
    assert "--date-order" in messages
    rejected = tidings.data / "rejected"
    kept = [
        json.loads(line) for file in rejected.iterdir() for line in file.read_text().splitlines()
    ]
    assert [each["origin"] for each in kept] == ["metals.csv:3", "metals.csv:4"]
    again = tidings.rows("replay", rejected, "--date-order", "dmy", status=3)[0]
    assert (again["added"], again["rejected"]) == (1, 1)
    assert tidings.count("silver", "--from", "2017-09-06", "--to", "2017-09-07") == 1


def test_a_legacy_encoding_is_asked_for_and_then_read(tidings):
    rows = "".join(f"2018年5月{day}日,特斯拉{day}\n" for day in range(1, 31))
    content = f"date,title\n{rows}".encode("gb18030")
    assert "--encoding" in replay(tidings, "zh.csv", content, status=2)[1]
    assert replay(tidings, "zh.csv", content, "--encoding", "GB18030")[0] == summary(added=30)
    assert tidings.count("特斯拉") == 30


@pytest.mark.parametrize(
    ("content", "options", "status", "said"),
    [
        (json_lines([{"when": "2023-10-01", "title": "a"}] * 99), (), 2, "when, title"),
        ("date,title\n" + "6/9/2017,a\n28/1/2016,b\n" * 50, (), 2, "--date-order"),
        (LINES.decode(), ("--field", "body=contnet"), 2, "contnet"),
        ("{oops}\n" * 99, (), 1, "line 1"),
    ],
    ids=["no time", "ambiguous", "mistyped field", "not JSON"],
)
def test_a_file_that_cannot_work_fails_at_once(tidings, content, options, status, said):
    messages = replay(tidings, "file", content.encode(), *options, status=status)[1]
    assert said in messages
    assert not list(tidings.data.glob("rejected/*"))
    assert not list(tidings.data.glob("20*/*"))


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"PAR1\x15\x04\x15\x20", "Parquet file; convert it: duckdb"),
        (b"Obj\x01\x04\x14avro.codec", "Avro file; convert it: fastavro"),
        (zipped({"[Content_Types].xml": "<a/>"}), "(xlsx)"),
        (gzip.compress(b"WARC/1.0\r\nWARC-Type: response\r\n\r\n" + LINES), "WARC file"),
        (b'<!DOCTYPE lewis SYSTEM "lewis.dtd">\n<REUTERS>\n', "SGML; convert it: perl"),
        (b"<nitf>\n<head/>\n</nitf>\n", "XML; convert it with xq"),
    ],
    ids=["Parquet", "Avro", "xlsx", "WARC", "SGML", "XML"],
)
def test_another_kind_of_file_is_named_with_a_way_to_convert_it(tidings, content, said):
    messages = replay(tidings, "file", content, status=1)[1]
    assert said in messages
    assert "| tidings replay -" in messages


def test_an_empty_reply_holds_no_records(tidings):
    assert replay(tidings, "a.json", b"{}")[0] == summary()


def test_a_table_with_chinese_columns_is_read(tidings):
    rows = "标题,内容,发布时间戳\n油价上涨,天然气下跌,1696151453\n"
    assert replay(tidings, "zh.csv", rows.encode())[0] == summary(added=1)
    assert tidings.count("油价 天然气", "--from", "2023-10-01", "--to", "2023-10-02") == 1


def test_every_text_is_searched_and_the_record_comes_back_as_it_came(tidings):
    record = {
        "pub_date": "2023-10-01T09:10:53+0000",
        "headline": {"main": "Markets"},
        "abstract": 'Oil prices rose in "Texas" for a third week, café owners said.',
        "snippet": 'Oil prices rose in "Texas" for a thi…',
        "lead_paragraph": "Drillers in the <b>Permian</b> basin\nare hiring again.",
    }
    assert replay(tidings, "a", json_lines([record]).encode())[0] == summary(added=1)
    assert [tidings.count(word) for word in ("texas", "permian", "thi")] == [1, 1, 0]
    assert exported(tidings) == [record]


def test_a_debezium_delete_with_only_its_key_is_replayed_with_the_key_option(tidings):
    events = [
        {"op": "c", "before": None, "after": story("Oil", id=7)},
        {"op": "c", "before": None, "after": story("Gas", id=8)},
        {"op": "d", "before": {"id": 7, "createTime": 0, "title": ""}, "after": None},
        None,
        {"ts_ms": 1696151453000},
    ]
    dump = "".join(json.dumps(event) + "\n" for event in events).encode()
    assert "--key id" in replay(tidings, "a", dump, "--data", "unkeyed", status=3)[1]
    assert replay(tidings, "a", dump, "--key", "id")[0] == summary(added=2, deleted=1)
    assert (tidings.count("oil"), tidings.count("gas")) == (0, 1)


def test_a_dry_run_shows_the_mapping_and_stores_nothing(tidings):
    (tidings.directory / "a.csv").write_text("Dates,News\n2023-10-01 08:00,Gold rises\n")
    (row,) = tidings.rows("replay", "a.csv", "--dry-run", "--input-tz", "Asia/Shanghai")
    assert (row["time"], row["title"]) == ("2023-10-01T00:00:00Z", "Gold rises")
    assert row["fields"] == {"time": "Dates", "title": "News"}
    assert "time Dates, title News" in tidings.run("replay", "a.csv", "--dry-run").stdout
    assert not tidings.data.exists()


def test_an_unfinished_replay_resumes_and_a_finished_one_is_read_again(tidings):
    packed = gzip.compress(json_lines(many_stories(4000)).encode(), 1)
    assert "a.gz" in replay(tidings, "a.gz", packed[: len(packed) * 2 // 3], status=1)[1]
    kept = tidings.count()
    assert 0 < kept < 4000
    counts, messages = replay(tidings, "a.gz", packed)
    assert counts == summary(added=4000 - kept)
    assert "resuming" in messages
    assert replay(tidings, "a.gz", packed)[0] == summary(unchanged=4000)


def test_another_file_of_the_same_name_is_read_from_its_start(tidings):
    stories = many_stories(4000)
    packed = gzip.compress(json_lines(stories).encode(), 1)
    replay(tidings, "a.gz", packed[: len(packed) * 2 // 3], status=1)
    stories[0]["title"] = "m0"
    counts = replay(tidings, "a.gz", gzip.compress(json_lines(stories).encode(), 1))[0]
    assert (counts["read"], counts["replaced"]) == (4000, 1)
    assert tidings.count() == 4000


def test_a_slow_pipe_reaches_a_running_monitor_as_it_comes(tidings, monitor):
    command = tidings.command(["replay", "-"])
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    with subprocess.Popen(command, env=tidings.environment(), **streams) as process:
        for count, record in enumerate(STORIES[:2], 1):
            os.write(process.stdin.fileno(), json_lines([record]).encode())
            wait_for(lambda: monitor.get("/api/count", q="*")[0]["hits"], count)
        process.stdin.close()
        assert process.wait(TIMEOUT) == 0


def test_ngram_rows_count_once_however_often_they_come(tidings):
    rows = b"20200102\tCNN\t320\toil\t3\tNew Day\n20200102\tCNN\t320\tgas\t5\tNew Day\n"
    rows += b"20200102\tCNN\t320\toil price\t2\tNew Day\n20200102\tBBC\t10\toil\t1\n"
    assert replay(tidings, "a", rows, "--input", "ngrams")[0] == summary(added=4)
    assert replay(tidings, "a", rows, "--input", "ngrams")[0] == summary(unchanged=4)
    (row,) = tidings.rows("count", '"oil price"', "--where", "source:CNN")
    assert (row["hits"], row["total"]) == (2, 8)
    replay(tidings, "b", LINES, status=2)


def test_exported_ngrams_import_to_the_same_counts(tidings):
    text = "Oil prices rose; oil prices fell. AT&T and covid-19 <b>news</b>, 特斯拉"
    tidings.replay([story("Oil prices", contentTxt_disp=text, industryName="Energy"), *STORIES])
    tables = {words: tidings.run("export", "--ngrams", words).stdout for words in (1, 2, 5)}
    assert "20231001\tWire\t0910\toil prices\t3\tEnergy\n" in tables[2]
    tidings.run("replay", "-", "--input", "ngrams", "--data", "tv", input="".join(tables.values()))
    for words, rows in tables.items():
        again = tidings.run("export", "--ngrams", words, "--data", "tv").stdout
        assert sorted(again.splitlines()) == sorted(rows.splitlines())
    counts = [tidings.count(query, "--data", "tv") for query in ('"oil prices"', "AT&T", "特斯拉")]
    assert counts == [3, 1, 1]
    assert "AND" in tidings.run("count", "oil gas", "--data", "tv", status=2).stderr


def messages_in(kafka, topic, count):
    consumer = confluent_kafka.Consumer(kafka.settings(group_id="reader"))
    try:
        consumer.assign([confluent_kafka.TopicPartition(topic, 0, 0)])
        return consumer.consume(count, TIMEOUT)
    finally:
        consumer.close()


def test_a_table_sent_to_kafka_is_keyed_by_identity_and_indexes_alike(tidings, mock_kafka):
    topic = mock_kafka.new_topic()
    revised = {**STORIES[0], "contentTxt_disp": "revised"}
    rows = table([*STORIES, revised, {**revised, "createTime": "soon"}]).encode()
    sending = ["--to-kafka", *mock_kafka.reading(topic), "--speed", "60x"]
    assert replay(tidings, "a.csv", rows, *sending, status=3)[0] == summary(added=31, rejected=1)
    assert not tidings.data.exists()
    keys = [message.key() for message in messages_in(mock_kafka, topic, 31)]
    assert (len(set(keys)), keys[-1]) == (30, keys[0])

    tidings.run("run", "--until-end", "--listen", "127.0.0.1:0", *mock_kafka.reading(topic))
    assert (tidings.count(), tidings.count("revised")) == (30, 1)


def test_speed_holds_a_story_back_until_its_time(tidings, mock_kafka):
    topic = mock_kafka.new_topic()
    years_apart = [story("first", "2001-01-01"), story("second", "2023-01-01")]
    (tidings.directory / "a").write_text(json_lines(years_apart))
    sender = tidings.spawn("replay", "a", "--to-kafka", *mock_kafka.reading(topic), "--speed", "2x")
    monitor = tidings.start(*mock_kafka.reading(topic))
    wait_for(lambda: monitor.get("/api/count", q="first")[0]["hits"], 1)
    assert (tidings.count("second"), sender.process.poll()) == (0, None)


def test_joined_texts_are_exported_with_a_plain_blank_line(tidings):
    tidings.replay([story("Oil", subtitle="Prices rose", body="Output fell")])
    [row] = csv.DictReader(io.StringIO(tidings.run("export", "--format", "csv").stdout))
    assert sorted(row["body"].split("\n\n")) == ["Output fell", "Prices rose"]
