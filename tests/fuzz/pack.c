// Fuzzes the reader of packs. The input is also read under a right checksum, to get past that.
#include "harness/pack/pack.h"
#include "harness/pack/archive.h"
#include "tests/fuzz/input.h"

static void read_pack(GBytes *file) {
  g_autoptr(GError) error = NULL;
  g_autoptr(Failure) target = pack_read_bytes(file, "fuzz.pack", &error);
  if (!g_error_matches(error, WD_ERROR, WD_ERROR_UNTESTED))
    input_check(target, error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  g_autoptr(GBytes) bare = g_bytes_new(data, size);
  read_pack(bare);
  g_autofree char *sum = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bare);
  GString *file = g_string_new(NULL);
  g_string_printf(file, ARCHIVE_MAGIC "%d\nsha256 %s\n", PACK_FORMAT, sum);
  g_autoptr(GBytes) sealed =
      g_string_free_to_bytes(g_string_append_len(file, (const char *)data, (gssize)size));
  read_pack(sealed);
  return 0;
}
