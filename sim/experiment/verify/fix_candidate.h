/* A candidate fix: a sequence of setting changes, and the harness with those changes applied. */
#pragma once

#include "sim/experiment/verify/harness.h"
#include "sim/model/fix_suggestion.h"
#include "sim/util/string_table.h"

/* Zeroed memory is the candidate with no steps. */
typedef struct {
    FixSuggestions steps;
    StringTable assignments;     /* the distinct --set arguments of `steps`, in order */
    ScenarioOverrides overrides; /* `assignments`, parsed */
    TestHarness harness;         /* empty if there are no steps */
} FixCandidate;

/* Initializes the zeroed `candidate` as `parent_candidate` plus `step`. `base_harness` is the
 * harness with no changes. Returns false if the scenario rejects the step, or if `parent_candidate`
 * already has the step, since two values of one setting could otherwise alternate forever. Clear
 * `candidate` in either case. */
bool fix_candidate_extend(FixCandidate *candidate, const FixCandidate *parent_candidate,
                          const FixSuggestion *step, const TestHarness *base_harness);
void fix_candidate_clear(FixCandidate *candidate);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FixCandidate, fix_candidate_clear)

static inline const TestHarness *fix_candidate_get_harness(const FixCandidate *candidate,
                                                           const TestHarness *base_harness)
{
    return candidate->steps.count > 0 ? &candidate->harness : base_harness;
}

/* Each function replaces the contents of `target` with a deep copy of the candidate's field. */
void fix_candidate_copy_steps(const FixCandidate *candidate, FixSuggestions *target);
void fix_candidate_copy_assignments(const FixCandidate *candidate, StringTable *target);
