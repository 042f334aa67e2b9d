// Checks the formats of device printf against its limits and against their arguments.
#include "harness/check/evidence.h"

enum { MOST_ARGUMENTS = 32 };

static void check_support(const char *format, Evidence *evidence) {
  g_auto(GStrv) conversions = text_find_all(format, "(%%|%[-+#0-9*.]*[hlzjtL]*[a-zA-Z])");
  guint count = 0;
  for (char **conversion = conversions; *conversion; conversion++) {
    count += !g_str_equal(*conversion, "%%");
    if (text_has(*conversion, "hh|[zjtLn]|\\.\\*")) {
      text_add(evidence->bugs,
               "Device printf does not support %s, so it and later arguments print garbage.",
               *conversion);
      return;
    }
  }
  if (count > MOST_ARGUMENTS)
    text_add(evidence->bugs, "A printf has %u arguments, and device printf takes %d.", count,
             MOST_ARGUMENTS);
}

// Types of one letter are passed alike. 0 if there is no telling.
static char passed_as(const char *type) {
  if (text_has(type, "\\*|\\blong\\b(?! double)|size_t|int64_t"))
    return 'l';
  if (text_has(type, "\\b(?:float|double)\\b"))
    return 'd';
  return text_has(type, "\\b(?:int|unsigned|short|char|bool)\\b|int(?:8|16|32)_t") ? 'i' : 0;
}

// Whether the call that starts on or just before this line has a format that the device uses.
static bool prints_on_device(const Test *test, guint line, GPtrArray *strings) {
  g_auto(GStrv) lines = g_strsplit(test->source, "\n", -1);
  for (guint i = MIN(line, g_strv_length(lines)); i > 0; i--) {
    if (!strstr(lines[i - 1], "printf"))
      continue;
    g_autofree char *literal = text_find(lines[i - 1], "\"((?:[^\"\\\\]|\\\\.)+)\"");
    g_autofree char *format = literal ? g_strcompress(literal) : NULL;
    for (guint j = 0; format && j < strings->len; j++)
      if (g_str_has_prefix(strings->pdata[j], format))
        return true;
    break;
  }
  return false;
}

// gcc's words, then NVIDIA's.
static const char *const mismatches[] = {
    "^(.+?):(\\d+):\\d+: warning: format \\S+ expects argument of type '(.*)', but argument \\d+ "
    "has type (.*) \\[-W",
    "^(.+?)\\((\\d+)\\): warning .*format string conversion \\(expected type \"(.*)\" but argument "
    "has type \"(.*)\"",
    "^(.+?):(\\d+):\\d+: warning: format \\S+ expects a matching '(.*)' argument()",
};

static bool check_mismatch(const Test *test, const GMatchInfo *match, GPtrArray *strings,
                           Evidence *evidence) {
  g_auto(GStrv) parts = g_match_info_fetch_all(match);
  const char *wanted = parts[3], *given = parts[4] ? parts[4] : "";
  guint line = (guint)g_ascii_strtoull(parts[2], NULL, 10);
  bool alike = *given && (!passed_as(given) || passed_as(given) == passed_as(wanted));
  if (alike || !g_str_has_suffix(parts[1], test->file_name) ||
      !prints_on_device(test, line, strings))
    return false;
  text_add(evidence->bugs, "The printf at %s:%u expects %s, but is given %s.", test->file_name,
           line, wanted, *given ? given : "nothing");
  return true;
}

void evidence_from_formats(const Test *test, const char *ptx, const char *warnings,
                           Evidence *evidence) {
  g_autoptr(PtxModule) module = ptx_parse(ptx, NULL);
  if (!module || !ptx_has_function(module, "vprintf"))
    return;
  g_autoptr(GPtrArray) strings = ptx_strings(module);
  // An assertion's text is a string too, and may hold a remainder.
  for (guint i = 0; i < strings->len; i++)
    if (!ptx_has_function(module, "__assertfail") || strchr(strings->pdata[i], '\n'))
      check_support(strings->pdata[i], evidence);
  for (size_t i = 0; test->source && i < G_N_ELEMENTS(mismatches); i++) {
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(text_regex(mismatches[i]), warnings, 0, &match);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL))
      if (check_mismatch(test, match, strings, evidence))
        return;
  }
}
