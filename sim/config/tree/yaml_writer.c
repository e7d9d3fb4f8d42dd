#include "sim/config/tree/yaml_writer.h"

#include "sim/config/tree/yaml_reader.h"

#include <yaml.h>

static int append_output(void *output, unsigned char *bytes, size_t byte_count)
{
    g_string_append_len(output, (const char *)bytes, (gssize)byte_count);
    return 1;
}

/* The events are valid and the output is in memory, so only allocation can fail. */
static void emit_event(yaml_emitter_t *emitter, yaml_event_t *event, bool is_initialized)
{
    if (!is_initialized || !yaml_emitter_emit(emitter, event))
        g_error("out of memory");
}

/* Emits null if `text` is nullptr. */
static void emit_scalar(yaml_emitter_t *emitter, const char *text)
{
    bool needs_quotes = text && (is_yaml_null_literal(text) || strcmp(text, "<<") == 0);
    /* A path from the command line need not be UTF-8. */
    g_autofree char *valid_text = g_utf8_make_valid(text ? text : "null", -1);
    yaml_event_t event;
    emit_event(emitter, &event,
               yaml_scalar_event_initialize(
                   &event, nullptr, nullptr, (yaml_char_t *)valid_text, -1, 1, 1,
                   needs_quotes ? YAML_DOUBLE_QUOTED_SCALAR_STYLE : YAML_ANY_SCALAR_STYLE));
}

static bool has_only_leaves(const ConfigNode *node)
{
    FOR_EACH (item, node->items)
        if ((*item)->items.count > 0)
            return false;
    return true;
}

static void emit_node(yaml_emitter_t *emitter, const ConfigNode *node, bool is_root)
{
    if (node->kind == CONFIG_NULL || node->kind == CONFIG_SCALAR) {
        emit_scalar(emitter, node->text);
        return;
    }
    bool is_map = node->kind == CONFIG_MAP, is_flow_style = !is_root && has_only_leaves(node);
    yaml_event_t event;
    emit_event(emitter, &event,
               is_map ? yaml_mapping_start_event_initialize(&event, nullptr, nullptr, 1,
                                                            is_flow_style ? YAML_FLOW_MAPPING_STYLE
                                                                          : YAML_ANY_MAPPING_STYLE)
                      : yaml_sequence_start_event_initialize(
                            &event, nullptr, nullptr, 1,
                            is_flow_style ? YAML_FLOW_SEQUENCE_STYLE : YAML_ANY_SEQUENCE_STYLE));
    FOR_EACH (item, node->items) {
        if (is_map)
            emit_scalar(emitter, (*item)->key);
        emit_node(emitter, *item, false);
    }
    emit_event(emitter, &event,
               is_map ? yaml_mapping_end_event_initialize(&event)
                      : yaml_sequence_end_event_initialize(&event));
}

char *config_to_yaml(const ConfigNode *node)
{
    GString *output = g_string_new(nullptr);
    yaml_emitter_t emitter;
    if (!yaml_emitter_initialize(&emitter))
        g_error("out of memory");
    yaml_emitter_set_output(&emitter, append_output, output);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, -1);

    yaml_event_t event;
    emit_event(&emitter, &event, yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING));
    emit_event(&emitter, &event,
               yaml_document_start_event_initialize(&event, nullptr, nullptr, nullptr, 1));
    emit_node(&emitter, node, true);
    emit_event(&emitter, &event, yaml_document_end_event_initialize(&event, 1));
    emit_event(&emitter, &event, yaml_stream_end_event_initialize(&event));
    yaml_emitter_delete(&emitter);
    return g_string_free(output, false);
}

static void append_value(GString *text, const ConfigNode *value)
{
    if (value->kind == CONFIG_NULL || value->kind == CONFIG_SCALAR) {
        g_string_append(text, value->text ? value->text : "null");
        return;
    }
    g_string_append_c(text, value->kind == CONFIG_MAP ? '{' : '[');
    FOR_EACH (item, value->items) {
        g_string_append(text, item > value->items.data ? ", " : "");
        if (value->kind == CONFIG_MAP)
            g_string_append_printf(text, "%s: ", (*item)->key);
        append_value(text, *item);
    }
    g_string_append_c(text, value->kind == CONFIG_MAP ? '}' : ']');
}

char *config_to_inline_text(const ConfigNode *value)
{
    GString *text = g_string_new(nullptr);
    append_value(text, value);
    return g_string_free(text, FALSE);
}
