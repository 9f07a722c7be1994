/* Parses watches from the --watch option and from the files of `watch import`. */
#include "window/watch/list.h"

#include "base/error.h"
#include "base/scan.h"
#include "base/sheet.h"

#define QUOTE_QUERY "put a query that holds the separator in quotes"
#define ADD_HEADER "start the file with a header, such as name,query,where"

/* How a file's rows are laid out. */
typedef struct {
    SheetHeader header;
    size_t first_line; /* the first that has content */
    char separator;    /* of a file without tabs, or 0 if its lines are NAME=QUERY */
    size_t name;       /* the columns, if there is a header */
    size_t query;
    size_t where;
    size_t rules;
    size_t sensitivity;
    size_t notify;
    size_t limit; /* a column such as `source`, which seems to narrow a watch but is not read */
    bool quotes_every_text; /* the header is in quotes, so every cell is */
    bool doubles_quotes;    /* some cell shows that the writer quotes as CSV does */
} WatchTable;

Watch *watch_from_option(const char *option, const char *where, GError **error)
{
    const char *equals = strchr(option, '=');
    if (!equals) {
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                    "'%s' is not NAME=QUERY; write, for example, oil='oil OR crude'", option);
        return NULL;
    }
    g_autofree char *name = g_strndup(option, (size_t)(equals - option));
    g_autofree char *query = g_strdup(equals + 1);
    return watch_new(g_strstrip(name), g_strstrip(query), where);
}

static Watch *from_object(const char *line, GError **error)
{
    json_error_t fault;
    json_auto_t *object = json_loads(line, 0, &fault);
    if (!object)
        g_set_error_literal(error, TIDINGS_ERROR, ERROR_USAGE, fault.text);
    return object ? watch_from_json(object, error) : NULL;
}

static void find_alerting_columns(const SheetRow *header, WatchTable *table)
{
    table->rules = sheet_column_named(header, (const char *const[]){"alert", NULL});
    /* In a table that has no other column of names, `alert` is the watch's name. */
    if (table->rules == table->name)
        table->rules = SHEET_NO_COLUMN;
    table->sensitivity = sheet_column_named(header, (const char *const[]){"sensitivity", NULL});
    table->notify = sheet_column_named(header, (const char *const[]){"notify", NULL});
}

static bool read_alerting(const WatchTable *table, const SheetRow *row, Alerting *alerting,
                          GError **error)
{
    const char *const rules[] = {sheet_cell(row, table->rules).text, NULL};
    const char *const notify[] = {sheet_cell(row, table->notify).text, NULL};
    return !table->header.separator ||
           alerting_parse(alerting, rules, sheet_cell(row, table->sensitivity).text, notify, error);
}

static bool is_header(const SheetRow *row, void *context)
{
    /* These are unlikely to be a watch's name or query, so either one shows a header. */
    static const char *const sure_names[] = {"name", "names", "watchname", "nom",      "nombre",
                                             "nome", "naam",  "имя",       "название", "名称",
                                             "名稱", "名前",  "이름",      NULL};
    static const char *const sure_queries[] = {
        "query",        "queries",  "searchquery", "searchstring", "searchterm",  "searchterms",
        "booleanquery", "keywords", "abfrage",     "suchanfrage",  "suchbegriff", "suchbegriffe",
        "requête",      "consulta", "запрос",      "查询",         "查詢",        "检索式",
        "关键词",       "關鍵詞",   "クエリ",      "검색어",       NULL};
    static const char *const names[] = {"watch", "label", "title",  "topic", "brand", "company",
                                        "alert", "id",    "ticker", "主题",  NULL};
    static const char *const queries[] = {"q",          "search",  "keyword", "terms",
                                          "expression", "boolean", NULL};
    static const char *const filters[] = {"where", "filter", "filters", "筛选", NULL};
    WatchTable *table = context;
    size_t name = sheet_column_named(row, sure_names);
    size_t query = sheet_column_named(row, sure_queries);
    table->name = name != SHEET_NO_COLUMN ? name : sheet_column_named(row, names);
    table->query = query != SHEET_NO_COLUMN ? query : sheet_column_named(row, queries);
    table->where = sheet_column_named(row, filters);
    if (row->after.line == table->first_line + 1) {
        if (table->query == SHEET_NO_COLUMN && name == row->first && sheet_row_width(row) == 2)
            table->query = name + 1;
        if (table->name == SHEET_NO_COLUMN && query == row->first + 1)
            table->name = row->first;
    }
    bool found = table->name != SHEET_NO_COLUMN && table->query != SHEET_NO_COLUMN;
    table->quotes_every_text = found && sheet_cell(row, table->query).quoted;
    static const char *const limits[] = {"source", "sources", "lang", "language", "exclude", NULL};
    table->limit = found ? sheet_column_named(row, limits) : SHEET_NO_COLUMN;
    find_alerting_columns(row, table);
    return found;
}

