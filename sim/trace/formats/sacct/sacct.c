#include "sim/trace/formats/sacct/sacct.h"

#include "sim/trace/formats/sacct/json_export.h"
#include "sim/trace/formats/sacct/text_export.h"

bool sacct_detect(const char *prefix)
{
    return sacct_detect_json(prefix) || sacct_detect_text(prefix);
}

bool sacct_read(const TraceInput *input, Error *error)
{
    SacctExport export;
    sacct_export_init(&export, input);
    bool ok = (sacct_detect_json(input->prefix) ? sacct_read_json(&export, error)
                                                : sacct_read_text(&export, error)) &&
              sacct_export_build_jobs(&export, error);
    sacct_export_clear(&export);
    return ok;
}
