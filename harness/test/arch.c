// Reads the targets that a test names, and picks one.
#include "harness/test/arch.h"
#include "harness/base/text.h"
#include "harness/test/generated.h"

static guint64 number_of(const char *arch) {
  return g_ascii_strtoull(arch + strlen("sm_"), NULL, 10);
}

bool arch_is_variant(const char *arch, const char *gpu) {
  guint64 own = number_of(arch);
  guint64 other = number_of(gpu);
  if (g_str_has_suffix(arch, "a"))
    return own == other;
  return g_str_has_suffix(arch, "f") && own / 10 == other / 10 && own <= other;
}

// As in "sm_90a", whether they are written so or as "compute_90a".
static GPtrArray *named_targets(const Test *test) {
  g_autoptr(GString) text = g_string_new(NULL);
  if (test->ptx) {
    g_autofree char *target = ptx_target(test->source);
    g_string_append(text, target);
  }
  for (char **flag = test->flags; *flag; flag++)
    if (text_has(*flag,
                 "^--?(arch|gencode|code|gpu-\\w+|generate-code|cuda-gpu-arch|offload-arch)="))
      g_string_append_printf(text, " %s", *flag);
  g_auto(GStrv) numbers = text_find_all(text->str, "\\b(?:sm|compute)_(\\d+[af]?)\\b");
  GPtrArray *targets = words_new();
  for (char **number = numbers; *number; number++)
    text_add(targets, "sm_%s", *number);
  return targets;
}

const char *arch_for_test(const Test *test, const Runner *runner) {
  if (test->generated)
    return g_intern_string(generated_arch(test->generated->kernel, runner->arch));
  g_autoptr(GPtrArray) targets = named_targets(test);
  bool all_newer = targets->len > 0;
  for (guint i = 0; i < targets->len; i++) {
    const char *target = targets->pdata[i];
    if (arch_is_variant(target, runner->arch))
      return g_intern_string(target);
    all_newer &= number_of(target) > number_of(runner->arch);
  }
  if (all_newer && !runner_has_gpu(runner) && g_str_equal(runner->arch, RUNNER_DEFAULT_ARCH))
    return g_intern_string(targets->pdata[0]);
  return g_intern_string(runner->arch);
}
