/* Interned strings, indexed from 0 in order of insertion. */
#pragma once

#include "sim/util/array.h"

/* A zero-initialized table is empty. The table owns its strings. */
typedef struct {
    ARRAY(char *) strings;
    GHashTable *indices; /* string -> index + 1, so that a missing key yields NONE */
} StringTable;

/* Returns the index of `text`, after adding a copy if it is absent. */
int32_t string_table_intern(StringTable *table, const char *text);
/* Returns the index of `text`, or NONE. */
int32_t string_table_find(const StringTable *table, const char *text);
void string_table_clear(StringTable *table);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StringTable, string_table_clear)
