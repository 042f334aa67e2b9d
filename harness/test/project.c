// Builds a project in a sandbox, with a toolchain put in its environment.
#include "harness/base/error.h"
#include "harness/record/session.h"
#include "harness/test/kinds.h"
#include "harness/toolchain/environment.h"

// Two ways to keep what an earlier build made from being taken as up to date, and CMake from
// keeping its compiler. Both make the CUDA sources newer than all else that may have been built
// from them.
#define FIND "find . -xdev -mindepth 1 -name .git -prune -o "
#define COMPILED "-name '*.o' -o -name '*.cubin' -o -name '*.fatbin'"
#define OR_RENEW_SOURCES                                                                           \
  " -o \\( -iname '*.cu' -o -iname '*.cuh' -o -iname '*.ptx' \\) -exec touch -c -h {} +"

// It prints what it deletes.
static const char DELETE_EARLIER_BUILDS[] =
    FIND "-type d -exec test -e {}/CMakeCache.txt \\; -exec grep -q CUDA {}/CMakeCache.txt \\; "
         "-prune -print -exec rm -rf {} + -o "
         "\\( -name CMakeCache.txt -o -name CMakeFiles -o " COMPILED " \\) "
         "-prune -print -exec rm -rf {} +" OR_RENEW_SOURCES;

// For commands that need those files, as `cmake --build out` and a vendor's object do.
static const char AGE_EARLIER_BUILDS[] =
    FIND "\\( " COMPILED " \\) -exec touch -c -h -d 1990-01-01 {} +" OR_RENEW_SOURCES "\n"
         "[ -z \"$CUDACXX\" ] || " FIND
         "-type f \\( -name CMakeCache.txt -o -name CMakeCUDACompiler.cmake \\) -exec sed -Ei "
         "'s|^(CMAKE_CUDA_COMPILER:\\w+=).*|\\1'\"$CUDACXX\"'|;"
         "s|^(set.CMAKE_CUDA_COMPILER \")[^\"]*|\\1'\"$CUDACXX\"'|' {} +";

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

static ProcessResult *run_script(const char *script, const Sandbox *sandbox, GPtrArray *env,
                                 GError **error) {
  g_autoptr(GPtrArray) argv = sandbox_command(sandbox, (const char *[]){"sh", "-c", script, NULL});
  // CMake keeps its compiler unless the toolchain has one, whatever the user's CUDACXX is.
  g_autoptr(GPtrArray) whole_env = words_new();
  WORDS_ADD(whole_env, "CUDACXX=");
  words_add(whole_env, words_get(env));
  return process_run(&(ProcessSpec){words_get(argv), .env = words_get(whole_env)}, error);
}

static Compiled *run_build(const Test *test, const Artifact *artifact, Sandbox *sandbox,
                           GPtrArray *env, const Runner *runner, GError **error) {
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

static Compiled *build_afresh(const Test *test, const Artifact *artifact, Sandbox *sandbox,
                              GPtrArray *env, const Runner *runner, GError **error) {
  if (test->build_command) {
    g_autoptr(ProcessResult) deleted = run_script(DELETE_EARLIER_BUILDS, sandbox, env, error);
    if (!deleted)
      return NULL;
    g_autoptr(Compiled) compiled = run_build(test, artifact, sandbox, env, runner, error);
    if (!compiled || compiled->status != COMPILE_REJECTED || !*deleted->out)
      return g_steal_pointer(&compiled);
    if (!sandbox_reset(sandbox, error))
      return NULL;
  }
  g_autoptr(ProcessResult) aged = run_script(AGE_EARLIER_BUILDS, sandbox, env, error);
  if (!aged)
    return NULL;
  return run_build(test, artifact, sandbox, env, runner, error);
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
  artifact->compiled = build_afresh(test, artifact, sandbox, env, runner, error);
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
