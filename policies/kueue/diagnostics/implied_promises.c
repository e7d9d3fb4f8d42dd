#include "policies/kueue/diagnostics/implied_promises.h"

#include "policies/diagnostics/implied_promises.h"
#include "policies/kueue/diagnostics/capabilities.h"

void kueue_derive_implied_promises(const KueueConfig *config, const ConfigNode *root,
                                   Scenario *scenario)
{
    add_implied_limit_promises(&KUEUE_CAPABILITIES, root, scenario);
    const KueueClusterQueue *preempting_queue = kueue_find_preempting_queue(config);
    if (!preempting_queue)
        return;
    Promise no_loop_promise = promise_make(PROMISE_EVICTIONS, preempting_queue->location);
    no_loop_promise.is_implied = true;
    scenario_add_promise(scenario, no_loop_promise);
}
