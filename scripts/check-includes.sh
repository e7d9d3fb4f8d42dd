#!/bin/sh
# Fails if a source file includes a header of a layer that it must not depend on, or if
# the components of the policies include each other in a cycle.
# usage: check-includes.sh [ROOT]
set -eu
cd "${1:-.}"

find sim policies -name '*.[ch]' -exec awk '
BEGIN {
    # allowed[LAYER] lists the layers whose headers LAYER may include.
    allowed["util"] = "util"
    allowed["model"] = allowed["util"] " model"
    allowed["config"] = allowed["model"] " config trace"
    allowed["trace"] = allowed["config"]
    allowed["engine"] = allowed["model"] " engine"
    allowed["policies"] = allowed["config"] " engine policies"
    # These layers check and store a run, so they must be independent of the engine and policies.
    allowed["analysis"] = allowed["model"] " analysis"
    allowed["output/hdf5"] = allowed["analysis"] " output/hdf5"
    allowed["simulation"] = allowed["policies"] " analysis output/hdf5 simulation"
    allowed["experiment"] = allowed["config"] " analysis output/hdf5 simulation experiment"
    allowed["output"] = allowed["experiment"] " output"
    allowed["capi"] = allowed["output"] " capi"
    allowed["cli"] = allowed["output"] " cli"
}

# `parts` is a local variable.
function get_layer(path, parts) {
    if (path ~ /^sim\/output\/hdf5\//)
        return "output/hdf5"
    split(path, parts, "/")
    return parts[1] == "sim" ? parts[2] : parts[1]
}

function report_violation(message) {
    print FILENAME ":" FNR ": " message
    status = 1
}

/^[ \t]*#[ \t]*include[ \t]*("|<(sim|policies|tests)\/)/ {
    split($0, fields, /["<>]/)
    header = fields[2]
    layer = get_layer(FILENAME)
    if (header !~ /^(sim|policies|tests)\// || header ~ /\.\./)
        report_violation("include " header " by its path from the repository root")
    else if (!index(" " allowed[layer] " ", " " get_layer(header) " "))
        report_violation(layer " may not include " header)
}

END { exit status }
' {} + >&2

# A component is a header together with the source file of the same name. tsort fails on a cycle.
find policies -name '*.[ch]' -exec grep -H '^#include "policies/' {} + |
    sed -E 's/\.[ch]:#include "(.*)\.h".*/ \1/' | tsort >/dev/null
