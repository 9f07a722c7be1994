/* Usage: jansson_parse FILE
 * Parses each line with jansson and does nothing more. */
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **arguments)
{
    FILE *file = count == 2 ? fopen(arguments[1], "r") : NULL;
    if (!file) {
        fputs("jansson_parse needs one readable file\n", stderr);
        return EXIT_FAILURE;
    }
    char *line = NULL;
    size_t capacity = 0;
    int status = EXIT_SUCCESS;
    for (ssize_t length; (length = getline(&line, &capacity, file)) > 0;) {
        json_error_t error;
        json_t *record = json_loadb(line, (size_t)length, JSON_ALLOW_NUL, &error);
        if (!record) {
            fprintf(stderr, "%s: %s\n", arguments[1], error.text);
            status = EXIT_FAILURE;
        }
        json_decref(record);
    }
    free(line);
    fclose(file);
    return status;
}
