/* Shows training what the scorer sees. It answers each line of standard input with one line.
 *
 *     tone_terms                    the hash of each piece
 *     tone_terms LANGUAGE WEIGHTS   the tokens, as read with that language's file of weights
 *
 * A token is five numbers: its sentence, its row and extra row, and the characters at which it
 * begins and ends. */
#include "index/text/analyser.h"
#include "index/tone/language.h"
#include "index/tone/outlet.h"
#include "index/tone/piece_cache.h"
#include "index/tone/tokens.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    const ToneModel *model;
    Language language;
    PieceCache *cache;
} Reader;

static void print_hashes(const PlainText *plain)
{
    g_autoptr(GString) scratch = g_string_new(NULL);
    for (size_t i = 0; i < plain->story.count; i++)
        printf("%" PRIu64 " ", piece_hash(plain_text_spelling(plain, i), plain->flags[i], scratch));
}

static void print_tokens(const Reader *reader, const PlainText *plain, const char *line)
{
    piece_cache_use_text(reader->cache, plain);
    const char *counted = line;
    long characters = 0;
    for (size_t number = 0; number < plain->sentence_count; number++) {
        ToneSpan sentence = plain_text_sentence(plain, number);
        Piece items[LIMIT_TONE_PIECES];
        Pieces pieces = {items, MIN(sentence.end - sentence.begin, LIMIT_TONE_PIECES)};
        piece_cache_look_up(reader->cache, plain->story.forms + sentence.begin, pieces.count,
                            items);
        pieces.count = outlet_trim(reader->model, pieces);
        ToneTokens tokens;
        tokens_read(reader->model, reader->language, pieces, &tokens);
        for (const ToneToken *token = tokens.items; token < tokens.items + tokens.count; token++) {
            const char *begin = plain_text_spelling(plain, sentence.begin + token->begin).data;
            Slice last = plain_text_spelling(plain, sentence.begin + token->end - 1);
            characters += g_utf8_pointer_to_offset(counted, begin);
            counted = begin;
            printf("%zu %d %d %ld %ld ", number, token->row, token->extra_row, characters,
                   characters + g_utf8_pointer_to_offset(begin, last.data + last.length));
        }
    }
}

/* `reader` is NULL to print hashes. */
static int answer_lines(const Reader *reader)
{
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) >= 0) {
        g_auto(PlainText) plain = plain_text_read((Slice){line, strcspn(line, "\n")});
        if (reader)
            print_tokens(reader, &plain, line);
        else
            print_hashes(&plain);
        putchar('\n');
    }
    free(line);
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int count, char **arguments)
{
    if (count < 3)
        return answer_lines(NULL);
    g_autofree char *weights = NULL;
    g_autoptr(GError) error = NULL;
    if (!g_file_get_contents(arguments[2], &weights, NULL, &error)) {
        g_printerr("%s\n", error->message);
        return EXIT_FAILURE;
    }
    g_autoptr(ToneModel) model = tone_model_new(NULL, NULL);
    Language language = g_str_equal(arguments[1], "chinese") ? LANGUAGE_CHINESE : LANGUAGE_ENGLISH;
    model->weights[language] = (const void *)weights;
    Reader reader = {model, language, piece_cache_new(model)};
    int status = answer_lines(&reader);
    piece_cache_free(reader.cache);
    return status;
}
