// Builds and runs repros in a scratch folder, to see that they do what the report says.
#include "harness/report/repro.h"
#include "harness/base/error.h"
#include "harness/test/kinds.h"

#define LEAST_SECONDS 120 // For commands that are not expected to hang.
#define RUNS 3            // Some bugs show only now and then.
#define NOT_STARTED 127   // The status of a program that lacks a library.

typedef enum { END_PASSED, END_SHOWED, END_ODD, END_NOT_RUN, END_NOT_BUILT } End;

// One side's commands, being tried.
typedef struct {
  const Report *report;
  const Runner *runner;
  Repro *repro;
  Side side;
  Scratch *scratch;
  End end;
  char *why;        // Unless it passed or showed the bug.
  char *transcript; // All that its run gave, where that is compared with the other side's.
} Proof;

static void proof_clear(Proof *proof) {
  g_clear_pointer(&proof->scratch, scratch_free);
  g_free(proof->why);
  g_free(proof->transcript);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Proof, proof_clear)

const char *repro_form_name(ReproForm form) {
  return (const char *[]){"plain", "nvrtc", "staged", "interpreted"}[form];
}

const char *repro_check_name(ReproCheck check) {
  return (const char *[]){"not-built", "not-shown", "not-run", "good-fails", "confirmed"}[check];
}

// Takes `why`. Returns true, since this is no error.
static bool stop(Proof *proof, End end, char *why) {
  proof->end = end;
  proof->why = why;
  return true;
}

static bool judge_compile(Proof *proof, const ReproStep *step, const ProcessSpec *spec, bool last,
                          GError **error) {
  const Toolchain *tool = step->tool;
  if (!tool)
    tool = report_build(proof->report, proof->side)->front.tool;
  const char *source = bundle_text(proof->repro->files, proof->repro->file);
  g_autoptr(Compiled) compiled = compile_command(tool, spec, source ? source : "", error);
  if (!compiled || compiled->status == COMPILE_OK)
    return compiled != NULL;
  record_set(&proof->repro->outputs[proof->side], compiled->log);
  const Result *wanted = proof->report->failure->result;
  g_autoptr(Result) seen = result_from_compiled(compiled);
  bool same = seen->status == wanted->status;
  // A driver words the crash of one of its tools in its own way, but passes a rejection on.
  if (seen->status == STATUS_REJECTED)
    same = result_same_failure(wanted, seen);
  if (same && last)
    return stop(proof, END_SHOWED, NULL);
  return stop(proof, END_NOT_BUILT,
              g_strdup_printf("%s fails: %s", step->words[0], result_words(seen)));
}

// What a program has left in its folder: each file's text, or else its checksum.
static void add_written_files(const Proof *proof, GString *transcript) {
  g_autoptr(GPtrArray) names = words_new();
  g_autoptr(GDir) folder = g_dir_open(scratch_directory(proof->scratch), 0, NULL);
  for (const char *name; folder && (name = g_dir_read_name(folder));)
    if (!g_str_equal(name, "repro") && !bundle_text(proof->repro->files, name))
      WORDS_ADD(names, name);
  g_ptr_array_sort(names, words_compare);
  for (guint i = 0; i < names->len; i++) {
    const char *path = scratch_path(proof->scratch, names->pdata[i]);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
      continue;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    if (!file)
      continue;
    g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(file);
    if (inputs_is_unchanged(proof->repro->way.inputs, names->pdata[i], bytes))
      continue;
    size_t size;
    const char *data = g_bytes_get_data(bytes, &size);
    g_autofree char *content = NULL;
    if (size > 0 && size <= TEST_MAX_OUTPUT && g_utf8_validate_len(data, size, NULL))
      content = g_strndup(data, size);
    else
      content = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes);
    g_string_append_printf(transcript, "%s\n", content);
  }
}

static void keep_transcript(Proof *proof, const ProcessResult *ran) {
  const Test *test = proof->report->failure->test;
  g_autoptr(GString) all = g_string_new(proof->repro->outputs[proof->side]);
  if (proof->repro->way.inputs)
    add_written_files(proof, all);
  scratch_hide_paths(all);
  g_autofree char *kept = test_filter(test, all->str, test->c != NULL);
  text_set(&proof->transcript, "end %d, status %d\n%s", ran->end, ran->code, kept);
}

static ProcessResult *run_and_keep_output(Proof *proof, const ProcessSpec *spec, GError **error) {
  ProcessResult *ran = process_run(spec, error);
  if (ran)
    text_set(&proof->repro->outputs[proof->side], "%s%s", ran->out, ran->err);
  return ran;
}

