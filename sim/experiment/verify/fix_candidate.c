#include "sim/experiment/verify/fix_candidate.h"

static void append_step_copy(FixSuggestions *steps, const FixSuggestion *step)
{
    ARRAY_PUSH(*steps, ((FixSuggestion){.key = g_strdup(step->key),
                                        .value = g_strdup(step->value),
                                        .reason = g_strdup(step->reason),
                                        .extra_assignment = g_strdup(step->extra_assignment)}));
}

void fix_candidate_copy_steps(const FixCandidate *candidate, FixSuggestions *target)
{
    fix_suggestions_clear(target);
    FOR_EACH (step, candidate->steps)
        append_step_copy(target, step);
}

void fix_candidate_copy_assignments(const FixCandidate *candidate, StringTable *target)
{
    string_table_clear(target);
    FOR_EACH (assignment, candidate->assignments.strings)
        string_table_intern(target, *assignment);
}

bool fix_candidate_extend(FixCandidate *candidate, const FixCandidate *parent_candidate,
                          const FixSuggestion *step, const TestHarness *base_harness)
{
    g_autofree char *assignment = g_strconcat(step->key, "=", step->value, nullptr);
    if (string_table_find(&parent_candidate->assignments, assignment) != NONE)
        return false;
    fix_candidate_copy_steps(parent_candidate, &candidate->steps);
    append_step_copy(&candidate->steps, step);
    fix_candidate_copy_assignments(parent_candidate, &candidate->assignments);

    /* A suggestion that the scenario rejects is skipped, so the error is not reported. */
    Error error;
    g_auto(ScenarioOverrides) step_overrides = {};
    const char *step_assignments[] = {assignment, step->extra_assignment, nullptr};
    for (const char **assignment_text = step_assignments; *assignment_text; assignment_text++) {
        string_table_intern(&candidate->assignments, *assignment_text);
        if (!overrides_add_assignment(&step_overrides, *assignment_text, &error))
            return false;
    }
    FOR_EACH (assignment_text, candidate->assignments.strings)
        if (!overrides_add_assignment(&candidate->overrides, *assignment_text, &error))
            return false;
    return harness_init_with_overrides(&candidate->harness,
                                       fix_candidate_get_harness(parent_candidate, base_harness),
                                       &step_overrides, &error);
}

void fix_candidate_clear(FixCandidate *candidate)
{
    fix_suggestions_clear(&candidate->steps);
    string_table_clear(&candidate->assignments);
    overrides_clear(&candidate->overrides);
    harness_clear(&candidate->harness);
}
