#include "window/watch/list.h"

#include "base/error.h"
#include "tests/support/testing.h"

/* `pattern` matches the watches, or the error. */
static void check(const char *file, const char *pattern)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) watches = watch_import(file, strlen(file), &error);
    g_autoptr(GString) found = g_string_new(error ? error->message : "");
    for (guint i = 0; watches && i < watches->len; i++) {
        const Watch *watch = watches->pdata[i];
        g_string_append_printf(found, "[%s|%s%s%s]", watch->name, watch->query,
                               watch->where ? "|" : "", watch->where ? watch->where : "");
    }
    if (!g_pattern_match_simple(pattern, found->str))
        fail_msg("%s\ngave\n%s\nand not\n%s", file, found->str, pattern);
}

static void every_way_of_saving_gives_the_same_watches(NO_STATE)
{
    const char *const files[] = {
        "oil=oil OR crude\nrates=\"rate cut\" OR inflation\nus==US",
        "oil\toil OR crude\nrates\t\"rate cut\" OR inflation\nus\t=US",
        "\"oil\"\t\"oil OR crude\"\nrates\t\"\"\"rate cut\"\" OR inflation\"\nus\t'=US\n",
        "oil,oil OR crude\nrates,\"\"\"rate cut\"\" OR inflation\"\nus,=US\n",
        "oil, oil OR crude\nrates, \"rate cut\" OR inflation\nus, =US\n",
        "\xEF\xBB\xBFsep=;\r\nName;Query;\r\noil;oil\u00a0OR crude;\r\n;;\r\nrates;\"\"\"rate "
        "cut\"\" OR inflation\";\r\nus;=US;\r\n",
        "My watches,,\n,,\nnotes,Search query,Watch name\n\"two\nlines\",oil OR "
        "crude,oil\n,\"\"\"rate cut\"\" OR inflation\",rates\n"
        "notes,Search query,Watch name\nx=y,=US,us",
        "\"name\",\"query\"\r\"oil\",\"oil OR crude\"\r\"rates\",\"\"\"rate cut\"\" OR "
        "inflation\"\r\"us\",\"=US\"\r",
        ",oil,\"oil OR\ncrude\"\n,rates,\"\"\"rate cut\"\" OR inflation\"\n,us,=US",
        "oil=oil OR crude\n\"rates=\"\"rate cut\"\" OR inflation\"\nus==US",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        check(files[i], "[oil|oil OR crude][rates|\"rate cut\" OR inflation][us|=US]");
}

static void typed_quotes_make_a_phrase(NO_STATE)
{
    check("rates\t\"rate cut\"\tsource:\"Le Monde\"", "[rates|\"rate cut\"|source:\"Le Monde\"]");
    check("name\tquery\nrates\t\"rate cut\"\nacme\t\"Acme, Inc\"",
          "[rates|\"rate cut\"][acme|\"Acme, Inc\"]");
    check("\"oil\"\t\"oil gas\"\nrates\t\"rate cut\"\nb\t\"\"\"a b\"\"\"",
          "[oil|oil gas][rates|\"rate cut\"][b|\"a b\"]");
    check("a\t\"x y\" OR \"z\"", "[a|\"x y\" OR \"z\"]");
    check("a\t\"x y\nb\tz\"", "[a|\"x y][b|z\"]");
}

static void a_name_may_hold_a_separator(NO_STATE)
{
    check("Acme, Inc=acme", "[Acme, Inc|acme]");
    check("Acme, Inc = acme", "[Acme, Inc|acme]");
    check("Acme, Inc;acme\nb;gas", "[Acme, Inc|acme][b|gas]");
    check("\"Acme, Inc\",acme,lang:en", "[Acme, Inc|acme|lang:en]");
}

static void a_header_needs_only_one_known_heading(NO_STATE)
{
    const char *const headers[] = {"Client,Query", "Name,Definition", "Имя,Запрос", "id,q",
                                   "主题,检索式"};
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++) {
        g_autofree char *file = g_strconcat(headers[i], "\na,oil", NULL);
        check(file, "[a|oil]");
    }
    check("google,search\nsql,query", "[google|search][sql|query]");
}

