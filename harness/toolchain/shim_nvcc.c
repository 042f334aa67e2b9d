// Stands in front of nvcc in programs and projects, and sees that there is machine code for this
// GPU. Without it the driver would compile the PTX, and not the toolchain that is being tried. It
// also lists the sources, gives chosen ones a flag, and adds those of the user's wrapper script.
#include "harness/base/text.h"
#include "harness/toolchain/flags.h"
#include "harness/toolchain/search.h"
#include "harness/toolchain/toolkit.h"
#include <stdio.h>
#include <unistd.h>

enum { STATUS_NOT_STARTED = 127 };
// Its own arguments. "--" follows, and then the caller's.
enum { ARG_FOLDER = 2, ARG_ARCH, ARG_LTO, ARG_NVCC, ARG_CALLER = ARG_NVCC + 2 };

#define OPTION(names) "(?:^| )--?(?:" names ")(?:[ =]|$)"
#define LTO OPTION("dlto|lto|dlink-time-opt") "|=\\[?lto_"

// The option that `words` lack, or NULL.
static char *missing_target(const char *words, const char *arch) {
  const char *number = arch + strlen("sm_");
  if (!text_has(words, OPTION("arch|gpu-architecture|gencode|generate-code")))
    return g_strconcat("-arch=", arch, NULL);
  // These take one target only.
  if (text_has(words, OPTION("ptx|cubin|optix-ir|E|preprocess|M|MM|code|gpu-code") "|" LTO))
    return NULL;
  g_autofree char *real = g_strdup_printf("\\bsm_%s[af]?\\b|[= ](?:native|all)(?: |$)", number);
  if (text_has(words, real))
    return NULL;
  g_autofree char *virtual = g_strdup_printf("\\bcompute_(%s[af]?)\\b", number);
  g_autofree char *target = text_find(words, virtual);
  if (target)
    number = target;
  return g_strdup_printf("-gencode=arch=compute_%s,code=sm_%s", number, number);
}

// Link-time optimisation takes neither -G nor another ptxas. Separate compilation means the same.
static char *without_lto(const char *word) {
  if (text_has(word, "^--?(?:dlto|lto|dlink-time-opt)$"))
    return g_strdup("-rdc=true");
  return text_replace(word, "\\blto_(?=\\d)", "sm_");
}

static bool is_chosen(const char *path) {
  const char *list = g_getenv(TOOLKIT_FILES_VARIABLE);
  g_auto(GStrv) files = g_strsplit(list ? list : "", "\n", -1);
  for (char **file = files; *file; file++) {
    g_autofree char *ending = g_strconcat("/", *file, NULL);
    if (g_str_has_suffix(path, ending))
      return true;
  }
  return false;
}

// Lists the sources among the caller's words, and says whether one of them is chosen.
static bool note_sources(const char *folder, char **words) {
  g_autofree char *list_path = g_build_filename(folder, "sources", NULL);
  bool chosen = false;
  for (char **word = words; *word; word++) {
    if (!text_has(*word, "(?i)\\A[^-].*\\.(?:cu|cpp|cc|cxx)\\z"))
      continue;
    g_autofree char *path = g_canonicalize_filename(*word, NULL);
    chosen |= is_chosen(path);
    FILE *list = fopen(list_path, "ae");
    if (!list)
      continue;
    fprintf(list, "%s\n", path);
    fclose(list);
  }
  return chosen;
}

// A wrapper would start nvcc from its own toolkit, past the ptxas shim. So it gets only a dry run,
// in which this script stands for the host compiler and copies nvcc's arguments and environment.
static const char WITNESS[] = "#!/bin/sh\n"
                              "p=$PPID\n"
                              "until [ /proc/$p/exe -ef \"$WARPDIFF_REAL_NVCC\" ]; do\n"
                              "  read -r _ _ _ p _ </proc/$p/stat || exit 1\n"
                              "done\n"
                              "command -p cat /proc/$p/cmdline >\"$0.arguments\"\n"
                              "command -p cat /proc/$p/environ >\"$0.environment\"\n"
                              "exit 1\n";

// Each word in the file ends in a NUL.
static GPtrArray *read_words(const char *witness, const char *suffix) {
  g_autofree char *path = g_strconcat(witness, suffix, NULL);
  g_autofree char *text = NULL;
  size_t size = 0;
  g_file_get_contents(path, &text, &size, NULL);
  GPtrArray *words = words_new();
  for (size_t at = 0; at < size; at += strlen(text + at) + 1)
    WORDS_ADD(words, text + at);
  return words;
}

static void run_dry(const char *const *argv, const char *choice, const char *real) {
  g_auto(GStrv) env = g_get_environ();
  env = g_environ_setenv(env, TOOLKIT_WRAPPER_VARIABLE, "", TRUE);
  env = g_environ_setenv(env, "WARPDIFF_REAL_NVCC", real, TRUE);
  env = g_environ_setenv(env, "NVCC_PREPEND_FLAGS", "", TRUE);
  env = g_environ_setenv(env, "NVCC_APPEND_FLAGS", choice, TRUE); // The last -ccbin counts.
  g_spawn_sync(NULL, (char **)argv, env, G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL,
               NULL, NULL, NULL, NULL, NULL, NULL);
}

