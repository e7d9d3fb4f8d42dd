/* Kueue runs scheduling cycles continuously. In the simulation a cycle has no duration: after each
 * event, this loop runs the cycles of the affected scheduling domains until they reach a fixed
 * point. */
#pragma once

#include "policies/kueue/scheduler/cycle/scheduling_cycle.h"

typedef struct ScheduleLoop ScheduleLoop;

ScheduleLoop *schedule_loop_new(const KueueConfig *config, const Engine *engine,
                                SchedulerCache *cache, const QueueManager *queue_manager,
                                const PreemptionBounds *bounds, SchedulingCycle *cycle);
void schedule_loop_free(ScheduleLoop *loop);

/* The entry from the most recent cycle that evaluated the ClusterQueue's head. */
const SchedulerEntry *schedule_loop_get_entry(const ScheduleLoop *loop, int32_t queue_index);

void schedule_loop_request_cycles(ScheduleLoop *loop, int32_t domain_index);
/* Requests cycles for the queue's domain if the queue has active workloads. */
void schedule_loop_notify_head_changed(ScheduleLoop *loop, int32_t queue_index);
/* Runs the domains for which cycles were requested, in the order of the requests. */
void schedule_loop_run(ScheduleLoop *loop);

/* Under admission fair sharing, a new usage sample can change a head. Returns the time of the next
 * sample that can change a head, or NEVER. */
Millis schedule_loop_get_next_sample_time(const ScheduleLoop *loop);
/* Requests cycles for the usage samples that are due at `now`. */
void schedule_loop_fire_timers(ScheduleLoop *loop, Millis now);
