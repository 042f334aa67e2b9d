// Builds a whole program.
#include "generators/lang/embed.h"
#include "harness/base/error.h"
#include "harness/test/arch.h"
#include "harness/test/kinds.h"
#include <unistd.h>

EMBED(launch_watch, "harness/test/launch_watch.cuh");

// These names must not be those of files that the source includes.
#define MAIN_SOURCE "warpdiff-main"
#define MAIN_CUDA "warpdiff-main.cu"
#define WATCH_SOURCE "warpdiff-watch.cpp"

void program_name_wrapper(const Toolchain *front, GPtrArray *env) {
  if (toolchain_is(front, TRAIT_TOOLKIT))
    text_add(env, TOOLKIT_WRAPPER_VARIABLE "=%s", front->path);
}

bool program_run_compiler(const Toolchain *tool, GPtrArray *argv, const Test *test,
                          const Runner *runner, Artifact *artifact, GError **error) {
  const char *folder = scratch_directory(artifact->scratch);
  g_autoptr(GPtrArray) env = words_new();
  WORDS_ADD(env, "TMPDIR=.", "LC_ALL=C");
  // Debian's nvcc takes ptxas from PATH.
  g_ptr_array_add(env, toolkit_path_setting(artifact->scratch));
  program_name_wrapper(tool, env);
  const ProcessSpec spec = {words_get(argv), words_get(env), folder,
                            .timeout = runner->compile_timeout};
  artifact->runs = program_runs_new(NULL);
  artifact->compiled = compile_command(tool, &spec, test->source, error);
  return artifact->compiled != NULL;
}

static void add_watch(GPtrArray *argv) {
  g_auto(GStrv) watched = text_find_all(launch_watch, "^WATCH\\((\\w+, \\w+)");
  for (char **names = watched; *names; names++) {
    g_auto(GStrv) name = g_strsplit(*names, ", ", 2);
    WORDS_ADD(argv, "-Xlinker");
    text_add(argv, "--wrap=%s", name[0]);
    WORDS_ADD(argv, "-Xlinker");
    text_add(argv, "--wrap=%s%s", name[0], name[1]);
  }
  WORDS_ADD(argv, WATCH_SOURCE);
}

// nvcc stumbles over spaces and commas in paths, so it reaches the user's folders through links.
static bool link_folder(Scratch *scratch, const char *name, const char *folder, GError **error) {
  if (symlink(folder, scratch_path(scratch, name)) == 0)
    return true;
  return wd_fail(error, WD_ERROR_MACHINE, "cannot make a link in %s", scratch_directory(scratch));
}

static GPtrArray *program_command(const Test *test, const Toolkit *toolkit, const Runner *runner,
                                  GError **error) {
  if (!link_folder(toolkit->scratch, "source-folder", test->directory, error))
    return NULL;
  g_autoptr(GPtrArray) main = words_new(), rest = words_new();
  // With -I, the program `vector` beside vector.cu would be taken for <vector>.
  if (toolchain_is(toolkit->build->front.tool, TRAIT_TOOLKIT))
    WORDS_ADD(main, "-Xcompiler=-iquotesource-folder");
  else
    WORDS_ADD(main, "-iquotesource-folder");
  WORDS_ADD(main, MAIN_CUDA, "-o", "program");
  if (test->recorder)
    WORDS_ADD(main, "-lineinfo");
  for (guint i = 0; test->sources[i]; i++) {
    g_autofree char *link = g_strdup_printf("source-folder-%u", i);
    g_autofree char *folder = g_path_get_dirname(test->sources[i]);
    if (!link_folder(toolkit->scratch, link, folder, error))
      return NULL;
    text_add(rest, "%s%s", link, strrchr(test->sources[i], '/'));
  }
  add_watch(rest);
  return toolkit_program_command(toolkit, arch_for_test(test, runner), words_get(main),
                                 words_get(rest), error);
}

bool program_collect_ptx(const Test *test, Artifact *artifact) {
  static GMutex lock; // A project may compile while it runs, and runs may be side by side.
  g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
  g_autoptr(GString) all = toolkit_read_ptx(artifact->scratch);
  Compiled *compiled = artifact->compiled;
  if (all->len > (compiled->ptx ? g_bytes_get_size(compiled->ptx) : 0)) {
    g_bytes_unref(compiled->ptx);
    compiled->ptx = g_bytes_new(all->str, all->len);
    test_learn_formats(test, all->str);
  }
  return compiled->ptx != NULL;
}

