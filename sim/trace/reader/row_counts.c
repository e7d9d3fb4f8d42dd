#include "sim/trace/reader/row_counts.h"

ShortString get_skip_reason(int skip_kind)
{
    static const char *const REASONS[SKIP_BAD_CELL] = {"no GPUs", "no duration", "duplicate job",
                                                       "bad shape"};
    ShortString reason;
    if (skip_kind < SKIP_BAD_CELL)
        g_strlcpy(reason.text, REASONS[skip_kind], sizeof reason.text);
    else
        g_snprintf(reason.text, sizeof reason.text, "bad %s",
                   COLUMN_NAMES[skip_kind - SKIP_BAD_CELL]);
    return reason;
}

void row_counts_add(RowCounts *sum, const RowCounts *addend)
{
    sum->row_count += addend->row_count;
    sum->rounded_up_count += addend->rounded_up_count;
    for (int skip_kind = 0; skip_kind < SKIP_KIND_COUNT; skip_kind++)
        sum->skipped_counts[skip_kind] += addend->skipped_counts[skip_kind];
    if (!sum->first_error.kind)
        sum->first_error = addend->first_error;
}

int64_t count_skipped_rows(const RowCounts *counts, int first_skip_kind)
{
    int64_t skipped_count = 0;
    for (int skip_kind = first_skip_kind; skip_kind < SKIP_KIND_COUNT; skip_kind++)
        skipped_count += counts->skipped_counts[skip_kind];
    return skipped_count;
}
