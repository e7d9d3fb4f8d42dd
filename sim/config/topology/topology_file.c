#include "sim/config/topology/topology_file.h"

#include "sim/config/topology/ibnetdiscover.h"
#include "sim/config/topology/slurm_topology.h"
#include "sim/util/pattern.h"

bool topology_file_parse(char *text, const char *file, HostFilter filter, TopologyGraph *graph,
                         Error *error)
{
    *graph = (TopologyGraph){.file = g_intern_string(file)};
    FileLocation location = {graph->file, 0};
    /* Accept CR as the line terminator. */
    if (!strchr(text, '\n'))
        g_strdelimit(text, "\r", '\n');
    bool is_slurm = pattern_matches("(?i)^\\h*(Switch|Block)Name\\h*=", text, G_REGEX_MULTILINE);
    if (!is_slurm && !pattern_matches("^\\h*(Switch|Ca|SW|CA)\\h+\\d", text, G_REGEX_MULTILINE))
        return set_input_error(
            error, location,
            "unknown topology format; expected a Slurm topology.conf or ibnetdiscover output");
    if (!(is_slurm ? slurm_topology_parse : ibnetdiscover_parse)(text, filter, graph, error))
        return false;
    return graph->host_links.count > 0 ||
           set_input_error(error, location, "the topology has no nodes");
}
