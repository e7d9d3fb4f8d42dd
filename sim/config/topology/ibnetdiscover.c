#include "sim/config/topology/ibnetdiscover.h"

#include "sim/util/sorting.h"

#include <inttypes.h>

#define GUID "([[:xdigit:]]{1,16})"
#define ENDPOINT "(SW|CA|RT)\\h++\\d++\\h++(\\d++)\\h++0x" GUID

/* Lines that match no pattern, such as comments and vendor ids, are ignored. */
typedef enum {
    LINE_RECORD,
    LINE_RECORD_PORT,
    LINE_LINKED_PORT,
    LINE_UNLINKED_PORT,
    LINE_MALFORMED,
    LINE_KIND_COUNT
} IbLineKind;

static const char *const LINE_PATTERNS[LINE_KIND_COUNT] = {
    /* Switch 65 "S-2c5eab0300b87b40" # "leaf-1" enhanced port 0 lid 73 lmc 0 */
    [LINE_RECORD] = "^(?:Switch|Ca|Rt)\\h++\\d++\\h++\"([SHR])-" GUID "\"[^\"]*+\"(.*)\"",
    /* [1] "H-e09d7303007a4bd8"[1](e09d7303007a4bd8) # "node-1 mlx5_5" lid 647 4xNDR */
    [LINE_RECORD_PORT] = "^\\[\\d++\\][^\"]*+\"([SHR])-" GUID "\"\\[(\\d++)\\][^\"]*+\"(.*)\"",
    /* CA 134 1 0x7cfe 4x EDR - SW 1719 10 0x506b ( 'node-1 HCA-1' - 'leaf-1' ) */
    [LINE_LINKED_PORT] = "^" ENDPOINT "[^-']*+-\\h++" ENDPOINT "\\h++\\( '(?>(.*?)' - ')(.*)' \\)$",
    /* SW 1719 37 0x506b 4x SDR 'leaf-1' */
    [LINE_UNLINKED_PORT] = "^" ENDPOINT "[^-']*+'(.*)'$",
    [LINE_MALFORMED] = "^(\\[\\d|(Switch|Ca|Rt|SW|CA|RT)\\h+\\d)",
};

/* One end of a link. */
typedef struct {
    int32_t switch_index; /* index in TopologyGraph.switches, or NONE */
    int32_t host;         /* index in IbnetdiscoverParser.candidate_hosts, or NONE */
    uint64_t guid;
    long port;
} IbEndpoint;

typedef struct {
    TopologyGraph *graph;
    GRegex *regexes[LINE_KIND_COUNT];
    IbEndpoint current_endpoint; /* the device whose ports are being listed */
    StringTable candidate_hosts; /* all named hosts, including non-compute hosts */
    ARRAY(HostLink) host_links;  /* `host` is an index in `candidate_hosts` */
    StringTable seen_endpoints;  /* each link is listed twice, once from each end */
    FileLocation location;
    Error *error;
} IbnetdiscoverParser;

/* Returns the index in `candidate_hosts` of an adapter's host, or NONE. `description` is "host
 * device", or a vendor default if the host did not set a description. */
static int32_t intern_host(IbnetdiscoverParser *parser, const char *description)
{
    description += strspn(description, " ");
    g_autofree char *host = g_strndup(description, strcspn(description, " "));
    bool is_unnamed = !*host || g_str_has_prefix(host, "localhost") ||
                      strstr(description, "Mellanox Technologies") ||
                      strstr(description, "Aggregation Node");
    return is_unnamed ? NONE : string_table_intern(&parser->candidate_hosts, host);
}

