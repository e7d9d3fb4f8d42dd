#include "sim/util/binary_format.h"

#include "sim/util/pattern.h"

#include <string.h>

static bool set_workbook_error(const char *path, Error *error)
{
    g_autofree char *quoted_path = shell_quote(path);
    return set_input_error(error, (FileLocation){path, 0},
                           "the file is a spreadsheet workbook; save it as CSV, or convert it with "
                           "Gnumeric: ssconvert %s %s.csv",
                           quoted_path, quoted_path);
}

static bool set_parquet_error(const char *path, Error *error)
{
    g_autoptr(GString) query = g_string_new(path);
    g_string_replace(query, "'", "''", 0);
    g_string_append(g_string_prepend(query, "FROM read_parquet('"), "')");
    /* g_shell_quote would escape each quote of the SQL string, which is harder to read. */
    g_autofree char *quoted_query = strpbrk(path, "\"$`\\!")
                                        ? g_shell_quote(query->str)
                                        : g_strdup_printf("\"%s\"", query->str);
    g_autofree char *quoted_path = shell_quote(path);
    return set_input_error(error, (FileLocation){path, 0},
                           "the file is in Parquet format; convert it with DuckDB: "
                           "duckdb -csv -nullvalue '' -c %s > %s.csv",
                           quoted_query, quoted_path);
}

bool reject_workbook_archive(const char *path, const char *member_path, Error *error)
{
    static const char WORKBOOK_MEMBER_PATTERN[] =
        "^(\\[Content_Types]\\.xml$|(xl|_rels|docProps)/|mimetype$)";
    return !member_path || !pattern_matches(WORKBOOK_MEMBER_PATTERN, member_path, 0) ||
           set_workbook_error(path, error);
}

static bool has_signature(const char *prefix, int prefix_size, const char *signature)
{
    return (size_t)prefix_size >= strlen(signature) &&
           memcmp(prefix, signature, strlen(signature)) == 0;
}

bool reject_binary_signature(const char *path, const char *prefix, int size, Error *error)
{
    /* Unlike text that starts with "PAR1", a Parquet file contains zero bytes. */
    if (has_signature(prefix, size, "PAR1") && memchr(prefix, '\0', size))
        return set_parquet_error(path, error);
    return !has_signature(prefix, size, "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1") ||
           set_workbook_error(path, error);
}
