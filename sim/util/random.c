#include "sim/util/random.h"

/* The finaliser of SplitMix64 (Steele, Lea and Flood, 2014). */
static uint64_t mix_bits(uint64_t bits)
{
    bits += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

static uint64_t hash_stream_id(uint64_t seed, const char *purpose, uint64_t index)
{
    uint64_t hash = mix_bits(seed);
    for (const char *cursor = purpose; *cursor; cursor++)
        hash = mix_bits(hash ^ (unsigned char)*cursor);
    return mix_bits(hash ^ index);
}

gsl_rng *random_stream_new(uint64_t seed, const char *purpose, uint64_t index)
{
    /* taus2 has only three words of state, so one stream per node needs little memory. */
    gsl_rng *stream = gsl_rng_alloc(gsl_rng_taus2);
    gsl_rng_set(stream, hash_stream_id(seed, purpose, index) >> 32);
    return stream;
}

double hash_to_fraction(uint64_t seed, const char *purpose, uint64_t index)
{
    return (double)(hash_stream_id(seed, purpose, index) >> 11) * 0x1p-53;
}
