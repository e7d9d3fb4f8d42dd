#include "sim/util/hostlist.h"

#define SEPARATORS ", \t\r\n"
#define MAX_HOSTNAME_LENGTH 255
constexpr int MAX_SUFFIX_DIGITS = 9;

typedef struct {
    const char *hostlist;
    FileLocation location;
    GString *name; /* the prefix expanded so far */
    StringTable *hosts;
    int host_count;
    Error *error;
} HostlistExpander;

typedef struct {
    int first_index, last_index, digit_count;
} HostRange;

static bool scan_index(const char **cursor, int *index)
{
    size_t digit_count = strspn(*cursor, "0123456789");
    *index = (int)MIN(g_ascii_strtoull(*cursor, nullptr, 10), INT32_MAX);
    *cursor += digit_count;
    return digit_count >= 1 && digit_count <= MAX_SUFFIX_DIGITS;
}

/* Accepts "07" or "01-04", which must be followed by a comma or the closing bracket. */
static bool scan_range(const char **cursor, HostRange *range)
{
    const char *start = *cursor += strspn(*cursor, " ");
    if (!scan_index(cursor, &range->first_index))
        return false;
    range->digit_count = (int)(*cursor - start);
    range->last_index = range->first_index;
    if (**cursor == '-') {
        ++*cursor;
        if (!scan_index(cursor, &range->last_index))
            return false;
    }
    return range->first_index <= range->last_index && (**cursor == ',' || **cursor == ']');
}

static bool reject_hostlist(const HostlistExpander *expander, const char *reason)
{
    return set_input_error(expander->error, expander->location, "the host list '%.80s' %s",
                           expander->hostlist, reason);
}

/* Appends each expansion of the entry at `cursor` to `expander->name`, and interns the results.
 * Returns the end of the entry, or nullptr on error. */
static const char *expand_host(HostlistExpander *expander, const char *cursor)
{
    GString *name = expander->name;
    size_t literal_length = strcspn(cursor, SEPARATORS "[]");
    g_string_append_len(name, cursor, (gssize)literal_length);
    cursor += literal_length;
    if (name->len > MAX_HOSTNAME_LENGTH) {
        reject_hostlist(expander, "has a name that exceeds the maximum of " G_STRINGIFY(
                                      MAX_HOSTNAME_LENGTH) " characters");
        return nullptr;
    }
    if (*cursor != '[' && *cursor != ']') {
        if (++expander->host_count > MAX_HOSTLIST_LENGTH) {
            reject_hostlist(expander,
                            "exceeds the maximum of " G_STRINGIFY(MAX_HOSTLIST_LENGTH) " hosts");
            return nullptr;
        }
        string_table_intern(expander->hosts, name->str);
        return cursor;
    }

    const char *closing_bracket = strchr(cursor, ']'), *entry_end = nullptr;
    size_t prefix_length = name->len;
    do {
        HostRange range;
        char delimiter = *cursor++;
        if (!closing_bracket || delimiter == ']' || !scan_range(&cursor, &range)) {
            reject_hostlist(expander, "has an invalid range; expected ascending numbers in "
                                      "brackets, such as gpu[01-04,07]");
            return nullptr;
        }
        for (int index = range.first_index; index <= range.last_index; index++) {
            g_string_append_printf(g_string_truncate(name, prefix_length), "%0*d",
                                   range.digit_count, index);
            entry_end = expand_host(expander, closing_bracket + 1);
            if (!entry_end)
                return nullptr;
        }
    } while (cursor < closing_bracket);
    return entry_end;
}

bool hostlist_expand(const char *list, FileLocation location, StringTable *hosts, Error *error)
{
    g_autoptr(GString) name = g_string_new(nullptr);
    HostlistExpander expander = {list, location, name, hosts, 0, error};
    for (const char *cursor = list; cursor; cursor = expand_host(&expander, cursor)) {
        cursor += strspn(cursor, SEPARATORS);
        if (*cursor == '\0')
            return true;
        g_string_truncate(name, 0);
    }
    return false;
}

/* Returns the length of `name` without its numeric suffix. */
static size_t get_prefix_length(const char *name)
{
    size_t name_length = strlen(name), prefix_length = name_length;
    while (prefix_length > 0 && name_length - prefix_length < MAX_SUFFIX_DIGITS &&
           g_ascii_isdigit(name[prefix_length - 1]))
        prefix_length--;
    return prefix_length;
}

/* Counts the leading `hosts` that share a prefix and have consecutive suffixes, zero-padded to the
 * width of the suffix of hosts[0]. */
static int32_t count_consecutive_hosts(char *const *hosts, int32_t host_count, size_t prefix_length)
{
    const char *suffix = hosts[0] + prefix_length;
    int first_index = (int)g_ascii_strtoull(suffix, nullptr, 10);
    int32_t run_length = 1;
    for (; *suffix && run_length < host_count; run_length++) {
        char expected_suffix[MAX_SUFFIX_DIGITS + 2];
        int digit_count = g_snprintf(expected_suffix, sizeof expected_suffix, "%0*d",
                                     (int)strlen(suffix), first_index + run_length);
        if (digit_count > MAX_SUFFIX_DIGITS ||
            strncmp(hosts[run_length], hosts[0], prefix_length) != 0 ||
            strcmp(hosts[run_length] + prefix_length, expected_suffix) != 0)
            break;
    }
    return run_length;
}

char *hostlist_compress(char *const *hosts, int32_t host_count)
{
    GString *list = g_string_new(nullptr);
    for (int32_t first_index = 0, run_length; first_index < host_count; first_index += run_length) {
        size_t prefix_length = get_prefix_length(hosts[first_index]);
        run_length =
            count_consecutive_hosts(hosts + first_index, host_count - first_index, prefix_length);
        g_string_append(list, first_index ? "," : "");
        if (run_length == 1)
            g_string_append(list, hosts[first_index]);
        else
            g_string_append_printf(list, "%.*s[%s-%s]", (int)prefix_length, hosts[first_index],
                                   hosts[first_index] + prefix_length,
                                   hosts[first_index + run_length - 1] + prefix_length);
    }
    return g_string_free(list, FALSE);
}
