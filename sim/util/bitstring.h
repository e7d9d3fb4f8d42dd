/* Fixed-size sets of small integers, one bit each. The operands of an operation must have the same
 * size, and `result` may alias an operand. */
#pragma once

#include "sim/util/array.h"

#include <stddef.h>

typedef uint64_t BitWord;
/* 128 bits, which every 64-bit processor handles in one vector instruction. */
typedef BitWord BitWordPair __attribute__((vector_size(2 * sizeof(BitWord))));
static_assert(alignof(BitWordPair) <= alignof(max_align_t));

constexpr int BITS_PER_WORD = 64;
/* The size is rounded up to whole chunks, so that operations are unrolled with no
 * remainder loop. */
constexpr int WORDS_PER_CHUNK = 16;
constexpr int PAIRS_PER_CHUNK = WORDS_PER_CHUNK / 2;

typedef struct {
    int32_t word_count; /* a positive multiple of WORDS_PER_CHUNK */
    alignas(BitWordPair) BitWord words[];
} Bitstring;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bitstring, g_free)

/* Declares `chunk` as the index of the first word of each chunk, and `pair` as the index of each
 * BitWordPair within a chunk. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FOR_EACH_CHUNK(chunk, bitstring)                                                           \
    for (int32_t chunk = 0; !chunk || G_UNLIKELY(chunk < (bitstring)->word_count);                 \
         chunk += WORDS_PER_CHUNK)
#define FOR_EACH_PAIR(pair)                                                                        \
    _Pragma("GCC unroll 8") for (int pair = 0; pair < PAIRS_PER_CHUNK; pair++)
// NOLINTEND(bugprone-macro-parentheses)

static inline BitWordPair *bitstring_get_pairs(const Bitstring *bitstring, int32_t first_word_index)
{
    return (BitWordPair *)(bitstring->words + first_word_index);
}

/* Returns an empty set for the indices below `bit_count`. Free it with g_free. */
static inline Bitstring *bitstring_new(int32_t bit_count)
{
    int32_t chunk_count = MAX(bit_count - 1, 0) / (WORDS_PER_CHUNK * BITS_PER_WORD) + 1;
    int32_t word_count = chunk_count * WORDS_PER_CHUNK;
    Bitstring *bitstring = g_malloc0(sizeof *bitstring + word_count * sizeof(BitWord));
    bitstring->word_count = word_count;
    return bitstring;
}

/* Returns the size in bytes, including `word_count`. Equal sets have identical bytes. */
static inline size_t bitstring_get_size(const Bitstring *bitstring)
{
    return sizeof *bitstring + bitstring->word_count * sizeof(BitWord);
}

static inline bool bitstring_test_bit(const Bitstring *bitstring, int32_t index)
{
    return bitstring->words[(uint32_t)index / BITS_PER_WORD] >> (uint32_t)index % BITS_PER_WORD & 1;
}

static inline void bitstring_set_bit(Bitstring *bitstring, int32_t index)
{
    bitstring->words[(uint32_t)index / BITS_PER_WORD] |= (BitWord)1
                                                         << (uint32_t)index % BITS_PER_WORD;
}

static inline void bitstring_clear_bit(Bitstring *bitstring, int32_t index)
{
    bitstring->words[(uint32_t)index / BITS_PER_WORD] &=
        ~((BitWord)1 << (uint32_t)index % BITS_PER_WORD);
}

static inline void bitstring_assign_bit(Bitstring *bitstring, int32_t index, bool value)
{
    if (value)
        bitstring_set_bit(bitstring, index);
    else
        bitstring_clear_bit(bitstring, index);
}

static inline void bitstring_clear_all(Bitstring *bitstring)
{
    memset(bitstring->words, 0, bitstring->word_count * sizeof(BitWord));
}

/* Sets the bits at `indices` and clears all others. */
static inline void bitstring_assign_indices(Bitstring *bitstring, const IndexArray *indices)
{
    bitstring_clear_all(bitstring);
    FOR_EACH (index, *indices)
        bitstring_set_bit(bitstring, *index);
}

static inline Bitstring *bitstring_new_from_indices(int32_t bit_count, const IndexArray *indices)
{
    Bitstring *bitstring = bitstring_new(bit_count);
    bitstring_assign_indices(bitstring, indices);
    return bitstring;
}

static inline void bitstring_copy(Bitstring *result, const Bitstring *source)
{
    FOR_EACH_CHUNK (i, source)
        FOR_EACH_PAIR (j)
            bitstring_get_pairs(result, i)[j] = bitstring_get_pairs(source, i)[j];
}

