"""Cuts the unlabelled news into sentences, each with the hash by which a label refers to it."""

import hashlib
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import zstandard

ARCHIVES = {"english": ("headlines", "articles"), "chinese": ("chinese",)}
HELD_OUT_STORIES = 25  # One story in this many is never trained on.

# The labels refer to sentences as these patterns cut them, so a change here orphans labels.
OUTLET = re.compile(r"\s+[-|\u2013\u2014]\s+[^-|\u2013\u2014]{2,40}$")
ENGLISH_BREAK = re.compile(
    r"\s*\n\s*|(?:(?<=[a-z0-9]{3}[.?!])|(?<=[.?!][\"\u201d]))"
    r"(?<!Sen\.)(?<!Rep\.)(?<!Gov\.)(?<!Gen\.)(?<!Mrs\.)(?<!Inc\.)(?<!Corp\.)\s+(?=[A-Z\"\u201c])"
)
CHINESE_BREAK = re.compile(r"\s*\n\s*|(?<=[\u3002\uff01\uff1f])")
CHINESE_DATELINE = re.compile(r"^\w+消息\s*[\uff08(]\w+[)\uff09]\s*[\uff1a:]")
ENGLISH_WORDS = range(4, 51)
CHINESE_CHARACTERS = range(8, 81)


@dataclass(frozen=True)
class Sentence:
    text: str
    archive: str
    section: str
    is_title: bool
    is_held_out: bool


def reference(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def cut(title: str, body: str, language: str) -> Iterator[tuple[str, bool]]:
    """Each sentence of a usable length, and whether it is the title."""
    if language == "chinese":
        parts = [title, *CHINESE_BREAK.split(CHINESE_DATELINE.sub("", body))]
    else:
        parts = [OUTLET.sub("", title), *ENGLISH_BREAK.split(body)]
    for number, part in enumerate(parts):
        words = part.split()
        text = " ".join(words)
        if language == "chinese":
            usable = len(text) in CHINESE_CHARACTERS
        else:
            usable = len(words) in ENGLISH_WORDS
        if usable:
            yield text, number == 0


def read_sentences(data: Path, language: str) -> dict[str, Sentence]:
    """The distinct sentences, by reference. One that any held-out story has is held out."""
    found: dict[str, Sentence] = {}
    for archive in ARCHIVES[language]:
        with (data / "news" / f"{archive}.jsonl.zst").open("rb") as file:
            for line in io.TextIOWrapper(zstandard.ZstdDecompressor().stream_reader(file), "utf-8"):
                story = json.loads(line)
                title, body = story.get("title") or "", story.get("contentTxt_disp") or ""
                section = story.get("industryName") or ""
                held_out = int(reference(OUTLET.sub("", title)), 16) % HELD_OUT_STORIES == 0
                for text, is_title in cut(title, body, language):
                    key = reference(text)
                    if held_out or key not in found:
                        found[key] = Sentence(text, archive, section, is_title, held_out)
    return found
