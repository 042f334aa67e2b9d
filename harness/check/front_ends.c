// Looks for a front end's bug among recorded kernels. Each source is compiled once more, with -G,
// and the kernels in that PTX are replayed. That alone proves nothing, as the source may be
// undefined or fuse differently; so a kernel that turns out to matter becomes a case, and gets all
// of its checks.
#include "harness/base/error.h"
#include "harness/base/parallel.h"
#include "harness/check/kernel_verdict.h"
#include "harness/test/kinds.h"
#include "harness/test/launch_case.h"

// What a front end was given once.
typedef struct {
  Test *source; // With its flags.
  const Toolchain *tool;
  const KernelVerdict *only; // The kernel that it is known to hold, or NULL.
  Build *build;
  PtxModule *module; // NULL if it did not compile.
} Unit;

static void unit_free(void *data) {
  Unit *unit = data;
  test_free(unit->source);
  build_unref(unit->build);
  ptx_module_free(unit->module);
  g_free(unit);
}

// Takes the source, which may be NULL.
static void add_unit(GPtrArray *units, Test *source, const Toolchain *tool,
                     const KernelVerdict *only) {
  if (source && tool)
    g_ptr_array_add(units, g_memdup2(&(Unit){source, tool, only, NULL, NULL}, sizeof(Unit)));
  else
    test_free(source);
}

// Finding the sources

// The flags that bear on what device code means.
static void take_flags(Test *source, char *const *words, const char *folder) {
  static const char MEANINGFUL[] =
      "\\A(?:-[IDU].|--?(?:include|isystem|std|fmad|ftz|prec-\\w+)=|"
      "--?(?:use_fast_math|expt-|extended-lambda|device-int128|restrict))";
  test_take_flags(source, words, folder);
  g_autoptr(GPtrArray) flags = words_new();
  for (char **flag = source->flags; *flag; flag++)
    if (text_has(*flag, MEANINGFUL))
      WORDS_ADD(flags, *flag);
  words_store(&source->flags, flags);
}

static void add_nvcc_command(GPtrArray *units, char **command, const Toolchain *nvcc) {
  for (char **word = command + 2; *word; word++) {
    if (**word == '-' || !text_has(*word, "(?i)\\.cu\\z") || strstr(*word, "CMakeCUDACompiler"))
      continue;
    g_autofree char *path = g_canonicalize_filename(*word, command[0]);
    Test *source = test_load_source(path, NULL);
    if (source)
      take_flags(source, command + 2, command[0]);
    add_unit(units, source, nvcc, NULL);
  }
}

static void add_program(GPtrArray *units, const Test *program, const Toolchain *nvcc) {
  g_autofree char *main_path = g_build_filename(program->directory, program->file_name, NULL);
  g_autoptr(GPtrArray) paths = words_new();
  WORDS_ADD(paths, main_path);
  words_add(paths, (const char *const *)program->sources);
  for (guint i = 0; i < paths->len; i++) {
    Test *source = test_load_source(paths->pdata[i], NULL);
    if (source)
      take_flags(source, program->flags, NULL);
    add_unit(units, source, nvcc, NULL);
  }
}

static Test *write_nvrtc_source(const Origin *origin, GError **error) {
  g_autoptr(Scratch) scratch = scratch_new(error);
  const char *path =
      scratch ? scratch_write(scratch, "kernel.cu", origin->source, -1, error) : NULL;
  if (!path)
    return NULL;
  for (char **header = origin->headers; *header; header += 2) {
    bool is_plain = text_has(*header, "\\A\\w[\\w.-]*\\z");
    if (is_plain && !scratch_write(scratch, header[0], header[1], -1, error))
      return NULL;
  }
  Test *source = test_load_source(path, error);
  if (!source)
    return NULL;
  source->scratch = g_steal_pointer(&scratch);
  take_flags(source, origin->options, NULL);
  return source;
}

