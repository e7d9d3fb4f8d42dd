#include "sim/experiment/sweep/sweep_writer.h"

#include "sim/experiment/sweep/sweep_tables.h"
#include "sim/output/hdf5/result_file.h"
#include "sim/util/version.h"

static void write_root_attributes(Hdf5File *file, const Sweep *sweep, const char *file_kind)
{
    const SweepProvenance *provenance = &sweep->provenance;
    hid_t root = file->id;
    hdf5_set_int(file, root, "format_version", RESULT_FORMAT_VERSION);
    hdf5_set_text(file, root, "program", "clustersim");
    hdf5_set_text(file, root, "version", CLUSTERSIM_VERSION);
    hdf5_set_text(file, root, "kind", file_kind);
    hdf5_set_text(file, root, "name", provenance->name);
    hdf5_set_text(file, root, "sweep", provenance->sweep_yaml);
    hdf5_set_text(file, root, "scenario", provenance->scenario_yaml);
    hdf5_set_text(file, root, "input_checksums", provenance->input_checksums);
    hdf5_set_text(file, root, "fingerprint", provenance->fingerprint);
    hdf5_set_scalar(file, root, "seed", H5T_NATIVE_UINT64, &provenance->first_seed);
    hdf5_set_int(file, root, "seeds", sweep->design.seed_count);
}

static bool create_file(Hdf5File *file, const char *path, const SweepSummary *summary,
                        const char *file_kind, Error *error)
{
    g_autofree char *temporary_path = journal_get_scratch_path(summary->journal);
    if (!hdf5_create(file, path, temporary_path, summary->sweep->access_limit, error))
        return false;
    write_root_attributes(file, summary->sweep, file_kind);
    return true;
}

/* If `tables_ok` is false, discards the temporary file and preserves the existing `error`. */
static bool commit_file(Hdf5File *file, bool tables_ok, Error *error)
{
    file->has_failed |= !tables_ok;
    return hdf5_commit(file, tables_ok ? error : &(Error){});
}

bool write_sweep_result(const char *path, const SweepSummary *summary, Error *error)
{
    Hdf5File file;
    if (!create_file(&file, path, summary, FILE_KIND_SWEEP, error))
        return false;
    return commit_file(&file, write_result_tables(&file, summary, error), error);
}

bool write_sweep_part(const char *path, const SweepSummary *summary, Shard shard, Error *error)
{
    Hdf5File file;
    if (!create_file(&file, path, summary, FILE_KIND_SWEEP_PART, error))
        return false;
    hdf5_set_int(&file, file.id, "shard", shard.id);
    hdf5_set_int(&file, file.id, "shards", shard.count);
    hdf5_set_text(&file, file.id, "stamp", journal_get_key(summary->journal));
    return commit_file(&file, write_part_tables(&file, summary, error), error);
}
