// Escaping and writing of markup.
#include "harness/report/page.h"
#include "harness/base/error.h"
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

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

bool page_prepare(const char *path, GError **error) {
  g_autofree char *folder = g_path_get_dirname(path);
  if (!*path || g_str_has_suffix(path, "/") ||
      (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR)))
    return wd_fail(error, WD_ERROR_INPUT, "\"%s\": not a plain file; name a file to write", path);
  return (g_mkdir_with_parents(folder, 0777) == 0 && access(folder, W_OK) == 0) ||
         wd_fail(error, errno == ENOSPC ? WD_ERROR_MACHINE : WD_ERROR_INPUT,
                 "%s: cannot be written: %s", path, g_strerror(errno));
}

bool page_write(const GString *page, const char *path, GError **error) {
  g_autofree char *real = realpath(path, NULL); // A link stays one.
  if (!page_prepare(real ? real : path, error))
    return false;
  g_autoptr(GError) cause = NULL;
  if (g_file_set_contents(real ? real : path, page->str, (gssize)page->len, &cause))
    return true;
  return wd_fail(error, cause->code == G_FILE_ERROR_NOSPC ? WD_ERROR_MACHINE : WD_ERROR_INPUT,
                 "%s: cannot be written: %s", path, cause->message);
}
