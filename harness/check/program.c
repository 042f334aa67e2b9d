// Builds and runs a whole program, and runs a project.
#include "generators/lang/embed.h"
#include "harness/base/error.h"
#include "harness/check/trial.h"
#include <sys/stat.h>
#include <unistd.h>

EMBED(launch_watch, "harness/check/launch_watch.cuh");

enum { MOST_COPIED_BYTES = 16 << 20 };

bool program_run_compiler(const Toolchain *tool, GPtrArray *argv, const Subject *subject,
                          const Rig *rig, Artifact *artifact, GError **error) {
  const char *folder = scratch_directory(artifact->scratch), *inherited = g_getenv("PATH");
  // Debian's nvcc takes ptxas from PATH.
  g_autofree char *path = g_strconcat("PATH=", folder, "/toolkit/bin:", inherited, NULL);
  const ProcessSpec spec = {words_get(argv), (const char *[]){"TMPDIR=.", "LC_ALL=C", path, NULL},
                            folder, rig->compile_timeout, 0};
  artifact->compiled = compile_command(tool, &spec, subject->source, error);
  return artifact->compiled != NULL;
}

static void add_watch(GPtrArray *argv) {
  g_auto(GStrv) watched = text_find_all(launch_watch, "^WATCH\\w*\\((\\w+)");
  for (char **name = watched; *name; name++) {
    WORDS_ADD(argv, "-Xlinker");
    text_add(argv, "--wrap=%s", *name);
  }
  WORDS_ADD(argv, "watch.cpp");
}

static void add_compiler(GPtrArray *argv, const Subject *subject, const Build *build,
                         const Rig *rig, const char *toolkit) {
  // The shim calls the assembler, so the command is the front end's alone.
  g_autoptr(Build) front =
      build_new(build->front.tool, (const char *const *)build->front.flags, NULL, NULL);
  const Toolchain *runner;
  g_auto(GStrv) plain = build_plain_command(rig->set, front, rig->arch, &runner);
  bool clang = build->front.tool->kind == TOOLCHAIN_CLANG;
  if (clang)
    WORDS_ADD(argv, build->front.tool->path, "--driver-mode=g++", "-Wno-unknown-cuda-version");
  else
    text_add(argv, "%s/bin/nvcc", toolkit);
  subject_add_flags(subject, clang ? TOOLCHAIN_CLANG : TOOLCHAIN_NVCC, argv);
  words_add(argv, (const char *const *)plain + 1);
  WORDS_ADD(argv, "-Isource-folder", "program.cu", "-o", "program");
  if (clang) {
    text_add(argv, "--cuda-path=%s", toolkit);
    WORDS_ADD(argv, "-Itoolkit/include", "-Ltoolkit/lib64", "-Ltoolkit/lib", "-x", "c++");
  }
  add_watch(argv);
  if (clang)
    WORDS_ADD(argv, "-lcudart_static", "-ldl", "-lrt", "-pthread");
}

bool program_compile(const Subject *subject, PtxProbe probe, const Rig *rig, Artifact *artifact,
                     GError **error) {
  const Build *build = artifact->build;
  const Toolchain *front = build->front.tool;
  const Toolchain *nvcc = front->kind == TOOLCHAIN_CLANG
                              ? toolchains_default(rig->set, TOOLCHAIN_NVCC)
                              : toolchains_beside(rig->set, front, TOOLCHAIN_NVCC);
  if (!nvcc || build_is_host(build))
    return wd_fail(error, WD_ERROR_UNTESTED, "%s cannot build a program without nvcc; %s",
                   build->name, toolchain_kind_advice(TOOLCHAIN_NVCC));
  g_autofree char *source = subject_named_source(subject);
  Scratch *scratch = artifact->scratch = scratch_new(error);
  const char *toolkit =
      scratch ? shim_make_toolkit(subject, artifact, nvcc, probe, rig, error) : NULL;
  if (!toolkit || !scratch_write(scratch, "program.cu", source, -1, error) ||
      !scratch_write(scratch, "watch.cpp", launch_watch, -1, error))
    return false;
  if (symlink(subject->directory, scratch_path(scratch, "source-folder")) != 0)
    return wd_fail(error, WD_ERROR_MACHINE, "cannot make a link in %s", scratch_directory(scratch));
  g_autoptr(GPtrArray) argv = words_new();
  add_compiler(argv, subject, build, rig, toolkit);
  if (!program_run_compiler(front, argv, subject, rig, artifact, error))
    return false;
  if (artifact->compiled->status == COMPILE_REJECTED &&
      text_has(artifact->compiled->log,
               "posix_spawn failed: No such file.*\\n.*linker command failed"))
    artifact_reject(
        artifact, "clang finds no linker; Debian has clang-linker-wrapper in clang-tools-VERSION");
  if (!shim_collect(artifact) && artifact->compiled->status == COMPILE_OK && build->assembler.tool)
    artifact_reject(artifact, "this compiler does not let its ptxas be chosen");
  return true;
}