// A user's program runs in a sandbox, since it may write anywhere.
static bool run_program(Proof *proof, const ProcessSpec *plain, GError **error) {
  g_autoptr(Sandbox) sandbox = sandbox_new(error);
  if (!sandbox || !inputs_lend(proof->repro->way.inputs, proof->scratch, error))
    return false;
  g_autoptr(GPtrArray) command = words_new();
  WORDS_ADD(command, "sh", "-c", "cd \"$0\" && exec \"$@\"", plain->directory);
  words_add(command, plain->argv);
  g_autoptr(GPtrArray) argv = sandbox_command(sandbox, words_get(command));
  const ProcessSpec spec = {words_get(argv), plain->env, .timeout = proof->runner->program_timeout};
  g_autoptr(ProcessResult) ran = run_and_keep_output(proof, &spec, error);
  inputs_note_reads(proof->repro->way.inputs);
  if (ran)
    keep_transcript(proof, ran);
  return ran != NULL;
}

static bool run_launch(Proof *proof, const ProcessSpec *spec, GError **error) {
  g_autoptr(ProcessResult) ran = run_and_keep_output(proof, spec, error);
  if (!ran)
    return false;
  int status = ran->end == PROCESS_EXITED ? ran->code : REPRO_FAILS_OTHERWISE;
  if (status == REPRO_SHOWS_BUG)
    return stop(proof, END_SHOWED, NULL);
  if (status == REPRO_CANNOT_RUN || status == NOT_STARTED)
    return stop(proof, END_NOT_RUN, text_first_line(ran->err));
  if (status != REPRO_PASSES)
    return stop(proof, END_ODD, g_strdup("it fails in another way"));
  if (proof->report->needs_both_runs)
    keep_transcript(proof, ran);
  return true;
}

static bool run_interpreter(Proof *proof, const ProcessSpec *spec, GError **error) {
  g_autoptr(ProcessResult) ran = run_and_keep_output(proof, spec, error);
  if (!ran)
    return false;
  if (process_succeeded(ran))
    return true;
  if (ran->end == PROCESS_EXITED && ran->code == REPRO_SHOWS_BUG)
    return stop(proof, END_SHOWED, NULL);
  return stop(proof, END_ODD, text_first_line(ran->err));
}

static bool run_repro(Proof *proof, const ProcessSpec *spec, GError **error) {
  if (!proof->report->standalone->launch)
    return run_program(proof, spec, error);
  int runs = proof->side == SIDE_BAD ? RUNS : 1;
  for (int run = 0; run < runs && proof->end == END_PASSED; run++)
    if (!run_launch(proof, spec, error))
      return false;
  return true;
}

// The repro must get the NVRTC under test, which need not be nvcc's own.
static void use_nvrtc(const Toolchain *nvrtc, GPtrArray *argv, GPtrArray *env) {
  g_autofree char *folder = g_path_get_dirname(nvrtc->path);
  const char *others = g_getenv("LD_LIBRARY_PATH");
  if (others)
    text_add(env, "LD_LIBRARY_PATH=%s:%s", folder, others);
  else
    text_add(env, "LD_LIBRARY_PATH=%s", folder);
  guint index;
  if (!g_ptr_array_find_with_equal_func(argv, "-lnvrtc", g_str_equal, &index))
    return;
  text_set((char **)&argv->pdata[index], "-l:%s", strrchr(nvrtc->path, '/') + 1);
  WORDS_ADD(argv, "-L", folder);
}

// A repro is a program, which the interpreter does not run.
static bool can_launch(const Runner *runner, const Build *build) {
  return runner_can_run(runner, build) && !runner_interprets(runner);
}

static bool run_step(Proof *proof, const ReproStep *step, bool last, GError **error) {
  const Failure *failure = proof->report->failure;
  const Toolchain *front = failure->bad->front.tool;
  bool with_nvrtc = proof->repro->way.form == FORM_NVRTC;
  if (with_nvrtc && !front->path)
    return stop(proof, END_NOT_BUILT, g_strdup_printf("%s is not installed", front->name));
  if (step->wanted && !step->is_utility && !(step->tool && step->tool->path))
    return stop(proof, END_NOT_BUILT, g_strdup_printf("%s is not installed", step->wanted));
  bool launches = !step->wanted && !step->is_warpdiff && report_launches(proof->report);
  if (launches && !can_launch(proof->runner, report_build(proof->report, proof->side)))
    return stop(proof, END_NOT_RUN, g_strdup_printf("this machine has no %s GPU", failure->arch));

  g_autoptr(GPtrArray) argv = words_new(), env = words_new();
  if (step->tool)
    WORDS_ADD(argv, step->tool->path);
  else if (step->is_warpdiff)
    g_ptr_array_add(argv, g_file_read_link("/proc/self/exe", NULL));
  else if (step->is_utility)
    WORDS_ADD(argv, step->words[0]);
  else
    WORDS_ADD(argv, scratch_path(proof->scratch, "repro"));
  words_add(argv, (const char *const *)step->words + 1);
  WORDS_ADD(env, "TMPDIR=.", "LC_ALL=C");
  if (with_nvrtc)
    use_nvrtc(front, argv, env);
  ProcessSpec spec = {words_get(argv), words_get(env), scratch_directory(proof->scratch),
                      .timeout = proof->runner->compile_timeout};
  Status status = failure->result->status;
  if (status != STATUS_COMPILER_HANG || proof->side != SIDE_BAD || !last)
    spec.timeout = MAX(spec.timeout, LEAST_SECONDS);
  if (step->is_warpdiff)
    return run_interpreter(proof, &spec, error);
  if (step->wanted || status_in_compiler(status))
    return judge_compile(proof, step, &spec, last, error);
  return run_repro(proof, &spec, error);
}

