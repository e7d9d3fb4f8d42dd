#include "sim/experiment/sweep/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

/* The schema is a stored format; its `stamp` columns hold the journal key. In exclusive locking
 * mode the write-ahead log requires no shared memory, which network file systems lack. Commits are
 * not synced: a power failure may lose the last few commits, but cannot corrupt the file. */
static const char SETUP_SQL[] =
    "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
    "CREATE TABLE IF NOT EXISTS runs (stamp TEXT, run INTEGER, ok INTEGER, holds INTEGER,"
    "                                 packed BLOB);"
    "CREATE UNIQUE INDEX IF NOT EXISTS runs_in_order ON runs (stamp, run);"
    "CREATE TABLE IF NOT EXISTS builds (stamp TEXT, build INTEGER, UNIQUE (stamp, build));"
    "DELETE FROM runs WHERE NOT ok;";

typedef enum {
    QUERY_ADD_RUN,
    QUERY_COUNT_RUNS,
    QUERY_COUNT_STALE_RUNS,
    QUERY_NEXT_RUN,
    QUERY_ADD_BUILD,
    QUERY_COUNT_BUILDS,
    QUERY_COUNT
} JournalQuery;

/* ?1 is bound to the journal key. */
static const char *const QUERY_SQL[QUERY_COUNT] = {
    [QUERY_ADD_RUN] = "INSERT OR REPLACE INTO runs VALUES (?1, ?2, ?3, ?4, ?5)",
    [QUERY_COUNT_RUNS] =
        "SELECT count(*), sum(holds) FROM runs WHERE stamp = ?1 AND run >= ?2 AND run < ?3",
    [QUERY_COUNT_STALE_RUNS] = "SELECT count(*) FROM runs WHERE stamp != ?1",
    [QUERY_NEXT_RUN] =
        "SELECT run, packed FROM runs WHERE stamp = ?1 AND run >= ?2 ORDER BY run LIMIT 1",
    [QUERY_ADD_BUILD] = "INSERT OR IGNORE INTO builds VALUES (?1, ?2)",
    [QUERY_COUNT_BUILDS] = "SELECT count(*) FROM builds WHERE stamp = ?1",
};

struct Journal {
    char *path; /* nullptr for a temporary journal */
    char *key;
    int file_descriptor; /* of `path`, for the lock; -1 if it is not open */
    bool is_locked;
    sqlite3 *database;
    sqlite3_stmt *statements[QUERY_COUNT];
    int error_code;   /* the first SQLite error, or SQLITE_OK */
    int system_errno; /* errno at that error, or 0 */
    bool deletes_on_close;
};

/* Stores `result_code` if it is the first SQLite error. Returns whether it is SQLITE_ROW. */
static bool record_status(Journal *journal, int result_code)
{
    if (!journal->error_code && result_code != SQLITE_OK && result_code != SQLITE_ROW &&
        result_code != SQLITE_DONE) {
        journal->error_code = result_code;
        journal->system_errno = sqlite3_system_errno(journal->database);
    }
    return result_code == SQLITE_ROW;
}

static void execute_sql(Journal *journal, const char *sql)
{
    if (!journal->error_code)
        record_status(journal, sqlite3_exec(journal->database, sql, nullptr, nullptr, nullptr));
}

/* Returns whether `statement` produced a row. */
static bool step_statement(Journal *journal, sqlite3_stmt *statement)
{
    return !journal->error_code && record_status(journal, sqlite3_step(statement));
}

/* Returns the first column of the first row, or 0 if there is no row. */
static int64_t execute_query(Journal *journal, JournalQuery query)
{
    sqlite3_stmt *statement = journal->statements[query];
    int64_t value = step_statement(journal, statement) ? sqlite3_column_int64(statement, 0) : 0;
    sqlite3_reset(statement);
    return value;
}

bool journal_check(const Journal *journal, Error *error)
{
    const char *path = journal->path ? journal->path : "a temporary file";
    switch (journal->error_code) {
    case SQLITE_OK:
        return true;
    case SQLITE_ERROR:
    case SQLITE_NOTADB:
    case SQLITE_CORRUPT:
        return set_input_error(error, (FileLocation){path, 0},
                               "the journal is corrupt; delete it to restart the sweep");
    default:
        return set_write_error(error, path,
                               journal->system_errno ? strerror(journal->system_errno)
                                                     : sqlite3_errstr(journal->error_code));
    }
}

/* SQLite reports a file system without locks as a conflicting lock, so SQLite's locking is
 * disabled. A POSIX record lock is not inherited by the workers, and is released when this process
 * exits. */
