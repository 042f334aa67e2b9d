// Makes stdout a file in memory.
#include "harness/device/printed.h"
#include "harness/base/error.h"
#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

bool printed_capture(GError **error) {
  int file = memfd_create("printed", 0);
  if (file < 0 || dup2(file, STDOUT_FILENO) < 0)
    return wd_fail(error, WD_ERROR_MACHINE, "cannot capture printf: %s", g_strerror(errno));
  close(file);
  return true;
}

off_t printed_size(void) { return lseek(STDOUT_FILENO, 0, SEEK_CUR); }

char *printed_take(void) {
  fflush(stdout);
  off_t size = printed_size();
  if (size <= 0)
    return g_strdup("");
  g_autofree char *text = g_malloc((size_t)size);
  ssize_t got = pread(STDOUT_FILENO, text, (size_t)size, 0);
  lseek(STDOUT_FILENO, 0, SEEK_SET);
  return g_utf8_make_valid(text, MAX(got, 0));
}
