#include "consumer/archive/table.h"

#include "base/scan.h"
#include "consumer/limits.h"
#include "consumer/record/code_fence.h"
#include "consumer/record/ingest.h"

enum {
    LISTED_COLUMNS = 40,
    LISTED_NAME_BYTES = 60,
};

static unsigned roles_of_cells(const Buffer *cells, const Rules *rules)
{
    unsigned roles = 0;
    for (size_t i = 0; i < BUFFER_COUNT(cells, Cell); i++)
        roles |= rules_roles_of(rules, BUFFER_ITEMS(cells, Cell)[i].text);
    return roles & (ROLE_BIT(ROLE_NAMED_COUNT) - 1);
}

/* Whether `header` is a better candidate than `than`. A title or a data row may match one role by
 * chance, so one role counts the same as none. On a tie, the earlier row wins. */
static bool is_better(const TableHeader *header, const TableHeader *than)
{
    int roles = MAX(__builtin_popcount(header->roles), 1);
    int other_roles = MAX(__builtin_popcount(than->roles), 1);
    if (header->columns < 2 || than->columns < 2)
        return header->columns > than->columns;
    if (roles != other_roles)
        return roles > other_roles;
    return header->row.data < than->row.data ||
           (header->row.data == than->row.data && header->columns > than->columns);
}

TableHeader table_find_header(Slice head, const Rules *rules)
{
    g_auto(Buffer) cells = {0};
    TableHeader best = {0};
    for (const char *separator = ROW_SEPARATORS; *separator; separator++) {
        Slice rest = head;
        Row row;
        for (int i = 0;
             i <= LIMIT_ROWS_ABOVE_HEADER && row_next(&rest, *separator, true, &row, &cells); i++) {
            TableHeader header = {*separator, row.text, roles_of_cells(&cells, rules), row.cells};
            if (!row.blank && is_better(&header, &best))
                best = header;
        }
    }
    return best;
}

char *table_list_columns(const TableHeader *header)
{
    g_auto(Buffer) cells = {0};
    Slice text = header->row;
    Row row;
    row_next(&text, header->separator, true, &row, &cells);
    GString *list = g_string_new(NULL);
    for (size_t i = 0; i < MIN(BUFFER_COUNT(&cells, Cell), LISTED_COLUMNS); i++) {
        Slice name = BUFFER_ITEMS(&cells, Cell)[i].text;
        g_autofree char *shown = g_utf8_make_valid(name.data, MIN(name.length, LISTED_NAME_BYTES));
        g_string_append_printf(list, "%s\"%s\"", i ? ", " : "", shown);
    }
    return g_string_free(g_string_append(list, header->columns > LISTED_COLUMNS ? ", …" : ""),
                         FALSE);
}

typedef struct {
    char *key; /* quoted, with its colon */
    size_t length;
    bool unnamed;
} TableColumn;

static void column_clear(void *column)
{
    g_free(((TableColumn *)column)->key);
}

/* A column that has no name, or the name of an earlier column, gets its number appended. */
static GArray *read_columns(Slice header, char separator, Buffer *cells)
{
    GArray *columns = g_array_new(FALSE, FALSE, sizeof(TableColumn));
    g_array_set_clear_func(columns, column_clear);
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    g_auto(Buffer) quoted = {0};
    Row row;
    row_next(&header, separator, true, &row, cells);
    for (size_t i = 0; i < BUFFER_COUNT(cells, Cell); i++) {
        Cell cell = BUFFER_ITEMS(cells, Cell)[i];
        quoted.length = 0;
        cell_to_json(cell, &quoted);
        quoted.data[quoted.length - 1] = '\0';
        TableColumn column = {g_strconcat(quoted.data, "\":", NULL), 0, cell.text.length == 0};
        if (column.unnamed || g_hash_table_contains(taken, column.key)) {
            g_free(column.key);
            column.key =
                g_strdup_printf("%s%s_%zu\":", quoted.data, column.unnamed ? "column" : "", i + 1);
        }
        column.length = strlen(column.key);
        g_hash_table_add(taken, column.key);
        g_array_append_val(columns, column);
    }
    return columns;
}

static Slice row_to_json(const GArray *columns, const Buffer *cells, Buffer *json)
{
    json->length = 0;
    BUFFER_PUSH(json, char, '{');
    for (size_t i = 0; i < MIN(columns->len, BUFFER_COUNT(cells, Cell)); i++) {
        const TableColumn *column = &g_array_index(columns, TableColumn, i);
        Cell cell = BUFFER_ITEMS(cells, Cell)[i];
        if (column->unnamed && cell.text.length == 0)
            continue;
        if (json->length > 1)
            BUFFER_PUSH(json, char, ',');
        buffer_append(json, column->key, column->length);
        cell_to_json(cell, json);
    }
    BUFFER_PUSH(json, char, '}');
    return (Slice){json->data, json->length};
}

static bool check_row(Decoder *decoder, const Row *row, const Buffer *cells, size_t columns,
                      char separator)
{
    if (row->unclosed && separator != '\t')
        return decoder_refuse(decoder, REJECT_SHAPE, "a quote in this row is never closed");
    bool overflows = row->cells > LIMIT_TABLE_COLUMNS;
    for (size_t i = columns; i < BUFFER_COUNT(cells, Cell); i++)
        overflows |= BUFFER_ITEMS(cells, Cell)[i].text.length > 0;
    return !overflows ||
           decoder_refuse(decoder, REJECT_SHAPE,
                          "%zu cells under a header of %zu; a value that holds the separator must "
                          "be in quotes, and a quote within it doubled",
                          row->cells, columns);
}

/* Detects separate lines that were mistaken for one quoted row. Most TSV is not quoted, so a title
 * that starts with a quotation mark and a later one that ends with one would join all the rows
 * between them. The sign of this is that each line has the full number of columns. */
static bool is_joined_lines(const Row *row, size_t columns, char separator)
{
    if (separator != '\t' || scan_count_lines(row->text) == 0)
        return false;
    for (Slice rest = row->text; rest.length;) {
        Slice line = scan_line(&rest);
        size_t cells = 1;
        for (size_t i = 0; i < line.length; i++)
            cells += line.data[i] == separator;
        if (cells != columns)
            return false;
    }
    return true;
}

void table_decode(Decoder *decoder, Slice rows, Slice header, char separator, uint64_t *line)
{
    g_auto(Buffer) cells = {0};
    g_autoptr(GArray) columns = read_columns(header, separator, &cells);
    Row row;
    while (row_next(&rows, separator, true, &row, &cells)) {
        if (is_joined_lines(&row, columns->len, separator)) {
            for (Slice rest = row.text; rest.length;)
                table_decode(decoder, scan_line(&rest), header, separator, line);
            continue;
        }
        /* Tables that were joined with cat repeat their header. */
        if (!row.blank && !slice_equal(scan_past_mark(row.text), header) &&
            !is_code_fence(row.text)) {
            if (check_row(decoder, &row, &cells, columns->len, separator))
                ingest_text(decoder, row_to_json(columns, &cells, &decoder->message));
            else
                decoder_reject(decoder, row.text);
        }
        *line += 1 + scan_count_lines(row.text);
    }
}
