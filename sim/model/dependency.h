/* Job dependencies, in the syntax of sbatch's --dependency option. */
#pragma once

#include "sim/util/array.h"
#include "sim/util/sim_time.h"

typedef enum {
    AFTER,
    AFTER_ANY,
    AFTER_OK,
    AFTER_NOT_OK,
    AFTER_CORRESPONDING,
    SINGLETON,
    DEPENDENCY_TYPE_COUNT
} DependencyType;

/* Indexed by DependencyType, and nullptr-terminated. */
extern const char *const DEPENDENCY_TYPE_NAMES[];

typedef struct {
    DependencyType type;
    char *target; /* a job or array id; for SINGLETON, a job name, which may be empty */
    Millis delay; /* for AFTER: the time from the target's start */
} DependencyTerm;

typedef struct {
    ARRAY(DependencyTerm) terms;
    bool is_disjunction; /* any term suffices ("?"), instead of all (",") */
} Dependency;

/* Returns false if `text` is invalid. `dependency` must be zero-initialized, and must be cleared
 * afterwards in either case. */
bool dependency_parse(const char *text, Dependency *dependency);
/* Returns the expression `text` with `suffix` appended to each job id. Free it with g_free. */
char *dependency_add_suffix(const char *text, const char *suffix);
void dependency_clear(Dependency *dependency);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Dependency, dependency_clear)
