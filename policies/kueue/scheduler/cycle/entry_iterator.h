/* The order in which a scheduling cycle processes its entries. The classical order is by borrowing
 * level, priority and age. The fair sharing order is a tournament up the cohort tree, in which the
 * lowest dominant resource share wins. */
#pragma once

#include "policies/kueue/scheduler/cycle/scheduler_entry.h"

typedef struct EntryIterator EntryIterator;

EntryIterator *entry_iterator_new(const KueueConfig *config, const CohortHierarchy *hierarchy,
                                  bool uses_tas);
void entry_iterator_free(EntryIterator *iterator);

/* `entry_count` must be positive, and the previous iteration must have reached its end. */
void entry_iterator_start(EntryIterator *iterator, SchedulerEntry *const *entries,
                          int32_t entry_count);
/* Returns nullptr after the last entry. */
SchedulerEntry *entry_iterator_get_next_entry(EntryIterator *iterator);
/* Whether the order of the remaining entries depends on the usage after `entry` is processed. */
bool entry_iterator_depends_on_usage(const EntryIterator *iterator, const SchedulerEntry *entry);
