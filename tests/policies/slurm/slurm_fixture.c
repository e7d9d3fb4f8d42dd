#include "tests/policies/slurm/slurm_fixture.h"

#include "policies/slurm/policy.h"

#include <glib/gstdio.h>

static const char *const FILE_KEYS[] = {"conf", "accounts", "qos", "topology"};

char *write_slurm_files(SlurmFiles files, char **directory)
{
    const char *contents[] = {files.conf, files.accounts, files.qos, files.topology};
    *directory = g_dir_make_tmp("slurm-XXXXXX", nullptr);
    GString *policy = g_string_new("policy: {slurm: {");
    for (size_t i = 0; i < G_N_ELEMENTS(FILE_KEYS); i++) {
        if (!contents[i])
            continue;
        g_autofree char *path = g_build_filename(*directory, FILE_KEYS[i], nullptr);
        assert_true(g_file_set_contents_full(path, contents[i], -1, 0, 0600, nullptr));
        g_string_append_printf(policy, "%s: '%s', ", FILE_KEYS[i], path);
    }
    g_string_append_printf(policy, "%s}}", files.extra_keys ? files.extra_keys : "");
    return g_string_free(policy, false);
}

void remove_slurm_files(char *directory)
{
    for (size_t i = 0; i < G_N_ELEMENTS(FILE_KEYS); i++) {
        g_autofree char *path = g_build_filename(directory, FILE_KEYS[i], nullptr);
        g_remove(path);
    }
    g_rmdir(directory);
    g_free(directory);
}

void run_slurm_jobs(SimFixture *fixture, SlurmFiles files, const char *jobs,
                    const char *scenario_keys)
{
    char *directory;
    g_autofree char *policy = write_slurm_files(files, &directory);
    run_jobs(fixture, jobs, "%s, %s%s", policy,
             strstr(scenario_keys, "checkpoint:") ? "" : "checkpoint: none, ", scenario_keys);
    remove_slurm_files(directory);
}

SlurmRunOptions get_slurm_run_options(const SimFixture *fixture)
{
    return slurm_make_run_options(fixture->policy.active.self, NONE);
}
