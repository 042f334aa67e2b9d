// The JUnit XML that Jenkins, GitLab and Ant read.
#include "harness/report/junit.h"
#include "harness/base/output.h"
#include "harness/report/page.h"

struct Junit {
  char *suite;
  gint64 started;
  GString *cases;
  unsigned counts[JUNIT_SKIPPED + 1];
};

Junit *junit_new(const char *suite) {
  Junit junit = {g_strdup(suite), g_get_monotonic_time(), g_string_new(NULL), {0}};
  return g_memdup2(&junit, sizeof junit);
}

void junit_free(Junit *junit) {
  g_free(junit->suite);
  g_string_free(junit->cases, TRUE);
  g_free(junit);
}

void junit_add(Junit *junit, const char *name, JunitResult result, const char *message,
               const char *details) {
  GString *out = junit->cases;
  const char *tag = result == JUNIT_FAILED ? "failure" : "skipped";
  junit->counts[result]++;
  if (!message)
    message = "";
  if (!details)
    details = "";
  page_add(out, "    <testcase classname=\"%s\" name=\"%s\">\n", junit->suite, name);
  if (result != JUNIT_PASSED)
    page_add(out, "      <%s message=\"%s\">%s</%s>\n", tag, message, details, tag);
  else if (*message || *details)
    page_add(out, "      <system-out>%s%s%s</system-out>\n", message,
             *message && *details ? "\n" : "", details);
  page_add(out, "    </testcase>\n");
}

bool junit_has_failure(const Junit *junit) { return junit->counts[JUNIT_FAILED] > 0; }

bool junit_write(const Junit *junit, const char *path, GError **error) {
  const unsigned *counts = junit->counts;
  g_autoptr(GString) out = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
  page_add(out,
           "<testsuites>\n  <testsuite name=\"%s\" tests=\"%u\" failures=\"%u\" errors=\"0\" "
           "skipped=\"%u\" time=\"%.3f\">\n",
           junit->suite, counts[JUNIT_PASSED] + counts[JUNIT_FAILED] + counts[JUNIT_SKIPPED],
           counts[JUNIT_FAILED], counts[JUNIT_SKIPPED],
           (double)(g_get_monotonic_time() - junit->started) / G_USEC_PER_SEC);
  g_string_append(out, junit->cases->str);
  g_string_append(out, "  </testsuite>\n</testsuites>\n");
  return output_write(OUTPUT_JUNIT, path, out->str, out->len, error);
}
