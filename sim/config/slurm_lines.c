#include "sim/config/slurm_lines.h"

#include <string.h>

#define WHITESPACE " \t\r"

static void strip_comment(char *line)
{
    char *output = line;
    for (; *line && *line != '#'; line++) {
        line += line[0] == '\\' && line[1] == '#';
        *output++ = *line;
    }
    *output = '\0';
}

char *slurm_read_line(char **text, long *line_count)
{
    char *start = *text, *end = start;
    for (bool is_continued = true; is_continued;) {
        char *line = strsep(text, "\n");
        ++*line_count;
        strip_comment(line);
        size_t length = strlen(g_strchomp(line));
        is_continued = length > 0 && line[length - 1] == '\\' && *text;
        end = (char *)memmove(end, line, length) + length - is_continued;
    }
    *end = '\0';
    return g_strstrip(start);
}

bool slurm_read_key_value(char **line, char **key, char **value, FileLocation location,
                          Error *error)
{
    *key = *line;
    char *end = *key + strcspn(*key, WHITESPACE "="), *equals_sign = end + strspn(end, WHITESPACE);
    bool is_pair = *equals_sign == '=';
    *end = '\0';
    if (!is_pair)
        return set_input_error(error, location, "expected Key=value, not '%.80s'", *key);

    *value = equals_sign + 1 + strspn(equals_sign + 1, WHITESPACE);
    bool is_quoted = **value == '"';
    *value += is_quoted;
    end = *value + strcspn(*value, is_quoted ? "\"" : WHITESPACE);
    if (is_quoted && !*end)
        return set_input_error(error, location, "unterminated quotation mark after %.80s", *key);
    *line = end + (*end != '\0');
    *line += strspn(*line, WHITESPACE);
    *end = '\0';
    return true;
}
