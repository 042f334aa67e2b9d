// Fuzzes the reader of config files.
#include "harness/config/config.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  g_autofree char *path = input_write("config.yaml", data, size);
  g_autoptr(GError) error = NULL;
  g_autoptr(Config) config = config_load(path, &error);
  input_check(config, error);
  return 0;
}
