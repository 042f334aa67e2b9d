// Shows what has changed since a baseline.
#include "harness/cli/changes.h"
#include "harness/bugs/naming.h"
#include <inttypes.h>

Changes *changes_new(const Baseline *comparison, GPtrArray *bugs, GError **error) {
  GPtrArray *sorted = baseline_sort(comparison, bugs, error);
  if (!sorted)
    return NULL;
  Changes changes = {comparison->baseline, g_ptr_array_ref(bugs), sorted, {0}};
  for (unsigned i = 0; i < sorted->len; i++)
    changes.counts[((const Sorted *)sorted->pdata[i])->change]++;
  return g_memdup2(&changes, sizeof changes);
}

void changes_free(Changes *changes) {
  g_ptr_array_unref(changes->sorted);
  g_ptr_array_unref(changes->bugs);
  g_free(changes);
}

bool changes_are_bad(const Changes *changes) {
  return changes->counts[CHANGE_REGRESSED] || changes->counts[CHANGE_UNSORTED];
}

void changes_print(const Changes *changes) {
  g_print("Since %s: %u regressed, %u fixed, %u shared.\n", changes->baseline->name,
          changes->counts[CHANGE_REGRESSED], changes->counts[CHANGE_FIXED],
          changes->counts[CHANGE_SHARED]);
  for (unsigned i = 0; i < changes->sorted->len; i++) {
    const Sorted *one = changes->sorted->pdata[i];
    g_print("  B%-5" PRId64 " %-9s  %-14s %s\n", one->bug->id, change_name(one->change), one->today,
            one->note ? one->note : one->bug->title);
  }
}

GVariant *changes_to_json(const Changes *changes) {
  GVariantBuilder object = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
  g_variant_builder_add_parsed(&object, "{'toolchain', <%s>}", changes->baseline->name);
  for (Change change = 0; change < CHANGE_COUNT; change++) {
    GVariantBuilder ids = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_STRING_ARRAY);
    for (unsigned i = 0; i < changes->sorted->len; i++) {
      const Sorted *one = changes->sorted->pdata[i];
      if (one->change == change)
        g_variant_builder_add_value(&ids, g_variant_new_printf("B%" PRId64, one->bug->id));
    }
    g_variant_builder_add(&object, "{sv}", change_name(change), g_variant_builder_end(&ids));
  }
  return g_variant_builder_end(&object);
}

void changes_add_case(Junit *junit, const Bug *bug, const char *toolchain, JunitResult result,
                      const char *word, const char *note) {
  g_autofree char *id = g_strdup_printf("B%" PRId64, bug->id);
  g_autofree char *name = g_strjoin(" in ", id, toolchain, NULL);
  g_autofree char *title = naming_title(naming_stored(bug), bug->title);
  g_autofree char *message = g_strjoin(": ", word, title, NULL);
  g_autofree char *details = g_strjoin("\n", bug->bad_build, bug->detail, note, NULL);
  junit_add(junit, name, result, message, details);
}

void changes_add_cases(const Changes *changes, Junit *junit) {
  static const JunitResult results[CHANGE_COUNT] = {[CHANGE_REGRESSED] = JUNIT_FAILED,
                                                    [CHANGE_UNSORTED] = JUNIT_FAILED,
                                                    [CHANGE_SKIP] = JUNIT_SKIPPED};
  for (unsigned i = 0; i < changes->sorted->len; i++) {
    const Sorted *one = changes->sorted->pdata[i];
    changes_add_case(junit, one->bug, one->today, results[one->change], change_name(one->change),
                     one->note);
  }
}
