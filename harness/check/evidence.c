// Keeps evidence, and gathers the kinds that need only more runs.
#include "harness/check/evidence.h"

enum { OTHER_POISON = 0x3C };

Evidence *evidence_new(void) {
  const Evidence empty = {words_new(), words_new(), words_new(), .unchecked = words_new()};
  return g_memdup2(&empty, sizeof empty);
}

static void move_sentences(GPtrArray *to, GPtrArray *from) {
  for (guint i = 0; i < from->len; i++)
    if (!g_ptr_array_find_with_equal_func(to, from->pdata[i], g_str_equal, NULL))
      WORDS_ADD(to, from->pdata[i]);
  g_ptr_array_set_size(from, 0);
}

void evidence_merge(Evidence *whole, Evidence *part) {
  move_sentences(whole->bugs, part->bugs);
  move_sentences(whole->doubts, part->doubts);
  move_sentences(whole->notes, part->notes);
  move_sentences(whole->unchecked, part->unchecked);
  whole->cleared |= part->cleared;
  whole->sanitized |= part->sanitized;
  if (!whole->host)
    whole->host = g_steal_pointer(&part->host);
  if (!whole->warnings)
    whole->warnings = g_steal_pointer(&part->warnings);
}

void evidence_free(Evidence *evidence) {
  if (!evidence)
    return;
  g_ptr_array_unref(evidence->bugs);
  g_ptr_array_unref(evidence->doubts);
  g_ptr_array_unref(evidence->notes);
  g_ptr_array_unref(evidence->unchecked);
  observation_free(evidence->host);
  g_free(evidence->warnings);
  g_free(evidence);
}

bool evidence_is_timing(const Subject *subject, const char *difference) {
  return subject->kind != SUBJECT_CASE && !strstr(difference, "the exit status is") &&
         text_has(difference,
                  "(?i)time|elapsed|took|[\\d ](?:[mnu]?s|m?secs?|\\w*seconds)\\b|/s\\b|"
                  "flop|cycles|speed");
}

Observation *evidence_observe(const Subject *subject, const Artifact *artifact, const Rig *rig,
                              guint times, char **flake, GError **error) {
  g_autoptr(Observation) first = subject_run(subject, artifact, rig, NULL, error);
  for (guint i = 1; first && first->kind == OBSERVED_RAN && i < times && !*flake; i++) {
    g_autoptr(Observation) again = subject_run(subject, artifact, rig, NULL, error);
    if (!again)
      return NULL;
    *flake = observation_describe(subject, again, first);
    if (again->kind == OBSERVED_FAULT)
      return g_steal_pointer(&again);
  }
  return g_steal_pointer(&first);
}

// An element that holds each run's own poison was never written.
static void explain_poison(const CaseData *data, GBytes *usual, GBytes *other, Evidence *evidence) {
  size_t size = element_info(data->type)->size, unwritten = 0, first = 0;
  const guint8 *a = g_bytes_get_data(usual, NULL), *b = g_bytes_get_data(other, NULL);
  for (size_t i = 0; i < data->count; i++) {
    bool poisoned = true;
    for (size_t at = i * size; at < (i + 1) * size; at++)
      poisoned &= a[at] == SUBJECT_POISON && b[at] == OTHER_POISON;
    if (poisoned && unwritten++ == 0)
      first = i;
  }
  if (unwritten)
    text_add(evidence->bugs,
             "The kernel never writes %zu of the %zu elements of %s, first %s[%zu]. If that is "
             "meant, give %s a `fill`.",
             unwritten, data->count, data->name, data->name, first, data->name);
}

bool evidence_of_poison(const Subject *subject, const Artifact *artifact, const Rig *rig,
                        const Observation *usual, Evidence *evidence, GError **error) {
  const Case *c = subject->c;
  bool poisoned = false;
  for (size_t i = 0; c && i < c->output_count; i++)
    poisoned |= c->outputs[i]->fill.kind == FILL_NONE;
  if (!poisoned)
    return true;
  const RunManner manner = {.poison = OTHER_POISON};
  g_autoptr(Observation) other = subject_run(subject, artifact, rig, &manner, error);
  g_autoptr(Observation) again = other ? subject_run(subject, artifact, rig, &manner, error) : NULL;
  if (!again)
    return false;
  g_autofree char *difference = observation_describe(subject, other, usual);
  if (!difference || other->kind != OBSERVED_RAN || !observation_same(subject, other, again))
    return true;
  guint before = evidence->bugs->len;
  for (size_t i = 0; i < c->output_count; i++)
    if (c->outputs[i]->fill.kind == FILL_NONE)
      explain_poison(c->outputs[i], usual->outputs->pdata[i], other->outputs->pdata[i], evidence);
  if (evidence->bugs->len == before)
    text_add(evidence->bugs, "The result depends on what an output held before the launch. If the "
                             "caller clears it, give it a `fill`.");
  return true;
}