static bool lock_journal_file(Journal *journal, Error *error)
{
    journal->file_descriptor = open(journal->path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (journal->file_descriptor < 0)
        return set_write_error(error, journal->path, strerror(errno));
    journal->is_locked =
        fcntl(journal->file_descriptor, F_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0;
    return journal->is_locked || (errno != EAGAIN && errno != EACCES) ||
           set_input_error(error, (FileLocation){journal->path, 0},
                           "another sweep is using this journal");
}

Journal *journal_open(const char *path, const char *key, Error *error)
{
    Journal *journal = g_new0(Journal, 1);
    journal->path = g_strdup(path);
    journal->key = g_strdup(key);
    journal->file_descriptor = -1;
    if (path && !lock_journal_file(journal, error)) {
        journal_close(journal);
        return nullptr;
    }
    /* The "./" prefix prevents SQLite from parsing a path that starts with "file:" as a URI. */
    g_autofree char *filename = g_strconcat(path && *path != '/' ? "./" : "", path, nullptr);
    record_status(journal,
                  sqlite3_open_v2(filename, &journal->database,
                                  SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, "unix-none"));
    execute_sql(journal, SETUP_SQL);
    for (JournalQuery query = 0; query < QUERY_COUNT && !journal->error_code; query++) {
        sqlite3_stmt **statement = &journal->statements[query];
        record_status(journal, sqlite3_prepare_v2(journal->database, QUERY_SQL[query], -1,
                                                  statement, nullptr));
        if (*statement)
            sqlite3_bind_text(*statement, 1, journal->key, -1, SQLITE_STATIC);
    }
    if (journal_check(journal, error))
        return journal;
    journal_close(journal);
    return nullptr;
}

void journal_close(Journal *journal)
{
    for (JournalQuery query = 0; query < QUERY_COUNT; query++)
        sqlite3_finalize(journal->statements[query]);
    /* Skip checkpointing the write-ahead log into a file that is about to be deleted. */
    if (journal->deletes_on_close)
        sqlite3_db_config(journal->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    sqlite3_close(journal->database);
    if (journal->deletes_on_close && journal->path) {
        g_autofree char *wal_path = g_strconcat(journal->path, "-wal", nullptr);
        unlink(journal->path);
        unlink(wal_path);
    }
    if (journal->file_descriptor >= 0)
        close(journal->file_descriptor);
    g_free(journal->path);
    g_free(journal->key);
    g_free(journal);
}

void journal_delete_on_close(Journal *journal)
{
    journal->deletes_on_close = true;
}

const char *journal_get_key(const Journal *journal)
{
    return journal->key;
}

char *journal_get_scratch_path(const Journal *journal)
{
    return journal->is_locked ? g_strconcat(journal->path, "-scratch", nullptr) : nullptr;
}

void journal_add_run(Journal *journal, int64_t run_index, const void *bytes, size_t size)
{
    g_auto(RunRow) row = {};
    if (!run_row_deserialize(bytes, size, &row))
        record_status(journal, SQLITE_CORRUPT);
    bool is_ok = row.status == RUN_OK;
    sqlite3_stmt *statement = journal->statements[QUERY_ADD_RUN];
    sqlite3_bind_int64(statement, 2, run_index);
    sqlite3_bind_int(statement, 3, is_ok);
    sqlite3_bind_int(statement, 4, is_ok && run_row_count_verdicts(&row, VERDICT_BROKEN) == 0);
    record_status(journal, sqlite3_bind_blob64(statement, 5, bytes, size, SQLITE_STATIC));
    execute_query(journal, QUERY_ADD_RUN);
}

void journal_begin_transaction(Journal *journal)
{
    execute_sql(journal, "BEGIN");
}

void journal_commit_transaction(Journal *journal)
{
    execute_sql(journal, "COMMIT");
}

JournalRunCounts journal_count_runs(Journal *journal, int64_t first_run_index,
                                    int64_t end_run_index)
{
    JournalRunCounts counts = {};
    sqlite3_stmt *statement = journal->statements[QUERY_COUNT_RUNS];
    sqlite3_bind_int64(statement, 2, first_run_index);
    sqlite3_bind_int64(statement, 3, end_run_index);
    if (step_statement(journal, statement))
        counts = (JournalRunCounts){.finished_count = sqlite3_column_int64(statement, 0),
                                    .passed_count = sqlite3_column_int64(statement, 1)};
    sqlite3_reset(statement);
    return counts;
}

int64_t journal_count_stale_runs(Journal *journal)
{
    return execute_query(journal, QUERY_COUNT_STALE_RUNS);
}

int64_t journal_register_build(Journal *journal, uint32_t checksum)
{
    sqlite3_bind_int64(journal->statements[QUERY_ADD_BUILD], 2, checksum);
    execute_query(journal, QUERY_ADD_BUILD);
    return execute_query(journal, QUERY_COUNT_BUILDS);
}

GBytes *journal_read_next_bytes(Journal *journal, int64_t *run_index)
{
    GBytes *bytes = nullptr;
    sqlite3_stmt *statement = journal->statements[QUERY_NEXT_RUN];
    sqlite3_bind_int64(statement, 2, *run_index);
    if (step_statement(journal, statement)) {
        *run_index = sqlite3_column_int64(statement, 0);
        const void *blob = sqlite3_column_blob(statement, 1);
        bytes = g_bytes_new(blob, sqlite3_column_bytes(statement, 1));
    }
    sqlite3_reset(statement);
    return bytes;
}

bool journal_read_next_row(Journal *journal, int64_t *run_index, RunRow *row)
{
    run_row_clear(row);
    g_autoptr(GBytes) bytes = journal_read_next_bytes(journal, run_index);
    if (bytes &&
        !run_row_deserialize(g_bytes_get_data(bytes, nullptr), g_bytes_get_size(bytes), row))
        record_status(journal, SQLITE_CORRUPT);
    return bytes && !journal->error_code;
}
