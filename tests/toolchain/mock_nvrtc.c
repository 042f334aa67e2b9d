// An NVRTC that does what a word in the source says. Its PTX is how often it has compiled.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *text;
static int compiles;
char ballast[60 << 20];

int nvrtcCreateProgram(void **program, const char *source) {
  *program = text = strdup(source);
  return 0;
}

int nvrtcCompileProgram(void) {
  compiles++;
  if (strstr(text, "crash") || (strstr(text, "worn") && compiles > 1))
    abort();
  if (strstr(text, "killed"))
    raise(SIGKILL);
  if (strstr(text, "swell"))
    memset(ballast, 1, sizeof ballast);
  if (strstr(text, "hang"))
    pause();
  if (strstr(text, "quit"))
    exit(1);
  return strstr(text, "starve") != NULL;
}

int nvrtcDestroyProgram(void) {
  free(text);
  return 0;
}

const char *nvrtcGetErrorString(void) { return "NVRTC_ERROR_OUT_OF_MEMORY"; }

#define PRODUCT(name)                                                                              \
  int nvrtcGet##name##Size(void *program, size_t *size) {                                          \
    *size = 2;                                                                                     \
    return !program;                                                                               \
  }                                                                                                \
  int nvrtcGet##name(void *program, char *out) {                                                   \
    snprintf(out, 2, "%c", '0' + compiles);                                                        \
    return !program;                                                                               \
  }
PRODUCT(PTX)
PRODUCT(CUBIN)
PRODUCT(ProgramLog)