/* Whether the line is NAME=QUERY. A name may hold a comma, so `Acme, Inc=acme` is; but in `us,=US`
 * the sign starts a word of the query. */
static bool is_assignment(Slice line)
{
    const char *end = slice_end(line);
    const char *sign = scan_for(line.data, end, '=', '\t', '\t');
    if (sign == end || *sign != '=' || line.data[0] == '"')
        return false;
    if (scan_for(line.data, sign, ',', ';', '|') == sign)
        return true;
    return !strchr(",;| (\":-'", sign[-1]) || sign + 1 == end || sign[1] == ' ';
}

static bool has_tab(Slice line)
{
    return memchr(line.data, '\t', line.length) != NULL;
}

/* Whether every row has a name and a query when it is split at `separator`, and no quote is split
 * from its partner. */
static bool splits_every_row(Sheet sheet, char separator)
{
    for (Slice line; sheet_peek(&sheet, &line);) {
        g_auto(SheetRow) row = sheet_row(&sheet, separator);
        if (sheet_row_width(&row) < 2 || is_assignment(line))
            return false;
        for (size_t i = 0; i < row.cells->len; i++) {
            SheetCell cell = sheet_cell(&row, i);
            size_t quotes = 0;
            for (const char *at = cell.text; *at && !cell.quoted; at++)
                quotes += *at == '"';
            if (quotes % 2)
                return false;
        }
        sheet = row.after;
    }
    return true;
}

/* Without a header, the separator is the only one that fits every row. */
static bool choose_separator(Sheet sheet, WatchTable *table, GError **error)
{
    Slice line;
    if (!sheet_peek(&sheet, &line) || has_tab(line) || line.data[0] == '{')
        return true;
    for (const char *separator = ",;"; *separator; separator++) {
        if (!splits_every_row(sheet, *separator))
            continue;
        if (table->separator)
            return FAIL(
                error, ERROR_USAGE,
                "line %zu: either its comma or its semicolon could end the name; " ADD_HEADER,
                sheet.line);
        table->separator = *separator;
    }
    return true;
}

static bool some_cell_doubles_quotes(Sheet sheet, char separator)
{
    for (Slice line; sheet_peek(&sheet, &line);) {
        g_auto(SheetRow) row = sheet_row(&sheet, separator);
        for (size_t i = 0; i < row.cells->len; i++)
            if (sheet_cell(&row, i).quoted && strchr(sheet_cell(&row, i).text, '"'))
                return true;
        sheet = row.after;
    }
    return false;
}

static bool has_operators(const char *query)
{
    return strstr(query, " OR ") || strstr(query, " AND ") || strstr(query, " NOT ") ||
           strstr(query, " NEAR");
}

/* Returns the query in a cell. Its quotes are either a spreadsheet's, or a person's around a
 * phrase. A spreadsheet quotes every text, or else only one with a quote, a separator or a line
 * end. */
