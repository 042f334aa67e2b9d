// Sets aside the flags that compilers take from the environment.
#include "harness/toolchain/environment.h"
#include <glib.h>
#include <paths.h>

static char **set_aside = (char *[]){NULL};

// What nvcc may need in order to start, as in a conda environment.
static char *host_compiler_flags(const char *flags) {
  g_auto(GStrv) parts = g_regex_split_simple(
      "(?<!\\S)(--?(?:(?:ccbin|compiler-bindir)[= ]+\\S+|allow-unsupported-compiler))", flags,
      G_REGEX_RAW, 0);
  GString *kept = g_string_new(NULL);
  for (guint i = 1; i < g_strv_length(parts); i += 2)
    g_string_append_printf(kept, "%s%s", i > 1 ? " " : "", parts[i]);
  return g_string_free(kept, FALSE);
}

void environment_settle(void) {
  static const char *const names[] = {"NVCC_APPEND_FLAGS", "NVCC_PREPEND_FLAGS",
                                      "CUDAFE_FLAGS",      "NVVM_FLAGS",
                                      "PTXAS_FLAGS",       "CCC_OVERRIDE_OPTIONS"};
  set_aside = g_new0(char *, 1);
  for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
    g_autofree char *value = g_strdup(g_getenv(names[i]));
    if (!value)
      continue;
    g_autofree char *kept = host_compiler_flags(value);
    if (g_str_equal(g_strstrip(value), kept))
      continue;
    set_aside = g_environ_setenv(set_aside, names[i], value, TRUE);
    if (*kept)
      g_setenv(names[i], kept, TRUE);
    else
      g_unsetenv(names[i]);
  }
  const char *path = g_getenv("PATH");
  if (!path || !*path)
    g_setenv("PATH", _PATH_DEFPATH, TRUE);
  g_autofree char *now = g_strdup_printf("%" G_GINT64_FORMAT, g_get_real_time() / G_USEC_PER_SEC);
  g_setenv("SOURCE_DATE_EPOCH", now, FALSE);
}

char **environment_set_aside(void) { return set_aside; }
