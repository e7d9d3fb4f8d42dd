#include "sim/util/pattern.h"

#include <errno.h>

bool pattern_matches(const char *pattern, const char *text, GRegexCompileFlags flags)
{
    errno = 0;
    bool is_match = g_regex_match_simple(pattern, text, flags | G_REGEX_RAW, 0);
    /* GLib reports an allocation failure as a mismatch, which would cause a spurious input error or
     * silently change a command's behaviour. */
    if (!is_match && errno == ENOMEM)
        g_error("out of memory");
    return is_match;
}

char *shell_quote(const char *text)
{
    return pattern_matches("^[\\w.,:=/+%@-]+\\z", text, 0) ? g_strdup(text) : g_shell_quote(text);
}
