#include "policies/slurm/controller/select/eval_nodes_consec.h"

/* Returns the bits of word `word_index` whose neighbours are both clear. On a busy cluster, most
 * available nodes are isolated in this way. */
static inline BitWord get_isolated_bits(const Bitstring *node_bitmap, int32_t word_index)
{
    const BitWord *words = node_bitmap->words;
    BitWord low_carry = word_index ? words[word_index - 1] >> (BITS_PER_WORD - 1) : 0;
    BitWord high_carry =
        word_index + 1 < node_bitmap->word_count ? words[word_index + 1] << (BITS_PER_WORD - 1) : 0;
    return words[word_index] &
           ~(words[word_index] << 1 | low_carry | words[word_index] >> 1 | high_carry);
}

int32_t eval_nodes_find_isolated_node(const Bitstring *node_bitmap)
{
    for (BitIterator iterator = bitstring_iterate(node_bitmap);
         bit_iterator_advance_word(&iterator);) {
        BitWord isolated_bits = get_isolated_bits(node_bitmap, iterator.word_index);
        if (isolated_bits)
            return iterator.word_index * BITS_PER_WORD + __builtin_ctzll(isolated_bits);
    }
    return NONE;
}

/* Fills `ranges` with the ranges of consecutive nodes in `node_bitmap`, and returns their count. */
static int32_t list_ranges(const Bitstring *node_bitmap, ConsecRange *ranges)
{
    int32_t range_count = 0;
    for (BitIterator iterator = bitstring_iterate(node_bitmap);
         bit_iterator_advance_word(&iterator);) {
        int32_t word_first_node = iterator.word_index * BITS_PER_WORD;
        for (BitWord word = iterator.remaining_bits; word;) {
            /* Adding the lowest set bit carries to the first bit after its range. */
            BitWord carried_word = word + (word & -word);
            int32_t first_node = word_first_node + __builtin_ctzll(word);
            int32_t end_node =
                word_first_node + (carried_word ? __builtin_ctzll(carried_word) : BITS_PER_WORD);
            if (range_count &&
                ranges[range_count - 1].first_node + ranges[range_count - 1].node_count ==
                    first_node)
                ranges[range_count - 1].node_count += end_node - first_node;
            else
                ranges[range_count++] = (ConsecRange){first_node, end_node - first_node};
            word &= carried_word;
        }
    }
    return range_count;
}

/* Returns the shortest range with at least `required_count` nodes, or else the longest range. On a
 * tie, returns the first range. The score and the index are packed into one integer, so the loop
 * has no branch. */
static ConsecRange *find_best_range(ConsecRange *ranges, int32_t range_count,
                                    int32_t required_count)
{
    int64_t best_key = 0;
    for (int32_t i = 0; i < range_count; i++) {
        int32_t node_count = ranges[i].node_count;
        int64_t score = node_count < required_count ? node_count : INT32_MAX - node_count;
        best_key = MAX(best_key, score << 32 | (range_count - i));
    }
    return &ranges[range_count - (int32_t)(best_key & INT32_MAX)];
}

/* Isolated nodes are not listed as ranges. An isolated node is the best fit only if a single node
 * is still required, or if every longer range has been used. */
void eval_nodes_consec(NodeEval *eval, ConsecRange *ranges)
{
    IndexArray *selected_nodes = &eval->selected_nodes;
    Bitstring *isolated_bitmap = eval->scratch_bitmap;
    for (int32_t i = 0; i < isolated_bitmap->word_count; i++)
        isolated_bitmap->words[i] = get_isolated_bits(eval->candidate_bitmap, i);
    bitstring_and_not(eval->candidate_bitmap, eval->candidate_bitmap, isolated_bitmap);
    int32_t range_count = list_ranges(eval->candidate_bitmap, ranges);
    int32_t unused_range_count = range_count;
    BitIterator isolated_node_iterator = bitstring_iterate(isolated_bitmap);
    for (int32_t remaining_count = eval_nodes_count_remaining_nodes(eval); remaining_count > 0;) {
        int32_t node = !unused_range_count || remaining_count == 1
                           ? bit_iterator_get_next_bit(&isolated_node_iterator)
                           : NONE;
        if (node != NONE) {
            selected_nodes->data[selected_nodes->count++] = node;
            remaining_count--;
            continue;
        }
        ConsecRange *range = find_best_range(ranges, range_count, remaining_count);
        unused_range_count--;
        for (; range->node_count && remaining_count > 0; range->node_count--, remaining_count--)
            selected_nodes->data[selected_nodes->count++] = range->first_node++;
    }
}
