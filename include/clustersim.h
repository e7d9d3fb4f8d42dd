/* libclustersim: load a scenario, override its keys, run it, and read or write the result.
 *
 *     cc study.c $(pkg-config --cflags --libs clustersim)
 *
 * Later releases only add to this header. The library is not thread-safe: call it from one thread
 * at a time. */
#ifndef CLUSTERSIM_H
#define CLUSTERSIM_H

#ifdef __cplusplus
extern "C" {
#endif

/* An opaque handle that holds a scenario and the result of its last run. */
typedef struct Clustersim Clustersim;

/* The status that every function of type int returns. The values equal the exit statuses of the
 * clustersim program. */
enum { CLUSTERSIM_OK = 0, CLUSTERSIM_BAD_INPUT = 2, CLUSTERSIM_SYSTEM_FAULT = 3 };

/* Returns the version of the library, such as "0.1.0". */
const char *clustersim_version(void);

/* Returns a new handle with an empty scenario. Never returns NULL. */
Clustersim *clustersim_new(void);
/* Frees `sim`, which may be NULL. */
void clustersim_free(Clustersim *sim);

/* Returns the error message of the last call that returned a status, including the input file and
 * line if known, or "" if that call succeeded. The next such call overwrites the text. */
const char *clustersim_error(const Clustersim *sim);

/* Replaces the scenario, including any overrides, with the scenario file at `path`. */
int clustersim_load(Clustersim *sim, const char *path);
/* Overrides one key, like `--set key=value`. `key` is a dotted path, and `value` is YAML text.
 * Unknown keys and invalid values are reported by clustersim_run. */
int clustersim_set(Clustersim *sim, const char *key, const char *value);
/* Like `--allow-modules`: lets later runs load the native code under the scenario's `modules`. */
void clustersim_allow_modules(Clustersim *sim);

/* Discards the previous result, reads the scenario's input files and runs the simulation. A broken
 * promise is part of the result, and is not an error. */
int clustersim_run(Clustersim *sim);

/* The remaining functions read the result of the last clustersim_run. They return
 * CLUSTERSIM_BAD_INPUT if there was no run or if it failed. */

/* Sets `*value` to the metric `name`, such as "wait_p95", of the team called `team`, or of the run
 * if `team` is NULL. Times are in seconds. The value is NaN if it is undefined, or on error. */
int clustersim_figure(Clustersim *sim, const char *team, const char *name, double *value);
/* Sets `*json` to the output of `clustersim run --json`, which includes assumptions and promises,
 * with the additional key `warnings`. `sim` owns the text, which is valid until the next run. */
int clustersim_json(Clustersim *sim, const char **json);
/* Writes to `path` the same HDF5 file as `clustersim run`, replacing any existing file. */
int clustersim_write(Clustersim *sim, const char *path);

#ifdef __cplusplus
}
#endif

#endif