static const Toolchain *find_release(const Runner *runner, ToolchainKind kind,
                                     const char *release) {
  g_autofree char *spec = g_strjoin("@", toolchain_kind_name(kind), release, NULL);
  g_autoptr(GPtrArray) tools = toolchains_select(runner->toolchains, spec, NULL);
  if (!tools)
    return toolchains_default(runner->toolchains, kind);
  return tools->pdata[0];
}

static bool agrees(const KernelVerdict *verdict) {
  return verdict->verdict <= VERDICT_FLOAT_VARIATION;
}

static bool find_units(const GPtrArray *verdicts, const Test *program, const Runner *runner,
                       GPtrArray *units, GError **error) {
  const Recording *recording = NULL;
  for (guint i = 0; i < verdicts->len; i++) {
    const KernelVerdict *verdict = verdicts->pdata[i];
    if (!agrees(verdict))
      continue;
    const Origin *origin = verdict->test->kernel->origin;
    if (origin->maker == MAKER_NVCC)
      recording = verdict->test->kernel->recording;
    if (origin->maker != MAKER_NVRTC)
      continue;
    Test *source = write_nvrtc_source(origin, error);
    if (!source)
      return false;
    add_unit(units, source, find_release(runner, TOOLCHAIN_NVRTC, origin->front_version), verdict);
  }
  const Toolchain *nvcc = toolchains_for(runner->toolchains, JOB_PROGRAM);
  if (recording && program->kind == TEST_PROGRAM)
    add_program(units, program, nvcc);
  for (guint i = 0; recording && program->kind == TEST_PROJECT && i < recording->commands->len;
       i++) {
    char **command = recording->commands->pdata[i];
    if (g_str_has_suffix(command[1], "/nvcc"))
      add_nvcc_command(units, command, nvcc);
  }
  return true;
}

// Trying them

typedef struct {
  GPtrArray *units, *verdicts;
  const Runner *runner;
} Work;

static bool compile_unit(void *context, guint index, GError **error) {
  const Work *work = context;
  Unit *unit = work->units->pdata[index];
  const Test *source = unit->source;
  const Toolchain *ptxas = toolchains_for(work->runner->toolchains, JOB_ASSEMBLE);
  if (!ptxas)
    return true;
  unit->build =
      build_new(unit->tool, (const char *[]){"-G", NULL}, ptxas, (const char *[]){"-O0", NULL});
  g_autoptr(GPtrArray) flags = words_new();
  test_add_flags(source, unit->tool->kind, flags);
  WORDS_ADD(flags, "-G");
  g_autoptr(Build) build = build_new(unit->tool, words_get(flags), ptxas, NULL);
  const CompileOptions options = {work->runner->arch, work->runner->compile_timeout,
                                  source->file_name, source->directory, .headers = true};
  g_autoptr(Compiled) compiled = compile_front(build, source->source, &options, error);
  if (!compiled)
    return false;
  g_autofree char *ptx = ptx_text(compiled->ptx);
  if (compiled->status == COMPILE_OK)
    unit->module = ptx_parse(ptx, NULL);
  return true;
}

static bool suspect(KernelVerdict *verdict, const Unit *unit, const Result *shipped,
                    const Result *plain, GError **error) {
  g_autofree char *title = launch_title(verdict->test);
  g_autofree char *difference = test_describe(verdict->test, shipped, plain);
  g_ptr_array_set_size(verdict->evidence, 0);
  text_add(verdict->evidence, "%s: with %s and not with its -G, %s.", title, unit->tool->name,
           difference);
  text_set(&verdict->bad_name, "%s", unit->tool->name);
  g_clear_pointer(&verdict->bad, build_unref);
  verdict->bad = build_new(unit->tool, NULL, NULL, NULL);
  verdict->if_it_matters = VERDICT_DIVERGENT;
  g_autoptr(GError) cause = NULL;
  g_autoptr(LaunchCase) launch = launch_case_new(verdict->test, plain, &cause);
  if (launch)
    verdict->as_case = launch_case_test(launch, unit->source, &cause);
  if (cause && cause->code != WD_ERROR_UNTESTED) {
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
  }
  if (cause)
    text_add(verdict->evidence, "Its source cannot be checked, because %s.", cause->message);
  return true;
}

