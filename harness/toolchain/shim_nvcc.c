// Stands in front of nvcc in programs and projects, and sees that there is machine code for this
// GPU. Without it the driver would compile the PTX, and not the toolchain that is being tried. It
// also lists the sources, and gives chosen ones a flag.
#include "harness/base/text.h"
#include "harness/toolchain/flags.h"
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

int toolkit_nvcc_shim_main(int argc, char **argv) {
  if (argc < ARG_CALLER)
    return STATUS_NOT_STARTED;
  bool keep_lto = g_str_equal(argv[ARG_LTO], "lto");
  g_autoptr(GPtrArray) command = words_new();
  WORDS_ADD(command, argv[ARG_NVCC]);
  for (char **word = argv + ARG_CALLER; *word; word++)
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
