/* The format of Microsoft Teams: an Adaptive Card. Its lines are made of TextRun elements, which
 * unlike a TextBlock do not read Markdown. */
#include "sink/webhook/payload.h"

enum {
    /* Teams takes 28 KB, which includes what it wraps around the card. */
    CARD_CAPACITY = 18000
};

/* Appends a run, unless the text is empty, and borrows it. */
static json_t *add_run(json_t *runs, const char *text)
{
    if (!*text)
        return NULL;
    /* Two braces would begin one of a card's date functions. */
    g_autoptr(GString) inert = g_string_new(text);
    g_string_replace(inert, "{", "{" ZERO_WIDTH_SPACE, 0);
    json_t *run = json_pack("{ss ss}", "type", "TextRun", "text", inert->str);
    json_array_append_new(runs, run);
    return run;
}

static json_t *teams_line(const MessageLine *line)
{
    json_t *runs = json_array();
    add_run(runs, line->style == LINE_ITEM ? BULLET : "");
    add_run(runs, line->before);
    json_t *subject = add_run(runs, line->subject);
    if (line->url)
        json_object_set_new(subject, "selectAction",
                            json_pack("{ss ss}", "type", "Action.OpenUrl", "url", line->url));
    else if (message_line_is_bold(line))
        json_object_set_new(subject, "weight", json_string("bolder"));
    add_run(runs, line->after);
    return json_pack("{ss ss so}", "type", "RichTextBlock", "spacing",
                     line->style == LINE_HEADING ? "medium" : "small", "inlines", runs);
}

static json_t *teams_body(json_t *lines, G_GNUC_UNUSED const MessageLine *opening,
                          G_GNUC_UNUSED const ChatMessage *message)
{
    json_t *card = json_pack(
        "{ss ss ss s{ss} sO}", "$schema", "http://adaptivecards.io/schemas/adaptive-card.json",
        "type", "AdaptiveCard", "version", "1.2", "msteams", "width", "Full", "body", lines);
    return json_pack("{ss s[{ss sn so}]}", "type", "message", "attachments", "contentType",
                     "application/vnd.microsoft.card.adaptive", "contentUrl", "content", card);
}

const PayloadFormat teams_payload = {"teams", teams_line, teams_body, CARD_CAPACITY};