static bool try_unit(KernelVerdict *verdict, const Unit *unit, const char *ptx,
                     const Runner *runner, GError **error) {
  Test *test = verdict->test;
  g_autoptr(Test) other = test_with_source(test, ptx);
  g_autoptr(Artifact) good = test_compile(other, unit->build, runner, error);
  if (!good)
    return false;
  g_autoptr(Artifact) as_run = launch_shipped(test);
  const GPtrArray *samples = test->kernel->recorded->samples;
  for (guint i = 0; i < samples->len; i++) {
    test->sample = samples->pdata[i];
    g_autoptr(Result) shipped = test_run(test, as_run, runner, NULL, error);
    g_autoptr(Result) plain = shipped ? test_run(test, good, runner, NULL, error) : NULL;
    if (!plain)
      return false;
    if (plain->status != STATUS_OK)
      break;
    if (!launch_is_faithful(test, shipped) || test_same(test, shipped, plain))
      continue;
    if (shipped->changes && launch_compare(test, shipped, plain).slight)
      continue;
    artifact_free(verdict->good);
    verdict->good = g_steal_pointer(&good);
    text_set(&verdict->good->name, "%s -G", unit->tool->name);
    return suspect(verdict, unit, shipped, plain, error);
  }
  return true;
}

static bool try_kernel(void *context, guint index, GError **error) {
  const Work *work = context;
  KernelVerdict *verdict = work->verdicts->pdata[index];
  for (guint i = 0; agrees(verdict) && i < work->units->len; i++) {
    const Unit *unit = work->units->pdata[i];
    if (!unit->module || (unit->only && unit->only != verdict))
      continue;
    g_autofree char *ptx = ptx_isolate(unit->module, verdict->test->kernel->recorded->name);
    if (ptx)
      return try_unit(verdict, unit, ptx, work->runner, error);
  }
  return true;
}

bool kernels_try_front_ends(GPtrArray *verdicts, const Test *program, const Runner *runner,
                            GError **error) {
  g_autoptr(GPtrArray) units = g_ptr_array_new_with_free_func(unit_free);
  Work work = {units, verdicts, runner};
  if (!find_units(verdicts, program, runner, units, error) ||
      !parallel_run(units->len, compile_unit, &work, error))
    return false;
  bool tried = parallel_run(verdicts->len, try_kernel, &work, error);
  for (guint i = 0; i < verdicts->len; i++) {
    const KernelVerdict *verdict = verdicts->pdata[i];
    if (verdict->test)
      replay_rest(verdict->test->kernel->replayer);
  }
  return tried;
}

bool kernel_blame_front_end(KernelVerdict *verdict, const CheckOptions *options,
                            const Runner *runner, GError **error) {
  if (!verdict->as_case)
    return true;
  check_say(options, "Checking the source of %s.", verdict->name);
  const CheckOptions own = {.builds = (const Build *const[]){verdict->bad, NULL},
                            .skip_sanitizer = options->skip_sanitizer};
  g_autoptr(GError) cause = NULL;
  g_autoptr(CheckResult) result = check_test(verdict->as_case, &own, runner, &cause);
  if (!result && (cause->code == WD_ERROR_MACHINE || cause->code == WD_ERROR_INTERRUPTED)) {
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
  }
  if (!result) {
    text_add(verdict->evidence, "Its source cannot be checked: %s.", cause->message);
    return true;
  }
  if (result->verdict == VERDICT_MISCOMPILE || result->verdict == VERDICT_KERNEL_BUG) {
    verdict->verdict = result->verdict;
    verdict->stage = result->stage;
  }
  words_add(verdict->evidence, words_get(result->evidence));
  return true;
}
