"""The dashboard's storylines, stories, tone and trending words."""

import pytest
from selenium.webdriver import Keys

from dashboard import BURST, DAYS, IN_ONE_BROWSER, LEXICON, SOURCES, daily
from harness import story, wait_for

pytestmark = IN_ONE_BROWSER


def test_the_overview_says_what_is_happening(page, site):
    page.open(site)
    page.expect("#storylines-heading, #storylines-span", "What is happening", "10 Mar 2022")
    (burst,) = [text for text in page.texts("#storylines li") if BURST in text]
    assert "6 stories4 sources" in burst
    assert page.is_in_view("#storylines li")


def test_too_many_stories_are_grouped_from_the_newest_days(page, tidings):
    march = 1_646_092_800
    tidings.replay(story(f"Oil {i}", march + 30 * i) for i in range(31_680))
    page.open(tidings.start().url + "/?q=oil&by=1d")
    page.expect_part("#storylines-panel .note", "too many stories to group")
    assert page.texts("#storylines-span")[0].startswith("6 Mar 2022, 12:00")


def test_copies_are_folded_under_their_headline(page, tidings):
    title = "Harbour bridge closes after a ship strikes it"
    spellings = [title, title.upper(), f"{title}!", title]
    copies = [
        story(
            spelling,
            f"2023-10-01 09:0{3 - i}:00",
            mediaSource=SOURCES[i],
            newsUrl=f"http://a.test/{i}",
        )
        for i, spelling in enumerate(spellings)
    ]
    tidings.replay(
        [*copies, story("Ship strikes harbour bridge, which closes", "2023-10-01 08:00")]
    )
    page.open(tidings.start().url + "/?q=bridge")
    page.expect("#stories h3", title, "Ship strikes harbour bridge, which closes")
    page.expect("#stories summary", "3 copies")
    page.click("#stories summary")
    page.expect("#stories .copies .source", *SOURCES[1:])

    page.expect_part("#storylines li", "5 stories")
    page.click("#storylines .row")
    page.expect("#storylines summary", "3 copies")
    assert len(page.texts("#storylines h3")) == 2


def test_copies_are_counted_as_a_minimum_until_all_are_loaded(page, tidings):
    tidings.replay(story("Bridge closes", newsUrl=f"http://a.test/{i}") for i in range(20))
    page.open(tidings.start().url)
    page.expect("#stories summary", "At least 14 copies")
    page.click("#stories-panel .more")
    page.expect("#stories summary", "19 copies")


def test_a_daily_headline_is_no_copy(page, tidings):
    days = ("2023-10-01", "2023-10-02")
    tidings.replay(story("Briefing", day, newsUrl=f"http://a.test/{day}") for day in days)
    page.open(tidings.start().url)
    page.expect("#stories h3", "Briefing", "Briefing")


def test_counts_of_words_have_a_chart_but_no_stories(page, tidings):
    rows = "".join(
        f"2020010{day}\tCNN\t320\t{word}\t{day}\tNews\n"
        for day in (1, 2)
        for word in ("oil", "gas")
    )
    tidings.run("replay", "-", "--input=ngrams", input=rows)
    page.open(tidings.start().url + "/?q=oil&by=1d")
    wait_for(page.values, [[0.5, 0.5]])
    page.find("#chart").click()
    page.click("#unpoint")
    page.expect_part("#storylines-panel", "counts of words")


def test_tone_has_counts_over_time(page, site):
    page.open(site + "/?watch=acme&metric=tone&by=1d&range=all")
    page.expect("#tone-bars p span", "acme", "↑ 0 positive", "↓ 6 negative")
    (values,) = page.values()
    assert values[:-1] == [None] * (DAYS - 1) and values[-1] < 0
    bar = page.run("return document.querySelector('#tone-bars .negative').getBoundingClientRect()")
    left = page.find("#chart").rect["x"]
    point = left + page.chart(f"graph.toDomXCoord(picture.edges[{DAYS - 1}])")
    assert bar["height"] > 0 and bar["x"] + bar["width"] / 2 == pytest.approx(point, abs=2)
    page.find("#chart-frame").send_keys(Keys.END)
    page.expect_part("#tooltip", "6 negative, 0 positive of 6")


def test_a_story_shows_the_sentence_of_its_tone_or_that_it_has_none(page, tidings):
    sentence = "Acme collapses into bankruptcy after a terrible fraud."
    body = "Acme is based in the town. " + "The weather was mild on Monday. " * 12 + sentence
    foreign = story("Компания Acme открыла новый завод в городе", "2023-10-01 08:00:00")
    tidings.replay([story("A note on Monday", contentTxt_disp=body), foreign])
    (tidings.directory / "words").write_text(LEXICON)
    page.open(tidings.start("--lexicon=words").url + "/?q=acme&metric=tone")
    page.expect("#stories .sentence q", sentence)
    page.expect("#stories .no-tone", "No tone in this language")
    page.expect_part("#stories-summary", "1 in a language that has no tone")
    page.expect_part("#chart-panel .note", "no tone for 1 of 2")
    page.ask("завод")
    page.expect_part("#chart-note", "These stories have no tone")
    page.expect_part("#stories-summary", "They have no tone")


def test_a_click_on_a_source_filters_by_it(page, site):
    page.open(site + "/?watch=acme&by=1d&range=all&metric=count")
    page.click("#sources [title$=Post]")
    wait_for(page.values, [daily(0, 2)])
    page.expect("#stories .source", "Post", "Post")
    page.expect_part("#stories-summary", "2 of 56 stories")
    page.expect(
        "#chart-heading, #stories-heading", "Matching stories in Post", "Stories: acme in Post"
    )
    page.click("#filters button")
    wait_for(page.values, [daily(0, 6)])


def test_more_stories_are_shown_on_request(page, site):
    page.open(site + "/?q=rain")
    page.click("#stories-panel .more")
    page.expect("#stories h3", *[f"Rain report {239 - i}" for i in range(30)])


def test_a_trending_word_becomes_the_query(page, site):
    page.open(site)
    word = wait_for(lambda: page.texts("#trending .clip"))[0]
    assert word in BURST.lower()
    page.click("#trending button")
    page.expect_part("#stories-summary", "6 of 222 stories")
    assert word in page.find("#query").get_property("value")


def test_stories_and_queries_stay_text(page, tidings):
    markup = "<img hidden src=x onerror=window.ran=1>"
    source = f'{markup} "The” \\ Post'
    # Escaped, with a first attribute that has no value, the analyser takes this for prose.
    escaped = "&lt;img hidden src=x onerror=window.ran=1&gt;"
    links = ["javascript:window.ran=1", " JavaScript:window.ran=1", "data:text/html,x", "//x.test/"]
    safe = "https://example.com/?a=%22onclick=%22"
    fields = {"mediaSource": source, "contentTxt_disp": f"😀 {escaped} trap </p><script>ran=1"}
    urls = enumerate([*links, safe])
    tidings.replay(story(f"{markup} {i}", newsUrl=url, **fields) for i, url in urls)
    page.open(tidings.start(f'--watch=odd=trap OR "{markup}"').url)
    page.expect("#sources li", f"{source} 5")
    page.click("#sources button")
    page.ask(f'trap OR "{markup}"')
    page.expect("#legend .clip", f'trap OR "{markup}"')
    page.ask("trap")
    page.expect("#stories mark", *["trap"] * 5)
    assert all(markup in text for text in page.texts("#stories h3, #stories .snippet"))
    assert page.run("return [...document.querySelectorAll('main a')].map((a) => a.href)") == [safe]
    assert page.run("return document.querySelector('main img, main script') ?? window.ran") is None