Artifact *subject_compile_command(const Subject *subject, const ConfigCommand *command,
                                  bool optimised, const Rig *rig, GError **error) {
  g_autoptr(Artifact) artifact = artifact_new(subject, NULL);
  g_autofree char *level = process_quote((const char *const *)command->unoptimised);
  artifact->name = g_strjoin(" ", command->name, optimised ? NULL : level, NULL);
  artifact->command = command;
  artifact->env = g_strdupv(command->env);
  const char *dot = strrchr(subject->file_name, '.');
  g_autofree char *name = g_strconcat("program", dot ? dot : ".c", NULL);
  if (!(artifact->scratch = scratch_new(error)) ||
      !scratch_write(artifact->scratch, name, subject->source, -1, error))
    return NULL;
  g_autoptr(GPtrArray) argv = words_new();
  for (char **word = command->build; *word; word++)
    WORDS_ADD(argv, g_str_equal(*word, "{source}")   ? name
                    : g_str_equal(*word, "{output}") ? "program"
                                                     : *word);
  text_add(argv, "-I%s", subject->directory);
  for (char **flag = subject->flags; *flag; flag++)
    WORDS_ADD(argv, g_str_equal(*flag, "--fmad=false") ? "-ffp-contract=off" : *flag);
  if (!optimised)
    words_add(argv, (const char *const *)command->unoptimised);
  const Toolchain tool = {
      .kind = TOOLCHAIN_HOST_GCC, .name = command->name, .path = argv->pdata[0]};
  if (!program_run_compiler(&tool, argv, subject, rig, artifact, error))
    return NULL;
  artifact->compiled->tool = NULL;
  return g_steal_pointer(&artifact);
}

// Running

static const char FAULT_WORDS[] =
    "(?i)^(.*(?:illegal (?:memory access|address|instruction)|CUDA_ERROR_ILLEGAL|misaligned "
    "address|"
    "unspecified launch failure|device-side assert).*)";

static ObservedKind judge_end(const ProcessResult *ran, const char *watched, double timeout,
                              char **words) {
  if (ran->end == PROCESS_TIMED_OUT || ran->end == PROCESS_FLOODED) {
    *words = ran->end == PROCESS_FLOODED
                 ? g_strdup_printf("printed more than %d MiB", SUBJECT_MAX_OUTPUT >> 20)
                 : g_strdup_printf("did not finish in %g s", timeout);
    return OBSERVED_HANG;
  }
  if ((*words = text_find(watched, "\\Aunfit (.*)")))
    return OBSERVED_NOT_RUN;
  if ((*words = text_find(watched, "\\Arefused (.*)")))
    return OBSERVED_REFUSED;
  if ((*words = text_find(watched, "\\Afault (.*)")) ||
      (!process_succeeded(ran) && (*words = text_find(ran->err, FAULT_WORDS))))
    return OBSERVED_FAULT;
  if (ran->end == PROCESS_EXITED)
    return OBSERVED_RAN;
  *words = g_strdup_printf("killed by signal %d (%s)", ran->code, g_strsignal(ran->code));
  return OBSERVED_FAULT;
}

// Each build has folders of its own, which must not count as a difference.
static void set_text(char **field, const Subject *subject, const Artifact *artifact,
                     const char *text) {
  g_autoptr(GString) plain = g_string_new(text);
  g_string_replace(plain, scratch_directory(artifact->scratch), ".", 0);
  g_free(*field);
  *field = subject_filter(subject, plain->str, false);
}

