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

static bool outputs_same(const Subject *subject, const GPtrArray *a, const GPtrArray *b) {
  return !a || !b || case_compare(subject->c, a, b) != CASE_DIFFERENT;
}

// Threads print in any order, in a program as well.
static bool text_same(const Subject *subject, const char *a, const char *b) {
  if (g_str_equal(a, b))
    return true;
  g_autofree char *first = subject_filter(subject, a, true);
  g_autofree char *second = subject_filter(subject, b, true);
  return g_str_equal(first, second);
}

bool observation_same(const Subject *subject, const Observation *a, const Observation *b) {
  if (a->kind != b->kind || a->kind != OBSERVED_RAN)
    return a->kind == b->kind && (a->kind != OBSERVED_CRASH || g_str_equal(a->message, b->message));
  return outputs_same(subject, a->outputs, b->outputs) && outputs_same(subject, a->twin, b->twin) &&
         a->status == b->status && text_same(subject, a->out, b->out) &&
         text_same(subject, a->err, b->err);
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

static char *quote_line(const char *line) {
  if (!*line)
    return g_strdup("nothing");
  g_autofree char *cut = g_utf8_make_valid(line, (gssize)MIN(strcspn(line, "\n"), 160));
  return g_strdup_printf("\"%s\"", cut);
}

static void describe_text(const Subject *subject, const char *what, const char *actual,
                          const char *wanted, GPtrArray *parts) {
  if (text_same(subject, actual, wanted))
    return;
  size_t start = 0;
  for (size_t i = 0; actual[i] == wanted[i]; i++)
    if (actual[i] == '\n')
      start = i + 1;
  g_autofree char *got = quote_line(actual + start), *due = quote_line(wanted + start);
  text_add(parts, "%s has %s instead of %s", what, got, due);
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

char *observation_describe(const Subject *subject, const Observation *actual,
                           const Observation *wanted) {
  if (observation_same(subject, actual, wanted))
    return NULL;
  if (actual->kind != OBSERVED_RAN || wanted->kind != OBSERVED_RAN)
    return observation_summary(actual);
  g_autoptr(GPtrArray) parts = words_new();
  describe_outputs(subject, "", actual->outputs, wanted->outputs, parts);
  if (!parts->len)
    describe_outputs(subject, "in the `same_as` kernel, ", actual->twin, wanted->twin, parts);
  describe_text(subject, subject->c ? "the printed text" : "stdout", actual->out, wanted->out,
                parts);
  describe_text(subject, "stderr", actual->err, wanted->err, parts);
  if (actual->status != wanted->status)
    text_add(parts, "the exit status is %d instead of %d", actual->status, wanted->status);
  return join(parts);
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
    g_autoptr(Observation) seen = subject_run(subject, artifact, rig, NULL, error);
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
