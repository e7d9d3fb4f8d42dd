/* Compares CSV headers and JSON keys. */
#pragma once

#include <glib.h>

static inline int normalize_name_character(char character)
{
    return character == ' ' || character == '-' ? '_' : g_ascii_tolower(character);
}

/* Ignores case, and treats spaces, hyphens and underscores as equal. */
static inline bool is_same_column_name(const char *a, const char *b)
{
    for (; *a && normalize_name_character(*a) == normalize_name_character(*b); a++)
        b++;
    return !*a && !*b;
}
