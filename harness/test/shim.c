// Stands between nvcc, clang or Triton and ptxas, so that the PTX of a program or a project can be
// seen, probed and given to another assembler.
#include "harness/base/error.h"
#include "harness/test/kinds.h"
#include <errno.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STATUS_NOT_STARTED = 127, STATUS_SIGNAL = 128 };
// Its own arguments. The build's flags follow, then "--", then the caller's.
enum { ARG_FOLDER = 2, ARG_PROBE, ARG_ARCH, ARG_RELEASE, ARG_PTXAS, ARG_FLAGS };

// Fills `to` with links to what it lacks of `from`.
static bool link_entries(const char *from, const char *to, GError **error) {
  g_autoptr(GDir) folder = g_dir_open(from, 0, NULL);
  for (const char *name; folder && (name = g_dir_read_name(folder));) {
    g_autofree char *target = g_build_filename(from, name, NULL);
    g_autofree char *link = g_build_filename(to, name, NULL);
    if (symlink(target, link) != 0 && errno != EEXIST)
      return wd_fail(error, WD_ERROR_MACHINE, "cannot make %s: %s", link, g_strerror(errno));
  }
  return true;
}

// Written by a child: were it open here, other threads' children would keep it from running.
static bool write_script(Scratch *scratch, const char *name, const char *body, GError **error) {
  const ProcessSpec spec = {
      .argv = (const char *[]){"sh", "-c",
                               "printf '#!/bin/sh\\n%s\\n' \"$0\" >\"$1\" && chmod 700 \"$1\"",
                               body, scratch_path(scratch, name), NULL}};
  g_autoptr(ProcessResult) wrote = process_run(&spec, error);
  return wrote &&
         (process_succeeded(wrote) || wd_fail(error, WD_ERROR_MACHINE, "cannot write in %s: %s",
                                              scratch_directory(scratch), wrote->err));
}

// Marks a death by SIGILL, SIGABRT, SIGBUS, SIGFPE or SIGSEGV.
static bool watch_cicc(const Toolchain *nvcc, Scratch *scratch, GError **error) {
  g_autofree char *nvvm = g_build_filename(nvcc->root, "nvvm", NULL);
  g_autofree char *path = g_build_filename(nvvm, "bin/cicc", NULL), *cicc = g_shell_quote(path);
  g_autofree char *mark = g_shell_quote(scratch_path(scratch, "ptx/crashed"));
  g_autofree char *body = g_strdup_printf(
      "%s \"$@\"; status=$?; case $status in 13[24569]) : >%s; esac; exit $status", cicc, mark);
  if (!g_file_test(path, G_FILE_TEST_EXISTS))
    return true;
  g_mkdir_with_parents(scratch_path(scratch, "toolkit/nvvm/bin"), 0700);
  return link_entries(nvvm, scratch_path(scratch, "toolkit/nvvm"), error) &&
         write_script(scratch, "toolkit/nvvm/bin/cicc", body, error);
}

// A script that hands its arguments to warpdiff in one of its roles, after `words` and "--".
static bool write_shim(Scratch *scratch, const char *name, GPtrArray *words, GError **error) {
  g_ptr_array_insert(words, 0, g_file_read_link("/proc/self/exe", NULL));
  g_autofree char *command = process_quote(words_get(words));
  g_autofree char *body = g_strdup_printf("exec %s -- \"$@\"", command);
  return write_script(scratch, name, body, error);
}

// nvcc finds its tools beside the name that it was started by, so it is started by a link.
static bool wrap_nvcc(const Toolchain *nvcc, const Artifact *artifact, const Runner *runner,
                      GError **error) {
  Scratch *scratch = artifact->scratch;
  g_autofree char *real = g_build_filename(nvcc->root, "bin/nvcc", NULL);
  const char *link = scratch_path(scratch, "toolkit/bin/real-nvcc");
  if (symlink(real, link) != 0)
    return wd_fail(error, WD_ERROR_MACHINE, "cannot make %s: %s", link, g_strerror(errno));
  bool staged = artifact->build->assembler.tool || build_is_unoptimised(artifact->build);
  g_autoptr(GPtrArray) words = words_new();
  WORDS_ADD(words, "--nvcc-shim", scratch_path(scratch, "ptx/deferred"), runner->arch,
            staged ? "no-lto" : "lto", link);
  return write_shim(scratch, "toolkit/bin/nvcc", words, error);
}

