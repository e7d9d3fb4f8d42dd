#include "sim/trace/reader/cells.h"

#include "sim/util/units.h"

#include <string.h>

/* Consumes up to 15 digits, the number that a double represents exactly. Returns the digit
 * count. */
static inline int scan_digits(const char **cursor, int64_t *parsed_value)
{
    int digit_count = 0;
    int64_t value = 0;
    for (unsigned digit; digit_count < 15 && (digit = (*cursor)[digit_count] - '0') <= 9;
         digit_count++)
        value = value * 10 + digit;
    *cursor += digit_count;
    *parsed_value = value;
    return digit_count;
}

/* Fast path for an unsigned number with at most three decimals, the format of nearly every cell. It
 * avoids the cost of strtod(). */
static inline bool parse_thousandths(const char *text, int64_t *thousandths)
{
    static const int FRACTION_SCALES[] = {0, 100, 10, 1};
    int64_t integer_part, fraction = 0;
    int decimal_count = 0;
    if (!scan_digits(&text, &integer_part))
        return false;
    if (*text == '.') {
        text++;
        decimal_count = scan_digits(&text, &fraction);
    }
    if (*text || decimal_count > 3)
        return false;
    *thousandths = integer_part * 1000 + fraction * FRACTION_SCALES[decimal_count];
    return true;
}

bool cell_may_group_thousands(const char *text, bool has_decimal_comma)
{
    text += *text == '-';
    size_t leading_digit_count = strspn(text, G_CSET_DIGITS);
    return leading_digit_count >= 1 && leading_digit_count <= 3 && text[0] != '0' &&
           text[leading_digit_count] == (has_decimal_comma ? '.' : ',') &&
           strspn(text + leading_digit_count + 1, G_CSET_DIGITS) == 3;
}

static inline bool parse_simple_decimal(const char *text, bool has_decimal_comma,
                                        int64_t *thousandths)
{
    return parse_thousandths(text, thousandths) &&
           !(has_decimal_comma && cell_may_group_thousands(text, true));
}

/* Copies `text` with a decimal comma replaced by a point. Returns false if `text` is too long or
 * its separator may group thousands. */
static bool normalize_decimal_separator(const char *text, bool has_decimal_comma,
                                        char normalized_text[MAX_NUMBER_LENGTH])
{
    if (g_strlcpy(normalized_text, text, MAX_NUMBER_LENGTH) >= MAX_NUMBER_LENGTH)
        return false;
    /* The comma in "2 days, 01:00:00" is not a decimal separator. */
    char *comma = strchr(normalized_text, ',');
    if (comma && g_ascii_isdigit(comma[1]))
        *comma = '.';
    return !cell_may_group_thousands(text, has_decimal_comma);
}

bool cell_parse_number(const char *text, bool has_decimal_comma, double *value)
{
    int64_t thousandths;
    if (parse_simple_decimal(text, has_decimal_comma, &thousandths)) {
        *value = (double)thousandths / 1000;
        return true;
    }
    char normalized_text[MAX_NUMBER_LENGTH];
    return normalize_decimal_separator(text, has_decimal_comma, normalized_text) &&
           number_parse(normalized_text, value);
}

bool cell_parse_duration(const char *text, bool has_decimal_comma, Millis *duration)
{
    if (parse_simple_decimal(text, has_decimal_comma, duration))
        return *duration <= MAX_SIM_TIME;
    char normalized_text[MAX_NUMBER_LENGTH];
    return normalize_decimal_separator(text, has_decimal_comma, normalized_text) &&
           duration_parse(normalized_text, duration);
}

bool cell_strip_group_separators(const char *text, bool assumes_grouping,
                                 char ungrouped_text[MAX_NUMBER_LENGTH])
{
    /* U+00A0 and U+202F are no-break spaces. */
    static const char *const GROUP_SEPARATORS[] = {",", ".", " ", "'", "\u00a0", "\u202f", nullptr};
    size_t sign_length = *text == '-',
           length = sign_length + strspn(text + sign_length, G_CSET_DIGITS);
    if (strlen(text) >= MAX_NUMBER_LENGTH || length == sign_length || length > sign_length + 3 ||
        text[sign_length] == '0')
        return false;
    memcpy(ungrouped_text, text, length);
    text += length;
    const char *const *separator = GROUP_SEPARATORS;
    while (*separator && !g_str_has_prefix(text, *separator))
        separator++;
    int group_count = 0;
    for (; *separator && g_str_has_prefix(text, *separator);
         group_count++, text += 3, length += 3) {
        text += strlen(*separator);
        if (strspn(text, G_CSET_DIGITS) != 3)
            return false;
        memcpy(ungrouped_text + length, text, 3);
    }
    bool has_fraction =
        (*text == '.' || *text == ',') && !text[1 + strspn(text + 1, G_CSET_DIGITS)];
    if (group_count == 0 || (*text && !has_fraction))
        return false;
    g_snprintf(ungrouped_text + length, MAX_NUMBER_LENGTH - length, "%s%s", *text ? "." : "",
               text + !!*text);
    return assumes_grouping || group_count > 1 || has_fraction || !strchr(",.", **separator);
}

bool cell_is_formula(const char *text)
{
    text += strspn(text, "'");
    return *text && strchr("=+-@", *text);
}
