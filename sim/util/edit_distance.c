#include "sim/util/edit_distance.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

/* Longer names are compared by their prefixes of this length. */
constexpr int MAX_COMPARED_LENGTH = 64;

/* Ignores case, and treats all separators as equal. */
static bool are_equivalent_chars(char a, char b)
{
    return g_ascii_tolower(a) == g_ascii_tolower(b) || (strchr("-_ ", a) && strchr("-_ ", b));
}

/* The optimal string alignment distance: the number of insertions, deletions, substitutions and
 * transpositions of adjacent characters. */
static int compute_edit_distance(const char *a, int a_length, const char *b, int b_length)
{
    int distances[MAX_COMPARED_LENGTH + 1][MAX_COMPARED_LENGTH + 1];
    for (int i = 0; i <= a_length; i++)
        for (int j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                distances[i][j] = i + j;
                continue;
            }
            int distance = MIN(MIN(distances[i - 1][j], distances[i][j - 1]) + 1,
                               distances[i - 1][j - 1] + !are_equivalent_chars(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && are_equivalent_chars(a[i - 1], b[j - 2]) &&
                are_equivalent_chars(a[i - 2], b[j - 1]))
                distance = MIN(distance, distances[i - 2][j - 2] + 1);
            distances[i][j] = distance;
        }
    return distances[a_length][b_length];
}

const char *find_closest_match(const char *name, const char *const *candidates)
{
    int name_length = (int)strnlen(name, MAX_COMPARED_LENGTH);
    int max_distance = CLAMP(name_length / 3, 1, 3);
    const char *closest_match = nullptr;
    for (; *candidates; candidates++) {
        int candidate_length = (int)strnlen(*candidates, MAX_COMPARED_LENGTH);
        if (abs(name_length - candidate_length) > max_distance)
            continue;
        int distance = compute_edit_distance(name, name_length, *candidates, candidate_length);
        if (distance <= max_distance && distance < name_length) {
            max_distance = distance - 1;
            closest_match = *candidates;
        }
    }
    return closest_match;
}
