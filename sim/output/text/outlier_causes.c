#include "sim/output/text/outlier_causes.h"

const OutlierCauseText OUTLIER_CAUSE_TEXTS[CAUSE_COUNT] = {
    [CAUSE_STANDSTILL] = {"standstill", "recorded standstill",
                          "Pending in the recording during a standstill or its backlog. To model "
                          "maintenance or an outage, add a `drain` event."},
    [CAUSE_DEPENDENCY] = {"dependency", "dependency or per-user limit",
                          "Pending in the recording despite free GPUs, until another job of the "
                          "same user ended. This suggests a dependency or a per-user limit."},
    [CAUSE_HELD] = {"held", "held despite free GPUs",
                    "Pending in the recording despite free GPUs. This suggests a hold, a begin "
                    "time, a reservation, nodes out of service, or a limit that is not modelled."},
    [CAUSE_OVERTAKEN] = {"overtaken", "overtaken by later jobs",
                         "Overtaken in the recording by later jobs that were no smaller and no "
                         "shorter. The real priorities or limits differ from the model's."},
    [CAUSE_NEVER_STARTED] = {"never_started", "never scheduled in the simulation",
                             "Never scheduled in the simulation. The modelled nodes or limits are "
                             "more restrictive than the real ones, or the run stopped early."},
    [CAUSE_CAPACITY] =
        {"capacity", "recorded usage exceeds capacity",
         "Started in the recording while, or shortly after, usage exceeded the modelled capacity."},
    [CAUSE_MODEL_LIMIT] = {"model_limit", "the simulation left GPUs idle",
                           "Pending in the simulation despite free GPUs. The model has a limit, an "
                           "outage or fragmentation that the real cluster did not have."},
    [CAUSE_FAVOURED] = {"favoured", "overtook earlier jobs",
                        "Started in the recording before earlier jobs that were no larger and no "
                        "longer. The real priorities or limits differ from the model's."},
    [CAUSE_UNKNOWN] =
        {"unknown", "unknown cause",
         "No cause identified. On a busy cluster, small differences accumulate along the queue."},
};
