/* A crash-safe SQLite store of a sweep's finished runs. Errors are sticky: after the first error,
 * writes do nothing and queries return no rows, so callers can call journal_check once at the end.
 */
#pragma once

#include "sim/experiment/sweep/run_row.h"

typedef struct Journal Journal;

/* Opens or creates the journal at `path`, or a temporary journal if `path` is nullptr. Takes an
 * exclusive lock if the file system supports locks. Only runs that were added under the same `key`
 * are visible, and failed runs are deleted so that they are retried. Returns nullptr on error. */
[[nodiscard]] Journal *journal_open(const char *path, const char *key, Error *error);
void journal_close(Journal *journal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Journal, journal_close)
void journal_delete_on_close(Journal *journal);

const char *journal_get_key(const Journal *journal);
/* Returns a path next to the journal that the lock reserves for this process, or nullptr if the
 * journal is not locked. Free the result with g_free. */
char *journal_get_scratch_path(const Journal *journal);

[[nodiscard]] bool journal_check(const Journal *journal, Error *error);

/* `bytes` is a serialized RunRow. The row is committed immediately, unless a transaction is open.
 */
void journal_add_run(Journal *journal, int64_t run_index, const void *bytes, size_t size);
void journal_begin_transaction(Journal *journal);
void journal_commit_transaction(Journal *journal);

typedef struct {
    int64_t finished_count;
    int64_t passed_count; /* finished with RUN_OK and no broken promise */
} JournalRunCounts;

/* Counts the runs in [first_run_index, end_run_index). */
JournalRunCounts journal_count_runs(Journal *journal, int64_t first_run_index,
                                    int64_t end_run_index);
/* Counts the runs that were added under other keys. */
int64_t journal_count_stale_runs(Journal *journal);
/* Records the checksum of the executable that adds runs. Returns the number of distinct checksums
 * recorded under the journal's key. */
int64_t journal_register_build(Journal *journal, uint32_t checksum);

/* Returns the serialized row of the first run whose index is at least `*run_index`, and stores that
 * index in `*run_index`. Returns nullptr if there is none. */
GBytes *journal_read_next_bytes(Journal *journal, int64_t *run_index);
/* Like journal_read_next_bytes, but deserializes into `row`, which is cleared first. */
bool journal_read_next_row(Journal *journal, int64_t *run_index, RunRow *row);
