"""A naive matcher that explains why two engines count an hour differently.

Each engine is modelled by how it turns a story into tokens. A difference is explained only if
both engines' counts equal their models' counts; its cause is the rule that changed the verdict.
"""

import html
import re
import string
import subprocess
import unicodedata
from collections.abc import Callable
from functools import cache

from corpora import BODY, IDEOGRAPHS, SOURCE, TITLE, Story

# Stands where no phrase and no NEAR may cross.
BARRIER = " |" * 8 + " "
PLAIN_TOKEN = re.compile(rf"[{IDEOGRAPHS}]|[^\W_{IDEOGRAPHS}]+")
EMOJI = "\u2600-\u27bf\U0001f300-\U0001faff"
# Thai, Lao, Myanmar, Khmer, kana, Bopomofo, Yi and Hangul.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u318e\ua000-\ua48c\uac00-\ud7a3"
ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
MARKUP = re.compile(
    r"<(script|style|head|noscript|r[pt]|template)\b.*?</\1>|<!--.*?-->|\[\+\d+ chars\]"
    r"|<(audio|iframe|svg|video)\b.*?</\2>|<(?:/\w+|div|h[1-6]|li|[ou]l|p|t[dhr]|table|tbody)…"
    r"|</?(?P<name>[a-zA-Z][\w:-]*)(?P<attributes>[\s/][^<>]*)?>"
    r"|<[a-zA-Z][^<>]*\w=[\"'][^<>]*$",  # a tag that the feed has cut off
    re.DOTALL | re.IGNORECASE,
)
INLINE_ELEMENTS = re.compile(
    "a|abbr|acronym|b|bd[io]|big|cite|code|del|dfn|em|font|i|ins|kbd|label|mark|nobr|o:p|ruby|s"
    "|samp|small|span|strike|strong|su[bp]|time|tt|u|var|wbr"
)
OTHER_ELEMENTS = re.compile(
    "article|blockquote|br|center|d[dlt]|div|figcaption|figure|h[1-6r]|iframe|img|li|[ou]l|p|pre"
    "|section|t[dhr]|table|tbody"
)
NUMBER = re.compile(r"(?:\d+|(?<![^ $(+-])(?=\.\d))(?:[.．٫٬]\d+|,\d{1,3}(?!\d)|(?<=\b0),\d+)+")
DATE = re.compile(r"\d\d?\.\d\d?\.\d{4}|\d{4}\.\d\d?\.\d\d?")
# Cyrillic io, and the Arabic and Persian forms of alef, yeh, kaf and heh.
LETTER_VARIANTS = (
    "\u0451\u0671\u0649\u06cc\u06a9\u0629\u06c1\u06c3\u06d5",
    "\u0435\u0627\u064a\u064a\u0643\u0647\u0647\u0647\u0647",
)
REGIONAL_HAN = (
    "傚勦啣峯嶽彫揹擧敎枱枴梱滙濛牀牴犛甦痺瘉矇硃繙衞鉅鞦韆麪苎",
    "效剿衔峰岳雕背举教台拐捆汇蒙床抵牦苏痹愈蒙朱翻卫巨秋千面苎",
)


def tokens(story: Story, split: Callable[[str], list[str]]) -> str:
    """The tokens of title and body, with a space on either side of each."""
    return f" {BARRIER.join(' '.join(split(story[field])) for field in (TITLE, BODY))} "


def split_plainly(text: str) -> list[str]:
    """As the Tantivy and Lucene peers do."""
    return PLAIN_TOKEN.findall(text.lower())


def split_by_non_alpha(text: str) -> list[str]:
    """As ClickHouse does: whatever is not ASCII is a letter, curly quotes included."""
    return re.findall("[0-9a-z\x80-\U0010ffff]+", text.translate(ASCII_LOWER))


def split_ascii_cjk(text: str) -> list[str]:
    """As ClickHouse does for Chinese: whatever is not ASCII is a token."""
    return re.findall("[0-9a-z]+|[^\x00-\x7f]", text.translate(ASCII_LOWER))


def in_both_fields(change: Callable[[str], str]) -> Callable[[Story], Story]:
    return lambda story: story | {field: change(story[field]) for field in (TITLE, BODY)}


def outlet(name: str) -> str:
    """What `The Hindu`, `hindu.com` and `Hindu News` have in common."""
    name = re.sub(r"(?i)^(www\.(?=.))?(the(?=.))?", "", name.rstrip(" "))
    name = re.sub(r"(?<=.)(\.[a-z]{2,4})+$", "", name)
    return re.sub(r"(?<=.)news$", "", re.sub("[^0-9a-z\x80-\U0010ffff]", "", name.lower()))


