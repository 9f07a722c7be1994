"""A long result is rendered in batches, on several threads, and equals its short pages."""

import json

import pytest

from harness import Tidings, story

STORIES = 900
PAGE = 150  # fewer than are rendered without batches


@pytest.fixture(scope="module")
def archive(binary, tmp_path_factory):
    program = Tidings(binary, tmp_path_factory.mktemp("archive"))
    filler = "Prices rose again, and then they fell. " * 20
    program.replay(
        story(
            f"Oil report {i}",
            f"2023-{9 + i % 2:02}-{1 + i % 28:02} 09:{i % 60:02}:00",
            body=f"{'Oil soared. ' * (i % 5)}{filler}",
            **({"rare": "yes"} if i == STORIES - 1 else {}),
        )
        for i in range(STORIES)
    )
    yield program
    program.close()


@pytest.mark.parametrize("order", ["newest", "relevance"])
@pytest.mark.parametrize("output", ["json", "csv", "table"])
def test_a_long_search_is_its_pages_joined(archive, order, output):
    def search(*arguments):
        return archive.run("search", "oil", "--sort", order, "--format", output, *arguments).stdout

    pages = [search(f"--limit={PAGE}", f"--offset={at}") for at in range(0, STORIES, PAGE)]
    if output == "csv":
        pages[1:] = [page.split("\n", 1)[1] for page in pages[1:]]
    assert search("--limit=0") == ("\n" if output == "table" else "").join(pages)


def test_a_long_page_says_whether_more_match(archive):
    def notes(limit):
        return archive.run("search", "oil", "--format=table", f"--limit={limit}").stderr

    assert f"--offset {STORIES - 1} shows the next" in notes(STORIES - 1)
    assert "more stories" not in notes(STORIES)


def test_a_field_that_only_a_late_story_has_is_found(archive):
    result = archive.run("export", "--fields=title,rare,absent", "--format=json")
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert [row["rare"] for row in rows].index("yes") > 2 * PAGE
    assert "'absent'" in result.stderr and "'rare'" not in result.stderr


def test_a_long_export_over_http_is_one_array(archive):
    expected = archive.rows("export")
    assert len(expected) == STORIES
    monitor = archive.start()
    assert monitor.get("/api/export") == expected
    monitor.stop()
