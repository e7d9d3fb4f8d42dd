/* Decides which entries of a scheduling cycle are admitted, preempt or are skipped. Each entry is
 * evaluated with the usage of all preceding entries, as in Kueue's snapshot. */
#pragma once

#include "policies/kueue/scheduler/cycle/scheduler_entry.h"
#include "policies/kueue/scheduler/flavor_assigner/flavor_assigner.h"

typedef struct EntryProcessor EntryProcessor;

EntryProcessor *entry_processor_new(const KueueConfig *config, const SchedulerCache *cache,
                                    FlavorAssigner *assigner);
void entry_processor_free(EntryProcessor *processor);

/* Sets the status of each entry, and may recompute its assignment. The usage in the cache is
 * unchanged on return. */
void entry_processor_process_batch(EntryProcessor *processor, SchedulerEntry *const *entries,
                                   int32_t entry_count);
