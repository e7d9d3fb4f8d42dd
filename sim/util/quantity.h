/* Kubernetes resource quantities: 8, 0.5, 300m, 36Gi, 1e3. */
#pragma once

#include <stdint.h>

/* The value is mantissa * 10^decimal_exponent * 2^binary_exponent. */
typedef struct {
    int64_t mantissa;
    int32_t decimal_exponent, binary_exponent;
} Quantity;

/* Returns false if `text` is invalid. Digits that would overflow the mantissa are truncated. */
bool quantity_parse(const char *text, Quantity *quantity);
/* Returns quantity * 10^decimal_count, rounded up as in Kubernetes and saturated at INT64_MAX.
 * `quantity` must not be negative. */
int64_t quantity_to_scaled_int(Quantity quantity, int decimal_count);
double quantity_to_double(Quantity quantity);