/* The *_group parameters are capture group numbers in `match`. A `port_group` of 0 is absent. */
static IbEndpoint read_endpoint(IbnetdiscoverParser *parser, const GMatchInfo *match,
                                int kind_group, int guid_group, int port_group,
                                int description_group)
{
    g_autofree char *kind_text = g_match_info_fetch(match, kind_group);
    g_autofree char *guid_text = g_match_info_fetch(match, guid_group);
    g_autofree char *port_text = g_match_info_fetch(match, port_group);
    g_autofree char *description_text = g_match_info_fetch(match, description_group);
    IbEndpoint endpoint = {NONE, NONE, g_ascii_strtoull(guid_text, nullptr, 16),
                           strtol(port_text, nullptr, 10)};
    if (*kind_text == 'S') {
        g_autofree char *name = g_strdup_printf("%016" PRIx64, endpoint.guid);
        endpoint.switch_index = string_table_intern(&parser->graph->switches, name);
    } else if (*kind_text != 'R') {
        endpoint.host = intern_host(parser, description_text);
    }
    return endpoint;
}

/* Returns whether this is the first occurrence of `endpoint`. */
static bool mark_endpoint_seen(IbnetdiscoverParser *parser, IbEndpoint endpoint)
{
    g_autofree char *key = g_strdup_printf("%" PRIx64 ":%ld", endpoint.guid, endpoint.port);
    int32_t previous_count = parser->seen_endpoints.strings.count;
    return string_table_intern(&parser->seen_endpoints, key) == previous_count;
}

static bool add_link(IbnetdiscoverParser *parser, IbEndpoint local_endpoint,
                     IbEndpoint remote_endpoint)
{
    if (local_endpoint.switch_index == NONE && remote_endpoint.switch_index != NONE)
        return add_link(parser, remote_endpoint, local_endpoint);
    if (local_endpoint.switch_index == NONE || !mark_endpoint_seen(parser, local_endpoint))
        return true;
    bool ok = true;
    if (remote_endpoint.switch_index != NONE && mark_endpoint_seen(parser, remote_endpoint))
        ok = ARRAY_TRY_PUSH(
            parser->graph->switch_links,
            ((SwitchLink){local_endpoint.switch_index, remote_endpoint.switch_index, 1}));
    else if (remote_endpoint.host != NONE)
        ok = ARRAY_TRY_PUSH(
            parser->host_links,
            ((HostLink){remote_endpoint.host, local_endpoint.switch_index, parser->location.line}));
    return ok || set_out_of_memory_error(parser->error);
}

static bool read_match(IbnetdiscoverParser *parser, IbLineKind line_kind, const GMatchInfo *match)
{
    switch (line_kind) {
    case LINE_RECORD:
        parser->current_endpoint = read_endpoint(parser, match, 1, 2, 0, 3);
        return true;
    case LINE_RECORD_PORT:
        parser->current_endpoint.port = strtol(g_match_info_get_string(match) + 1, nullptr, 10);
        return add_link(parser, parser->current_endpoint, read_endpoint(parser, match, 1, 2, 3, 4));
    case LINE_LINKED_PORT:
        parser->current_endpoint = read_endpoint(parser, match, 1, 3, 2, 7);
        return add_link(parser, parser->current_endpoint, read_endpoint(parser, match, 4, 6, 5, 8));
    case LINE_UNLINKED_PORT:
        parser->current_endpoint = read_endpoint(parser, match, 1, 3, 2, 4);
        return true;
    default:
        return set_input_error(parser->error, parser->location,
                               "truncated or malformed ibnetdiscover line");
    }
}

static bool read_line(IbnetdiscoverParser *parser, const char *line)
{
    for (IbLineKind line_kind = 0; line_kind < LINE_KIND_COUNT; line_kind++) {
        g_autoptr(GMatchInfo) match = nullptr;
        if (g_regex_match(parser->regexes[line_kind], line, 0, &match))
            return read_match(parser, line_kind, match);
    }
    return true;
}

static int compare_host_names(const void *a, const void *b, void *hosts)
{
    char *const *names = ((const StringTable *)hosts)->strings.data;
    return strverscmp(names[((const HostLink *)a)->host], names[((const HostLink *)b)->host]);
}

static int32_t get_nonzero_median(const int32_t *values, int32_t value_count)
{
    g_autofree int32_t *sorted_values = g_memdup2(values, value_count * sizeof *values);
    qsort(sorted_values, value_count, sizeof *sorted_values, compare_int32);
    int32_t first_nonzero_index = 0;
    while (first_nonzero_index < value_count - 1 && sorted_values[first_nonzero_index] == 0)
        first_nonzero_index++;
    return sorted_values[(first_nonzero_index + value_count) / 2];
}

