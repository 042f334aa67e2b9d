// Builds a shared object for the CPU device with gcc or clang.
#include "generators/lang/float_mode.h"
#include "harness/base/error.h"
#include "harness/toolchain/stage.h"

// The names of a sanitizer's library. clang's depends on how it was laid out.
typedef struct {
  const char *gcc[2], *clang[3];
} Runtime;

static const Runtime address = {{"libasan.so"},
                                {"libclang_rt.asan-x86_64.so", "libclang_rt.asan.so"}};
static const Runtime undefined = {
    {"libubsan.so"}, {"libclang_rt.ubsan_standalone-x86_64.so", "libclang_rt.ubsan_standalone.so"}};

static const Runtime *runtime_for(char *const *flags) {
  if (g_strv_contains((const char *const *)flags, "-fsanitize-trap=all"))
    return NULL;
  const Runtime *runtime = NULL;
  for (; *flags; flags++) {
    if (!g_str_has_prefix(*flags, "-fsanitize="))
      continue;
    if (strstr(*flags, "address"))
      return &address;
    runtime = &undefined;
  }
  return runtime;
}

// An interned path, or NULL with *error set.
static const char *locate(const Stage *stage, const Runtime *runtime, GError **error) {
  const Toolchain *tool = stage->step->tool;
  bool gcc = tool->kind == TOOLCHAIN_HOST_GCC;
  for (const char *const *name = gcc ? runtime->gcc : runtime->clang; *name; name++) {
    g_autofree char *question = g_strconcat("-print-file-name=", *name, NULL);
    const ProcessSpec spec = {.argv = (const char *[]){tool->path, question, NULL}, .timeout = 60};
    g_autoptr(ProcessResult) answer = process_run(&spec, error);
    if (!answer)
      return NULL;
    g_autofree char *path = g_canonicalize_filename(g_strstrip(answer->out), NULL);
    if (*answer->out == '/' && g_file_test(answer->out, G_FILE_TEST_IS_REGULAR))
      return g_intern_string(g_file_test(path, G_FILE_TEST_IS_REGULAR) ? path : answer->out);
  }
  wd_fail(error, WD_ERROR_UNTESTED, "%s has no sanitizer runtime; install the package %s-%s-dev",
          tool->name, gcc ? "libgcc" : "libclang-rt", strchr(tool->name, '@') + 1);
  return NULL;
}

bool stage_host(Stage *stage, GError **error) {
  const Runtime *runtime = runtime_for(stage->step->flags);
  Image *image = &stage->result->image;
  image->kind = IMAGE_HOST;
  if (runtime) {
    image->preload = locate(stage, runtime, error);
    if (!image->preload)
      return false;
  }

  g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
  flags_add_host_language(arguments, stage->step->tool);
  g_strv_builder_add_many(arguments, "-shared", "-fPIC", "-pipe", NULL);
  if (stage->step->tool->kind == TOOLCHAIN_HOST_CLANG)
    g_strv_builder_add(arguments, "-fno-crash-diagnostics");
  if (stage->step->tool->kind == TOOLCHAIN_HOST_CLANG && runtime)
    g_strv_builder_add(arguments, "-shared-libsan");
  if (runtime)
    g_strv_builder_add(arguments, "-fno-sanitize-recover=all");
  // Fast math's start file would turn on flushing for all else that the executor runs.
  if (build_float_modes(&(Build){.front = *stage->step}) & FLOAT_FLUSH)
    g_strv_builder_add(arguments, "-nostartfiles");
  flags_add(arguments, stage->step->flags);
  if (stage->options->directory)
    flags_add_printf(arguments, "-iquote%s", stage->options->directory);
  const char *input = stage_file(stage, ".cpp");
  g_strv_builder_add_many(arguments, input, "-o", "kernel.so", "-lm", NULL);
  return stage_run(stage, arguments, input, "kernel.so", &image->code, error);
}
