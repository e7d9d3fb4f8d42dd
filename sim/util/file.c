#include "sim/util/file.h"

#include "sim/util/array.h"
#include "sim/util/input_stream.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

constexpr int READ_SIZE = 64 << 10;
constexpr int MAX_SYMLINK_DEPTH = 40; /* the limit of Linux path resolution */
constexpr char ACL_ATTRIBUTE[] = "system.posix_acl_access";
constexpr char DEFAULT_ACL_ATTRIBUTE[] = "system.posix_acl_default";
constexpr AccessLimit OWNER_ONLY_ACCESS = {.is_private = true, .denies_group = true};

typedef ARRAY(char) TextFileContent;

/* Appends the rest of `stream` and a NUL terminator, which `content->count` excludes. */
static bool read_content(InputStream *stream, FileLocation location, TextFileContent *content,
                         Error *error)
{
    int byte_count;
    do {
        if (input_stream_get_raw_size(stream) > MAX_TEXT_FILE_MIB << 20)
            return set_input_error(error, location, "file size exceeds the maximum of %d MiB",
                                   MAX_TEXT_FILE_MIB);
        if (!ARRAY_TRY_RESERVE(*content, content->count + READ_SIZE + 1))
            return set_out_of_memory_error(error);
        byte_count = input_stream_read(stream, content->data + content->count, READ_SIZE, error);
        if (byte_count < 0)
            return false;
        content->count += byte_count;
    } while (byte_count > 0);
    content->data[content->count] = '\0';
    return true;
}

static bool validate_utf8(const TextFileContent *content, FileLocation location, Error *error)
{
    g_assert(content->data);
    const char *invalid_byte;
    if (g_utf8_validate_len(content->data, content->count, &invalid_byte))
        return true;
    location.line = get_line_number(content->data, invalid_byte - content->data);
    return set_input_error(error, location, "the file is not valid UTF-8");
}

char *file_read_text(const char *path, FileLocation referenced_at, Error *error)
{
    g_autoptr(InputStream) stream = input_stream_open(path, referenced_at, error);
    if (!stream)
        return nullptr;
    FileLocation location = {g_intern_string(path), 0};
    TextFileContent content = {};
    if (read_content(stream, location, &content, error) && validate_utf8(&content, location, error))
        return g_realloc(content.data, content.count + 1);
    ARRAY_FREE(content);
    return nullptr;
}

/* With an ACL, the group bits of a file's mode are a mask, not the permissions of its group. */
static bool has_acl(const char *path)
{
    return getxattr(path, ACL_ATTRIBUTE, nullptr, 0) > 0;
}

void access_limit_add_source(AccessLimit *limit, const char *source_path)
{
    constexpr mode_t WORLD_READABLE_MODE = S_IRGRP | S_IROTH;
    struct stat status;
    if (!source_path || stat(source_path, &status) != 0 || !S_ISREG(status.st_mode) ||
        (status.st_mode & WORLD_READABLE_MODE) == WORLD_READABLE_MODE)
        return;
    bool has_other_group = limit->is_private && limit->group_id != status.st_gid;
    limit->denies_group |= !(status.st_mode & S_IRGRP) || has_other_group || has_acl(source_path);
    limit->group_id = status.st_gid;
    limit->is_private = true;
}

/* Returns the mode bits that `limit` allows for a file whose group is `group_id`. */
static mode_t get_allowed_mode(AccessLimit limit, gid_t group_id)
{
    if (!limit.is_private)
        return ACCESSPERMS;
    return limit.denies_group || group_id != limit.group_id ? S_IRWXU : S_IRWXU | S_IRWXG;
}

int file_create(const char *path, AccessLimit limit)
{
    g_autofree char *directory = g_path_get_dirname(path);
    struct stat directory_status;
    if (stat(directory, &directory_status) != 0)
        return -1;
    gid_t group_id = directory_status.st_mode & S_ISGID ? directory_status.st_gid : getegid();
    /* The group bits would also enable the entries of the directory's default ACL. */
    limit.denies_group |= getxattr(directory, DEFAULT_ACL_ATTRIBUTE, nullptr, 0) > 0;
    return open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
                DEFFILEMODE & get_allowed_mode(limit, group_id));
}

char *resolve_symbolic_links(const char *path)
{
    char *target_path = g_strdup(path);
    for (int i = 0; i < MAX_SYMLINK_DEPTH; i++) {
        g_autofree char *link_text = g_file_read_link(target_path, nullptr);
        if (!link_text)
            break;
        g_autofree char *link_path = target_path, *directory = g_path_get_dirname(link_path);
        target_path = g_path_is_absolute(link_text) || g_str_equal(directory, ".")
                          ? g_strdup(link_text)
                          : g_build_filename(directory, link_text, nullptr);
    }
    return target_path;
}

bool set_output_error(Error *error, const char *path, int error_number)
{
    if (error_number == ENOENT)
        return set_input_error(error, (FileLocation){path, 0},
                               "cannot write: the parent directory does not exist");
    if (error_number == ENOTDIR || error_number == ENAMETOOLONG || error_number == ELOOP)
        return set_input_error(error, (FileLocation){path, 0}, "cannot write: %s",
                               strerror(error_number));
    return set_write_error(error, path, strerror(error_number));
}

/* Returns a random path in the directory of `target_path`. The generator is newly seeded, because
 * forked workers share the state of GLib's global generator. */
static char *make_temporary_path(const char *target_path)
{
    g_autofree char *directory = g_path_get_dirname(target_path);
    g_autoptr(GRand) generator = g_rand_new();
    return g_strdup_printf("%s/.clustersim-%08x%08x.tmp", directory, g_rand_int(generator),
                           g_rand_int(generator));
}

