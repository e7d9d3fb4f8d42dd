#include "sim/experiment/sweep/run_planner.h"

/* Probes per refinement round, including the two endpoints, which are already evaluated. */
constexpr int REFINEMENT_PROBE_COUNT = 9;

/* `probe_count` evenly spaced points, including both endpoints. */
typedef struct {
    int64_t first_point_index, last_point_index, probe_count;
} ProbeRound;

int64_t count_shard_units(const SweepDesign *design)
{
    return design->search_count * (design->search_parameter ? 1 : design->seed_count);
}

bool shard_contains_run(Shard shard, const SweepDesign *design, int64_t run_index)
{
    int64_t unit_index = design->search_parameter
                             ? run_index / design->seed_count / design->candidate_count
                             : run_index;
    return unit_index % shard.count == shard.id - 1;
}

static int64_t get_probe_point(ProbeRound round, int64_t probe_index)
{
    return round.first_point_index + (round.last_point_index - round.first_point_index) *
                                         probe_index / MAX(round.probe_count - 1, 1);
}

static ProbeRound make_initial_round(const SweepDesign *design, int64_t search_index)
{
    int64_t first_point_index = search_index * design->candidate_count;
    return (ProbeRound){first_point_index, first_point_index + design->candidate_count - 1,
                        design->initial_probe_count};
}

static ProbeRound make_refinement_round(int64_t first_point_index, int64_t last_point_index)
{
    return (ProbeRound){first_point_index, last_point_index,
                        MIN(REFINEMENT_PROBE_COUNT, last_point_index - first_point_index + 1)};
}

static int64_t get_max_probe_spacing(ProbeRound round)
{
    int64_t interval_count = MAX(round.probe_count - 1, 1);
    return (round.last_point_index - round.first_point_index + interval_count - 1) / interval_count;
}

int64_t count_max_probes(const SweepDesign *design)
{
    ProbeRound round = make_initial_round(design, 0);
    int64_t probe_count = round.probe_count;
    while (get_max_probe_spacing(round) > 1) {
        round = make_refinement_round(0, get_max_probe_spacing(round));
        probe_count += round.probe_count - 2;
    }
    return probe_count;
}

/* Returns false if memory is exhausted. */
static bool add_missing_runs(const SweepDesign *design, Shard shard, Journal *journal,
                             ProbeRound round, SweepIndices *run_indices)
{
    for (int64_t probe_index = 0; probe_index < round.probe_count; probe_index++) {
        int64_t first_run_index = get_probe_point(round, probe_index) * design->seed_count;
        for (int64_t run_index = first_run_index; run_index < first_run_index + design->seed_count;
             run_index++)
            if (shard_contains_run(shard, design, run_index) &&
                !(journal &&
                  journal_count_runs(journal, run_index, run_index + 1).finished_count) &&
                !ARRAY_TRY_PUSH(*run_indices, run_index))
                return false;
    }
    return true;
}

/* Replaces the finished `round` with the next round. Returns false if the search is complete. */
static bool refine_round(const SweepDesign *design, Journal *journal, ProbeRound *round)
{
    for (int64_t probe_index = 0; probe_index < round->probe_count; probe_index++) {
        int64_t point_index = get_probe_point(*round, probe_index),
                run_index = point_index * design->seed_count;
        if (journal_count_runs(journal, run_index, run_index + design->seed_count).passed_count <
            design->seed_count)
            continue;
        *round =
            make_refinement_round(get_probe_point(*round, MAX(probe_index - 1, 0)), point_index);
        return round->probe_count > 2;
    }
    return false;
}

bool plan_next_runs(const SweepDesign *design, Shard shard, Journal *journal,
                    SweepIndices *run_indices, Error *error)
{
    for (int64_t search_index = 0; search_index < design->search_count; search_index++) {
        ProbeRound round = make_initial_round(design, search_index);
        int32_t previous_count = run_indices->count;
        do {
            if (!add_missing_runs(design, shard, journal, round, run_indices))
                return set_out_of_memory_error(error);
        } while (design->search_parameter && journal && run_indices->count == previous_count &&
                 refine_round(design, journal, &round));
    }
    return !journal || journal_check(journal, error);
}
