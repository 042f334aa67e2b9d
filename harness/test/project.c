// Builds a project in a sandbox, with a toolchain put in its environment.
#include "harness/base/error.h"
#include "harness/record/session.h"
#include "harness/test/kinds.h"
#include "harness/toolchain/environment.h"

// What an earlier build made would be taken as up to date, and CMake would keep its compiler. The
// CUDA sources are made newer than all else that may have been built from them.
static const char FORGET_EARLIER_BUILDS[] =
    "find . -xdev -mindepth 1 -name .git -prune -o "
    "-type d -exec test -e {}/CMakeCache.txt \\; -exec grep -q CUDA {}/CMakeCache.txt \\; "
    "-prune -exec rm -rf {} + -o "
    "\\( -name CMakeCache.txt -o -name CMakeFiles -o -name '*.o' -o -name '*.cubin' "
    "-o -name '*.fatbin' \\) -prune -exec rm -rf {} + -o "
    "\\( -iname '*.cu' -o -iname '*.cuh' -o -iname '*.ptx' \\) -exec touch -c -h {} +";

// Under the recorder, what compiles while the project runs keeps its own compilers.
static void add_compilers(const Test *test, const Toolkit *toolkit, GPtrArray *env) {
  session_empty_caches(scratch_directory(toolkit->scratch), env);
  if (!test->recorder || test->build_command)
    toolkit_add_environment(toolkit, env);
  program_name_wrapper(toolkit->build->front.tool, env);
  if (test->recorder)
    session_keep_ptx(env);
  else
    toolkit_add_triton(toolkit, env);
}

static Compiled *run_build(const Test *test, const Artifact *artifact, Sandbox *sandbox,
                           GPtrArray *env, const Runner *runner, GError **error) {
  g_autoptr(GPtrArray) forget =
      sandbox_command(sandbox, (const char *[]){"sh", "-c", FORGET_EARLIER_BUILDS, NULL});
  g_autoptr(ProcessResult) forgot = process_run(&(ProcessSpec){.argv = words_get(forget)}, error);
  if (!forgot)
    return NULL;
  char *line = test->build_command ? test->build_command : "true";
  g_autoptr(GPtrArray) argv = sandbox_command(sandbox, (const char *[]){"sh", "-c", line, NULL});
  g_autoptr(GPtrArray) whole_env = words_new();
  words_add(whole_env, words_get(env));
  words_add(whole_env, test->recorder);
  const ProcessSpec spec = {words_get(argv), words_get(whole_env),
                            .timeout = runner->project_timeout};
  const Toolchain *front = artifact->build->front.tool;
  const Toolchain command = {front->kind, "the build command", .path = line};
  Compiled *compiled = compile_command(&command, &spec, "", error);
  if (!compiled)
    return NULL;
  compiled->tool = front;
  // Any of the project's own steps may crash or take too long, and make hides how a step ended.
  if (compiled->status != COMPILE_OK) {
    bool crashed = toolkit_saw_crash(artifact->scratch, compiled->log);
    compiled->status = crashed ? COMPILE_CRASHED : COMPILE_REJECTED;
  }
  return compiled;
}

static bool compile(const Test *test, PtxProbe probe, const Runner *runner, Artifact *artifact,
                    GError **error) {
  if (!toolchain_is(artifact->build->front.tool, TRAIT_PROJECTS))
    return wd_fail(error, WD_ERROR_UNTESTED, "%s cannot build a project; choose nvcc or ptxas",
                   artifact->name);
  artifact->scratch = scratch_new(error);
  if (!artifact->scratch)
    return false;
  const Toolkit toolkit = {runner->toolchains, artifact->build, test->flags,
                           runner->arch,       probe,           artifact->scratch};
  if (!toolkit_make(&toolkit, error))
    return false;
  Sandbox *sandbox = sandbox_new(error);
  if (!sandbox)
    return false;
  artifact->runs = program_runs_new(sandbox);

  g_autoptr(GPtrArray) env = words_new();
  words_add(env, (const char *const *)environment_set_aside());
  text_add(env, "TMPDIR=%s", scratch_directory(artifact->scratch));
  add_compilers(test, &toolkit, env);
  words_add(env, test->environment);
  artifact->compiled = run_build(test, artifact, sandbox, env, runner, error);
  if (!artifact->compiled)
    return false;
  program_collect_ptx(test, artifact);
  if (artifact->compiled->status != COMPILE_OK || !runner_has_gpu(runner))
    return true;
  if (!session_load_recorder(runner->toolchains, env, error))
    return false;
  words_store(&artifact->env, env);
  return sandbox_keep(sandbox, error);
}

const TestKind project_kind = {.runs = 2,
                               .toolchains = TRAIT_PROJECTS,
                               .has_host_code = true,
                               .compile = compile,
                               .run = program_run};
