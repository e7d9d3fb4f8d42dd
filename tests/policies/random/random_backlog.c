#include "tests/policies/random/random_backlog.h"

#include <glib.h>

static char *generate_job_rows(uint32_t seed)
{
    static const int GPU_COUNTS[] = {1, 1, 1, 2, 4, 8, 12};
    static const char *const CLASSES[] = {"batch", "batch", "batch", "serving"};
    g_autoptr(GRand) rng = g_rand_new_with_seed(seed);
    GString *rows = g_string_new(nullptr);
    for (int job = 0; job < 120; job++) {
        int duration = g_rand_int_range(rng, 1, 20) * 50;
        g_string_append_printf(rows, "{submit: %d, duration: %d, ", job / 2 * 25, duration);
        g_string_append_printf(rows, "time_limit: %d, ", duration * g_rand_int_range(rng, 1, 4));
        g_string_append_printf(rows, "gpus: %d, ",
                               GPU_COUNTS[g_rand_int_range(rng, 0, G_N_ELEMENTS(GPU_COUNTS))]);
        g_string_append_printf(rows, "class: %s, ", CLASSES[job % G_N_ELEMENTS(CLASSES)]);
        g_string_append_printf(rows, "team: t%d, ", g_rand_int_range(rng, 0, 3));
        g_string_append_printf(rows, "priority: %d},\n",
                               g_rand_int_range(rng, 0, seed % 3 ? 300 : 4));
    }
    return g_string_free(rows, false);
}

char *generate_backlog_scenario(uint32_t seed)
{
    static const char *const POLICIES[] = {"fair-share",
                                           "cohort",
                                           "preempt",
                                           "{preset: cohort, backfill: none}",
                                           "{preset: preempt, backfill: greedy}",
                                           "{preset: static-quota, order: priority}"};
    static const char *const TEAM_LIMITS[] = {"floor: 8", "ceiling: 14", "lend: 4", "share: 1",
                                              "floor: 4, ceiling: 13"};
    g_autofree char *job_rows = generate_job_rows(seed);
    return g_strdup_printf("{cluster: {nodes: 4}, policy: %s, classes: {batch: {protected: %d}},\n"
                           "teams: {t0: {quota: 12, %s}, t1: {quota: 12}, t2: {quota: 8}},\n"
                           "measure: {from: 0, to: end}, trace: {jobs: [\n%s]}}\n",
                           POLICIES[seed / 2 % G_N_ELEMENTS(POLICIES)], seed % 7 ? 0 : 100,
                           TEAM_LIMITS[seed % G_N_ELEMENTS(TEAM_LIMITS)], job_rows);
}
