// Writes GVariant values as JSON (RFC 8259).
#include "harness/base/json.h"
#include <math.h>

static void append_value(GString *out, GVariant *value);

static void append_string(GString *out, const char *text) {
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  g_string_append_c(out, '"');
  for (const char *c = valid; *c; c++) {
    if (*c == '"' || *c == '\\')
      g_string_append_printf(out, "\\%c", *c);
    else if (*c == '\n')
      g_string_append(out, "\\n");
    else if (g_ascii_iscntrl(*c))
      g_string_append_printf(out, "\\u%04x", (unsigned)*c);
    else
      g_string_append_c(out, *c);
  }
  g_string_append_c(out, '"');
}

static void append_children(GString *out, GVariant *value, const char *open, const char *between,
                            const char *close) {
  g_string_append(out, open);
  for (size_t i = 0; i < g_variant_n_children(value); i++) {
    g_autoptr(GVariant) child = g_variant_get_child_value(value, i);
    if (i)
      g_string_append(out, between);
    append_value(out, child);
  }
  g_string_append(out, close);
}

static void append_number(GString *out, GVariant *value) {
  if (!g_variant_is_of_type(value, G_VARIANT_TYPE_DOUBLE)) {
    g_variant_print_string(value, out, FALSE); // Booleans and integers read the same in JSON.
  } else if (isfinite(g_variant_get_double(value))) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append(out, g_ascii_formatd(text, sizeof text, "%.15g", g_variant_get_double(value)));
  } else {
    g_string_append(out, "null");
  }
}

static void append_value(GString *out, GVariant *value) {
  if (g_variant_is_of_type(value, G_VARIANT_TYPE_STRING))
    append_string(out, g_variant_get_string(value, NULL));
  else if (g_variant_is_of_type(value, G_VARIANT_TYPE_BYTESTRING))
    append_string(out, g_variant_get_bytestring(value));
  else if (g_variant_is_of_type(value, G_VARIANT_TYPE_BYTE))
    g_string_append_printf(out, "%d", g_variant_get_byte(value));
  else if (!g_variant_is_container(value))
    append_number(out, value);
  else if (g_variant_is_of_type(value, G_VARIANT_TYPE_DICTIONARY))
    append_children(out, value, "{", ", ", "}");
  else if (g_variant_is_of_type(value, G_VARIANT_TYPE_DICT_ENTRY))
    append_children(out, value, "", ": ", "");
  else if (g_variant_is_of_type(value, G_VARIANT_TYPE_ARRAY) ||
           g_variant_is_of_type(value, G_VARIANT_TYPE_TUPLE))
    append_children(out, value, "[", ", ", "]");
  else // A variant or a maybe.
    append_children(out, value, g_variant_n_children(value) ? "" : "null", "", "");
}

char *json_from_variant(GVariant *value) {
  g_autoptr(GVariant) held = g_variant_ref_sink(value);
  GString *out = g_string_new(NULL);
  append_value(out, held);
  return g_string_free(out, FALSE);
}
