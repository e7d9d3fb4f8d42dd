#include "sim/util/string_table.h"

int32_t string_table_find(const StringTable *table, const char *text)
{
    /* In a small table, such as that of flavor names, a linear search is faster than hashing. */
    constexpr int MAX_LINEAR_SEARCH_COUNT = 4;
    if (table->strings.count <= MAX_LINEAR_SEARCH_COUNT) {
        int32_t index = table->strings.count - 1;
        while (index != NONE && strcmp(table->strings.data[index], text) != 0)
            index--;
        return index;
    }
    return GPOINTER_TO_INT(g_hash_table_lookup(table->indices, text)) - 1;
}

int32_t string_table_intern(StringTable *table, const char *text)
{
    int32_t index = string_table_find(table, text);
    if (index != NONE)
        return index;
    if (!table->indices)
        table->indices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    char *text_copy = g_strdup(text);
    ARRAY_PUSH(table->strings, text_copy);
    g_hash_table_insert(table->indices, text_copy, GINT_TO_POINTER(table->strings.count));
    return table->strings.count - 1;
}

void string_table_clear(StringTable *table)
{
    g_clear_pointer(&table->indices, g_hash_table_destroy);
    ARRAY_FREE(table->strings);
}
