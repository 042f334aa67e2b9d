// Puts a case's files into a new folder.
#include "harness/report/export.h"
#include "generators/lang/float_mode.h"
#include "harness/base/error.h"
#include "harness/base/text.h"
#include "harness/test/case_files.h"
#include "harness/test/generated.h"
#include "harness/toolchain/by_hand.h"
#include <errno.h>

#define ADVICE "name a new or empty folder with --case"

static bool make_empty_folder(const char *folder, GError **error) {
  if (g_mkdir_with_parents(folder, 0777) != 0)
    return wd_fail(error, WD_ERROR_INPUT, "%s: %s; " ADVICE, folder, g_strerror(errno));
  g_autoptr(GError) cause = NULL;
  g_autoptr(GDir) listing = g_dir_open(folder, 0, &cause);
  if (!listing)
    return wd_fail(error, WD_ERROR_INPUT, "%s; " ADVICE, cause->message);
  if (g_dir_read_name(listing))
    return wd_fail(error, WD_ERROR_INPUT, "%s is not empty, so nothing was written; " ADVICE,
                   folder);
  return true;
}

static bool write_files(GTree *files, const char *folder, GError **error) {
  for (GTreeNode *node = g_tree_node_first(files); node; node = g_tree_node_next(node)) {
    g_autofree char *path = g_build_filename(folder, g_tree_node_key(node), NULL);
    size_t size;
    const char *data = g_bytes_get_data(g_tree_node_value(node), &size);
    g_autoptr(GError) cause = NULL;
    if (!g_file_set_contents(path, size ? data : "", (gssize)size, &cause))
      return wd_fail(error, WD_ERROR_INPUT, "%s; " ADVICE, cause->message);
  }
  return true;
}

// A generated kernel has no flags of its own, but its answer or its failure may need some.
static GPtrArray *needed_flags(const Failure *failure) {
  const Generated *generated = failure->test->generated;
  GPtrArray *flags = words_new();
  if (!generated)
    return flags;
  by_hand_case_flags(failure->bad, flags);
  if (failure_is_of_ptx(failure))
    return flags;
  if (kernel_needs(generated->kernel).specific)
    text_add(flags, "-arch=%s", generated_arch(generated->kernel, failure->arch));
  g_autofree char *all = g_strjoinv(" ", (char **)words_get(flags));
  if (kernel_float_modes(generated->kernel) & FLOAT_CONTRACT && !text_has(all, "fmad|fast_math"))
    WORDS_ADD(flags, "--fmad=false");
  return flags;
}

static GPtrArray *check_command(const Failure *failure, const char *folder) {
  const Test *test = failure->test;
  GPtrArray *words = words_new();
  WORDS_ADD(words, "warpdiff", "check");
  g_ptr_array_add(words, g_build_filename(folder, CASE_FILES_YAML, NULL));
  if (failure_is_of_ptx(failure))
    WORDS_ADD(words, "--toolchain", failure->bad->assembler.tool->name);
  else if (!failure_is_on_host(failure))
    WORDS_ADD(words, "--toolchain", failure->bad->name);
  for (guint i = 0; test->ignore && i < test->ignore->len; i++)
    WORDS_ADD(words, "--ignore", g_regex_get_pattern(test->ignore->pdata[i]));
  return words;
}

GPtrArray *export_case(const Failure *failure, const Toolchains *set, const char *folder,
                       GError **error) {
  g_autoptr(Standalone) standalone = standalone_new(failure->test, set, error);
  if (!standalone)
    return NULL;
  if (failure->test->generated && failure_is_of_ptx(failure))
    standalone->ptx = generated_ptx(failure->test, failure->arch);
  g_autoptr(GPtrArray) flags = needed_flags(failure);
  g_autoptr(GTree) files = case_files(standalone, words_get(flags));
  if (!make_empty_folder(folder, error) || !write_files(files, folder, error))
    return NULL;
  return check_command(failure, folder);
}
