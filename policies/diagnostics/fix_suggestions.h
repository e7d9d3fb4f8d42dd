/* Fix suggestions for a broken promise that apply under any policy: changes to the scenario's
 * teams, classes and checkpoints. A family interleaves its own suggestions with the shared
 * suggestions, in descending order of likelihood and ascending order of impact. */
#pragma once

#include "policies/diagnostics/policy_capabilities.h"
#include "sim/model/fix_suggestion.h"
#include "sim/model/record.h"
#include "sim/util/units.h"

typedef struct FixContext FixContext;
struct FixContext {
    const void *policy; /* the family's state */
    PolicyCapabilities capabilities;
    /* Suggests setting the policy's default notice period to `notice`. */
    void (*suggest_notice)(const FixContext *context, Millis notice, const char *reason);
    const Scenario *scenario;
    const Record *record; /* the record of a run that broke `promise` */
    const Promise *promise;
    const Witness *witness;      /* the worst violation in `record` */
    FixSuggestions *suggestions; /* output: the list to append to */
};

/* Appends the suggestion to set `key` to `value`, unless a suggestion with that key and value
 * exists. Takes ownership of `key`. */
void add_fix_suggestion(const FixContext *context, char *key, const char *value,
                        const char *reason);

/* Each format_*_key function returns a newly allocated dotted key, for add_fix_suggestion. */

/* Returns "section.name.setting", with `name` quoted if necessary. */
char *format_setting_key(const char *section, const char *name, const char *setting);
char *format_team_key(const FixContext *context, int32_t team, const char *setting);
/* Returns the key of `setting` under the promise's team or, if that is NONE, its class. */
char *format_subject_key(const FixContext *context, const char *setting);

/* Returns the GPUs of a floor promise, with a reference to its team's quota or floor resolved. */
int32_t get_promised_floor(const FixContext *context);

/* Suggests removing the preemption protections of the classes that ran during the violation. */
void suggest_blocking_job_fixes(const FixContext *context);
/* Suggests relaxing the limits that restrict the promise's team or class to fewer than `gpus` GPUs.
 */
void suggest_limit_fixes(const FixContext *context, int32_t gpus);
/* Suggests dedicating enough nodes for `gpus` to the team of the promise. */
void suggest_dedicated_nodes(const FixContext *context, int32_t gpus);
/* Suggests raising the quota and floor of the service's team to the service's peak demand. */
void suggest_service_limit_fixes(const FixContext *context);
/* Suggests making the team's budget hard. Does nothing unless the promise is a PROMISE_BUDGET. */
void suggest_hard_budget(const FixContext *context);

/* All suggestions for PROMISE_CEILING, PROMISE_NOTICE and PROMISE_RESUME respectively. */

void suggest_ceiling_fixes(const FixContext *context);
void suggest_notice_fixes(const FixContext *context);
void suggest_resume_fixes(const FixContext *context);
