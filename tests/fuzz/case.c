// Fuzzes the reader of case files. What follows the first NUL of the input is the file data.npy.
#include "harness/config/case.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const char source[] = "extern \"C\" __global__ void k(int *out) {}\n";
  size_t text = strnlen((const char *)data, size), rest = MIN(text + 1, size);
  g_free(input_write("k.cu", source, strlen(source)));
  g_free(input_write("data.npy", data + rest, size - rest));
  g_autofree char *path = input_write("case.yaml", data, text);
  g_autoptr(GError) error = NULL;
  g_autoptr(Case) c = case_load(path, &error);
  input_check(c, error);
  return 0;
}
