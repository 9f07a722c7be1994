"""What counts as the same word, from the records that come in to the rows that go out."""

import pytest

from harness import story, wait_for

TITLES = [
    "إيران",
    "ايران",
    "Пётр",
    "Петр",
    "经济",
    "經濟",
    "<span>T</span>esla #<span>OPEC</span>",
    "<td>cell</td><td>mate</td><p>new</p>line<br>break",
    "AT&amp;amp;T",
    '&lt;a href="https://facebook.example/share"&gt;More&lt;/a&gt;',
    "up 2.5%",
    "up 5%",
    "won 2-5",
    "rate cut",
    "cut the rate",
]


def found(tidings, query):
    return sorted(row["title"] for row in tidings.rows("export", query))


def top(tidings, *arguments):
    return {row["term"]: row["hits"] for row in tidings.rows("top", *arguments)}


def test_each_query_finds_its_stories_and_export_returns_them_as_they_came(tidings):
    tidings.replay(story(title) for title in TITLES)
    expected = {
        "*": TITLES,
        "ايران": ["إيران", "ايران"],
        "петр": ["Пётр", "Петр"],
        "经济": ["经济", "經濟"],
        "經濟": ["经济", "經濟"],
        "=經濟": ["經濟"],
        "tesla #opec": [TITLES[6]],
        '"cell mate new line break"': [TITLES[7]],
        "AT&T": ["AT&amp;amp;T"],
        "facebook OR href OR amp OR esla OR cellmate OR linebreak": [],
        "5%": ["up 5%"],
        "2.5": ["up 2.5%"],
        "「rate cut」": ["rate cut"],
    }
    assert {query: found(tidings, query) for query in expected} == {
        query: sorted(titles) for query, titles in expected.items()
    }


@pytest.mark.parametrize(
    "query, advice",
    [("war N/2 risk", "NEAR/5"), ("uncertain!", "uncertain*"), ("NFLX=netflix", "title:oil")],
)
def test_the_syntax_of_another_engine_is_refused_with_ours(tidings, query, advice):
    tidings.replay([story("war n 2 risk, uncertain NFLX netflix")])
    assert advice in tidings.run("count", query, status=2).stderr
    assert tidings.count(f'"{query}"') == 1


def test_a_field_of_another_engine_is_refused_with_ours(tidings):
    tidings.replay([story("oil")])
    assert "write host:" in tidings.run("count", "site:example.com", status=2).stderr


def test_a_snippet_shows_a_word_whole(tidings):
    tidings.replay([story("Cars", contentTxt_disp="<p><b>T</b>esla and AT&amp;amp;T rose</p>")])
    assert tidings.rows("search", "tesla")[0]["snippet"] == "Tesla and AT&T rose"


def test_top_and_trending_show_the_commonest_spelling(tidings):
    titles = [
        "經濟",
        "經濟!",
        "经济",
        "إيران إلى",
        "إيران 2.5",
        "ايران",
        "東京の",
        "東京へ",
        "Οδός",
        "οδός",
    ]
    months = [f"2023-{9 + number % 2:02}-01 09:00:00" for number in range(len(titles))]
    tidings.replay(map(story, titles, months))
    expected = {"經濟": 3, "إيران": 3, "東京": 2, "οδός": 2}
    assert top(tidings) == expected
    assert {r["term"]: r["hits"] for r in tidings.rows("trending", "--from", "2023-09")} == expected


def test_top_sorts_by_what_marks_a_query_off(tidings):
    titles = ["Acme market, anvils", "anvils: market, Acme", "market up", "market down", "a market"]
    tidings.replay(map(story, titles))
    assert top(tidings, "acme") == {"acme": 2, "anvils": 2, "market": 2}
    rows = tidings.rows("top", "acme", "--sort", "distinctive")
    assert [(row["term"], row["expected"]) for row in rows] == [("acme", 0), ("anvils", 0)]
    assert "needs a query" in tidings.run("top", "--sort", "distinctive", status=2).stderr


def test_traditional_text_has_the_tone_of_simplified(tidings):
    lines = "经济显著复苏\n經濟顯著復甦\n公司巨亏，股价暴跌\n公司鉅虧，股價暴跌\n"
    tones = [row["score"] for row in tidings.rows("tone", input=lines)]
    assert tones[0] == tones[1] > 0 > tones[2] == tones[3]


def test_ngrams_keep_numbers_and_words_whole(tidings):
    tidings.replay([story("<b>T</b>esla 經濟 up 2.5% to 10,000.")])
    exported = tidings.run("export", "--ngrams", "1").stdout
    words = {line.split("\t")[3] for line in exported.splitlines()}
    assert words == {"tesla", "經濟", "up", "2.5", "to", "10,000"}

    tidings.data = tidings.directory / "ngrams"
    tidings.run("replay", "-", "--input", "ngrams", input=exported)
    hits = {query: tidings.count(query) for query in ("2.5", "5", "2-5", "10000", "经济")}
    assert hits == {"2.5": 1, "5": 0, "2-5": 0, "10000": 1, "经济": 1}
    assert set(top(tidings)) == {"tesla", "經濟"}


def test_a_stored_watch_that_is_now_refused_is_named_and_stops_nothing(tidings):
    """The watch is valid when it is stored. N-grams, which come later, cannot answer AND."""
    tidings.run("watch", "add", "both", "oil AND gas")
    tidings.run("watch", "add", "oil", "oil")
    tidings.run("replay", "-", "--input", "ngrams", input="20231001\tWire\t0910\toil\t3\tNews\n")
    monitor = tidings.start()
    wait_for(lambda: "'both'" in " ".join(monitor.get("/api/health")[0]["problems"]))
    tidings.run("watch", "add", "gas", "gas")

    def hits():
        return {row["name"]: row["hits"] for row in tidings.rows("watch", "overview")}

    wait_for(hits, {"both": None, "oil": 3, "gas": 0})
