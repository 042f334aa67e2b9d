// Escaping of markup.
#include "harness/report/page.h"

static bool is_allowed(gunichar letter) {
  return letter == '\n' || letter == '\t' ||
         (g_unichar_validate(letter) && !g_unichar_iscntrl(letter) && (letter | 1) != 0xffff);
}

void page_add(GString *page, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_markup_vprintf_escaped(format, arguments);
  va_end(arguments);
  for (char *at = text; *at; at++) {
    if (at[0] == '&' && at[1] == '#' && at[2] == 'x') { // How GLib escapes a control character.
      g_string_append_printf(page, "\\x%02x", (unsigned)g_ascii_strtoull(at + 3, &at, 16));
    } else if (is_allowed(g_utf8_get_char_validated(at, -1))) {
      gssize size = g_utf8_next_char(at) - at;
      g_string_append_len(page, at, size);
      at += size - 1;
    } else if (at[0] != '\r' || at[1] != '\n') {
      g_string_append_printf(page, "\\x%02x", (unsigned char)*at);
    }
  }
}