static bool compile(const Test *test, PtxProbe probe, const Runner *runner, Artifact *artifact,
                    GError **error) {
  const Build *build = artifact->build;
  if (!toolchain_is(build->front.tool, TRAIT_PROGRAMS))
    return wd_fail(error, WD_ERROR_UNTESTED, "%s cannot build a program; choose nvcc or clang",
                   build->name);
  Scratch *scratch = artifact->scratch = scratch_new(error);
  if (!scratch)
    return false;
  const Toolkit toolkit = {runner->toolchains, build, test->flags, runner->arch, probe, scratch};
  if (!toolkit_make(&toolkit, error))
    return false;
  g_autofree char *source = test_named_source(test);
  if (!scratch_write(scratch, MAIN_CUDA, source, -1, error) ||
      !scratch_write(scratch, WATCH_SOURCE, launch_watch, -1, error))
    return false;
  g_autoptr(GPtrArray) argv = program_command(test, &toolkit, runner, error);
  if (!argv || !program_run_compiler(build->front.tool, argv, test, runner, artifact, error))
    return false;
  const char *missing = toolkit_explain_rejection(artifact->compiled->log);
  if (artifact->compiled->status == COMPILE_REJECTED && missing)
    artifact_reject(artifact, missing);
  bool assembled = program_collect_ptx(test, artifact);
  if (!assembled && artifact->compiled->status == COMPILE_OK && build->assembler.tool)
    artifact_reject(artifact,
                    "it has no kernel, or this compiler does not let its ptxas be chosen");
  return true;
}

const TestKind program_kind = {.runs = 3,
                               .toolchains = TRAIT_PROJECTS | TRAIT_PROGRAMS,
                               .has_host_code = true,
                               .compile = compile,
                               .run = program_run};

// With no PTX at hand, the device's printf calls are those in the regions that are offloaded.
static void learn_offloaded_formats(const Test *test) {
  g_auto(GStrv) regions = text_find_all(
      test->source, "#\\s*pragma\\s+(?:omp\\s+target(?!\\s+(?:data|enter|exit|update))|"
                    "acc\\s+(?:parallel|kernels|serial))\\b.*"
                    "((?:[^{;(]|(\\((?:[^()]|(?2))*\\)))*(?:;|(\\{(?:[^{}]++|(?3))*\\})))");
  g_autoptr(GPtrArray) formats = words_new();
  for (char **region = regions; *region; region++) {
    g_auto(GStrv) literals =
        text_find_all(*region, "\\bprintf\\s*\\(\\s*\"((?:[^\"\\\\]|\\\\.)*)\"");
    for (char **literal = literals; *literal; literal++)
      g_ptr_array_add(formats, g_strcompress(*literal));
  }
  printout_learn_formats(test->rules, formats);
}

Artifact *test_compile_command(const Test *test, const ConfigCommand *command, bool optimised,
                               const Runner *runner, GError **error) {
  g_autoptr(Artifact) artifact = artifact_new(test, NULL);
  g_autofree char *level = process_quote((const char *const *)command->unoptimised);
  artifact->name = g_strjoin(" ", command->name, optimised ? NULL : level, NULL);
  artifact->command = command;
  artifact->env = g_strdupv(command->env);
  const char *dot = strrchr(test->file_name, '.');
  g_autofree char *name = g_strconcat(MAIN_SOURCE, dot ? dot : ".c", NULL);
  g_autofree char *source = test_named_source(test);
  learn_offloaded_formats(test);
  bool takes_line = text_has(name, "(?i)\\.(cu|c|cc|cpp|cxx)\\z");
  if (!(artifact->scratch = scratch_new(error)) ||
      !scratch_write(artifact->scratch, name, takes_line ? source : test->source, -1, error))
    return NULL;
  g_autoptr(GPtrArray) argv = words_new();
  for (char **word = command->build; *word; word++) {
    if (g_str_equal(*word, "{source}")) {
      WORDS_ADD(argv, name);
      words_add(argv, (const char *const *)test->sources);
    } else {
      WORDS_ADD(argv, g_str_equal(*word, "{output}") ? "program" : *word);
    }
  }
  text_add(argv, "-I%s", test->directory);
  user_flags_add_for_command(test->flags, argv);
  if (!optimised)
    words_add(argv, (const char *const *)command->unoptimised);
  const Toolchain tool = {
      .kind = toolchain_job_kind(JOB_HOST), .name = command->name, .path = argv->pdata[0]};
  if (!program_run_compiler(&tool, argv, test, runner, artifact, error))
    return NULL;
  artifact->compiled->tool = NULL;
  return g_steal_pointer(&artifact);
}