static bool prove(Proof *proof, GError **error) {
  proof->scratch = scratch_new(error);
  if (!proof->scratch)
    return false;
  g_auto(GStrv) names = bundle_names(proof->repro->files);
  for (char **name = names; *name; name++) {
    size_t size;
    const char *data = bundle_contents(proof->repro->files, *name, &size);
    if (!scratch_write(proof->scratch, *name, data, (gssize)size, error))
      return false;
  }
  const GPtrArray *steps = proof->repro->steps[proof->side];
  for (unsigned i = 0; i < steps->len && proof->end == END_PASSED; i++) {
    g_autoptr(GError) cause = NULL;
    if (run_step(proof, steps->pdata[i], i + 1 == steps->len, &cause))
      continue;
    if (cause->code == WD_ERROR_UNTESTED)
      return stop(proof, END_NOT_BUILT, g_strdup(cause->message));
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
  }
  return true;
}

// A repro that cannot judge itself shows the bug if the two sides give different things.
static void compare_transcripts(Proof *bad, Proof *good) {
  if (!good->transcript) {
    stop(bad, good->end == END_SHOWED ? END_ODD : good->end, g_steal_pointer(&good->why));
    return;
  }
  g_autofree char *difference =
      printout_describe(bad->report->failure->test->rules, "stdout", bad->transcript,
                        good->transcript, PRINTOUT_LEARNT_TIMINGS);
  if (difference)
    bad->end = END_SHOWED;
}

static void conclude(Repro *repro, const Proof *bad, const Proof *good) {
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
    text_set(&repro->verdict, "%s: %s.", unshown[bad->end].words,
             bad->why ? bad->why : "it passes with the failing commands");
  } else if (good->end != END_PASSED) {
    repro->check = CHECK_GOOD_FAILS;
    text_set(&repro->verdict,
             "The repro shows the bug, but did not pass with the passing commands: %s.",
             good->why ? good->why : "it shows the bug with them too");
  } else {
    repro->check = CHECK_CONFIRMED;
    const char *where = "here";
    if (repro->way.form == FORM_INTERPRETED)
      where = "on warpdiff's PTX interpreter, with no GPU and no ptxas";
    text_set(&repro->verdict, "The repro was tried %s: it fails as described, and %s.", where,
             repro->steps[SIDE_GOOD]->len ? "passes with the passing commands"
                                          : "no build is known to pass");
  }
}

static bool check(const Report *report, const Runner *runner, Repro *repro, GError **error) {
  g_auto(Proof) bad = {report, runner, repro, .side = SIDE_BAD};
  g_auto(Proof) good = {report, runner, repro, .side = SIDE_GOOD};
  if (!prove(&bad, error))
    return false;
  bool awaits_good = bad.end == END_PASSED && bad.transcript;
  if ((bad.end == END_SHOWED || awaits_good) && !prove(&good, error))
    return false;
  if (awaits_good)
    compare_transcripts(&bad, &good);
  conclude(repro, &bad, &good);
  return true;
}

// Choosing

// Replaces *best if this way does better, with poisoned registers or without.
static bool try_way(const Report *report, const Runner *runner, ReproWay way, Repro **best,
                    GError **error) {
  bool launches_on_gpu =
      report_launches(report) && report->standalone->launch && !failure_is_on_host(report->failure);
  for (bool again = true; again; way.poisons_registers = true) {
    g_autoptr(Repro) repro = repro_plan(report, runner->toolchains, way);
    if (!repro)
      return true;
    if (!check(report, runner, repro, error))
      return false;
    again = repro->check == CHECK_NOT_SHOWN && launches_on_gpu && !way.poisons_registers &&
            way.form != FORM_INTERPRETED;
    if (!*best || repro->check > (*best)->check) {
      repro_free(*best);
      *best = g_steal_pointer(&repro);
    }
  }
  return true;
}

