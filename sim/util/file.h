/* Reads text files, and writes files atomically, durably and with restricted permissions. No
 * function uses file locks. */
#pragma once

#include "sim/util/error.h"
#include "sim/util/signal_block.h"

#include <sys/types.h>

constexpr int MAX_TEXT_FILE_MIB = 64;

/* Returns the content of `path`, decoded as by InputStream and validated as UTF-8, or nullptr on
 * error. Free the result with g_free. A failure to open the file is reported at
 * `referenced_at`. */
[[nodiscard]] char *file_read_text(const char *path, FileLocation referenced_at, Error *error);

/* The maximum access to a file that is derived from source files. A zero-initialised limit
 * restricts nothing. */
typedef struct {
    bool is_private;   /* a source is not world-readable, so others have no access */
    bool denies_group; /* if `is_private`, the group has no access either */
    gid_t group_id;    /* if `is_private`, the only group that may have access */
} AccessLimit;

/* Restricts `limit` to the users who can read `source_path`. Does nothing if `source_path` is
 * nullptr or is not a regular file. */
void access_limit_add_source(AccessLimit *limit, const char *source_path);

/* Creates `path` for reading and writing, with the mode that the umask and `limit` allow. Returns
 * its descriptor, or -1 with errno set; EEXIST means that `path` exists. */
[[nodiscard]] int file_create(const char *path, AccessLimit limit);
/* Returns false with errno set unless all `size` bytes are written. */
[[nodiscard]] bool file_write_bytes(int descriptor, const void *bytes, size_t size);

/* Returns the target of `path` if it is a symbolic link, even a dangling one, and otherwise a copy
 * of `path`. Free the result with g_free. */
char *resolve_symbolic_links(const char *path);
/* Reports the errno value `error_number` from writing `path`: as an input error if the path is
 * invalid, and otherwise as a system error. Returns false. */
bool set_output_error(Error *error, const char *path, int error_number);

/* A temporary file that atomically replaces `path`, or its target if `path` is a symbolic link.
 * Termination signals are blocked until file_replacement_clear. */
typedef struct {
    int descriptor; /* of the temporary file; the caller writes to it but does not close it */
    char *path, *target_path, *temporary_path;
    AccessLimit limit;
    SignalBlock signal_block;
} FileReplacement;

/* Creates the temporary file. A `temporary_path` of nullptr selects a unique name. Any other value
 * must be in the target's directory and exclusive to the caller; a file there is deleted. Call
 * file_replacement_clear even if this fails. */
[[nodiscard]] bool file_replacement_begin(FileReplacement *replacement, const char *path,
                                          const char *temporary_path, AccessLimit limit,
                                          Error *error);
/* Syncs the temporary file, renames it to the target, and syncs the directory. The permissions of
 * a replaced file are preserved, within `limit`. */
[[nodiscard]] bool file_replacement_commit(FileReplacement *replacement, Error *error);
/* Deletes the temporary file unless it was committed. */
void file_replacement_clear(FileReplacement *replacement);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FileReplacement, file_replacement_clear)

/* Writes `size` bytes to `path` through a FileReplacement. */
[[nodiscard]] bool file_replace_with_limit(const char *path, const char *bytes, size_t size,
                                           AccessLimit limit, Error *error);
/* Like file_replace_with_limit, for content that is not derived from an input file. */
[[nodiscard]] bool file_replace(const char *path, const char *bytes, size_t size, Error *error);

/* Creates `path` and any missing parents. Succeeds if the directory already exists. */
[[nodiscard]] bool create_directory(const char *path, Error *error);

/* Returns the 1-based number of the line of `text` that contains the byte at `offset`. */
long get_line_number(const char *text, size_t offset);