/* Fills the graph's hosts, in name order because the discovery order is arbitrary. Omits management
 * and storage hosts, which are recognized by having at most half the median number of links. */
static bool select_compute_hosts(IbnetdiscoverParser *parser, HostFilter filter)
{
    TopologyGraph *graph = parser->graph;
    if (parser->host_links.count == 0)
        return true;
    g_qsort_with_data(parser->host_links.data, parser->host_links.count, sizeof(HostLink),
                      compare_host_names, &parser->candidate_hosts);
    g_autofree int32_t *link_counts = TRY_NEW(int32_t, parser->candidate_hosts.strings.count);
    if (!link_counts)
        return set_out_of_memory_error(parser->error);
    FOR_EACH (link, parser->host_links)
        link_counts[link->host] +=
            name_matcher_find(filter.ignored_hosts,
                              parser->candidate_hosts.strings.data[link->host]) == NONE;
    int32_t median_link_count =
        get_nonzero_median(link_counts, parser->candidate_hosts.strings.count);

    FOR_EACH (link, parser->host_links) {
        const char *name = parser->candidate_hosts.strings.data[link->host];
        if (link_counts[link->host] == 0)
            continue;
        if (2 * link_counts[link->host] <= median_link_count &&
            name_matcher_find(filter.required_hosts, name) == NONE) {
            string_table_intern(&graph->non_compute_hosts, name);
            continue;
        }
        link->host = string_table_intern(&graph->hosts, name);
        if (!ARRAY_TRY_PUSH(graph->host_links, *link))
            return set_out_of_memory_error(parser->error);
    }
    return true;
}

/* A switch's level is its distance from the nearest leaf. A link has its higher end's level. */
static bool compute_levels(TopologyGraph *graph, Error *error)
{
    g_autofree int32_t *levels = TRY_NEW(int32_t, graph->switches.strings.count);
    if (!levels)
        return set_out_of_memory_error(error);
    for (int32_t i = 0; i < graph->switches.strings.count; i++)
        levels[i] = MAX_SWITCH_LEVELS - 1;
    FOR_EACH (link, graph->host_links)
        levels[link->leaf] = 0;
    for (int level = 1; level < MAX_SWITCH_LEVELS - 1; level++)
        FOR_EACH (link, graph->switch_links)
            if (MIN(levels[link->source_switch], levels[link->target_switch]) == level - 1) {
                levels[link->source_switch] = MIN(levels[link->source_switch], level);
                levels[link->target_switch] = MIN(levels[link->target_switch], level);
            }
    FOR_EACH (link, graph->switch_links)
        link->level = MAX(MAX(levels[link->source_switch], levels[link->target_switch]), 1);
    return true;
}

bool ibnetdiscover_parse(char *text, HostFilter filter, TopologyGraph *graph, Error *error)
{
    IbnetdiscoverParser parser = {.graph = graph,
                                  .current_endpoint = {.switch_index = NONE, .host = NONE},
                                  .location = {graph->file, 0},
                                  .error = error};
    for (IbLineKind line_kind = 0; line_kind < LINE_KIND_COUNT; line_kind++)
        parser.regexes[line_kind] = g_regex_new(LINE_PATTERNS[line_kind], G_REGEX_RAW, 0, nullptr);

    bool ok = true;
    while (ok && text) {
        parser.location.line++;
        ok = read_line(&parser, g_strstrip(strsep(&text, "\n")));
    }
    ok = ok && select_compute_hosts(&parser, filter) && compute_levels(graph, error);

    for (IbLineKind line_kind = 0; line_kind < LINE_KIND_COUNT; line_kind++)
        g_regex_unref(parser.regexes[line_kind]);
    string_table_clear(&parser.candidate_hosts);
    string_table_clear(&parser.seen_endpoints);
    ARRAY_FREE(parser.host_links);
    return ok;
}
