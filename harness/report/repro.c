// Builds and runs repros in a scratch folder, to see that they do what the report says.
#include "harness/report/repro.h"
#include "harness/base/error.h"
#include "harness/base/scratch.h"
#include "harness/base/text.h"

#define LEAST_SECONDS 120 // For commands that are not expected to hang.
#define RUNS 3            // Some bugs show only now and then.

typedef enum { END_PASSED, END_SHOWED, END_ODD, END_NOT_RUN, END_NOT_BUILT } End;

// One side's commands, being tried.
typedef struct {
  const Report *report;
  const Runner *runner;
  Repro *repro;
  Side side;
  Scratch *scratch;
  End end;
  char *why; // Unless it passed or showed the bug.
} Proving;

static void prove_clear(Proving *a) {
  g_clear_pointer(&a->scratch, scratch_free);
  g_free(a->why);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Proving, prove_clear)

const char *repro_form_name(ReproForm form) {
  return (const char *[]){"plain", "nvrtc", "staged"}[form];
}

const char *repro_check_name(ReproCheck check) {
  return (const char *[]){"not-built", "not-shown", "not-run", "good-fails", "confirmed"}[check];
}

static void stop(Proving *a, End end, char *why) {
  a->end = end;
  a->why = why;
}

// The repro must get the NVRTC under test, which need not be nvcc's own.
static char *nvrtc_folder(const Proving *a) {
  const Toolchain *front = a->report->builds[SIDE_BAD]->front.tool;
  return a->repro->form == FORM_NVRTC ? g_path_get_dirname(front->path) : NULL;
}

static GStrv resolve(const Proving *a, const ReproStep *step) {
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  g_strv_builder_add(words, step->tool ? step->tool->path : scratch_path(a->scratch, "repro"));
  for (char **word = step->words + 1; *word; word++) {
    if (g_str_equal(*word, "-lnvrtc") && a->repro->form == FORM_NVRTC) {
      g_autofree char *folder = nvrtc_folder(a);
      const char *path = a->report->builds[SIDE_BAD]->front.tool->path;
      g_autofree char *library = g_strconcat("-l:", strrchr(path, '/') + 1, NULL);
      g_strv_builder_add_many(words, "-L", folder, library, NULL);
    } else {
      g_strv_builder_add(words, *word);
    }
  }
  return g_strv_builder_end(words);
}

static bool judge_compile(Proving *a, const ReproStep *step, const ProcessSpec *spec, bool last,
                          GError **error) {
  static const Status statuses[] = {[COMPILE_REJECTED] = STATUS_REJECTED,
                                    [COMPILE_CRASHED] = STATUS_COMPILER_CRASH,
                                    [COMPILE_HUNG] = STATUS_COMPILER_HANG};
  const Toolchain *tool = step->tool ? step->tool : a->report->builds[a->side]->front.tool;
  g_autoptr(Compiled) compiled =
      compile_command(tool, spec, g_tree_lookup(a->repro->files, a->repro->file), error);
  if (!compiled || compiled->status == COMPILE_OK)
    return compiled != NULL;
  record_set(&a->repro->outputs[a->side], compiled->log);
  g_autofree char *signature = compiled_signature(compiled);
  g_autofree char *message = compiled_message(compiled);
  // A driver words the crash of one of its tools in its own way, but passes a rejection on.
  if (last && statuses[compiled->status] == a->report->status &&
      (compiled->status != COMPILE_REJECTED || g_str_equal(signature, a->report->detail)))
    a->end = END_SHOWED;
  else
    stop(a, END_NOT_BUILT, g_strdup_printf("%s fails: %s", step->words[0], message));
  return true;
}

static bool judge_run(Proving *a, const ProcessSpec *spec, GError **error) {
  Status status = a->report->status;
  const char *sign = status == STATUS_FAULT  ? "FAIL: the kernel faults"
                     : status == STATUS_HANG ? "FAIL: the kernel does not finish"
                                             : "FAIL: wrong results";
  for (int run = 0; run < (a->side == SIDE_BAD ? RUNS : 1) && a->end == END_PASSED; run++) {
    g_autoptr(ProcessResult) ran = process_run(spec, error);
    if (!ran)
      return false;
    g_autofree char *output = g_strconcat(ran->out, ran->err, NULL);
    record_set(&a->repro->outputs[a->side], output);
    if (ran->end == PROCESS_EXITED && ran->code == 1 && strstr(output, sign))
      a->end = END_SHOWED;
    else if (ran->end == PROCESS_EXITED && (ran->code == 2 || ran->code == 127))
      stop(a, END_NOT_RUN, text_first_line(ran->err));
    else if (!process_succeeded(ran))
      stop(a, END_ODD, g_strdup("it fails in another way"));
  }
  return true;
}

static bool run_step(Proving *a, const ReproStep *step, bool last, GError **error) {
  const Report *i = a->report;
  const Toolchain *nvrtc = i->builds[SIDE_BAD]->front.tool;
  bool no_nvrtc = a->repro->form == FORM_NVRTC && !nvrtc->path;
  if (no_nvrtc || (step->wanted && !step->tool)) {
    stop(a, END_NOT_BUILT,
         g_strdup_printf("%s is not installed", no_nvrtc ? nvrtc->name : step->wanted));
    return true;
  }
  if (!step->wanted && report_launches(i) && !runner_can_run(a->runner, i->builds[a->side])) {
    stop(a, END_NOT_RUN, g_strdup_printf("this machine has no %s GPU", i->arch));
    return true;
  }
  g_autofree char *folder = nvrtc_folder(a);
  const char *others = g_getenv("LD_LIBRARY_PATH");
  g_autofree char *libraries =
      folder ? g_strconcat("LD_LIBRARY_PATH=", folder, others ? ":" : NULL, others, NULL) : NULL;
  g_auto(GStrv) argv = resolve(a, step);
  bool may_hang = i->status == STATUS_COMPILER_HANG && a->side == SIDE_BAD && last;
  const ProcessSpec spec = {(const char *const *)argv,
                            (const char *[]){"TMPDIR=.", "LC_ALL=C", libraries, NULL},
                            scratch_directory(a->scratch),
                            MAX(a->runner->compile_timeout, may_hang ? 0 : LEAST_SECONDS), 0};
  return step->wanted || status_in_compiler(i->status) ? judge_compile(a, step, &spec, last, error)
                                                       : judge_run(a, &spec, error);
}

