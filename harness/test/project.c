// Builds a project in a sandbox, with a toolchain put in its environment.
#include "harness/base/error.h"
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

// Each of these would otherwise give back code that another toolchain built.
static const char *const CACHE_FOLDERS[] = {"TRITON_CACHE_DIR",     "TORCHINDUCTOR_CACHE_DIR",
                                            "TORCH_EXTENSIONS_DIR", "CUPY_CACHE_DIR",
                                            "NUMBA_CACHE_DIR",      "PYCUDA_CACHE_DIR",
                                            "WARP_CACHE_PATH",      "PYTORCH_KERNEL_CACHE_PATH"};
static const char *const CACHES_OFF[] = {"CCACHE_DISABLE=1",
                                         "SCCACHE_RECACHE=1",
                                         "CUDA_CACHE_DISABLE=1",
                                         "JAX_ENABLE_COMPILATION_CACHE=false",
                                         "TORCHINDUCTOR_FX_GRAPH_REMOTE_CACHE=0",
                                         NULL};

static void turn_off_caches(GPtrArray *env, Scratch *scratch) {
  words_add(env, CACHES_OFF);
  for (size_t i = 0; i < G_N_ELEMENTS(CACHE_FOLDERS); i++)
    text_add(env, "%s=%s/cache-%zu", CACHE_FOLDERS[i], scratch_directory(scratch), i);
}

// Builds the watch on launches as a library, and has the driver load it.
static bool add_watch(GPtrArray *env, Scratch *scratch, const Runner *runner, GError **error) {
  const Toolchain *host = toolchains_for(runner->toolchains, JOB_HOST);
  if (!host)
    return wd_fail(error, WD_ERROR_UNTESTED, "a project's launches cannot be watched; %s",
                   toolchain_job_advice(JOB_HOST));
  const char *source = scratch_write(scratch, "watch.cpp", program_watch_source(), -1, error);
  if (!source)
    return false;
  const char *library = scratch_path(scratch, "watch.so");
  const ProcessSpec spec = {(const char *[]){host->path, "-shared", "-fPIC", "-fno-exceptions",
                                             "-DWD_INJECTED", source, "-o", library, "-ldl", NULL},
                            .timeout = runner->compile_timeout};
  g_autoptr(ProcessResult) built = process_run(&spec, error);
  if (!built)
    return false;
  if (!process_succeeded(built))
    return wd_fail(error, WD_ERROR_UNTESTED, "%s cannot build the watch on launches: %s",
                   host->name, built->err);
  text_add(env, "CUDA_INJECTION64_PATH=%s", library);
  g_autofree char *cupti = toolkit_find_cupti(runner->toolchains);
  if (cupti && !g_getenv("WARPDIFF_CUPTI"))
    text_add(env, "WARPDIFF_CUPTI=%s", cupti);
  return true;
}

static Compiled *run_build(const Test *test, const Artifact *artifact, Sandbox *sandbox,
                           GPtrArray *env, const Runner *runner, GError **error) {
  g_autoptr(GPtrArray) forget =
      sandbox_command(sandbox, (const char *[]){"sh", "-c", FORGET_EARLIER_BUILDS, NULL});
  g_autoptr(ProcessResult) forgot = process_run(&(ProcessSpec){.argv = words_get(forget)}, error);
  if (!forgot)
    return NULL;
  g_autoptr(GPtrArray) argv =
      sandbox_command(sandbox, (const char *[]){"sh", "-c", test->build_command, NULL});
  const ProcessSpec spec = {words_get(argv), words_get(env), .timeout = runner->project_timeout};
  const Toolchain *front = artifact->build->front.tool;
  const Toolchain command = {front->kind, "the build command", .path = test->build_command};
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
  toolkit_add_environment(&toolkit, env);
  turn_off_caches(env, artifact->scratch);
  artifact->compiled = run_build(test, artifact, sandbox, env, runner, error);
  if (!artifact->compiled)
    return false;
  program_collect_ptx(test, artifact);
  if (artifact->compiled->status != COMPILE_OK || !runner_has_gpu(runner))
    return true;
  if (!add_watch(env, artifact->scratch, runner, error))
    return false;
  words_store(&artifact->env, env);
  return sandbox_keep(sandbox, error);
}

const TestKind project_kind = {.runs = 2,
                               .toolchains = TRAIT_PROJECTS,
                               .has_host_code = true,
                               .compile = compile,
                               .run = program_run};
