/* Counters for the rows of a trace that were read and skipped. */
#pragma once

#include "sim/trace/trace_column.h"
#include "sim/util/error.h"
#include "sim/util/units.h"

/* The reasons why a row produces no job. */
enum {
    SKIP_NO_GPUS,
    SKIP_NO_DURATION,
    SKIP_DUPLICATE, /* the job is also in another row, of an overlapping export */
    /* The remaining kinds are errors unless skip_bad_rows is set. */
    SKIP_BAD_SHAPE, /* an unexpected cell count, or inconsistent cells */
    SKIP_BAD_CELL,  /* an invalid cell has the kind SKIP_BAD_CELL + its TraceColumn */
    SKIP_KIND_COUNT = SKIP_BAD_CELL + COLUMN_COUNT,
};

typedef struct {
    int64_t row_count; /* includes skipped rows */
    int64_t skipped_counts[SKIP_KIND_COUNT];
    int64_t rounded_up_count; /* jobs that requested a fractional number of GPUs */
    Error first_error;        /* from the first invalid row that was skipped */
} RowCounts;

/* Returns a description of `skip_kind`, such as "no GPUs" or "bad duration". */
ShortString get_skip_reason(int skip_kind);

void row_counts_add(RowCounts *sum, const RowCounts *addend);
/* Returns the number of skipped rows whose kind is `first_skip_kind` or greater. */
int64_t count_skipped_rows(const RowCounts *counts, int first_skip_kind);