// CUDA 13 no longer takes the option by which clang, before 22, hands it a cubin.
static bool wrap_fatbinary(const Toolchain *nvcc, Scratch *scratch, GError **error) {
  if (nvcc->cuda < 1300)
    return true;
  g_autofree char *path = g_build_filename(nvcc->root, "bin/fatbinary", NULL);
  g_autofree char *real = g_shell_quote(path);
  g_autofree char *body =
      g_strdup_printf("for word; do shift; case $word in\n"
                      "--image=profile=sm_*) word=--image3=kind=elf,sm=${word#*=sm_};;\n"
                      "--image=profile=compute_*) word=--image3=kind=ptx,sm=${word#*=compute_};;\n"
                      "esac; set -- \"$@\" \"$word\"; done; exec %s \"$@\"",
                      real);
  return write_script(scratch, "toolkit/bin/fatbinary", body, error);
}

static bool mirror_toolkit(const Toolchain *nvcc, const Artifact *artifact, const Runner *runner,
                           GError **error) {
  Scratch *scratch = artifact->scratch;
  g_autofree char *bin = g_build_filename(nvcc->root, "bin", NULL);
  return watch_cicc(nvcc, scratch, error) && wrap_nvcc(nvcc, artifact, runner, error) &&
         wrap_fatbinary(nvcc, scratch, error) &&
         link_entries(nvcc->root, scratch_path(scratch, "toolkit"), error) &&
         link_entries(bin, scratch_path(scratch, "toolkit/bin"), error);
}

const char *shim_make_toolkit(const Test *test, Artifact *artifact, const Toolchain *nvcc,
                              PtxProbe probe, const Runner *runner, GError **error) {
  const Build *build = artifact->build;
  const Toolchain *ptxas = build->assembler.tool
                               ? build->assembler.tool
                               : toolchains_beside(runner->toolchains, nvcc, TOOLCHAIN_PTXAS);
  if (!ptxas || ptxas->kind != TOOLCHAIN_PTXAS) {
    wd_fail(error, WD_ERROR_UNTESTED, "%s has no ptxas, which programs and projects need; %s",
            build->name, toolchain_kind_advice(TOOLCHAIN_PTXAS));
    return NULL;
  }
  Scratch *scratch = artifact->scratch;
  g_mkdir_with_parents(scratch_path(scratch, "toolkit/bin"), 0700);
  mkdir(scratch_path(scratch, "ptx"), 0700);
  g_autoptr(GPtrArray) argv = words_new();
  WORDS_ADD(argv, "--ptxas-shim", scratch_path(scratch, "ptx"));
  text_add(argv, "%d", probe);
  WORDS_ADD(argv, runner->arch);
  text_add(argv, "%d", ptxas->cuda);
  WORDS_ADD(argv, ptxas->path);
  if (g_strv_contains((const char *const *)test->flags, "--fmad=false"))
    WORDS_ADD(argv, "--fmad=false");
  words_add(argv, (const char *const *)build->assembler.flags);
  if (!write_shim(scratch, "toolkit/bin/ptxas", argv, error) ||
      (nvcc && !mirror_toolkit(nvcc, artifact, runner, error)))
    return NULL;
  return scratch_path(scratch, "toolkit");
}

static void learn_formats(const Test *test, const char *ptx) {
  g_autoptr(PtxModule) module = ptx_mentions(ptx, "vprintf") ? ptx_parse(ptx, NULL) : NULL;
  if (!module)
    return;
  g_autoptr(GPtrArray) formats = ptx_strings(module);
  printout_learn_formats(test->rules, formats);
}

bool shim_collect(const Test *test, Artifact *artifact) {
  static GMutex lock; // A project may compile while it runs, and runs may be side by side.
  g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
  g_autofree char *path = g_build_filename(scratch_directory(artifact->scratch), "ptx", NULL);
  g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
  g_autoptr(GString) all = g_string_new(NULL);
  for (const char *name; folder && (name = g_dir_read_name(folder));) {
    g_autofree char *file = g_build_filename(path, name, NULL), *text = NULL;
    if (g_str_has_prefix(name, "given-") && g_file_get_contents(file, &text, NULL, NULL) &&
        (ptx_mentions(text, ".entry") || ptx_mentions(text, "vprintf")))
      g_string_append(all, text);
  }
  if (all->len > (artifact->compiled->ptx ? g_bytes_get_size(artifact->compiled->ptx) : 0)) {
    g_bytes_unref(artifact->compiled->ptx);
    artifact->compiled->ptx = g_bytes_new(all->str, all->len);
    learn_formats(test, all->str);
  }
  return artifact->compiled->ptx != NULL;
}

bool shim_saw_deferred(const Artifact *artifact) {
  return g_file_test(scratch_path(artifact->scratch, "ptx/deferred"), G_FILE_TEST_EXISTS);
}

bool shim_saw_crash(const Artifact *artifact) {
  return g_file_test(scratch_path(artifact->scratch, "ptx/crashed"), G_FILE_TEST_EXISTS);
}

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

int test_shim_main(int argc, char **argv) {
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
