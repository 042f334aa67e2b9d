// Makes, compares and describes observations, and finds the reference among them.
#include "harness/base/error.h"
#include "harness/check/trial.h"
#include <stdlib.h>

Observation *observation_new(ObservedKind kind, const char *detail) {
  Observation *observation = g_new(Observation, 1);
  *observation = (Observation){.kind = kind,
                               .message = kind == OBSERVED_RAN ? NULL : text_first_line(detail),
                               .detail = g_strdup(detail),
                               .out = g_strdup(""),
                               .err = g_strdup("")};
  return observation;
}

void observation_free(Observation *observation) {
  if (!observation)
    return;
  g_free(observation->message);
  g_free(observation->signature);
  g_free(observation->idle);
  g_clear_pointer(&observation->files, g_ptr_array_unref);
  g_free(observation->detail);
  g_clear_pointer(&observation->outputs, g_ptr_array_unref);
  g_clear_pointer(&observation->twin, g_ptr_array_unref);
  g_free(observation->out);
  g_free(observation->err);
  g_free(observation);
}

char *subject_filter(const Subject *subject, const char *text, bool sorted) {
  g_auto(GStrv) lines = g_strsplit_set(text, "\n", -1);
  guint count = g_strv_length(lines);
  count -= count > 0 && !*lines[count - 1];
  if (sorted)
    qsort(lines, count, sizeof *lines, words_compare);
  GString *kept = g_string_new(NULL);
  for (guint i = 0; i < count; i++) {
    bool ignored = false;
    for (guint j = 0; !ignored && j < subject->ignore->len; j++)
      ignored = g_regex_match(subject->ignore->pdata[j], lines[i], 0, NULL);
    if (!ignored)
      g_string_append_c(g_string_append(kept, lines[i]), '\n');
  }
  return g_string_free(kept, FALSE);
}

bool observation_is_empty(const Observation *seen) {
  bool has_outputs = seen->outputs && seen->outputs->len;
  bool has_files = seen->files && seen->files->len;
  return !has_outputs && !has_files && !*seen->out && !*seen->err && !seen->status;
}

char *observation_summary(const Observation *observation) {
  static const char *const words[] = {
      [OBSERVED_REJECTED] = "did not compile", [OBSERVED_CRASH] = "the compiler crashed",
      [OBSERVED_NOT_RUN] = "was not run",      [OBSERVED_FAULT] = "faulted",
      [OBSERVED_HANG] = "was stopped",         [OBSERVED_REFUSED] = "a launch failed"};
  if (observation->kind != OBSERVED_RAN)
    return g_strdup_printf("%s: %s", words[observation->kind], observation->message);
  return observation->status ? g_strdup_printf("exited with status %d", observation->status)
                             : g_strdup("ran");
}

static void describe_outputs(const Subject *subject, const char *prefix, const GPtrArray *actual,
                             const GPtrArray *wanted, GPtrArray *parts) {
  g_autofree char *words = actual && wanted ? case_describe(subject->c, actual, wanted) : NULL;
  if (words)
    text_add(parts, "%s%s", prefix, words);
}

static char *join(GPtrArray *parts) {
  return parts->len ? g_strjoinv("; ", (char **)words_get(parts)) : NULL;
}

static void add_part(GPtrArray *parts, char *words) {
  if (words)
    g_ptr_array_add(parts, words);
}

static char *describe(const Subject *subject, const Observation *actual, const Observation *wanted,
                      PrintoutTimings timings) {
  if (actual->kind != wanted->kind || g_strcmp0(actual->signature, wanted->signature) != 0) {
    bool both_rejected = actual->kind == OBSERVED_REJECTED && wanted->kind == OBSERVED_REJECTED;
    return both_rejected ? NULL : observation_summary(actual);
  }
  if (actual->kind != OBSERVED_RAN)
    return NULL;
  g_autoptr(GPtrArray) parts = words_new();
  describe_outputs(subject, "", actual->outputs, wanted->outputs, parts);
  if (!parts->len)
    describe_outputs(subject, "in the `same_as` kernel, ", actual->twin, wanted->twin, parts);
  PrintoutRules *rules = subject->rules;
  const char *printed = subject->c ? "the printed text" : "stdout";
  add_part(parts, printout_describe(rules, printed, actual->out, wanted->out, timings));
  add_part(parts, printout_describe(rules, "stderr", actual->err, wanted->err, timings));
  if (actual->files && wanted->files)
    add_part(parts, written_describe(rules, actual->files, wanted->files, timings));
  if (actual->status != wanted->status)
    text_add(parts, "the exit status is %d instead of %d", actual->status, wanted->status);
  return join(parts);
}

