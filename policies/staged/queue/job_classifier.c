#include "policies/staged/queue/job_classifier.h"

struct JobClassifier {
    const Scenario *scenario;
    PendingQueue *pending_queue;
    const ZoneTable *zone_table;
    const TeamTable *team_table;
    const StarvationGuard *starvation_guard;
    const AdmissionController *admission_controller;
    const VictimProtection *victim_protection;
    PriorityGroups *priority_groups;
    bool order_scores_victims; /* no other order reads JobSignature.is_unprotected */
};

JobClassifier *job_classifier_new(const OrderStage *order, PendingQueue *pending_queue,
                                  const ZoneTable *zone_table, const TeamTable *team_table,
                                  const StarvationGuard *starvation_guard,
                                  const AdmissionController *admission_controller,
                                  const VictimProtection *victim_protection,
                                  PriorityGroups *priority_groups)
{
    JobClassifier *self = g_new(JobClassifier, 1);
    *self = (JobClassifier){.scenario = pending_queue->scenario,
                            .pending_queue = pending_queue,
                            .zone_table = zone_table,
                            .team_table = team_table,
                            .starvation_guard = starvation_guard,
                            .admission_controller = admission_controller,
                            .victim_protection = victim_protection,
                            .priority_groups = priority_groups,
                            .order_scores_victims = order->get_victim_score != nullptr};
    return self;
}

void job_classifier_free(JobClassifier *self)
{
    g_free(self);
}

static void init_class(JobClassifier *self, StagedClass *pending_class)
{
    const ClassKey *key = &pending_class->base.key;
    StagedRequest *request = get_staged_request(pending_class->base.request);
    if (!request->zone_fits.count)
        FOR_EACH (zone_request, request->base.zones)
            ARRAY_PUSH(request->zone_fits,
                       ((ZoneFit){.zone = &self->zone_table->zones[zone_request->zone],
                                  .placement = &zone_request->placement}));
    pending_class->request = request;
    pending_class->team = &self->team_table->teams[key->charge.team];
    pending_class->variant.bits = key->variant;
    pending_class->signature =
        (JobSignature){.team = key->charge.team,
                       .job_class = key->charge.job_class,
                       .priority = key->priority,
                       .team_user = key->charge.team_user,
                       .gpus = key->request.min_gpus,
                       .is_unprotected = pending_class->variant.is_unprotected};
    pending_class->is_preemptible = !key->charge.is_non_preemptible;
    pending_class->last_checked_job = pending_class->last_yielding_job = NONE;
    admission_controller_init_class(self->admission_controller, pending_class);
    if (self->priority_groups)
        priority_groups_add_class(self->priority_groups, pending_class);
}

StagedClass *job_classifier_get_class(JobClassifier *self, const Job *job, JobId id,
                                      Millis wait_time)
{
    ClassKey key;
    class_key_build(&self->pending_queue->key_builder, job, &key);

    ClassVariant variant = victim_protection_get_variant(self->victim_protection, id);
    if (self->order_scores_victims)
        variant.is_unprotected = job_get_protected_runtime(self->scenario, job) == 0;
    variant.is_overdue =
        wait_time >= starvation_guard_get_max_wait(self->starvation_guard, key.request.min_gpus);
    key.variant = variant.bits;

    if (key.request.locality_level != NONE &&
        key.request.locality_mode == LOCALITY_MODE_PREFERRED &&
        wait_time < job_get_locality_timeout(self->scenario, job))
        key.request.locality_mode = LOCALITY_MODE_REQUIRED_UNTIL_TIMEOUT;

    StagedClass *pending_class =
        get_staged_class(pending_queue_get_class_by_key(self->pending_queue, &key, job));
    if (pending_class && !pending_class->request)
        init_class(self, pending_class);
    return pending_class;
}

Millis job_classifier_get_next_threshold(const JobClassifier *self, const Job *job,
                                         Millis wait_time)
{
    Millis locality_timeout = job_get_locality_timeout(self->scenario, job);
    Millis max_wait = starvation_guard_get_max_wait(self->starvation_guard,
                                                    job_get_min_gpus(self->scenario, job));
    return MIN(wait_time < locality_timeout ? locality_timeout : NEVER,
               wait_time < max_wait ? max_wait : NEVER);
}
