/* The experimental design of a sweep: its points, and the scenario at each point.
 *
 * A point selects one level on every axis. Points are indexed in row-major order, so the last axis
 * varies fastest. A run is a point with one seed: run_index = point_index * seed_count +
 * seed_index. */
#pragma once

#include "sim/experiment/sweep/value_range.h"

constexpr int MAX_SWEEP_RUNS = 10000000;

/* A design's axes are in this order. Only AXIS_GRID can occur more than once. */
typedef enum { AXIS_FIXED, AXIS_CASES, AXIS_GRID, AXIS_SAMPLE, AXIS_FIND } AxisKind;

typedef struct {
    AxisKind kind;
    int64_t level_count;
    int64_t stride;               /* difference in point index between adjacent levels */
    int64_t baseline_level_index; /* NONE: a point's baseline has the same level as the point */
} SweepAxis;

/* A scenario key that the sweep sets. */
typedef struct {
    char **path;
    char *name;        /* `path` as a dotted key */
    char *column_name; /* `name` with "/" replaced, as HDF5 requires */
    FileLocation location;
    int32_t axis_index;
    /* Indexed by level, with nullptr where a case omits the key. On AXIS_SAMPLE, the choices. */
    ARRAY(const ConfigNode *) values;
    ValueRange range;          /* used if `values` is empty */
    double *sample_fractions;  /* on AXIS_SAMPLE: a coordinate in [0, 1) for each level */
    ConfigNode *default_value; /* in effect where a case omits the key; nullptr if unknown */
    SweepValueType type;
} SweepParameter;

typedef struct {
    ConfigNode *config; /* the sweep file, with its scenario inlined */
    const ConfigNode *scenario;
    const ConfigNode *cases;    /* or nullptr */
    const ConfigNode *resample; /* or nullptr */
    ARRAY(SweepAxis) axes;
    ARRAY(SweepParameter) parameters; /* ordered by axis */
    int32_t seed_count;
    bool overrides_seed; /* runs use seeds 1 to seed_count instead of the scenario's seed */

    /* With `find`, each combination of the other axes is one search over the candidate values of
     * `search_parameter`, ordered from the most preferred. Without `find`, each point is a search
     * with one candidate. */
    const SweepParameter *search_parameter; /* nullptr without `find` */
    bool is_maximizing;                     /* `find` specifies `largest` */
    int64_t search_count, candidate_count;
    int32_t initial_probe_count; /* candidates evaluated in the first round of a search */
} SweepDesign;

void design_clear(SweepDesign *design);

/* Splits a dotted key. Returns nullptr on error. Free the result with g_strfreev. */
[[nodiscard]] char **parse_key_path(const char *dotted_key, FileLocation location, Error *error);
/* The inverse of parse_key_path. Free the result with g_free. */
char *format_key_path(char *const *path);

static inline const SweepAxis *design_get_axis(const SweepDesign *design,
                                               const SweepParameter *parameter)
{
    return &design->axes.data[parameter->axis_index];
}

static inline bool design_varies_parameter(const SweepDesign *design,
                                           const SweepParameter *parameter)
{
    return design_get_axis(design, parameter)->kind != AXIS_FIXED;
}

/* Returns a copy of the parameter's value at `point_index`, or nullptr if none is specified. */
ConfigNode *design_get_value(const SweepDesign *design, const SweepParameter *parameter,
                             int64_t point_index);
/* Requires `design->cases`. */
const char *design_get_case_name(const SweepDesign *design, int64_t point_index);
/* Returns the index of the baseline point of `point_index`. */
int64_t design_get_baseline_point_index(const SweepDesign *design, int64_t point_index);

/* Returns a label such as "expanded, policy=cohort". The search label omits the search parameter.
 * Free the result with g_free. */
char *design_format_point_label(const SweepDesign *design, int64_t point_index);
char *design_format_search_label(const SweepDesign *design, int64_t point_index);
/* Appends the label of `point_index` to the message of `error`, unless the design has only one
 * point. */
void design_annotate_error(const SweepDesign *design, int64_t point_index, Error *error);

/* Returns the scenario tree of `run_index`, owned by the caller. Returns nullptr on error. */
[[nodiscard]] ConfigNode *design_build_scenario(const SweepDesign *design, int64_t run_index,
                                                Error *error);
