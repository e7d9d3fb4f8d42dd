#include "sim/engine/storage_channel.h"

#include <math.h>

static void advance_transfers(StorageChannel *channel, Millis now)
{
    FOR_EACH (transfer, channel->transfers)
        transfer->remaining_gb -= transfer->gb_s * to_seconds(now - channel->update_time);
    channel->update_time = now;
}

static void divide_bandwidth(StorageChannel *channel)
{
    double remaining_gb_s = channel->gb_s;
    int32_t remaining_count = channel->transfers.count;
    FOR_EACH (transfer, channel->transfers) {
        transfer->gb_s = fmin(transfer->max_gb_s, remaining_gb_s / remaining_count--);
        remaining_gb_s -= transfer->gb_s;
    }
}

void storage_channel_add(StorageChannel *channel, int32_t transfer_id, double gb,
                         int32_t node_count, Millis now)
{
    advance_transfers(channel, now);
    /* The minimum duration of a transfer is one millisecond. */
    double max_gb_s = fmin(node_count * channel->node_gb_s, gb * SECOND);
    int32_t index = channel->transfers.count;
    while (index > 0 && channel->transfers.data[index - 1].max_gb_s > max_gb_s)
        index--;
    StorageTransfer transfer = {.id = transfer_id, .max_gb_s = max_gb_s, .remaining_gb = gb};
    ARRAY_INSERT(channel->transfers, index, transfer);
    divide_bandwidth(channel);
}

void storage_channel_remove(StorageChannel *channel, int32_t transfer_id, Millis now)
{
    advance_transfers(channel, now);
    int32_t index = 0;
    while (channel->transfers.data[index].id != transfer_id)
        index++;
    ARRAY_REMOVE(channel->transfers, index);
    divide_bandwidth(channel);
}

static Millis round_to_millis(double seconds, double min_millis)
{
    return llround(fmin(fmax(seconds * SECOND, min_millis), 2.0 * MAX_SIM_TIME));
}

Millis storage_channel_get_end_time(const StorageChannel *channel, const StorageTransfer *transfer)
{
    return channel->update_time + round_to_millis(transfer->remaining_gb / transfer->gb_s, 0);
}

Millis compute_transfer_duration(double gb, double gb_s)
{
    return round_to_millis(gb / gb_s, 1);
}
