#include "sim/config/scenario/parser.h"

#include "sim/config/timestamp.h"
#include "sim/util/file.h"

char *parser_read_input_file(ScenarioParser *parser, const ConfigNode *file)
{
    g_autofree char *path = config_resolve_path(file);
    char *text = file_read_text(path, file->location, parser->error);
    if (text) {
        InputFile input = input_file_make(file->text, text);
        ARRAY_PUSH(parser->scenario->inputs, input);
    }
    return text;
}

bool parser_read_timestamp(ScenarioParser *parser, const ConfigNode *value, Millis *timestamp)
{
    return config_read_timestamp(value, scenario_get_calendar(parser->scenario), timestamp,
                                 parser->error);
}

bool parser_read_table(ScenarioParser *parser, const ConfigNode *file, const TableSchema *schema,
                       TraceRow *row, void *context)
{
    uint32_t crc32;
    if (!table_read(file, schema, row, context, &crc32, parser->error))
        return false;
    ARRAY_PUSH(parser->scenario->inputs, ((InputFile){g_strdup(file->text), crc32}));
    return true;
}
