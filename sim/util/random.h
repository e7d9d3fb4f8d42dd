/* Independent random number streams, so that drawing more values for one purpose never changes the
 * values drawn for another. */
#pragma once

#include <glib.h>
#include <gsl/gsl_rng.h>
#include <stdint.h>

/* Returns a generator determined by (seed, purpose, index). Free it with gsl_rng_free. */
gsl_rng *random_stream_new(uint64_t seed, const char *purpose, uint64_t index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gsl_rng, gsl_rng_free)

/* Hashes (seed, purpose, index) to a uniform value in [0, 1). Unlike random_stream_new, it
 * does not allocate. */
double hash_to_fraction(uint64_t seed, const char *purpose, uint64_t index);
