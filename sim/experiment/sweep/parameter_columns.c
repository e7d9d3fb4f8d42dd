#include "sim/experiment/sweep/parameter_columns.h"

#include <math.h>

static ParameterColumn make_parameter_column(const SweepParameter *parameter)
{
    static const Hdf5Column COLUMN_BY_TYPE[] = {
        [SWEEP_VALUE_INTEGER] = {.units = "1", .type = CELL_INT64},
        [SWEEP_VALUE_NUMBER] = {.units = "1", .type = CELL_DOUBLE},
        [SWEEP_VALUE_SECONDS] = {.units = "s", .type = CELL_DOUBLE},
        [SWEEP_VALUE_PERCENT] = {.units = "%", .type = CELL_DOUBLE},
        [SWEEP_VALUE_TEXT] = {.units = "1", .type = CELL_TEXT},
    };
    Hdf5Column column = COLUMN_BY_TYPE[parameter->type];
    column.name = parameter->column_name;
    column.long_name = parameter->name;
    return (ParameterColumn){.column = column, .parameter = parameter};
}

ParameterColumns parameter_columns_make(const SweepDesign *design)
{
    ParameterColumns parameters = {.design = design, .cached_point_index = NONE};
    if (design->cases)
        ARRAY_PUSH(parameters.columns,
                   ((ParameterColumn){.column = {"case", "1", "case", .type = CELL_TEXT}}));
    FOR_EACH (parameter, design->parameters)
        if (design_varies_parameter(design, parameter))
            ARRAY_PUSH(parameters.columns, make_parameter_column(parameter));
    return parameters;
}

void parameter_columns_clear(ParameterColumns *parameters)
{
    FOR_EACH (parameter_column, parameters->columns)
        g_free(parameter_column->cached_text);
    ARRAY_FREE(parameters->columns);
}

void parameter_columns_add_to_table(const ParameterColumns *parameters, TableWriter *writer)
{
    FOR_EACH (parameter_column, parameters->columns)
        table_writer_add_column(writer, parameter_column->column);
}

static void update_cached_value(ParameterColumn *parameter_column, const SweepDesign *design,
                                int64_t point_index)
{
    g_autoptr(ConfigNode) value =
        parameter_column->parameter
            ? design_get_value(design, parameter_column->parameter, point_index)
            : nullptr;
    g_free(parameter_column->cached_text);
    parameter_column->cached_text =
        value ? config_to_inline_text(value)
              : g_strdup(parameter_column->parameter ? ""
                                                     : design_get_case_name(design, point_index));
    parameter_column->cached_number = NAN;
    if (value)
        classify_value(value, &parameter_column->cached_number);
}

void parameter_columns_append_values(ParameterColumns *parameters, int64_t point_index,
                                     TableWriter *writer)
{
    FOR_EACH (parameter_column, parameters->columns) {
        if (parameters->cached_point_index != point_index)
            update_cached_value(parameter_column, parameters->design, point_index);
        if (parameter_column->column.type == CELL_TEXT)
            table_writer_append_text(writer, parameter_column->cached_text);
        else if (parameter_column->column.type == CELL_INT64)
            table_writer_append_int(writer, (int64_t)parameter_column->cached_number);
        else
            table_writer_append_double(writer, parameter_column->cached_number);
    }
    parameters->cached_point_index = point_index;
}