static ReproForm first_form(const Report *report, bool runs) {
  const Failure *failure = report->failure;
  // Only a run can tell that nvcc shares a bug of NVRTC's.
  if (!runs && toolchain_kind_is(toolchain_kind_named(failure->stage), TRAIT_LIBRARY))
    return FORM_NVRTC;
  // By itself, clang needs no toolkit.
  if (build_ends_at_ptx(failure->bad))
    return FORM_STAGED;
  if (!report_launches(report) && !toolchain_is(failure->bad->front.tool, TRAIT_OWN_ASSEMBLER))
    return FORM_STAGED;
  return FORM_PLAIN;
}

// A user's program has only the plain form, but its runs tell which files it needs.
static bool try_with_inputs(const Report *report, const Runner *runner, Repro **best,
                            GError **error) {
  g_autoptr(Inputs) inputs = inputs_find(report->standalone);
  do {
    g_clear_pointer(best, repro_free);
    if (!try_way(report, runner, (ReproWay){FORM_PLAIN, .inputs = inputs}, best, error))
      return false;
  } while (*best && inputs_narrow(inputs));
  Repro *repro = *best;
  if (!repro)
    return true;
  repro->way.inputs = NULL;
  if (repro->check != CHECK_CONFIRMED && inputs_too_large(inputs))
    text_set(&repro->verdict, "%s It lacks %s, since a report takes at most %d MiB of inputs.",
             repro->verdict, inputs_too_large(inputs), INPUTS_MAX_BYTES >> 20);
  return true;
}

// Sets *best to the best repro that is a program, if any can be written.
static bool find_program(const Report *report, const Runner *runner, Repro **best, GError **error) {
  static const ReproWay ways[] = {{.form = FORM_PLAIN},
                                  {.form = FORM_NVRTC},
                                  {.form = FORM_STAGED},
                                  {.form = FORM_STAGED, .libdevice = true},
                                  {.form = FORM_STAGED, .from_ptx = true}};
  if (!report->standalone->launch && report_launches(report))
    return try_with_inputs(report, runner, best, error);
  bool runs = !report_launches(report) || can_launch(runner, report->failure->bad);
  ReproCheck enough = runs ? CHECK_CONFIRMED : CHECK_NOT_RUN;
  ReproForm first = first_form(report, runs);
  for (int pass = 0; pass < 2; pass++) {
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
      bool is_due = (ways[i].form == first) == (pass == 0);
      if (is_due && !try_way(report, runner, ways[i], best, error))
        return false;
      if (*best && (*best)->check >= enough)
        return true;
    }
  }
  return true;
}

static bool is_confirmed(const Repro *repro) { return repro && repro->check == CHECK_CONFIRMED; }

static bool suits_interpreter(const Failure *failure) {
  if (failure->test->kind->has_host_code)
    return false;
  return !status_in_compiler(failure->result->status) &&
         toolchain_kind_is(toolchain_kind_named(failure->stage), TRAIT_CUDA_FRONT);
}

static void take_program(Repro *interpreted, Repro *program) {
  interpreted->on_gpu = program;
  if (program)
    bundle_add_all(interpreted->files, program->files);
}

// If the interpreter confirms a repro, that takes the place of *program, and holds it.
static bool try_interpreter(const Report *report, const Runner *runner, Repro **program,
                            GError **error) {
  static const ReproWay ways[] = {{.form = FORM_INTERPRETED},
                                  {.form = FORM_INTERPRETED, .libdevice = true},
                                  {.form = FORM_INTERPRETED, .from_ptx = true}};
  g_autoptr(Repro) best = NULL;
  for (size_t i = 0; i < G_N_ELEMENTS(ways) && !is_confirmed(best); i++)
    if (!try_way(report, runner, ways[i], &best, error))
      return false;
  if (!is_confirmed(best))
    return true;
  take_program(best, *program);
  *program = g_steal_pointer(&best);
  return true;
}

Repro *repro_make(const Report *report, const Runner *runner, GError **error) {
  const Failure *failure = report->failure;
  g_autoptr(Repro) best = NULL;
  if (!find_program(report, runner, &best, error))
    return NULL;
  if (!is_confirmed(best) && suits_interpreter(failure) &&
      !try_interpreter(report, runner, &best, error))
    return NULL;
  const Toolchain *missing = build_missing_tool(failure->bad);
  if (!best)
    wd_fail(error, WD_ERROR_UNTESTED, "%s: a repro needs %s; run `warpdiff doctor`",
            failure->test->name, missing ? missing->name : "a passing build of the same kind");
  return g_steal_pointer(&best);
}
