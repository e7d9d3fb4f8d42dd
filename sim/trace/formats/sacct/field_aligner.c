#include "sim/trace/formats/sacct/field_aligner.h"

/* Enumerates, by dynamic programming, the ways to distribute a row's surplus tokens among its
 * free-text columns. The shift of a column is the number of surplus tokens that precede it, so the
 * column starts at token `column + shift`. */
typedef struct {
    const SacctColumns *columns;
    const SacctTokens *tokens;
    int32_t surplus_count;
    bool *is_feasible; /* a (column count + 1) x (surplus + 1) matrix */
} FieldAligner;

static bool *get_feasible_flag(const FieldAligner *aligner, int32_t column, int32_t shift)
{
    return &aligner->is_feasible[(int64_t)column * (aligner->surplus_count + 1) + shift];
}

/* Whether `column` can include the surplus tokens that follow its first token. Free text is assumed
 * not to start with the delimiter, so its first token must be non-empty. */
static bool can_consume_surplus(const FieldAligner *aligner, int32_t column, int32_t shift)
{
    return sacct_is_free_text(aligner->columns->fields[column]) &&
           *aligner->tokens->data[column + shift];
}

/* Backward pass: marks each (column, shift) from which the rest of the row can be parsed. */
static void mark_feasible_shifts(const FieldAligner *aligner)
{
    *get_feasible_flag(aligner, aligner->columns->count, aligner->surplus_count) = true;
    for (int32_t column = aligner->columns->count - 1; column >= 0; column--) {
        SacctField field = aligner->columns->fields[column];
        bool has_later_feasible_shift = false;
        for (int32_t shift = aligner->surplus_count; shift >= 0; shift--) {
            bool has_continuation =
                *get_feasible_flag(aligner, column + 1, shift) ||
                (has_later_feasible_shift && can_consume_surplus(aligner, column, shift));
            has_later_feasible_shift |= *get_feasible_flag(aligner, column + 1, shift);
            *get_feasible_flag(aligner, column, shift) =
                has_continuation &&
                sacct_is_valid_value(field, aligner->tokens->data[column + shift]);
        }
    }
}

/* Forward pass: unmarks the shifts of the next column that are unreachable from `column`. */
static void prune_unreachable_shifts(const FieldAligner *aligner, int32_t column)
{
    bool is_consuming_surplus = false;
    for (int32_t shift = 0; shift <= aligner->surplus_count; shift++) {
        *get_feasible_flag(aligner, column + 1, shift) &=
            *get_feasible_flag(aligner, column, shift) || is_consuming_surplus;
        is_consuming_surplus |= *get_feasible_flag(aligner, column, shift) &&
                                can_consume_surplus(aligner, column, shift);
    }
}

/* Returns nullptr unless every feasible alignment assigns the same one token to `column`.
 * SubmitLine needs only its first token, because sbatch options precede any shell pipe. */
static const char *get_unambiguous_text(const FieldAligner *aligner, int32_t column)
{
    const char *text = nullptr;
    bool needs_entire_value = aligner->columns->fields[column] != SACCT_SUBMIT_LINE;
    for (int32_t shift = 0; shift <= aligner->surplus_count; shift++) {
        const char *token = aligner->tokens->data[column + shift];
        if (!*get_feasible_flag(aligner, column, shift) &&
            !(needs_entire_value && *get_feasible_flag(aligner, column + 1, shift)))
            continue;
        if (text && !g_str_equal(text, token))
            return nullptr;
        text = token;
    }
    return text;
}

static bool align_row(const FieldAligner *aligner, SacctCells cells)
{
    mark_feasible_shifts(aligner);
    /* No surplus token precedes the first column. */
    memset(get_feasible_flag(aligner, 0, 1), 0, aligner->surplus_count * sizeof(bool));
    bool is_unambiguous = *get_feasible_flag(aligner, 0, 0);
    for (int32_t column = 0; is_unambiguous && column < aligner->columns->count; column++) {
        SacctField field = aligner->columns->fields[column];
        prune_unreachable_shifts(aligner, column);
        cells[field] = get_unambiguous_text(aligner, column);
        is_unambiguous = cells[field] || field >= SACCT_CONSTRAINTS;
    }
    return is_unambiguous;
}

bool sacct_align_fields(const SacctColumns *columns, const SacctTokens *tokens, SacctCells cells,
                        FileLocation location, Error *error)
{
    FieldAligner aligner = {columns, tokens, tokens->count - columns->count, nullptr};
    if (aligner.surplus_count == 0) {
        for (int32_t i = 0; i < columns->count; i++)
            cells[columns->fields[i]] = tokens->data[i];
        return true;
    }
    /* TRES lists contain commas. With a comma delimiter, a free-text column after such a list would
     * silently include the end of the list. */
    if (aligner.surplus_count > 0 && !g_str_equal(columns->delimiter, ",")) {
        aligner.is_feasible =
            TRY_NEW(bool, (int64_t)(columns->count + 1) * (aligner.surplus_count + 1));
        if (!aligner.is_feasible)
            return set_out_of_memory_error(error);
        bool is_aligned = align_row(&aligner, cells);
        g_free(aligner.is_feasible);
        if (is_aligned)
            return true;
    }
    return set_input_error(
        error, location,
        "the row has %d fields, but %d are expected: %s; export with: " SACCT_COMMAND,
        tokens->count, columns->count,
        aligner.surplus_count < 0 ? "the row is truncated" : "a value contains the delimiter");
}
