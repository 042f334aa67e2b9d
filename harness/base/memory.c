// Sums the resident pages that /proc gives for each process of a group.
#include "harness/base/memory.h"
#include <unistd.h>

static size_t resident_bytes(const char *pid) {
  g_autofree char *path = g_build_filename("/proc", pid, "statm", NULL);
  g_autofree char *sizes = NULL; // In pages: all that is mapped, then what is resident.
  if (!g_file_get_contents(path, &sizes, NULL, NULL))
    return 0; // It has just ended.
  return g_ascii_strtoull(strchrnul(sizes, ' '), NULL, 10) * (size_t)getpagesize();
}

size_t memory_of_group(GPid leader) {
  g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
  size_t bytes = 0;
  for (const char *name; processes && (name = g_dir_read_name(processes));) {
    pid_t pid = (pid_t)g_ascii_strtoll(name, NULL, 10);
    if (pid > 0 && getpgid(pid) == leader)
      bytes += resident_bytes(name);
  }
  return bytes;
}

size_t memory_of_self(void) { return resident_bytes("self"); }
