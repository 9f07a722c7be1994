"""Stand-ins for Slack, Discord and Teams, which hold a post to each service's documented rules.

A reader turns a body into what people would see: lines of text, and the links among them. It fails
if the service would refuse the body, or would act on markup other than bold and links.
"""

import html
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

SECRET = "s3cret"


@dataclass
class Shown:
    lines: list = field(default_factory=list)
    links: list = field(default_factory=list)
    bold: list = field(default_factory=list)

    def add_line(self, spans):
        """Each span is its text, its URL or None, and whether it is bold."""
        self.lines.append("".join(text for text, _, _ in spans).replace("\u200b", ""))
        self.bold += [text.replace("\u200b", "") for text, _, bold in spans if bold]
        for _, url, _ in spans:
            assert url is None or re.fullmatch(r"https?://[!-~]+", url), url
            self.links += [url] if url else []


def units(text):
    return len(text.encode("utf-16-le")) // 2


def read_mrkdwn(text, shown):
    assert 0 < units(text) <= 40000
    for line in text.split("\n"):
        spans = []
        for url, label, bold, plain in re.findall(
            r"<([^|>]+)\|([^>]+)>|\*([^*]+)\*|(.[^<*]*)", line
        ):
            words = label or bold or plain
            assert not re.search(r"[<>*~`]|\b_|_\b|@\w|\]\(|&(?!amp;|lt;|gt;)", words), words
            spans.append((html.unescape(words), url.replace("&amp;", "&") or None, bool(bold)))
        shown.add_line(spans)


def read_json(body, raw, shown):
    assert body["unfurl_links"] is False and len(body.keys() & {"alert", "digest"}) == 1
    read_mrkdwn(body["text"], shown)


def read_slack(body, raw, shown):
    assert body.keys() <= {"text", "blocks", "unfurl_links", "unfurl_media"}
    assert units(body["text"]) <= 4000 and len(body["blocks"]) <= 50
    assert len(json.dumps(body["blocks"], ensure_ascii=False, separators=(",", ":"))) <= 12000
    read_mrkdwn(body["text"], Shown())
    for block in body["blocks"]:
        assert block["type"] == "rich_text"
        for section in block["elements"]:
            assert section["type"] == "rich_text_section" and section["elements"]
            spans = []
            for each in section["elements"]:
                assert each["type"] == ("link" if "url" in each else "text") and each["text"]
                assert each.keys() <= {"type", "text", "url", "style"}
                spans.append((each["text"], each.get("url"), each.get("style") == {"bold": True}))
            shown.add_line(spans)


def unescape_markdown(text):
    unescaped = re.sub(r"\\\W|\\_", "", text)
    assert not re.search(r"[\\*`~|<>\[\]]|\b_|_\b|__|^\s*(#|[-+] |\d+\. )", unescaped), text
    return re.sub(r"\\(\W|_)", r"\1", text)


def read_markdown_line(line, shown):
    escaped = r"(?:\\.|[^\\*\[\]])+"
    spans = []
    pattern = rf"\[({escaped})\]\(([^()\s]+)\)|\*\*({escaped})\*\*|({escaped}|.)"
    for label, url, bold, plain in re.findall(pattern, line):
        spans.append((unescape_markdown(label or bold or plain), url or None, bool(bold)))
    shown.add_line(spans)


def read_discord(body, raw, shown):
    assert body.keys() <= {"content", "embeds", "allowed_mentions"}
    assert body["allowed_mentions"] == {"parse": []} and 0 < units(body["content"]) <= 2000
    descriptions = [embed["description"] for embed in body.get("embeds", [])]
    assert len(descriptions) <= 10 and sum(map(units, descriptions)) <= 6000
    assert all(0 < units(each) <= 4096 for each in descriptions)
    for line in "\n".join([body["content"], *descriptions]).split("\n"):
        assert not re.search(r"@everyone|@here|(?<![\\\d]):\w+:", line), line
        # Discord does not read escapes in the text of a link.
        assert not re.search(r"(?<!\\)\[[^\]]*\\", line), line
        read_markdown_line(line, shown)


def read_teams(body, raw, shown):
    assert len(raw) <= 28000 and body["type"] == "message"
    (attachment,) = body["attachments"]
    assert attachment["contentType"] == "application/vnd.microsoft.card.adaptive"
    card = attachment["content"]
    assert (card["type"], card["version"]) == ("AdaptiveCard", "1.2")
    assert "entities" not in card["msteams"]
    for block in card["body"]:
        assert block["type"] == "RichTextBlock" and block["inlines"]
        spans = []
        for run in block["inlines"]:
            action = run.get("selectAction", {"type": "Action.OpenUrl"})
            assert run["type"] == "TextRun" and action["type"] == "Action.OpenUrl"
            assert run["text"] and "{{" not in run["text"]
            spans.append((run["text"], action.get("url"), run.get("weight") == "bolder"))
        shown.add_line(spans)


READERS = {"json": read_json, "slack": read_slack, "discord": read_discord, "teams": read_teams}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        chat = self.server
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        status, headers, text = chat.take(self.path, self.headers, raw)
        self.send_response(status)
        for name, value in {"Content-Length": len(text), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


class Chat(ThreadingHTTPServer):
    """A webhook. It gives the `answers`, each a status, headers and a body, and then `status`.

    An answer of None accepts the post. While `responsive` is cleared, it answers nothing.
    """

    def __init__(self, format):
        super().__init__(("127.0.0.1", 0), Handler)
        self.format = format
        prefix = "" if format == "json" else f"{format}+"
        self.url = f"{prefix}http://127.0.0.1:{self.server_port}/hook/{SECRET}"
        self.answers, self.status = [], 200
        self.attempts, self.bodies, self.faults, self.shown = 0, [], [], Shown()
        self.responsive = threading.Event()
        self.responsive.set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def take(self, path, headers, raw):
        answer = self.answers.pop(0) if self.answers else None
        status = self.status
        self.attempts += 1
        self.responsive.wait()
        if answer or status != 200:
            return answer or (status, {}, f"Cannot POST {path}")
        try:
            assert headers["Content-Type"] == "application/json"
            assert path == f"/hook/{SECRET}" + "?wait=true" * (self.format == "discord")
            body = json.loads(raw)
            READERS[self.format](body, raw, self.shown)
        except (AssertionError, KeyError, ValueError) as fault:
            self.faults.append((repr(fault), raw))
            return 400, {}, "invalid_payload"
        self.bodies.append(body)
        return 200, {}, "ok"

    def handle_error(self, request, client_address):
        """A monitor that is killed leaves before its answer."""

    def watches(self):
        """The watches of the alerts that a `json` webhook has accepted."""
        return [body["alert"]["watch"] for body in self.bodies]


@pytest.fixture
def new_chat(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    chats = []

    def start(format="json"):
        chats.append(Chat(format))
        return chats[-1]

    yield start
    for chat in chats:
        chat.responsive.set()
        chat.shutdown()
        chat.server_close()
    assert [fault for chat in chats for fault in chat.faults] == []
