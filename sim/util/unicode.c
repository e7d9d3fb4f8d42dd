#include "sim/util/unicode.h"

bool is_control_character(gunichar character)
{
    GUnicodeType type = g_unichar_type(character);
    bool is_joiner = character == 0x200c || character == 0x200d;
    return type == G_UNICODE_CONTROL || type == G_UNICODE_LINE_SEPARATOR ||
           type == G_UNICODE_PARAGRAPH_SEPARATOR || (type == G_UNICODE_FORMAT && !is_joiner);
}
