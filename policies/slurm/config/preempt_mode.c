#include "policies/slurm/config/preempt_mode.h"

#include "policies/slurm/parser/token_list.h"

PreemptMode slurm_get_preempt_mode(LoadLog *log, const ConfigNode *record, PreemptMode default_mode)
{
    /* Begins with the values of PreemptMode, in their order. */
    static const char KNOWN_TOKENS[] = "OFF REQUEUE CANCEL SUSPEND ON cluster GANG WITHIN PRIORITY";
    const ConfigNode *value = config_get(record, "PreemptMode");
    if (!value)
        return default_mode;
    PreemptMode mode = default_mode;
    int mode_count = 0;
    g_auto(GStrv) tokens = token_list_split(value->text);
    for (char **token = tokens; *token; token++) {
        int token_index = token_list_find(KNOWN_TOKENS, *token);
        if (token_index == NONE)
            load_log_reject_token(log, value->location, "PreemptMode", *token, KNOWN_TOKENS);
        else if (token_index <= PREEMPT_MODE_CANCEL)
            mode = (PreemptMode)token_index;
        if (token_list_contains("SUSPEND ON", *token)) {
            mode = PREEMPT_MODE_OFF;
            load_log_add_unmodelled_setting(
                log, value->location, "PreemptMode=SUSPEND",
                "a suspended job keeps its GPUs, so such jobs are never preempted");
        }
        if (token_list_contains("GANG", *token))
            load_log_add_unmodelled_setting(log, value->location, "PreemptMode=GANG",
                                            "jobs are never time-sliced");
        if (token_list_contains("PRIORITY", *token))
            load_log_add_unmodelled_setting(log, value->location, "PreemptMode=PRIORITY",
                                            "a job can preempt a higher-priority job");
        mode_count += !token_list_contains("GANG WITHIN PRIORITY", *token);
    }
    if (mode_count > 1)
        load_log_reject_value(log, value, "only one of OFF, REQUEUE, CANCEL and SUSPEND");
    return mode;
}

bool slurm_preempt_mode_contains(const ConfigNode *record, const char *token)
{
    return token_list_contains(config_get_text(record, "PreemptMode"), token);
}
