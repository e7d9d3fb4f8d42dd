#include "sim/output/hdf5/team_waits.h"

#include "sim/output/hdf5/columns.h"

static void derive_team_indices(const void *, RowBlock block)
{
    for (int32_t i = 0; i < block.row_count; i++)
        ((int32_t *)block.cells)[i] = (block.first_row_index + i) / REASON_COUNT;
}

static void derive_wait_reasons(const void *, RowBlock block)
{
    for (int32_t i = 0; i < block.row_count; i++)
        ((uint8_t *)block.cells)[i] = (block.first_row_index + i) % REASON_COUNT;
}

static void derive_wait_seconds(const void *source, RowBlock block)
{
    const GroupMetrics *teams = source;
    for (int32_t i = 0, row_index = block.first_row_index; i < block.row_count; i++, row_index++)
        ((double *)block.cells)[i] =
            teams[row_index / REASON_COUNT].wait_seconds[row_index % REASON_COUNT];
}

void team_waits_write(Hdf5File *file, const GroupMetricsArray *teams)
{
    const Hdf5Column columns[] = {
        hdf5_make_index_column("team_wait"),
        {"team", "1", "row of /teams", CELL_INT32, .derive = derive_team_indices},
        {"reason", "1", "pending reason", CELL_ENUM, .derive = derive_wait_reasons,
         WITH_ENUM_NAMES(REASON_NAMES)},
        {"seconds", "s", "time pending, summed over the team's jobs", CELL_DOUBLE,
         .source = teams->data, .derive = derive_wait_seconds},
    };
    WRITE_TABLE(file, "team_waits", teams->count * REASON_COUNT, columns);
}

bool team_waits_read(Hdf5File *file, GroupMetricsArray *teams)
{
    /* A file written by another version may have more or fewer reasons than REASON_COUNT. */
    int32_t stored_reason_count =
        hdf5_get_column_length(file, "team_waits", "seconds") / MAX(teams->count, 1);
    int32_t row_count = teams->count * stored_reason_count;
    g_autofree double *seconds = TRY_NEW(double, row_count);
    if (!seconds)
        return false;
    hdf5_read_column(file, "team_waits", "seconds", H5T_NATIVE_DOUBLE, 0, row_count, seconds);
    for (int32_t team_index = 0; team_index < teams->count; team_index++)
        memcpy(teams->data[team_index].wait_seconds, &seconds[team_index * stored_reason_count],
               MIN(stored_reason_count, REASON_COUNT) * sizeof(double));
    return true;
}
