#include "sim/util/quantity.h"

#include <glib.h>
#include <math.h>
#include <string.h>

constexpr int MAX_EXPONENT = 100;

static bool parse_suffix(const char *suffix, Quantity *quantity)
{
    /* In ascending powers of 1000. '_' is a placeholder for 10^0. */
    static const char DECIMAL_SUFFIXES[] = "num_kMGTPE", BINARY_PREFIXES[] = "KMGTPE";
    if (!*suffix)
        return true;
    const char *decimal_suffix = strchr(DECIMAL_SUFFIXES, *suffix),
               *binary_prefix = strchr(BINARY_PREFIXES, *suffix);
    gint64 exponent;
    if (decimal_suffix && *suffix != '_' && !suffix[1])
        quantity->decimal_exponent += 3 * (int32_t)(decimal_suffix - strchr(DECIMAL_SUFFIXES, '_'));
    else if (binary_prefix && g_str_equal(suffix + 1, "i"))
        quantity->binary_exponent = 10 * (int32_t)(binary_prefix - BINARY_PREFIXES + 1);
    else if (g_ascii_tolower(*suffix) == 'e' &&
             g_ascii_string_to_signed(suffix + 1, 10, -MAX_EXPONENT, MAX_EXPONENT, &exponent,
                                      nullptr))
        quantity->decimal_exponent += (int32_t)exponent;
    else
        return false;
    return true;
}

bool quantity_parse(const char *text, Quantity *quantity)
{
    *quantity = (Quantity){};
    bool is_negative = *text == '-', is_in_fraction = false;
    text += *text == '-' || *text == '+';
    int digit_count = 0;
    for (; g_ascii_isdigit(*text) || (*text == '.' && !is_in_fraction); text++) {
        is_in_fraction |= *text == '.';
        if (*text == '.')
            continue;
        if (++digit_count > MAX_EXPONENT)
            return false;
        bool digit_fits = quantity->mantissa < INT64_MAX / 10;
        if (digit_fits)
            quantity->mantissa = 10 * quantity->mantissa + (*text - '0');
        quantity->decimal_exponent += !digit_fits - is_in_fraction;
    }
    quantity->mantissa *= is_negative ? -1 : 1;
    return digit_count > 0 && parse_suffix(text, quantity);
}

int64_t quantity_to_scaled_int(Quantity quantity, int decimal_count)
{
    __int128 value = (__int128)quantity.mantissa << quantity.binary_exponent;
    for (int exponent = quantity.decimal_exponent + decimal_count; exponent < 0; exponent++)
        value = (value + 9) / 10;
    for (int exponent = quantity.decimal_exponent + decimal_count;
         exponent > 0 && value < INT64_MAX; exponent--)
        value *= 10;
    return (int64_t)MIN(value, INT64_MAX);
}

double quantity_to_double(Quantity quantity)
{
    /* Division by a positive power rounds 0.3 and 300m to the same double. */
    double value = ldexp((double)quantity.mantissa, quantity.binary_exponent);
    return quantity.decimal_exponent < 0 ? value / pow(10, -quantity.decimal_exponent)
                                         : value * pow(10, quantity.decimal_exponent);
}