def hide_source(story: Story) -> Story:
    title = story[TITLE]
    for separator in reversed(list(re.finditer(" [-|–—] ", title))):
        if story[SOURCE] and outlet(title[separator.end() :]) == outlet(story[SOURCE]):
            title = title[: separator.start()]
    return story | {TITLE: title}


def hide_markup(text: str) -> str:
    def shown(markup: re.Match[str]) -> str:
        name, attributes = (markup["name"] or "").lower(), markup["attributes"] or ""
        if not name:
            return "" if markup[1] or markup[0].startswith("<!--") else " "
        inline = INLINE_ELEMENTS.fullmatch(name)
        known = inline or OTHER_ELEMENTS.fullmatch(name) or markup[0].startswith("</")
        if "=" not in attributes and (attributes.strip("/ \n") or not known):
            return markup[0]
        is_link = markup.string.startswith("<a ", markup.end())
        is_footnote = markup[0].startswith("<sup") and (attributes or is_link)
        return "" if inline and not is_footnote else " "

    unescaped = re.sub(
        r"&(?:amp;|#0*38;)*(#?\w+;|nbsp\b)", lambda e: html.unescape(f"&{e[1]}"), text
    )
    return MARKUP.sub(shown, unescaped)


def join_numbers(text: str) -> str:
    """The benchmark's queries hold no digits, so any one word will do for a number."""
    return NUMBER.sub(lambda number: number[0] if DATE.fullmatch(number[0]) else "0", text)


def split_unspaced(text: str) -> str:
    """`정복be` holds the word `be`."""
    return re.sub(rf"(?!\d)[{UNSPACED}]", r" \g<0> ", text)


def fold(text: str) -> str:
    def fold_word(word: re.Match[str]) -> str:
        folded = unicodedata.normalize("NFKD", word[0]).casefold()
        return re.sub("(?<=[a-z])[\u0300-\u036f]+", "", folded)

    text = re.sub("[\u02bb\u02bc]", "'", text)
    visible = re.sub("[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2064\ufeff]", "", text)
    return re.sub(r"[\w\u0300-\u036f]+", fold_word, visible) if not text.isascii() else text


@cache
def transliterations() -> dict[int, str]:
    """ICU's plain Latin letters and simplified Chinese characters."""
    characters = [chr(c) for c in (*range(0xC0, 0x2B0), *range(0x3400, 0xA000))]
    command = ["uconv", "-f", "UTF-8", "-t", "UTF-8", "-x"]
    # ICU would take a filter on the first rule for a filter on all of them.
    rules = "::Null; ::[:Ll:] Latin-ASCII; ::Traditional-Simplified;"
    output = subprocess.check_output([*command, rules], input="\n".join(characters).encode())
    icu = zip(characters, output.decode().split("\n"), strict=True)
    regional = zip(*REGIONAL_HAN, strict=True)
    pairs = [*icu, *regional, *zip(*LETTER_VARIANTS, strict=True)]
    return {ord(old): new.lower() for old, new in pairs}


def fold_variants(text: str) -> str:
    if text.isascii():
        return text
    unmarked = re.sub("[\u0640\u064b-\u065f\u0670]", "", text)
    return unicodedata.normalize("NFC", unmarked).translate(transliterations())


def count_emoji(text: str) -> str:
    return re.sub(f"[{EMOJI}]", " 0 ", text)


def break_at_punctuation(text: str) -> str:
    return re.sub(rf"(?<=[{IDEOGRAPHS}])[\W_]+(?=[{IDEOGRAPHS}])", " 0 ", text)


# What Tidings does beyond splitting plainly, in order.
RULES: dict[str, Callable[[Story], Story]] = {
    "Tidings hides a title's trailing source name": hide_source,
    "Tidings hides HTML and `[+N chars]`": in_both_fields(hide_markup),
    "Tidings takes a number such as 2.5 for one word": in_both_fields(join_numbers),
    "Tidings takes a Korean, Japanese or Thai character for a word": in_both_fields(split_unspaced),
    "Tidings folds accents, width and invisible characters": in_both_fields(fold),
    "Tidings folds variant letters and traditional characters": in_both_fields(fold_variants),
    "Tidings counts an emoji as a word": in_both_fields(count_emoji),
    "Tidings ends a Chinese string at a gap": in_both_fields(break_at_punctuation),
}


def tidings_views(story: Story) -> list[str]:
    """The story's tokens under none of the rules, then under one more each time."""
    views = [tokens(story, split_plainly)]
    for rule in RULES.values():
        changed = rule(story)
        views.append(views[-1] if changed == story else tokens(changed, split_plainly))
        story = changed
    return views
