/* Selects a job's nodes from the available nodes, like the job_test of Slurm's select plugins. */
#pragma once

#include "policies/slurm/controller/state/node_table.h"

typedef struct {
    const JobDetails *details;
    int64_t priority;     /* determines the job's preemptees under WITHIN */
    int32_t max_switches; /* details->max_switches until its wait expires; 0 means no limit */
} SelectRequest;

typedef struct NodeSelector NodeSelector;

NodeSelector *node_selector_new(const SlurmConfig *config, const SlurmNodeTable *nodes);
void node_selector_free(NodeSelector *self);

/* Selects nodes from `avail_bitmap`, each of which must fit the job's NodeRequest. Returns false if
 * `avail_bitmap` has too few nodes, or if the topology allows no selection. */
[[nodiscard]] bool node_selector_test_job(NodeSelector *self, SelectRequest request,
                                          const Bitstring *avail_bitmap);
/* Returns the nodes that the last test selected, unsorted, if that test succeeded. */
const IndexArray *node_selector_get_selected_nodes(const NodeSelector *self);
