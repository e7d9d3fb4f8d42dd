#include "sim/engine/outage_schedule.h"

#include "sim/util/random.h"
#include "sim/util/timer_queue.h"

#include <gsl/gsl_randist.h>
#include <math.h>

typedef struct {
    NodeTransitionType next_transition;
    gsl_rng *failure_rng; /* nullptr until it is needed */
} NodeFailureProcess;

struct OutageSchedule {
    const Scenario *scenario;
    /* Outage event i has the timer 2i for its starts and 2i + 1 for its ends. Each node has one
     * timer from `first_node_timer` on, for its joining and then its failures and repairs. */
    TimerQueue timers;
    int32_t first_node_timer;
    NodeFailureProcess *nodes;
    IndexArray single_node; /* storage for NodeTransition.nodes */
};

static void set_timer(OutageSchedule *schedule, int32_t timer_id, Millis time)
{
    if (time <= MAX_SIM_TIME)
        timer_queue_set(&schedule->timers, (Timer){time, timer_id, timer_id});
}

static void schedule_node_transition(OutageSchedule *schedule, int32_t node,
                                     NodeTransitionType type, Millis time)
{
    schedule->nodes[node].next_transition = type;
    set_timer(schedule, schedule->first_node_timer + node, time);
}

static Millis round_duration(double milliseconds)
{
    return llround(fmin(fmax(milliseconds, 1), 2.0 * MAX_SIM_TIME));
}

static void schedule_failure(OutageSchedule *schedule, int32_t node, Millis now)
{
    double failure_rate = schedule->scenario->cluster.failures.per_1000_node_days;
    if (failure_rate == 0)
        return;
    NodeFailureProcess *process = &schedule->nodes[node];
    if (!process->failure_rng)
        process->failure_rng = random_stream_new(schedule->scenario->seed, "failures", node);
    Millis uptime =
        round_duration(gsl_ran_exponential(process->failure_rng, 1000.0 * DAY / failure_rate));
    schedule_node_transition(schedule, node, TRANSITION_OUTAGE_START, now + uptime);
}

OutageSchedule *outage_schedule_new(const Scenario *scenario)
{
    OutageSchedule *schedule = g_new(OutageSchedule, 1);
    *schedule =
        (OutageSchedule){.scenario = scenario,
                         .first_node_timer = 2 * scenario->outages.count,
                         .nodes = g_new0(NodeFailureProcess, scenario->cluster.nodes.count)};
    for (int32_t i = 0; i < scenario->outages.count; i++) {
        const OutageEvent *event = &scenario->outages.data[i];
        set_timer(schedule, 2 * i, event->start);
        set_timer(schedule, 2 * i + 1, event->start + event->duration);
    }
    for (int32_t node = 0; node < scenario->cluster.nodes.count; node++) {
        Millis join_time = scenario->cluster.nodes.data[node].join_time;
        if (join_time)
            schedule_node_transition(schedule, node, TRANSITION_JOIN, join_time);
        else
            schedule_failure(schedule, node, 0);
    }
    return schedule;
}

void outage_schedule_free(OutageSchedule *schedule)
{
    for (int32_t node = 0; node < schedule->scenario->cluster.nodes.count; node++)
        gsl_rng_free(schedule->nodes[node].failure_rng);
    timer_queue_clear(&schedule->timers);
    ARRAY_FREE(schedule->single_node);
    g_free(schedule->nodes);
    g_free(schedule);
}

Millis outage_schedule_peek_time(const OutageSchedule *schedule)
{
    return timer_queue_peek_time(&schedule->timers);
}

static NodeTransition handle_event_timer(OutageSchedule *schedule, int32_t timer_id, Millis now)
{
    const OutageEvent *event = &schedule->scenario->outages.data[timer_id / 2];
    if (event->repeat_period)
        set_timer(schedule, timer_id, now + event->repeat_period);
    return (NodeTransition){.type =
                                timer_id % 2 == 0 ? TRANSITION_OUTAGE_START : TRANSITION_OUTAGE_END,
                            .nodes = &event->nodes,
                            .kind = event->kind,
                            .duration = event->duration,
                            .notice = event->notice};
}

static NodeTransition handle_node_timer(OutageSchedule *schedule, int32_t node, Millis now)
{
    const NodeFailureProcess *process = &schedule->nodes[node];
    schedule->single_node.count = 0;
    ARRAY_PUSH(schedule->single_node, node);
    NodeTransition transition = {.type = process->next_transition,
                                 .nodes = &schedule->single_node,
                                 .kind = OUTAGE_FAIL,
                                 .notice = UNSET};
    if (transition.type != TRANSITION_OUTAGE_START) {
        schedule_failure(schedule, node, now);
        return transition;
    }
    const FailureModel *model = &schedule->scenario->cluster.failures;
    transition.duration =
        round_duration((double)model->repair_median *
                       gsl_ran_lognormal(process->failure_rng, 0, model->repair_sigma));
    schedule_node_transition(schedule, node, TRANSITION_OUTAGE_END, now + transition.duration);
    return transition;
}

NodeTransition outage_schedule_pop(OutageSchedule *schedule)
{
    Millis now = timer_queue_peek_time(&schedule->timers);
    int32_t timer_id = timer_queue_pop(&schedule->timers);
    return timer_id < schedule->first_node_timer
               ? handle_event_timer(schedule, timer_id, now)
               : handle_node_timer(schedule, timer_id - schedule->first_node_timer, now);
}
