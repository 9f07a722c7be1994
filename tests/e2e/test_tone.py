"""Tone as users meet it: `tidings tone`, lexicons, and the tone of a query."""

import pytest

from harness import story

FRENCH = "Le gouvernement annonce une catastrophe pour les entreprises"
MIXED = "Acme profits soared. Globex collapsed into bankruptcy."


def tones(tidings, *lines, options=()):
    rows = tidings.rows("tone", *options, input="".join(line + "\n" for line in lines))
    assert [row["text"] or "" for row in rows] == list(lines)
    return rows


def labels(tidings, *lines, options=()):
    return [row["label"] for row in tones(tidings, *lines, options=options)]


def lexicon(tidings, text):
    (tidings.directory / "words.tsv").write_text(text)
    return ("--lexicon", "words.tsv")


def test_plain_news_gets_its_plain_label(tidings):
    expected = {
        "Acme profits soar to a record": "pos",
        "Acme's losses narrow": "pos",
        "Acme's losses widen": "neg",
        "Dozens killed as floods destroy villages": "neg",
        "The meeting is on Tuesday": "neu",
        "公司利润大幅增长": "pos",
        "亏损收窄": "pos",
        "亏损扩大": "neg",
        "虧損擴大": "neg",
    }
    assert dict(zip(expected, labels(tidings, *expected), strict=True)) == expected


def test_repeating_a_sentence_keeps_its_score(tidings):
    sentence = "Profits rose but risks remain."
    once, often = tones(tidings, sentence, " ".join([sentence] * 30))
    assert often["score"] == pytest.approx(once["score"], abs=0.01)


def test_negation_turns_a_word_round(tidings):
    curly, straight, losses = tones(tidings, "isn\u2019t good", "isn't good", "no losses")
    assert curly["score"] == straight["score"] and curly["label"] == "neg"
    assert losses["label"] != "neg"
    grew, did_not = tones(tidings, "业绩增长", "业绩没有增长")
    assert grew["score"] > 0 > did_not["score"]


def test_a_name_has_no_tone_of_its_own(tidings):
    names = ["Russia", "Ukraine", "Trump", "Biden", "Tesla", "Zorblat"]
    rows = tones(tidings, *(f"{name} holds talks" for name in names))
    assert len({row["score"] for row in rows}) == 1


def test_what_cannot_be_judged_is_null(tidings):
    rows = tones(
        tidings, FRENCH, "Правительство объявило о росте цен", "株価が下がった", "12345", ""
    )
    assert [(row["score"], row["label"]) for row in rows] == [(None, None)] * 5


def test_a_query_takes_the_tone_of_its_own_sentences(tidings):
    tidings.replay([story(MIXED), story(f"{FRENCH} comme Initech")])
    found = {
        name: tidings.rows("count", name, "--tone")[0] for name in ("acme", "globex", "initech")
    }
    assert found["acme"]["tone"] > 0.5 and found["globex"]["tone"] < -0.5
    assert (found["initech"]["hits"], found["initech"]["tone"]) == (1, None)
    queries = ["globex tone:neg", "acme tone:neg", "acme tone:pos", "initech tone:neu"]
    assert [tidings.count(query) for query in queries] == [1, 0, 1, 0]


def test_a_lexicon_adds_words_phrases_and_a_language(tidings):
    lines = ["Acme got a going concern opinion", "Acme is cromulent", FRENCH, "pas de catastrophe"]
    assert labels(tidings, *lines)[1:3] == ["neu", None]
    words = "word\tscore\n# mine\ngoing concern\tneg\ncromulent,1\ncatastrophe\t-1\npas\tnot\n"
    assert labels(tidings, *lines, options=lexicon(tidings, words)) == ["neg", "pos", "neg", "pos"]


def test_a_lexicon_applies_at_ingest(tidings):
    tidings.replay([story("Acme is cromulent")], *lexicon(tidings, "cromulent\tneg\n"))
    assert tidings.count("acme tone:neg") == 1


def test_a_faulty_lexicon_is_refused_with_its_line(tidings):
    options = lexicon(tidings, "good\t1\nbad\tvery\n")
    assert "words.tsv, line 2" in tidings.run("tone", *options, status=2).stderr
    assert "absent.tsv" in tidings.run("tone", "--lexicon", "absent.tsv", status=2).stderr
