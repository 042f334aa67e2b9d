// Loads targets, and compiles one build of one.
#include "harness/base/error.h"
#include "harness/base/text.h"
#include "harness/bisect/pack.h"

Attempt *attempt_new(const char *axis, const char *toolchain, const char *arch,
                     const Build *build) {
  const Attempt attempt = {.axis = g_strdup(axis),
                           .toolchain = g_strdup(toolchain),
                           .arch = g_strdup(build && build_is_host(build) ? ARCH_HOST : arch),
                           .name = g_strdup(build ? build->name : toolchain),
                           .build = build ? build_ref(build) : NULL,
                           .tried = !build};
  return g_memdup2(&attempt, sizeof attempt);
}

void attempt_set(Attempt *attempt, Symptom symptom, char *detail) {
  g_free(attempt->detail);
  attempt->symptom = symptom;
  attempt->detail = detail;
}

void attempt_free(Attempt *a) {
  if (!a)
    return;
  char *texts[] = {a->axis, a->toolchain, a->arch, a->name, a->pass, a->log, a->detail};
  for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
    g_free(texts[i]);
  build_unref(a->build);
  artifact_free(a->artifact);
  g_free(a);
}

Target *target_from_subject(Subject *subject) {
  if (!subject)
    return NULL;
  g_autofree char *own = g_strjoinv(" ", subject->flags);
  if (!(subject->c && subject->c->has_expect) && !text_has(own, "fmad|fp-contract")) {
    g_autoptr(GPtrArray) flags = words_new();
    words_add(flags, (const char *const *)subject->flags);
    WORDS_ADD(flags, "--fmad=false");
    g_strfreev(subject->flags);
    subject->flags = g_strdupv((char **)words_get(flags));
  }
  return g_memdup2(&(Target){.name = g_strdup(subject->name), .subject = subject}, sizeof(Target));
}

Target *target_from_file(const char *path, GError **error) {
  return pack_is(path) ? pack_read(path, error) : target_from_subject(subject_load(path, error));
}

static void set_failure(Target *target, const char *symptom, const char *detail, const char *build,
                        const char *stage) {
  target->symptom = symptom_find(symptom);
  target->detail = g_strdup(detail);
  target->bad_build = g_strdup(build);
  target->stage = g_strdup(stage);
}

static bool load_bug(Target *target, Store *store, gint64 id, GError **error) {
  const Bug *bug = target->bug = store_load(store, &bugs_table, id, error);
  if (!bug)
    return false;
  g_autoptr(Divergence) example = store_example(store, bug, NULL);
  target->flaky = example && example->repeats < example->tries;
  set_failure(target, bug->kind, bug->detail, bug->bad_build, bug->stage);
  target->arch = g_strdup(bug->arch);
  return (target->exhibit = exhibit_load(store, bug->kernel, error));
}

static bool load_divergence(Target *target, Store *store, gint64 id, GError **error) {
  g_autoptr(Divergence) v = store_load(store, &divergences_table, id, error);
  g_autoptr(CampaignRow) c = v ? store_load(store, &campaigns_table, v->campaign, error) : NULL;
  if (!c)
    return false;
  if (g_str_equal(v->state, "suspect"))
    return wd_fail(error, WD_ERROR_UNTESTED,
                   "%s: no build agrees with the interpreter, so suspect warpdiff and not a "
                   "compiler; see `warpdiff show %s`",
                   target->name, target->name);
  set_failure(target, v->symptom, v->detail, v->build, v->stage);
  target->arch = g_strdup(c->arch);
  target->flaky = v->repeats < v->tries;
  return (target->exhibit = exhibit_load(store, v->kernel, error));
}

Target *target_from_store(Store *store, char letter, gint64 id, GError **error) {
  g_autoptr(Target) target = g_new0(Target, 1);
  target->name = g_strdup_printf("%c%" G_GINT64_FORMAT, letter, id);
  bool ok = (letter == 'B' ? load_bug : load_divergence)(target, store, id, error);
  return ok ? g_steal_pointer(&target) : NULL;
}