static void typed_lists_may_be_lined_up(NO_STATE)
{
    check("a\t\t\toil\nlonger\tgas", "[a|oil][longer|gas]");
    check("| name | query |\n|---|---|\n| a | oil |", "[a|oil]");
    check("[EU] gas=gas", "[[EU] gas|gas]");
}

static void what_is_ambiguous_is_refused_with_its_line_and_the_fix(NO_STATE)
{
    check("a,oil\nrates,\"rate cut\"", "line 2: *\"\"\"rate cut\"\"\"");
    check("a=b\noil\t\"oil OR crude\"", "line 2: *remove them*");
    check("Acme, Inc;acme", "line 1: *header*");
    check("a,oil, gas", "line 1: *in quotes*");
    check("a\toil\tchecked", "line 1: *header*");
    check("oil OR crude\ta", "line 1: *header*");
    check("name,query\na,oil,gas", "line 2: *in quotes*");
    check("name,query\na,", "line 2: *no query");
    check("name,query\nus,#NAME?", "line 2: *formula*");
    check("name,query\nus,Err:509", "line 2: *formula*");
    check("name,query,source\na,oil,\nb,gas,AP", "line 3: 'AP' *where*");
    check("a\t\tsource:AP", "line 1: *no query");
    check("a,oil\nname,query\nb,gas", "line 1: *above the header*");
    check("a=oil\nAcme, Inc", "line 2: *NAME=QUERY*");
}

/* `pattern` matches the first watch's settings, or the error. */
static void check_alerting(const char *file, const char *pattern)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) watches = watch_import(file, strlen(file), &error);
    json_auto_t *settings = json_object();
    if (watches)
        alerting_to_json(&((const Watch *)watches->pdata[0])->alerting, settings);
    g_autofree char *found = error ? g_strdup(error->message) : json_dumps(settings, JSON_COMPACT);
    if (!g_pattern_match_simple(pattern, g_strdelimit(found, "\"", '\'')))
        fail_msg("%s\ngave\n%s\nand not\n%s", file, found, pattern);
}

static void a_watch_has_its_own_alerts(NO_STATE)
{
    const char *const usual = "{'alert':['spike','tone'],'sensitivity':null,'notify':null}";
    check_alerting("a=oil", usual);
    check_alerting("a,oil", usual);
    check_alerting("alert,query\nevery,oil", usual);
    check_alerting("name,query,alert,sensitivity,notify\na,oil,,,", usual);
    const char *const own = "{'alert':['tone','every'],'sensitivity':'1.5','notify':['pr','risk']}";
    check_alerting("Notify,Name,Query,Alert,Sensitivity\n\"pr, risk\",a,oil,Every tone,1.5", own);
    check_alerting("{\"name\":\"a\",\"query\":\"oil\",\"alert\":[\"every\",\"tone\"],"
                   "\"sensitivity\":1.5,\"notify\":\"pr,risk,pr\"}",
                   own);
    check_alerting("name,query,alert\na,oil,none", "{'alert':['none'],*");

    check_alerting("name,query,alert\na,oil,yes", "line 2: --alert is *not 'yes'");
    check_alerting("name,query,alert\na,oil,none tone", "line 2: *with another rule");
    check_alerting("name,query,sensitivity\na,oil,11", "line 2: --sensitivity is *");
    check_alerting("name,query,notify\na,oil,https://example.com/a",
                   "line 2: --notify: *NAME=URL`");
    check_alerting("[{\"name\":\"a\",\"query\":\"oil\",\"alert\":true}]", "entry 1: `alert` is *");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_of_saving_gives_the_same_watches),
        cmocka_unit_test(typed_quotes_make_a_phrase),
        cmocka_unit_test(a_name_may_hold_a_separator),
        cmocka_unit_test(a_header_needs_only_one_known_heading),
        cmocka_unit_test(typed_lists_may_be_lined_up),
        cmocka_unit_test(what_is_ambiguous_is_refused_with_its_line_and_the_fix),
        cmocka_unit_test(a_watch_has_its_own_alerts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