static char *read_query(const WatchTable *table, char separator, SheetCell name, SheetCell cell,
                        GError **error)
{
    bool has_line_end = strchr(cell.text, '\n');
    char *text = g_strdelimit(cell.text, "\n", ' ');
    bool quotes_all =
        table->quotes_every_text || (name.quoted && !strpbrk(name.text, ROW_SEPARATORS "\""));
    if (!cell.quoted || !*text || quotes_all || has_line_end || strchr(text, '"') ||
        strchr(text, separator))
        return g_strdup(text);
    if ((table->doubles_quotes || name.quoted) && (separator != '\t' || strpbrk(text, ",;")))
        return g_strdup(text);
    if (separator == '\t' && !has_operators(text))
        return g_strconcat("\"", text, "\"", NULL);
    if (name.quoted || (separator != '\t' && (has_operators(text) || !strchr(text, ' '))))
        return g_strdup(text);
    g_set_error(error, TIDINGS_ERROR, ERROR_USAGE,
                "the quotes of \"%s\" could be a spreadsheet's or a phrase's; remove them, or for "
                "the phrase write \"\"\"%s\"\"\"",
                text, text);
    return NULL;
}

/* Without a header, a third cell could be a note or the rest of the query, and the first two could
 * be in the other order. */
static bool check_unnamed_columns(const WatchTable *table, const SheetRow *row, GError **error)
{
    const char *name = sheet_cell(row, row->first).text;
    const char *query = sheet_cell(row, table->query).text;
    const char *where = sheet_cell(row, table->where).text;
    if (has_operators(name) && !has_operators(query))
        return FAIL(error, ERROR_USAGE,
                    "'%s' looks like the query, but is in the name's place; " ADD_HEADER, name);
    bool is_filter = !*where || strpbrk(where, ":(\"=") || has_operators(where);
    return (row->cells->len <= table->where + 1 && is_filter) ||
           FAIL(error, ERROR_USAGE,
                "what follows the query may not be a filter; " QUOTE_QUERY ", or " ADD_HEADER);
}

static bool check_cells(const WatchTable *table, const SheetRow *row, GError **error)
{
    const char *query = sheet_cell(row, table->query).text;
    if (!*query)
        return FAIL(error, ERROR_USAGE, "the watch '%s' has no query",
                    sheet_cell(row, table->name).text);
    if (g_str_equal(query, "#NAME?") || g_str_equal(query, "#VALUE!") ||
        g_str_equal(query, "#ERROR!") || g_str_has_prefix(query, "Err:5"))
        return FAIL(error, ERROR_USAGE,
                    "a spreadsheet took the query for a formula, and saved %s; type an apostrophe "
                    "before it",
                    query);
    if (!table->header.separator)
        return check_unnamed_columns(table, row, error);
    const char *limit = sheet_cell(row, table->limit).text;
    if (*limit)
        return FAIL(error, ERROR_USAGE,
                    "'%s' would not narrow the watch; put a filter such as source:Reuters in a "
                    "column named where, or name this column notes",
                    limit);
    return row->cells->len <= table->header.width ||
           FAIL(error, ERROR_USAGE, "it has more cells than the header; " QUOTE_QUERY);
}

static Watch *from_row(WatchTable table, char separator, const SheetRow *row, GError **error)
{
    /* A spreadsheet with one column quotes a line that has a quote or a comma. */
    const char *first = sheet_cell(row, row->first).text;
    if (sheet_row_width(row) == 1 && !table.header.separator)
        return first[0] == '{' ? from_object(first, error) : watch_from_option(first, NULL, error);
    if (!table.header.separator) {
        table.name = row->first;
        table.query = row->first + 1;
        /* People line up a typed list with as many tabs as it takes. */
        while (separator == '\t' && table.query + 1 < row->cells->len &&
               !*sheet_cell(row, table.query).text &&
               !strchr(sheet_cell(row, table.query + 1).text, ':'))
            table.query++;
        table.where = table.query + 1;
    }
    if (!check_cells(&table, row, error))
        return NULL;
    SheetCell name = sheet_cell(row, table.name);
    g_autofree char *query =
        read_query(&table, separator, name, sheet_cell(row, table.query), error);
    g_autofree char *where =
        query ? read_query(&table, separator, name, sheet_cell(row, table.where), error) : NULL;
    g_autoptr(Watch) watch = where ? watch_new(name.text, query, where) : NULL;
    return watch && read_alerting(&table, row, &watch->alerting, error) ? g_steal_pointer(&watch)
                                                                        : NULL;
}

