// Puts $CUDA_HOME in the place of the toolkit's folder.
#include "harness/toolchain/portable.h"
#include "harness/base/process.h"
#include "harness/base/text.h"
#include "harness/toolchain/flags.h"

#define FIND_TOOLKIT "${CUDA_HOME:=$(nvcc --dryrun -c any.cu 2>&1 | sed -n 's/^#. TOP=//p')}"

char *portable_toolkit(const Toolchain *tool) {
  if (!tool->include)
    return g_strdup("/usr/local/cuda");
  return g_path_get_dirname(tool->include);
}

void portable_add_toolkit(const Toolchain *clang, bool links, GStrvBuilder *words) {
  g_autofree char *toolkit = portable_toolkit(clang);
  flags_add_printf(words, "--cuda-path=%s", toolkit);
  flags_add_printf(words, "-isystem%s/include/cccl", toolkit);
  flags_add_for_cccl(words, clang);
  g_strv_builder_add(words, "-Wno-unknown-cuda-version");
  if (!links)
    return;
  flags_add_printf(words, "-L%s/lib64", toolkit);
  flags_add_printf(words, "-L%s/lib", toolkit);
  g_strv_builder_add_many(words, "-lcudart_static", "-lstdc++", "-lm", "-ldl", "-lrt", "-pthread",
                          NULL);
}

// The word with $CUDA_HOME in it, or NULL if it names nothing of the toolkit.
static char *from_toolkit(const Toolchain *clang, const char *word) {
  if (g_strcmp0(word, clang->libdevice) == 0)
    return g_strdup_printf("\"$CUDA_HOME/nvvm/libdevice%s\"", strrchr(word, '/'));
  g_autofree char *option = text_find(word, "\\A(--cuda-path=|-isystem|-L)/");
  g_autofree char *toolkit = portable_toolkit(clang);
  if (!option || !g_str_has_prefix(word + strlen(option), toolkit))
    return NULL;
  const char *rest = word + strlen(option) + strlen(toolkit);
  if (!text_has(rest, "\\A(?:/[\\w.-]+)*\\z"))
    return NULL;
  return g_strdup_printf("%s\"$CUDA_HOME%s\"", option, rest);
}

char *portable_command(const Toolchain *tool, const char *const *words) {
  g_autoptr(GPtrArray) line = words_new();
  bool uses_toolkit = false;
  for (; *words; words++) {
    char *word = NULL;
    if (tool && tool->kind == TOOLCHAIN_CLANG)
      word = from_toolkit(tool, *words);
    if (word)
      uses_toolkit = true;
    else
      word = process_quote((const char *[]){*words, NULL});
    g_ptr_array_add(line, word);
  }
  g_autofree char *joined = g_strjoinv(" ", (char **)words_get(line));
  GString *command = g_string_new(joined);
  if (uses_toolkit)
    g_string_replace(command, "\"$CUDA_HOME", "\"" FIND_TOOLKIT, 1);
  return g_string_free(command, FALSE);
}

bool portable_needs_toolkit(const char *command) { return strstr(command, FIND_TOOLKIT) != NULL; }
