/* The fields that sacct prints, and parsers for their values. */
#pragma once

#include "sim/trace/reader/dates.h"

/* The command that exports every field that is read. Error messages suggest it. */
#define SACCT_COMMAND                                                                              \
    "SLURM_TIME_FORMAT=standard sacct -a -D -X -P --noconvert -S YYYY-MM-DD -E now -o "            \
    "JobID,User,Account,Partition,QOS,Submit,Eligible,Start,End,Elapsed,Timelimit,State,"          \
    "Reservation,ReqTRES,AllocTRES,Constraints"

typedef enum {
    SACCT_ID,
    SACCT_RAW_ID,
    SACCT_USER,
    SACCT_ACCOUNT,
    SACCT_PARTITION,
    SACCT_QOS,
    SACCT_RESERVATION,
    SACCT_CLUSTER,
    SACCT_SUBMIT,
    SACCT_ELIGIBLE,
    SACCT_START,
    SACCT_END,
    SACCT_ELAPSED,
    SACCT_RAW_ELAPSED,
    SACCT_TIME_LIMIT,
    SACCT_RAW_TIME_LIMIT,
    SACCT_STATE,
    SACCT_NODES,
    SACCT_ALLOCATED_NODES,
    SACCT_CPUS,
    SACCT_ALLOCATED_CPUS,
    SACCT_MEMORY,
    SACCT_REQUESTED_TRES,
    SACCT_ALLOCATED_TRES,
    SACCT_REQUESTED_GRES,
    SACCT_ALLOCATED_GRES,
    /* The fields up to SACCT_OTHER_TEXT are free text, and may contain delimiters and line breaks.
     */
    SACCT_CONSTRAINTS,
    SACCT_SUBMIT_LINE,
    SACCT_OTHER_TEXT, /* any other free-text field; not read */
    SACCT_IGNORED,
    SACCT_FIELD_COUNT
} SacctField;

/* Indexed by SacctField; nullptr for a field that the export lacks. */
typedef const char *SacctCells[SACCT_FIELD_COUNT];

static inline bool sacct_is_free_text(SacctField field)
{
    return field >= SACCT_CONSTRAINTS && field <= SACCT_OTHER_TEXT;
}

const char *sacct_get_field_name(SacctField field);
/* Ignores case. Returns SACCT_OTHER_TEXT or SACCT_IGNORED for a field that is not read. */
SacctField sacct_find_field(const char *name);
/* Whether `text` has the syntax of `field`. The empty string is valid for every field. */
bool sacct_is_valid_value(SacctField field, const char *text);

/* sacct_parse_timestamp and sacct_parse_duration store UNSET for an empty value or a placeholder
 * such as "Unknown". */

/* Stores a Unix time. `style` is as for cell_parse_date. */
bool sacct_parse_timestamp(const char *text, GTimeZone *zone, DateStyle *style, Millis *timestamp);
/* Accepts [[D-]HH:]MM:SS, or an integer that is multiplied by `unit`. UNLIMITED is NEVER. */
bool sacct_parse_duration(const char *text, Millis unit, Millis *duration);

/* Parses a number with an optional binary suffix, such as 1.50T, in units of 1024^`unit_exponent`.
 * A number without a suffix is already in those units. Returns the rest of `text`, or nullptr if it
 * does not start with a digit. */
const char *sacct_parse_amount(const char *text, int unit_exponent, double *amount);

typedef struct {
    double gpus, node_count, cpus, memory_mib;
    char gpu_type[64]; /* empty unless all the GPUs have the same type */
} SacctResources;

/* Parses a TRES list, such as "cpu=8,gres/gpu:h100=2,gres/gpu=2". */
bool sacct_parse_tres(const char *text, SacctResources *resources);
/* Adds the GPUs of a GRES list from an older Slurm release, such as "gpu:h100:2", to
 * `resources`. */
void sacct_parse_gres(const char *text, SacctResources *resources);
