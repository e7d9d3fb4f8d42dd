/* The keys of Slurm's files, in every release since 17.11. */
#pragma once

#include "policies/slurm/parser/schema.h"

extern const SlurmSchema CONF_SCHEMA, NODE_SCHEMA, PARTITION_SCHEMA, ACCOUNT_SCHEMA, USER_SCHEMA,
    QOS_SCHEMA, RESERVATION_SCHEMA, TOPOLOGY_SCHEMA;
