/* One direction of the checkpoint storage. Transfers share its bandwidth max-min fairly: equally,
 * except that each is limited to the bandwidth of its nodes. Rates are in GB per second. */
#pragma once

#include "sim/util/array.h"
#include "sim/util/sim_time.h"

typedef struct {
    int32_t id; /* chosen by the caller; unique within the channel */
    double max_gb_s, gb_s;
    double remaining_gb; /* at StorageChannel.update_time */
} StorageTransfer;

/* Zero-initialise the channel, apart from `gb_s` and `node_gb_s`. */
typedef struct {
    double gb_s;      /* shared by all transfers */
    double node_gb_s; /* of each node */
    Millis update_time;
    ARRAY(StorageTransfer) transfers; /* by ascending `max_gb_s` */
} StorageChannel;

/* Adding or removing a transfer may change the end time of every transfer. */
void storage_channel_add(StorageChannel *channel, int32_t transfer_id, double gb,
                         int32_t node_count, Millis now);
void storage_channel_remove(StorageChannel *channel, int32_t transfer_id, Millis now);

Millis storage_channel_get_end_time(const StorageChannel *channel, const StorageTransfer *transfer);

/* Returns at least one millisecond. */
Millis compute_transfer_duration(double gb, double gb_s);
