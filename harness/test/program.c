// Builds a whole program.
#include "generators/lang/embed.h"
#include "harness/base/error.h"
#include "harness/test/arch.h"
#include "harness/test/kinds.h"
#include <unistd.h>

EMBED(launch_watch, "harness/test/launch_watch.cuh");

// These names must not be those of files that the source includes.
#define MAIN_SOURCE "warpdiff-main"
#define WATCH_SOURCE "warpdiff-watch.cpp"

const char *program_watch_source(void) { return launch_watch; }

bool program_run_compiler(const Toolchain *tool, GPtrArray *argv, const Test *test,
                          const Runner *runner, Artifact *artifact, GError **error) {
  const char *folder = scratch_directory(artifact->scratch), *inherited = g_getenv("PATH");
  // Debian's nvcc takes ptxas from PATH.
  g_autofree char *path = g_strconcat("PATH=", folder, "/toolkit/bin:", inherited, NULL);
  const ProcessSpec spec = {words_get(argv), (const char *[]){"TMPDIR=.", "LC_ALL=C", path, NULL},
                            folder, runner->compile_timeout, 0};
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

static bool add_sources(GPtrArray *argv, const Test *test, bool clang, Scratch *scratch,
                        GError **error) {
  WORDS_ADD(argv, "-Isource-folder", MAIN_SOURCE ".cu", "-o", "program");
  if (clang)
    WORDS_ADD(argv, "-x", "none"); // From here on, a file's name tells its language.
  for (guint i = 0; test->sources[i]; i++) {
    g_autofree char *link = g_strdup_printf("source-folder-%u", i);
    g_autofree char *folder = g_path_get_dirname(test->sources[i]);
    if (!link_folder(scratch, link, folder, error))
      return false;
    text_add(argv, "%s%s", link, strrchr(test->sources[i], '/'));
  }
  add_watch(argv);
  return link_folder(scratch, "source-folder", test->directory, error);
}

static bool add_compiler(GPtrArray *argv, const Test *test, const Artifact *artifact,
                         const Runner *runner, const char *toolkit, GError **error) {
  // The shim calls the assembler, so the command is the front end's alone.
  const BuildStep *step = &artifact->build->front;
  g_autoptr(Build) front = build_new(step->tool, (const char *const *)step->flags, NULL, NULL);
  const Toolchain *program;
  g_auto(GStrv) plain =
      build_plain_command(runner->toolchains, front, arch_for_test(test, runner), &program);
  bool clang = step->tool->kind == TOOLCHAIN_CLANG;
  if (clang)
    WORDS_ADD(argv, step->tool->path, "--driver-mode=g++", "-Wno-unknown-cuda-version");
  else
    text_add(argv, "%s/bin/nvcc", toolkit);
  test_add_flags(test, step->tool->kind, argv);
  words_add(argv, (const char *const *)plain + 1);
  if (!add_sources(argv, test, clang, artifact->scratch, error))
    return false;
  if (!clang)
    return true;
  text_add(argv, "--cuda-path=%s", toolkit);
  WORDS_ADD(argv, "-Itoolkit/include", "-isystem", "toolkit/include/cccl", "-idirafter", "absent",
            "-Xclang", "-fcuda-allow-variadic-functions", "-Ltoolkit/lib64", "-Ltoolkit/lib",
            "-lcudart_static", "-ldl", "-lrt", "-pthread");
  g_mkdir_with_parents(scratch_path(artifact->scratch, "absent"), 0700);
  for (const char *const *header = compile_clang_absent_names; *header; header++) {
    g_autofree char *name = g_build_filename("absent", *header, NULL);
    if (!scratch_write(artifact->scratch, name, "", -1, error))
      return false;
  }
  return true;
}

static bool compile(const Test *test, PtxProbe probe, const Runner *runner, Artifact *artifact,
                    GError **error) {
  const Build *build = artifact->build;
  const Toolchain *front = build->front.tool;
  if (front->kind != TOOLCHAIN_NVCC && front->kind != TOOLCHAIN_CLANG)
    return wd_fail(error, WD_ERROR_UNTESTED, "%s cannot build a program; choose nvcc or clang",
                   build->name);
  const Toolchain *nvcc = front;
  if (front->kind == TOOLCHAIN_CLANG)
    nvcc = toolchains_default(runner->toolchains, TOOLCHAIN_NVCC);
  if (!nvcc)
    return wd_fail(error, WD_ERROR_UNTESTED, "%s cannot build a program without nvcc; %s",
                   build->name, toolchain_kind_advice(TOOLCHAIN_NVCC));
  Scratch *scratch = artifact->scratch = scratch_new(error);
  if (!scratch)
    return false;
  g_autofree char *source = test_named_source(test);
  g_autoptr(GPtrArray) argv = words_new();
  const char *toolkit = shim_make_toolkit(test, artifact, nvcc, probe, runner, error);
  if (!toolkit || !scratch_write(scratch, MAIN_SOURCE ".cu", source, -1, error) ||
      !scratch_write(scratch, WATCH_SOURCE, launch_watch, -1, error) ||
      !add_compiler(argv, test, artifact, runner, toolkit, error) ||
      !program_run_compiler(front, argv, test, runner, artifact, error))
    return false;
  if (artifact->compiled->status == COMPILE_REJECTED &&
      text_has(artifact->compiled->log,
               "posix_spawn failed: No such file.*\\n.*linker command failed"))
    artifact_reject(
        artifact, "clang finds no linker; Debian has clang-linker-wrapper in clang-tools-VERSION");
  bool assembled = shim_collect(test, artifact);
  if (!assembled && artifact->compiled->status == COMPILE_OK && build->assembler.tool)
    artifact_reject(artifact,
                    "it has no kernel, or this compiler does not let its ptxas be chosen");
  return true;
}

const TestKind program_kind = {.runs = 3, .compile = compile, .run = program_run};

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
  for (char **flag = test->flags; *flag; flag++)
    WORDS_ADD(argv, g_str_equal(*flag, "--fmad=false") ? "-ffp-contract=off" : *flag);
  if (!optimised)
    words_add(argv, (const char *const *)command->unoptimised);
  const Toolchain tool = {
      .kind = TOOLCHAIN_HOST_GCC, .name = command->name, .path = argv->pdata[0]};
  if (!program_run_compiler(&tool, argv, test, runner, artifact, error))
    return NULL;
  artifact->compiled->tool = NULL;
  return g_steal_pointer(&artifact);
}
