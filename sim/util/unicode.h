/* Classification of Unicode characters. */
#pragma once

#include <glib.h>

/* Returns whether `character` is in the Unicode general category Cc (control), Zl or Zp (line or
 * paragraph separator) or Cf (format, which includes bidirectional overrides). Returns false for
 * the joiners U+200C and U+200D, which affect only glyph shaping. */
bool is_control_character(gunichar character);