void target_free(Target *target) {
  if (!target)
    return;
  char *texts[] = {target->name, target->detail, target->bad_build, target->stage, target->arch};
  for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
    g_free(texts[i]);
  subject_free(target->subject);
  exhibit_free(target->exhibit);
  g_clear_pointer(&target->bug, bugs_free);
  g_clear_pointer(&target->packed, g_ptr_array_unref);
  g_clear_pointer(&target->scratch, scratch_free);
  g_free(target);
}

bool target_on_host(const Target *target) {
  return target->exhibit && g_str_has_prefix(target->bad_build, "host-");
}

static Artifact *compile_exhibit(const Exhibit *exhibit, const Build *build, const Rig *rig,
                                 GError **error) {
  for (guint i = 0; i < exhibit->unit->len; i++)
    if (!trial_can_compile(rig->arch, build, ((Specimen *)exhibit->unit->pdata[i])->kernel)) {
      wd_fail(error, WD_ERROR_UNTESTED, "the kernel has an operation that this build lacks on %s",
              rig->arch);
      return NULL;
    }
  g_autofree char *source = exhibit_source(exhibit, trial_dialect(build));
  const CompileOptions options = {.arch = rig->arch, .timeout = rig->compile_timeout};
  g_autoptr(Compiled) front = compile_front(build, source, &options, error);
  Compiled *compiled = front ? compile_finish(build, front, &options, error) : NULL;
  if (!compiled)
    return NULL;
  if (compiled->status == COMPILE_OK && build->assembler.tool)
    text_set(&compiled->log, "%s%s", front->log, compiled->log);
  const Artifact artifact = {.name = g_strdup(build->name),
                             .compiled = compiled,
                             .kernel = print_kernel_name(exhibit->index, exhibit->unit->len)};
  return g_memdup2(&artifact, sizeof artifact);
}

static void note_failure(const Target *target, Attempt *attempt, Compiled *compiled) {
  Symptom symptom = compiled->status == COMPILE_REJECTED  ? SYMPTOM_REJECTED
                    : compiled->status == COMPILE_CRASHED ? SYMPTOM_COMPILER_CRASH
                                                          : SYMPTOM_COMPILER_HANG;
  g_autofree char *listed = compiled->log; // A list of passes is no part of a signature.
  compiled->log = text_replace(listed, "^BISECT: .*\\n", "");
  // A failure that can be hunted is known by its signature. A user's rejected source cannot be.
  if (symptom == SYMPTOM_REJECTED && target->subject)
    attempt_set(attempt, symptom, compiled_message(compiled));
  else
    attempt_set(attempt, symptom, compiled_signature(compiled));
}

bool target_compile(const Target *target, const Rig *rig, Attempt *attempt, GError **error) {
  g_autoptr(GError) cause = NULL;
  const Exhibit *exhibit = target->exhibit;
  g_autoptr(Artifact) artifact =
      exhibit ? compile_exhibit(exhibit, attempt->build, rig, &cause)
              : subject_compile(target->subject, attempt->build, rig, &cause);
  attempt->tried = true;
  if (!artifact && !g_error_matches(cause, WD_ERROR, WD_ERROR_UNTESTED)) {
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
  }
  if (!artifact) {
    attempt_set(attempt, SYMPTOM_UNCHECKED, text_first_line(cause->message));
    return true;
  }
  text_set(&attempt->name, "%s", artifact->name);
  attempt->log = g_strdup(artifact->compiled->log);
  if (artifact->compiled->status != COMPILE_OK) {
    note_failure(target, attempt, artifact->compiled);
    return true;
  }
  attempt->artifact = g_steal_pointer(&artifact);
  if (exhibit &&
      (kernel_float_modes(exhibit->specimen->kernel) & build_float_modes(attempt->build)))
    attempt_set(attempt, SYMPTOM_UNCHECKED, g_strdup("this build may round its floats otherwise"));
  return true;
}
