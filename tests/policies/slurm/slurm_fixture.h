/* Runs a SimFixture under a Slurm configuration that is given as text. */
#pragma once

#include "policies/slurm/scheduler.h"
#include "tests/support/sim_fixture.h"

/* The contents of a site's configuration files. All but `conf` may be nullptr. */
typedef struct {
    const char *conf, *accounts, *qos, *topology;
    const char *extra_keys; /* further YAML entries of `policy.slurm`, separated by commas */
} SlurmFiles;

/* Writes `files` to a new temporary `*directory`. Returns the scenario's `policy` entry, which the
 * caller frees with g_free. */
char *write_slurm_files(SlurmFiles files, char **directory);
/* Also frees `directory`. */
void remove_slurm_files(char *directory);

/* Like run_jobs. Checkpoints are disabled unless `scenario_keys` configures them. */
void run_slurm_jobs(SimFixture *fixture, SlurmFiles files, const char *jobs,
                    const char *scenario_keys);

/* Returns options with which slurm_schedule repeats the fixture's run. */
SlurmRunOptions get_slurm_run_options(const SimFixture *fixture);
