// Stands between nvcc, clang or Triton and ptxas, so that the PTX of a program or a project can be
// seen, probed and given to another assembler.
#include "harness/base/text.h"
#include "harness/toolchain/compile.h"
#include "harness/toolchain/toolkit.h"
#include <sys/wait.h>
#include <unistd.h>

enum { STATUS_NOT_STARTED = 127, STATUS_SIGNAL = 128 };
// Its own arguments. The build's flags follow, then "--", then the caller's.
enum { ARG_FOLDER = 2, ARG_PROBE, ARG_ARCH, ARG_RELEASE, ARG_PTXAS, ARG_FLAGS };

// The path of the PTX that ptxas is to get in the place of `path`, or NULL if that is not PTX.
static char *take_ptx(char **argv, const char *path, bool for_this_gpu) {
  g_autofree char *text = NULL;
  if (!text_has(path, "\\.(ptx|s)\\z") || !g_file_get_contents(path, &text, NULL, NULL))
    return NULL;
  g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_MD5, text, -1);
  g_autofree char *kept = g_strdup_printf("%s/given-%s.ptx", argv[ARG_FOLDER], sum);
  g_autofree char *probed = ptx_probe(text, (PtxProbe)g_ascii_digit_value(*argv[ARG_PROBE]));
  g_autofree char *lowered =
      compile_lower_version(probed, (int)g_ascii_strtoll(argv[ARG_RELEASE], NULL, 10));
  g_autofree char *changed = g_strdup_printf("%s/changed-%s.ptx", argv[ARG_FOLDER], sum);
  bool written = (!for_this_gpu || g_file_set_contents(kept, text, -1, NULL)) &&
                 g_file_set_contents(changed, lowered, -1, NULL);
  if (!written)
    _exit(STATUS_NOT_STARTED);
  return g_steal_pointer(&changed);
}

int toolkit_ptxas_shim_main(int argc, char **argv) {
  int split = ARG_FLAGS;
  while (split < argc && !g_str_equal(argv[split], "--"))
    split++;
  if (split >= argc)
    return STATUS_NOT_STARTED;
  argv[split] = NULL;
  g_autofree char *own = g_strjoinv(" ", argv + ARG_FLAGS);
  g_autofree char *theirs = g_strjoinv(" ", argv + split + 1);
  g_autoptr(GPtrArray) words = words_new();
  WORDS_ADD(words, argv[ARG_PTXAS]);
  for (char **word = argv + split + 1; *word; word++) {
    g_autofree char *ptx = take_ptx(argv, *word, strstr(theirs, argv[ARG_ARCH]) != NULL);
    if (!text_has(*word, "^-O\\d$") || !strstr(own, "-O"))
      WORDS_ADD(words, ptx ? ptx : *word);
  }
  words_add(words, (const char *const *)argv + ARG_FLAGS);
  int status;
  if (!g_spawn_sync(NULL, (char **)words_get(words), NULL, G_SPAWN_CHILD_INHERITS_STDIN, NULL, NULL,
                    NULL, NULL, &status, NULL))
    return STATUS_NOT_STARTED;
  // nvcc reports a signal as a shell does, with no word of which tool it struck.
  int code = WIFSIGNALED(status) ? STATUS_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
  g_autofree char *mark = g_build_filename(argv[ARG_FOLDER], "crashed", NULL);
  if (code > STATUS_SIGNAL && code < STATUS_SIGNAL + SIGRTMIN)
    g_file_set_contents(mark, "", 0, NULL);
  return code;
}
