/* Prints each line of standard input as the tone model reads it: sentences divided by tabs, their
 * terms by spaces. A term that was spelled with a capital is marked with a leading ^. */
#include "index/tone/terms.h"

#include <stdio.h>
#include <stdlib.h>

static void print_terms(Vocabulary *vocabulary, Slice line)
{
    g_auto(Buffer) forms = {0};
    g_auto(Buffer) ends = {0};
    tone_read_text(vocabulary, line, &forms, &ends);
    const uint32_t *end = BUFFER_ITEMS(&ends, uint32_t);
    for (size_t i = 0; i < BUFFER_COUNT(&forms, uint32_t); i++) {
        if (i == *end) {
            putchar('\t');
            end++;
        } else if (i > 0) {
            putchar(' ');
        }
        uint32_t form = BUFFER_ITEMS(&forms, uint32_t)[i];
        if (g_ascii_isupper(vocabulary_spelling(vocabulary, form).data[0]))
            putchar('^');
        Slice term = tone_term(vocabulary, form);
        printf("%.*s", (int)term.length, term.data);
    }
    putchar('\n');
}

int main(void)
{
    g_autoptr(Vocabulary) vocabulary = vocabulary_new();
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) >= 0)
        print_terms(vocabulary, (Slice){line, strcspn(line, "\n")});
    free(line);
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
