#include "api/commands/story_card.h"

#include "api/command/values.h"
#include "index/record.h"
#include "sink/render/paint.h"
#include "sink/render/visible.h"

#define INDENT "  "

static void append_painted(Buffer *out, bool colour, const char *paint, Slice text)
{
    text_paint(out, colour, paint);
    visible_append(text, SPACING_FLATTEN, out);
    text_paint(out, colour, PAINT_RESET);
}

static void append_line(Buffer *out, bool colour, const char *paint, Slice text)
{
    if (text.length == 0)
        return;
    text_append(out, INDENT);
    append_painted(out, colour, paint, text);
    text_append(out, "\n");
}

static void append_heading(const SearchHit *hit, GTimeZone *zone, bool colour, Buffer *out)
{
    char time[CALENDAR_TEXT_SIZE];
    Slice source = story_label(hit->segment, hit->story, slice_of(LABEL_SOURCE));
    append_painted(out, colour, PAINT_DIM, (Slice){time, calendar_format(hit->time, zone, time)});
    text_append(out, source.length ? INDENT : "");
    append_painted(out, colour, PAINT_CYAN, source);
    if (hit->tone != TONE_UNKNOWN) {
        g_autofree char *tone = g_strdup_printf(INDENT "tone %+.2f", tone_of(hit->tone, 1));
        const char *paint = hit->tone < -TONE_NEUTRAL_MAX  ? PAINT_RED
                            : hit->tone > TONE_NEUTRAL_MAX ? PAINT_GREEN
                                                           : PAINT_DIM;
        append_painted(out, colour, paint, slice_of(tone));
    }
    text_append(out, "\n");
}

static void append_snippet(const SearchHit *hit, bool colour, Buffer *out)
{
    if (hit->snippet.length == 0)
        return;
    const char *text = hit->snippet.data;
    size_t done = 0;
    text_append(out, INDENT);
    for (size_t i = 0; i < hit->highlight_count; i++) {
        Highlight match = hit->highlights[i];
        visible_append((Slice){text + done, match.begin - done}, SPACING_FLATTEN, out);
        text_append(out, colour ? PAINT_MATCH : "[");
        visible_append((Slice){text + match.begin, match.end - match.begin}, SPACING_FLATTEN, out);
        text_append(out, colour ? PAINT_RESET : "]");
        done = match.end;
    }
    visible_append((Slice){text + done, hit->snippet.length - done}, SPACING_FLATTEN, out);
    text_append(out, "\n");
}

/* The sentence is left out if the card would only repeat itself. */
static void append_sentence(const SearchHit *hit, Slice title, bool colour, Buffer *out)
{
    if (hit->sentence.length == 0 || slice_equal(title, hit->sentence) ||
        slice_equal(hit->snippet, hit->sentence))
        return;
    text_append(out, INDENT);
    append_painted(out, colour, PAINT_DIM, slice_of("tone from: "));
    visible_append(hit->sentence, SPACING_FLATTEN, out);
    text_append(out, "\n");
}

void story_card_append(StoryReader *reader, const SearchHit *hit, GTimeZone *zone, bool colour,
                       Buffer *out)
{
    g_auto(Buffer) title = {0};
    story_reader_text(reader, hit->segment, story_codes(hit->segment, hit->story).title, &title);
    append_heading(hit, zone, colour, out);
    if (!slice_equal(text_of(&title), hit->snippet))
        append_line(out, colour, PAINT_BOLD, text_of(&title));
    append_snippet(hit, colour, out);
    append_sentence(hit, text_of(&title), colour, out);
    append_line(out, colour, PAINT_DIM, story_reader_frame(reader, hit->segment, hit->story).url);
}