static bool prove(Proving *a, GError **error) {
  bool ok = (a->scratch = scratch_new(error)) != NULL;
  g_auto(GStrv) names = bundle_names(a->repro->files);
  for (char **name = names; ok && *name; name++)
    ok = scratch_write(a->scratch, *name, g_tree_lookup(a->repro->files, *name), -1, error);
  const GPtrArray *steps = a->repro->steps[a->side];
  for (unsigned n = 0; ok && n < steps->len && a->end == END_PASSED; n++) {
    g_autoptr(GError) cause = NULL;
    if (run_step(a, steps->pdata[n], n + 1 == steps->len, &cause))
      continue;
    ok = cause->code == WD_ERROR_UNTESTED;
    if (ok)
      stop(a, END_NOT_BUILT, g_strdup(cause->message));
    else
      g_propagate_error(error, g_steal_pointer(&cause));
  }
  return ok;
}

static void conclude(Repro *repro, const Proving *bad, const Proving *good) {
  static const struct {
    ReproCheck check;
    const char *words;
  } unshown[] = {
      [END_PASSED] = {CHECK_NOT_SHOWN, "The repro did not show the bug here"},
      [END_ODD] = {CHECK_NOT_SHOWN, "The repro did not show the bug here"},
      [END_NOT_RUN] = {CHECK_NOT_RUN, "The repro was built but not run"},
      [END_NOT_BUILT] = {CHECK_NOT_BUILT, "The repro could not be built here"},
  };
  if (bad->end != END_SHOWED) {
    repro->check = unshown[bad->end].check;
    repro->verdict = g_strdup_printf("%s: %s.", unshown[bad->end].words,
                                     bad->why ? bad->why : "it passes with the failing commands");
  } else if (good->end != END_PASSED) {
    repro->check = CHECK_GOOD_FAILS;
    repro->verdict =
        g_strdup_printf("The repro shows the bug, but did not pass with the passing commands: %s.",
                        good->why ? good->why : "it shows the bug with them too");
  } else {
    repro->check = CHECK_CONFIRMED;
    repro->verdict =
        g_strdup_printf("The repro was tried here: it fails as described%s.",
                        repro->steps[SIDE_GOOD]->len ? ", and passes with the passing commands"
                                                     : ", and no build is known to pass");
  }
}

static bool check(const Report *report, const Runner *runner, Repro *repro, GError **error) {
  g_auto(Proving) bad = {report, runner, repro, .side = SIDE_BAD};
  g_auto(Proving) good = {report, runner, repro, .side = SIDE_GOOD};
  if (!prove(&bad, error) || (bad.end == END_SHOWED && !prove(&good, error)))
    return false;
  conclude(repro, &bad, &good);
  return true;
}

// Replaces *best if this one does better.
static bool try_form(const Report *report, const Runner *runner, ReproForm form,
                     bool poisons_registers, Repro **best, ReproCheck *reached, GError **error) {
  g_autoptr(Repro) repro = repro_plan(report, runner->toolchains, form, poisons_registers);
  if (!repro)
    return true;
  if (!check(report, runner, repro, error))
    return false;
  *reached = repro->check;
  if (!*best || repro->check > (*best)->check) {
    repro_free(*best);
    *best = g_steal_pointer(&repro);
  }
  return true;
}

Repro *repro_make(const Report *report, const Runner *runner, GError **error) {
  const Build *bad = report->builds[SIDE_BAD];
  bool runs = !report_launches(report) || runner_can_run(runner, bad);
  // Only a run can tell that nvcc shares a bug of NVRTC's.
  bool nvrtc_first = !runs && !g_strcmp0(report->stage, "nvrtc");
  const ReproForm order[FORM_COUNT] = {nvrtc_first ? FORM_NVRTC : FORM_PLAIN,
                                       nvrtc_first ? FORM_PLAIN : FORM_NVRTC, FORM_STAGED};
  ReproCheck enough = runs ? CHECK_CONFIRMED : CHECK_NOT_RUN;
  g_autoptr(Repro) best = NULL;
  for (int n = 0; n < FORM_COUNT && !(best && best->check >= enough); n++) {
    ReproCheck reached = CHECK_NOT_BUILT;
    if (!try_form(report, runner, order[n], false, &best, &reached, error) ||
        (reached == CHECK_NOT_SHOWN && report_launches(report) && !build_is_host(bad) &&
         !try_form(report, runner, order[n], true, &best, &reached, error)))
      return NULL;
  }
  const Toolchain *missing = build_missing_tool(bad);
  if (!best)
    wd_fail(error, WD_ERROR_UNTESTED, "%s: a repro needs %s; run `warpdiff doctor`", report->id,
            missing ? missing->name : "a passing build of the same kind");
  return g_steal_pointer(&best);
}