// A program runs in a likeness of the current folder, so that it finds its inputs and what it
// writes is thrown away. Folders, and files past the limit, are links.
static void mirror_current_folder(Scratch *scratch) {
  g_autofree char *current = g_get_current_dir();
  g_autoptr(GDir) folder = g_dir_open(current, 0, NULL);
  off_t room = MOST_COPIED_BYTES;
  for (const char *name; folder && (name = g_dir_read_name(folder));) {
    g_autofree char *target = g_build_filename(current, name, NULL);
    g_autofree char *data = NULL;
    size_t size;
    struct stat about;
    if (stat(target, &about) == 0 && S_ISREG(about.st_mode) && about.st_size <= room &&
        g_file_get_contents(target, &data, &size, NULL) &&
        scratch_write(scratch, name, data, (gssize)size, NULL))
      room -= MAX(about.st_size, about.st_blksize);
    else if (symlink(target, scratch_path(scratch, name)) != 0)
      break;
  }
}

static ProcessResult *start(const Subject *subject, const Artifact *artifact, double timeout,
                            const char *const *wrapper, const char *const *more_env, char **watched,
                            GError **error) {
  g_autoptr(Scratch) scratch = scratch_new(error);
  if (!scratch)
    return NULL;
  g_autoptr(GPtrArray) argv = words_new(), env = words_new();
  const char *built = scratch_directory(artifact->scratch);
  const char *watch = scratch_path(scratch, ".warpdiff-watch");
  g_autofree char *folder = g_build_filename(built, "project", NULL);
  words_add(argv, wrapper);
  if (subject->kind == SUBJECT_PROJECT) {
    WORDS_ADD(argv, "sh", "-c", subject->run_command);
  } else {
    text_add(argv, "%s/program", built);
    text_set(&folder, "%s", scratch_directory(scratch));
    mirror_current_folder(scratch);
  }
  words_add(env, (const char *const *)artifact->env);
  words_add(env, more_env);
  text_add(env, "WARPDIFF_WATCH=%s", watch);
  const ProcessSpec spec = {words_get(argv), words_get(env), folder, timeout, SUBJECT_MAX_OUTPUT};
  ProcessResult *ran = process_run(&spec, error);
  if (watched && !g_file_get_contents(watch, watched, NULL, NULL))
    *watched = g_strdup("");
  return ran;
}

// Sets *why if the build ran without using what it was meant to try.
static bool check_use(const Subject *subject, const Artifact *artifact, double timeout, char **why,
                      GError **error) {
  if (subject->kind == SUBJECT_PROJECT && !shim_collect((Artifact *)artifact))
    *why = g_strdup("neither command compiled anything for this GPU with the toolchain; they must "
                    "take nvcc from PATH, CUDACXX or CUDA_HOME, or use Triton");
  const ConfigCommand *command = artifact->command;
  if (!command || !command->proof)
    return true;
  g_autoptr(ProcessResult) ran =
      start(subject, artifact, timeout, NULL, (const char *const *)command->proof_env, NULL, error);
  if (ran && !strstr(ran->err, command->proof) && !strstr(ran->out, command->proof))
    *why = g_strdup("it launched nothing on the GPU, so it fell back to the host");
  return ran != NULL;
}

Observation *program_run(const Subject *subject, const Artifact *artifact, const Rig *rig,
                         const RunManner *manner, GError **error) {
  double timeout = subject->kind == SUBJECT_PROJECT ? rig->project_timeout : rig->program_timeout;
  g_autofree char *watched = NULL, *words = NULL, *unused = NULL;
  g_autoptr(ProcessResult) ran =
      start(subject, artifact, timeout, manner->wrapper, NULL, &watched, error);
  if (!ran)
    return NULL;
  if (ran->end == PROCESS_SIGNALLED && process_signal_is_external(ran->code)) {
    wd_fail(error, WD_ERROR_MACHINE,
            "%s was stopped from outside (%s); is the machine out of memory?", subject->name,
            g_strsignal(ran->code));
    return NULL;
  }
  ObservedKind kind = judge_end(ran, watched, timeout, &words);
  if (kind != OBSERVED_HANG && !manner->wrapper &&
      !check_use(subject, artifact, timeout, &unused, error))
    return NULL;
  if (unused)
    return observation_new(OBSERVED_NOT_RUN, unused);
  Observation *observation = observation_new(kind, words ? words : "");
  if (kind != OBSERVED_RAN)
    text_set(&observation->detail, "%s\n%s", words, ran->err);
  observation->status = ran->code;
  set_text(&observation->out, subject, artifact, ran->out);
  set_text(&observation->err, subject, artifact, ran->err);
  return observation;
}