static void add_variables_flags(GPtrArray *env, const char *name, GPtrArray *words) {
  const char *value = g_environ_getenv((char **)words_get(env), name);
  g_auto(GStrv) flags = NULL;
  if (value && g_shell_parse_argv(value, NULL, &flags, NULL))
    words_add(words, (const char *const *)flags);
}

static void adopt_variables(GPtrArray *env) {
  static const char *const names[] = {"NVCC_CCBIN", "CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"};
  for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
    const char *value = g_environ_getenv((char **)words_get(env), names[i]);
    if (value)
      g_setenv(names[i], value, TRUE);
  }
}

// The caller's words, among those that the wrapper adds. NULL if the dry run shows nothing.
static GPtrArray *wrap_words(const char *wrapper, char **argv) {
  g_autofree char *folder = g_build_filename(argv[ARG_FOLDER], "wrapper-XXXXXX", NULL);
  if (!g_mkdtemp(folder))
    return NULL;
  g_autofree char *witness = g_build_filename(folder, "gcc", NULL);
  g_autofree char *choice = g_strconcat("-ccbin=", witness, NULL);
  g_file_set_contents_full(witness, WITNESS, -1, G_FILE_SET_CONTENTS_NONE, 0700, NULL);
  // No word has an equals sign, since nvcc cuts its arguments there.
  const char *const dry[] = {wrapper,     "--dryrun", "-E",    "-x", "cu",
                             "/dev/null", "-ccbin",   witness, NULL};
  run_dry(dry, choice, argv[ARG_NVCC]);

  g_autoptr(GPtrArray) arguments = read_words(witness, ".arguments");
  g_autoptr(GPtrArray) env = read_words(witness, ".environment");
  if (!arguments->len)
    return NULL;
  adopt_variables(env);
  g_autoptr(GPtrArray) seen = words_new();
  add_variables_flags(env, "NVCC_PREPEND_FLAGS", seen);
  words_add(seen, words_get(arguments) + 1);
  add_variables_flags(env, "NVCC_APPEND_FLAGS", seen);
  GPtrArray *words = words_new();
  for (guint i = 0; i < seen->len; i++) {
    if (g_str_equal(seen->pdata[i], dry[1])) {
      words_add(words, (const char *const *)argv + ARG_CALLER);
      i += g_strv_length((char **)dry + 2);
    } else if (!g_str_equal(seen->pdata[i], choice)) {
      WORDS_ADD(words, seen->pdata[i]);
    }
  }
  return words;
}

static GPtrArray *given_words(char **argv) {
  const char *wrapper = g_getenv(TOOLKIT_WRAPPER_VARIABLE);
  GPtrArray *words = NULL;
  if (wrapper && !search_same_file(wrapper, argv[ARG_NVCC]))
    words = wrap_words(wrapper, argv);
  if (words)
    return words;
  words = words_new();
  words_add(words, (const char *const *)argv + ARG_CALLER);
  return words;
}

int toolkit_nvcc_shim_main(int argc, char **argv) {
  if (argc < ARG_CALLER)
    return STATUS_NOT_STARTED;
  // A wrapper that takes the next nvcc on PATH comes back here in its dry run.
  if (g_strcmp0(g_getenv(TOOLKIT_WRAPPER_VARIABLE), "") == 0) {
    argv[ARG_CALLER - 1] = argv[ARG_NVCC];
    execv(argv[ARG_NVCC], argv + ARG_CALLER - 1);
    return STATUS_NOT_STARTED;
  }
  bool keep_lto = g_str_equal(argv[ARG_LTO], "lto");
  g_autoptr(GPtrArray) given = given_words(argv);
  g_autoptr(GPtrArray) command = words_new();
  WORDS_ADD(command, argv[ARG_NVCC]);
  for (const char *const *word = words_get(given); *word; word++)
    g_ptr_array_add(command, keep_lto ? g_strdup(*word) : without_lto(*word));

  g_autofree char *words = g_strjoinv(" ", (char **)words_get(command) + 1);
  static const char *const variables[] = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"};
  for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
    if (g_getenv(variables[i]))
      text_set(&words, "%s %s", words, g_getenv(variables[i]));
  g_autofree char *deferred = g_build_filename(argv[ARG_FOLDER], "deferred", NULL);
  if (text_has(words, OPTION("ptx|optix-ir") "|" LTO))
    g_file_set_contents(deferred, "", 0, NULL);
  if (text_has(words, LTO) && text_has(words, "(?:^| )--?fmad[ =]false"))
    WORDS_ADD(command, FLAGS_LINKER_UNFUSED);
  if (note_sources(argv[ARG_FOLDER], argv + ARG_CALLER))
    WORDS_ADD(command, g_getenv(TOOLKIT_FLAG_VARIABLE));
  g_autofree char *target = missing_target(words, argv[ARG_ARCH]);
  WORDS_ADD(command, target);
  execv(argv[ARG_NVCC], (char *const *)words_get(command));
  return STATUS_NOT_STARTED;
}
