// Fuzzes the readers of stored kernels and patterns, and all that is done with one that they
// accept.
#include "generators/lang/print.h"
#include "generators/lang/text.h"
#include "generators/shrink/pattern.h"
#include "generators/shrink/shrink.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  g_autofree char *text = g_strndup((const char *)data, size);
  g_autoptr(Pattern) pattern = pattern_parse(text);
  const char *problem = NULL;
  Kernel *kernel = text_read(text, &problem);
  g_assert_true(kernel ? !problem : problem != NULL);
  if (!kernel)
    return 0;
  g_autofree char *written = text_write(kernel);
  g_autoptr(Kernel) again = text_read(written, &problem);
  g_assert_nonnull(again);
  g_free(print_unit((const Kernel **)&kernel, 1, DIALECT_HOST));
  generated_free(generated_new(kernel));
  return 0;
}
