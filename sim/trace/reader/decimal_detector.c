#include "sim/trace/reader/decimal_detector.h"

#include <string.h>

static bool is_decimal_fraction(const char *text, char separator)
{
    text += strspn(text, G_CSET_DIGITS);
    return *text == separator && text[1] && !text[1 + strspn(text + 1, G_CSET_DIGITS)];
}

void cell_occurrence_record(CellOccurrence *occurrence, const TraceRow *row, const char *text)
{
    if (occurrence->line_number)
        return;
    occurrence->line_number = row->location.line;
    g_strlcpy(occurrence->cell_text.text, text, sizeof occurrence->cell_text.text);
}

static void classify_cell(DecimalDetector *detector, const TraceRow *row, const char *text)
{
    char ungrouped_text[MAX_NUMBER_LENGTH];
    if (cell_may_group_thousands(text, !row->has_decimal_comma)) {
        bool is_grouped = cell_strip_group_separators(text, false, ungrouped_text);
        cell_occurrence_record(is_grouped ? &detector->conflicting_cell : &detector->ambiguous_cell,
                               row, text);
    } else if (is_decimal_fraction(text, row->has_decimal_comma ? '.' : ',')) {
        cell_occurrence_record(&detector->conflicting_cell, row, text);
    }
}

bool decimal_detector_check_row(DecimalDetector *detector, const LineReader *lines,
                                const TraceRow *row, Error *error)
{
    if (row->is_decimal_specified ||
        (!memchr(lines->text, '.', lines->length) && !memchr(lines->text, ',', lines->length)))
        return true;
    for (ColumnSet remaining_columns = row->specified_columns & ~TEXT_COLUMNS; remaining_columns;
         remaining_columns &= remaining_columns - 1) {
        const char *text = row->cells[__builtin_ctzll(remaining_columns)], *cursor = text;
        while (g_ascii_isdigit(*cursor))
            cursor++;
        if (*cursor)
            classify_cell(detector, row, text);
    }
    return !detector->ambiguous_cell.line_number || !detector->conflicting_cell.line_number ||
           set_input_error(
               error, (FileLocation){row->location.file, detector->ambiguous_cell.line_number},
               "'%s' is ambiguous, because line %ld has '%s'; specify the decimal "
               "separator with `decimal: point` or `decimal: comma`",
               detector->ambiguous_cell.cell_text.text, detector->conflicting_cell.line_number,
               detector->conflicting_cell.cell_text.text);
}