char *observation_describe(const Subject *subject, const Observation *actual,
                           const Observation *wanted) {
  return describe(subject, actual, wanted, PRINTOUT_LEARNT_TIMINGS);
}

bool observation_same(const Subject *subject, const Observation *a, const Observation *b) {
  g_autofree char *difference = observation_describe(subject, a, b);
  return difference == NULL;
}

bool observation_differs_in_timings(const Subject *subject, const Observation *a,
                                    const Observation *b) {
  if (subject->c || observation_same(subject, a, b))
    return false;
  g_autofree char *other_difference = describe(subject, a, b, PRINTOUT_ALL_TIMINGS);
  return other_difference == NULL;
}

char *observation_shortfall(const Subject *subject, const Observation *observation) {
  if (!observation->outputs)
    return NULL;
  g_autoptr(GPtrArray) parts = words_new();
  if (subject->c->has_expect) {
    g_autoptr(CaseLaunch) run = case_launch_new(subject->c, subject->round);
    describe_outputs(subject, "", observation->outputs, run->expected, parts);
  }
  if (!parts->len)
    describe_outputs(subject, "in the `same_as` kernel, ", observation->twin, observation->outputs,
                     parts);
  return join(parts);
}

// The reference

static Reference *reference_new(Observation *observation, char *name) {
  return g_memdup2(&(Reference){observation, name}, sizeof(Reference));
}

Reference *subject_reference_from(const Subject *subject, const GPtrArray *artifacts,
                                  const Rig *rig, GError **error) {
  if (subject->c && subject->c->has_expect)
    return reference_new(NULL, g_strdup("the case's `expect`"));
  g_autoptr(Observation) first = NULL;
  g_autoptr(GPtrArray) names = words_new();
  g_autofree char *trouble = g_strdup("there is no unoptimised build");
  for (guint i = 0; i < artifacts->len; i++) {
    const Artifact *artifact = artifacts->pdata[i];
    // A program runs twice, which shows its timings.
    g_autoptr(Observation) seen = subject_run(subject, artifact, rig, NULL, error);
    if (seen && !subject->c) {
      observation_free(seen);
      seen = subject_run(subject, artifact, rig, NULL, error);
    }
    if (!seen)
      return NULL;
    g_autofree char *words = seen->kind != OBSERVED_RAN ? observation_summary(seen)
                             : first                    ? observation_describe(subject, seen, first)
                                                        : NULL;
    if (words)
      text_set(&trouble, "with `%s`, %s", artifact->name, words);
    if (words && (seen->kind == OBSERVED_RAN || seen->kind == OBSERVED_FAULT)) {
      g_ptr_array_set_size(names, 0);
      break;
    }
    if (!words)
      text_add(names, "`%s`", artifact->name);
    if (!words && !first)
      first = g_steal_pointer(&seen);
  }
  g_autofree char *list = text_list(names);
  if (names->len > 1)
    return reference_new(g_steal_pointer(&first),
                         g_strdup_printf("the result on which %s agree", list));
  wd_fail(error, WD_ERROR_UNTESTED,
          "the right result of %s is not known, since no two unoptimised builds agree (%s); %s",
          subject->name, trouble,
          subject->c ? "add `expect` to the case, or run `warpdiff check` on it"
                     : "run `warpdiff check` on it");
  return NULL;
}

char *reference_describe(const Subject *subject, const Reference *reference,
                         const Observation *actual) {
  if (reference->observation)
    return observation_describe(subject, actual, reference->observation);
  return actual->kind == OBSERVED_RAN ? observation_shortfall(subject, actual)
                                      : observation_summary(actual);
}

void reference_free(Reference *reference) {
  if (!reference)
    return;
  observation_free(reference->observation);
  g_free(reference->name);
  g_free(reference);
}
