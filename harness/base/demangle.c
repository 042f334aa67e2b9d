// Asks c++filt.
#include "harness/base/demangle.h"
#include "harness/base/process.h"

char *ptx_demangle(const char *entry, bool params) {
  if (!g_str_has_prefix(entry, "_Z"))
    return g_strdup(entry);
  const ProcessSpec spec = {.argv = (const char *[]){"c++filt", params ? "-i" : "-p", entry, NULL},
                            .timeout = 10};
  g_autoptr(ProcessResult) ran = process_run(&spec, NULL);
  if (!ran || !process_succeeded(ran))
    return g_strdup(entry);
  return g_strdup(g_strstrip(ran->out));
}