bool file_replacement_begin(FileReplacement *replacement, const char *path,
                            const char *temporary_path, AccessLimit limit, Error *error)
{
    *replacement = (FileReplacement){};
    struct stat status;
    bool is_existing_file = stat(path, &status) == 0;
    if (!is_existing_file && errno != ENOENT)
        return set_output_error(error, path, errno);
    if (is_existing_file && !S_ISREG(status.st_mode))
        return set_input_error(error, (FileLocation){path, 0},
                               "is %s; the output must be a regular file",
                               S_ISDIR(status.st_mode) ? "a directory" : "a device or a pipe");

    char *target_path = resolve_symbolic_links(path);
    *replacement = (FileReplacement){
        .path = g_strdup(path),
        .target_path = target_path,
        .temporary_path =
            temporary_path ? g_strdup(temporary_path) : make_temporary_path(target_path),
        .limit = limit,
        .signal_block = block_termination_signals(),
    };
    if (temporary_path)
        unlink(temporary_path);
    /* The permissions of an existing file are copied on commit. */
    replacement->descriptor =
        file_create(replacement->temporary_path, is_existing_file ? OWNER_ONLY_ACCESS : limit);
    return replacement->descriptor >= 0 || set_output_error(error, path, errno);
}

/* Copies the ACL of `path`, or the absence of one, to `descriptor`. Returns false on failure. */
static bool copy_acl(const char *path, int descriptor)
{
    g_autofree char *acl = g_malloc(XATTR_SIZE_MAX);
    ssize_t acl_size = getxattr(path, ACL_ATTRIBUTE, acl, XATTR_SIZE_MAX);
    if (acl_size > 0)
        return fsetxattr(descriptor, ACL_ATTRIBUTE, acl, acl_size, 0) == 0;
    return fremovexattr(descriptor, ACL_ATTRIBUTE) == 0 || errno == ENODATA || errno == ENOTSUP;
}

/* Copies the group, ACL, mode and owner of the replaced file, if any, to the temporary file. A
 * step that the process or the file system does not permit only makes the file less readable. */
static void copy_permissions(const FileReplacement *replacement)
{
    struct stat status;
    if (stat(replacement->target_path, &status) != 0)
        return;
    int descriptor = replacement->descriptor;
    AccessLimit limit = replacement->limit;
    limit.denies_group |= has_acl(replacement->target_path);
    mode_t mode = status.st_mode & get_allowed_mode(limit, status.st_gid);
    if (fchown(descriptor, (uid_t)-1, status.st_gid) != 0 ||
        ((mode & S_IRWXG) && !copy_acl(replacement->target_path, descriptor)))
        mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3; /* limits the group to the others' bits */
    fchmod(descriptor, mode);
    [[maybe_unused]] int chown_result = fchown(descriptor, status.st_uid, (gid_t)-1);
}

/* Syncs the directory entry of `path`. A directory that is unreadable (EACCES), or on a file system
 * without directory sync (EINVAL), is not an error. */
static bool sync_parent_directory(const char *path)
{
    g_autofree char *directory = g_path_get_dirname(path);
    int descriptor = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return errno == EACCES;
    bool is_synced = fsync(descriptor) == 0 || errno == EINVAL;
    close(descriptor);
    return is_synced;
}

bool file_replacement_commit(FileReplacement *replacement, Error *error)
{
    g_assert(replacement->target_path);
    copy_permissions(replacement);
    return (fsync(replacement->descriptor) == 0 &&
            rename(replacement->temporary_path, replacement->target_path) == 0 &&
            sync_parent_directory(replacement->target_path)) ||
           set_output_error(error, replacement->path, errno);
}

void file_replacement_clear(FileReplacement *replacement)
{
    if (!replacement->path)
        return;
    if (replacement->descriptor >= 0) {
        close(replacement->descriptor);
        unlink(replacement->temporary_path);
    }
    unblock_termination_signals(&replacement->signal_block);
    g_free(replacement->path);
    g_free(replacement->target_path);
    g_free(replacement->temporary_path);
    *replacement = (FileReplacement){};
}

bool file_write_bytes(int descriptor, const void *bytes, size_t size)
{
    for (size_t offset = 0; offset < size;) {
        ssize_t byte_count = write(descriptor, (const char *)bytes + offset, size - offset);
        if (byte_count < 0)
            return false;
        offset += byte_count;
    }
    return true;
}

bool file_replace_with_limit(const char *path, const char *bytes, size_t size, AccessLimit limit,
                             Error *error)
{
    g_auto(FileReplacement) replacement = {};
    return file_replacement_begin(&replacement, path, nullptr, limit, error) &&
           (file_write_bytes(replacement.descriptor, bytes, size) ||
            set_output_error(error, path, errno)) &&
           file_replacement_commit(&replacement, error);
}

bool file_replace(const char *path, const char *bytes, size_t size, Error *error)
{
    return file_replace_with_limit(path, bytes, size, (AccessLimit){}, error);
}

bool create_directory(const char *path, Error *error)
{
    if (g_mkdir_with_parents(path, 0777) == 0)
        return true;
    if (errno == ENOTDIR)
        return set_input_error(error, (FileLocation){path, 0}, "not a directory");
    return set_system_error(error, "%s: cannot create directory: %s", path, strerror(errno));
}

long get_line_number(const char *text, size_t offset)
{
    long line_number = 1;
    for (size_t i = 0; i < offset && text[i]; i++)
        line_number += text[i] == '\n';
    return line_number;
}