static inline void bitstring_and(Bitstring *result, const Bitstring *a, const Bitstring *b)
{
    FOR_EACH_CHUNK (i, a)
        FOR_EACH_PAIR (j)
            bitstring_get_pairs(result, i)[j] =
                bitstring_get_pairs(a, i)[j] & bitstring_get_pairs(b, i)[j];
}

static inline void bitstring_or(Bitstring *result, const Bitstring *a, const Bitstring *b)
{
    FOR_EACH_CHUNK (i, a)
        FOR_EACH_PAIR (j)
            bitstring_get_pairs(result, i)[j] =
                bitstring_get_pairs(a, i)[j] | bitstring_get_pairs(b, i)[j];
}

static inline void bitstring_and_not(Bitstring *result, const Bitstring *a, const Bitstring *b)
{
    FOR_EACH_CHUNK (i, a)
        FOR_EACH_PAIR (j)
            bitstring_get_pairs(result, i)[j] =
                bitstring_get_pairs(a, i)[j] & ~bitstring_get_pairs(b, i)[j];
}

static inline bool bitstring_is_equal(const Bitstring *a, const Bitstring *b)
{
    return memcmp(a->words, b->words, a->word_count * sizeof(BitWord)) == 0;
}

static inline bool bitstring_overlaps(const Bitstring *a, const Bitstring *b)
{
    BitWordPair overlap = {};
    FOR_EACH_CHUNK (i, a)
        FOR_EACH_PAIR (j)
            overlap |= bitstring_get_pairs(a, i)[j] & bitstring_get_pairs(b, i)[j];
    return overlap[0] | overlap[1];
}

/* Returns the number of bits set in both `a` and `b`, capped at `max_count`, which is positive.
 * Counting stops at `max_count`. */
static inline int32_t bitstring_count_overlap(const Bitstring *a, const Bitstring *b,
                                              int32_t max_count)
{
    if (max_count == 1)
        return bitstring_overlaps(a, b);
    int32_t overlap_count = 0;
    FOR_EACH_CHUNK (chunk, a)
#pragma GCC unroll 16
        for (int i = 0; i < WORDS_PER_CHUNK; i++)
            for (BitWord word = a->words[chunk + i] & b->words[chunk + i]; word; word &= word - 1)
                if (++overlap_count == max_count)
                    return max_count;
    return overlap_count;
}

/* Whether at least `min_count` bits are set in both `a` and `b`. */
static inline bool bitstring_has_overlap(const Bitstring *a, const Bitstring *b, int32_t min_count)
{
    return bitstring_count_overlap(a, b, min_count) == min_count;
}

/* Whether at least `min_count` bits are set. */
static inline bool bitstring_has_count(const Bitstring *bitstring, int32_t min_count)
{
    return bitstring_has_overlap(bitstring, bitstring, min_count);
}

/* Iterates over the set bits in ascending order. The caller may clear a bit already returned. */
typedef struct {
    const Bitstring *bitstring;
    int32_t word_index;
    BitWord remaining_bits; /* of the word at `word_index` */
} BitIterator;

static inline BitIterator bitstring_iterate(const Bitstring *bitstring)
{
    return (BitIterator){.bitstring = bitstring, .word_index = -1};
}

/* Advances `word_index` to the next non-zero word. Returns false if there is none. */
static inline bool bit_iterator_advance_word(BitIterator *iterator)
{
    const Bitstring *bitstring = iterator->bitstring;
    while (++iterator->word_index < bitstring->word_count)
        if ((iterator->remaining_bits = bitstring->words[iterator->word_index]))
            return true;
    return false;
}

/* Returns the index of the next set bit, or NONE. */
static inline int32_t bit_iterator_get_next_bit(BitIterator *iterator)
{
    if (!iterator->remaining_bits && !bit_iterator_advance_word(iterator))
        return NONE;
    int32_t index =
        iterator->word_index * BITS_PER_WORD + __builtin_ctzll(iterator->remaining_bits);
    iterator->remaining_bits &= iterator->remaining_bits - 1;
    return index;
}

/* Declares `index` as the index of each set bit in turn. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FOR_EACH_BIT(index, bits)                                                                  \
    for (BitIterator index##_iterator = bitstring_iterate(bits); index##_iterator.bitstring;       \
         index##_iterator.bitstring = nullptr)                                                     \
        for (int32_t index; (index = bit_iterator_get_next_bit(&index##_iterator)) != NONE;)
// NOLINTEND(bugprone-macro-parentheses)
