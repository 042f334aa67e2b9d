// Changes to PTX that keep its meaning.
#include "harness/toolchain/compile.h"
#include "harness/toolchain/kinds.h"

char *compile_lower_version(const char *ptx, int cuda) {
  char *text = g_strdup(ptx);
  int newest = release_ptx_isa(cuda);
  for (char *at = text; (at = strstr(at, ".version ")); at++) {
    char *digits = at + strlen(".version ");
    if ((at != text && at[-1] != '\n') || strspn(digits, "0123456789.") < 3)
      continue;
    int release = version_release(digits);
    if (newest > 0 && release / 100 * 10 + release % 100 > newest) {
      g_autofree char *before = text;
      text = g_strdup_printf("%.*s%d.%d%s", (int)(digits - before), before, newest / 10,
                             newest % 10, digits + strspn(digits, "0123456789."));
    }
    break;
  }
  return text;
}

static gboolean add_copy(const GMatchInfo *match, GString *out, void *unused G_GNUC_UNUSED) {
  g_autofree char *statement = g_match_info_fetch(match, 0), *name = g_match_info_fetch(match, 1);
  int bits = name[2] == 's' || name[1] == 'h' ? 16 : name[2] == 'd' ? 64 : 32;
  g_string_append_printf(out, "%s mov.b%d %s, %s;", statement, bits, name, name);
  return FALSE;
}

char *compile_add_copies(const char *ptx) {
  // Nothing may come between the loads of a call's result.
  g_autoptr(GRegex) writes =
      g_regex_new("(?<![\\w.])(?!ld\\.param)[a-z][\\w.:]*\\s+(%(?:[rf]d?|rs|h)\\d+)\\s*,[^;]*;",
                  G_REGEX_RAW, 0, NULL);
  return g_regex_replace_eval(writes, ptx, -1, 0, 0, add_copy, NULL, NULL);
}