static bool add_watch(GPtrArray *watches, Watch *watch)
{
    if (watch)
        g_ptr_array_add(watches, watch);
    return watch != NULL;
}

/* Reads `line`, which is at the sheet's position, and moves past it. */
static bool read_line(const WatchTable *table, Sheet *sheet, Slice line, GPtrArray *watches,
                      GError **error)
{
    const SheetHeader *header = &table->header;
    bool is_above_header = sheet->line < header->line;
    bool is_row =
        header->separator && !is_above_header && memchr(line.data, header->separator, line.length);
    if (line.data[0] == '{' || (!is_row && is_assignment(line))) {
        g_autofree char *text = g_strndup(line.data, line.length);
        sheet_skip_line(sheet);
        return add_watch(watches, text[0] == '{' ? from_object(text, error)
                                                 : watch_from_option(text, NULL, error));
    }
    char separator = table->separator ? table->separator : '\t';
    g_auto(SheetRow) row = sheet_row(sheet, separator);
    *sheet = row.after;
    if (slice_equal(row.text, header->text) || (is_above_header && sheet_row_width(&row) < 2))
        return true;
    if (is_above_header)
        return FAIL(error, ERROR_USAGE,
                    "it lies above the header; move it below, or start it with #");
    return add_watch(watches, from_row(*table, separator, &row, error));
}

static bool read_lines(Sheet sheet, GPtrArray *watches, GError **error)
{
    Slice first;
    sheet_peek(&sheet, &first);
    WatchTable table = {.first_line = sheet.line};
    table.header = sheet_find_header(sheet, is_header, &table);
    table.separator = table.header.separator;
    if (!table.separator && !choose_separator(sheet, &table, error))
        return false;
    table.doubles_quotes =
        some_cell_doubles_quotes(sheet, table.separator ? table.separator : '\t');
    for (Slice line; sheet_peek(&sheet, &line);) {
        size_t number = sheet.line;
        if (!read_line(&table, &sheet, line, watches, error)) {
            g_prefix_error(error, "line %zu: ", number);
            return false;
        }
    }
    return true;
}

static bool read_array(const char *text, GPtrArray *watches, GError **error)
{
    json_error_t fault;
    json_auto_t *list = json_loads(text, 0, &fault);
    if (!list) {
        g_set_error(error, TIDINGS_ERROR, ERROR_USAGE, "line %d: %s", fault.line, fault.text);
        return false;
    }
    for (size_t i = 0; i < json_array_size(list); i++) {
        Watch *watch = watch_from_json(json_array_get(list, i), error);
        if (!watch) {
            g_prefix_error(error, "entry %zu: ", i + 1);
            return false;
        }
        g_ptr_array_add(watches, watch);
    }
    return true;
}

GPtrArray *watch_import(const char *text, size_t length, GError **error)
{
    Sheet sheet;
    g_autofree char *plain = sheet_open((Slice){text, length}, &sheet, error);
    if (!plain)
        return NULL;
    g_autoptr(GPtrArray) watches = watch_array_new();
    /* A name may start with a bracket too, as in `[EU] gas=gas`. */
    const char *start = plain + strspn(plain, " \t\n");
    bool is_array = *start == '[' && strchr("{]\"", start[1 + strspn(start + 1, " \t\n")]);
    bool done = is_array ? read_array(plain, watches, error) : read_lines(sheet, watches, error);
    return done ? g_steal_pointer(&watches) : NULL;
}
