#include "tests/support/random_text.h"

char *random_text(GRand *random, int fragments_max)
{
    static const char *const fragments[] = {
        " ",
        " ",
        " ",
        " ",
        "  ",
        "\n",
        "\t",
        ". ",
        ", ",
        "\"",
        "\\",
        "\x01",
        "-",
        "&",
        "<",
        ">",
        "[",
        "the",
        "The",
        "THE",
        "oil",
        "a",
        "7",
        "Mr",
        "internationalisation",
        "Erdoğan",
        "e\u0301",
        "\u0301",
        "\u00ad",
        "\u200d",
        "’",
        "—",
        "。",
        "特",
        "斯",
        "한",
        "\u1112\u1161",
        "ก",
        "\u0e49",
        "Москва",
        "مُحَمَّد",
        "👍",
        "🏽",
        "🇺",
        "🇸",
        "½",
        "&amp;",
        "&eacute;",
        "&#x4e2d;",
        "&nbsp;",
        "<p>",
        "<a href=\"bank\">",
        "<!--",
        "-->",
        "[+12 chars]",
        " - Wire",
    };
    GString *text = g_string_new(NULL);
    for (int left = g_rand_int_range(random, 0, fragments_max + 1); left > 0; left--) {
        if (g_rand_int_range(random, 0, 10) == 0)
            g_string_append_printf(text, " w%d ", g_rand_int_range(random, 0, 100000));
        g_string_append(text, fragments[g_rand_int_range(random, 0, G_N_ELEMENTS(fragments))]);
    }
    return g_string_free(text, FALSE);
}
