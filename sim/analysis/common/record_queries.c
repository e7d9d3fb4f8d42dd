#include "sim/analysis/common/record_queries.h"

const Placement *attempt_get_placements(const Record *record, const Attempt *attempt,
                                        int32_t *placement_count)
{
    const Placement *placements = record->placements.data;
    int32_t attempt_index = (int32_t)(attempt - record->attempts.data);
    int32_t first_index =
        LOWER_BOUND(i, 0, record->placements.count, placements[i].attempt < attempt_index);
    int32_t end_index = first_index;
    while (end_index < record->placements.count && placements[end_index].attempt == attempt_index)
        end_index++;
    *placement_count = end_index - first_index;
    return *placement_count ? &placements[first_index] : nullptr;
}
