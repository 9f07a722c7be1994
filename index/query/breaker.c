#include "index/query/breaker.h"

#include <glib.h>
#include <unicode/ubrk.h>

struct Breaker {
    UBreakIterator *iterator;
    UText *text;
    size_t length;
};

Breaker *breaker_new(void)
{
    UErrorCode status = U_ZERO_ERROR;
    UBreakIterator *iterator = ubrk_open(UBRK_WORD, "", NULL, 0, &status);
    if (U_FAILURE(status))
        return NULL;
    Breaker *breaker = g_new0(Breaker, 1);
    breaker->iterator = iterator;
    return breaker;
}

void breaker_free(Breaker *breaker)
{
    ubrk_close(breaker->iterator);
    utext_close(breaker->text);
    g_free(breaker);
}

void breaker_start(Breaker *breaker, Slice text)
{
    UErrorCode status = U_ZERO_ERROR;
    breaker->length = text.length;
    breaker->text = utext_openUTF8(breaker->text, text.data, (int64_t)text.length, &status);
    ubrk_setUText(breaker->iterator, breaker->text, &status);
}

size_t breaker_next(Breaker *breaker)
{
    int32_t end = ubrk_next(breaker->iterator);
    return end == UBRK_DONE ? breaker->length : (size_t)end;
}
