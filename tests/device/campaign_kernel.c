// For a campaign on the mock driver: the trivial kernel that proves a build. It adds the index of
// the GPU that ran it to the file MOCK_LAUNCHES, and faults once that has MOCK_LOST_AFTER lines.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

unsigned table[4];
extern int mock_gpu_index;

static void note_launch(void) {
  FILE *log = fopen(getenv("MOCK_LAUNCHES"), "a");
  fprintf(log, "%d\n", mock_gpu_index);
  long lines = ftell(log) / 2;
  fclose(log);
  const char *limit = getenv("MOCK_LOST_AFTER");
  if (limit && lines > strtol(limit, NULL, 10))
    raise(SIGSEGV);
}

void k_launch(const unsigned grid[3], const unsigned block[3], void **args) {
  note_launch();
  for (unsigned i = 0; i < grid[0] * block[0]; i++)
    (*(unsigned **)args[0])[i] = i;
}

// The first of a generated batch, which stores nothing.
void k0_launch(void) { note_launch(); }
