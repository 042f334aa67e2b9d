// Builds a copy of a project, with a toolchain put in its environment.
#include "harness/base/error.h"
#include "harness/check/trial.h"
#include "harness/toolchain/environment.h"
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_MIB = 1024, MOST_ENTRIES = 200000 };

static const char CUDA_CRASH[] =
    "(?i)^nvcc error *: '(?:cicc|cudafe\\+\\+|ptxas)' died|^ptxas .*internal (?:compiler )?error|"
    "\\(\\d+\\): (?:error: )?internal (?:compiler )?error";

typedef struct {
  size_t bytes, entries;
  const char *skip; // Our own temporary folder, if it lies in the project.
} Copy;

// What an earlier build made would be taken as up to date, or is tied to its old place.
static bool is_left_out(const char *path, const char *name) {
  g_autofree char *cache = g_build_filename(path, "CMakeCache.txt", NULL);
  return text_has(name, "^(\\.git|CMakeCache\\.txt|CMakeFiles|.*\\.(o|cubin|fatbin))$") ||
         g_file_test(cache, G_FILE_TEST_EXISTS);
}

static bool copy_file(const char *from, const char *to, const struct stat *about, GError **error) {
  g_autofree char *data = NULL;
  size_t size;
  g_autoptr(GError) cause = NULL;
  if (!g_file_get_contents(from, &data, &size, &cause) ||
      !g_file_set_contents_full(to, data, (gssize)size, G_FILE_SET_CONTENTS_NONE,
                                (int)(about->st_mode & 0777) | 0600, &cause))
    return wd_fail(error, WD_ERROR_MACHINE, "cannot copy the project: %s", cause->message);
  // CUDA sources are left newer than all that may have been built from them.
  if (!text_has(from, "(?i)\\.(cu|cuh|ptx)\\z"))
    utimensat(AT_FDCWD, to, (struct timespec[]){about->st_atim, about->st_mtim}, 0);
  return true;
}

static bool copy_tree(const char *from, const char *to, Copy *copy, GError **error) {
  struct stat about;
  if (lstat(from, &about) != 0 || g_str_equal(from, copy->skip))
    return true;
  copy->bytes += (size_t)about.st_size;
  if (copy->bytes >> 20 >= MOST_MIB || ++copy->entries > MOST_ENTRIES)
    return wd_fail(error, WD_ERROR_INPUT,
                   "each build gets a copy of the current folder, which may hold %d MiB in %d "
                   "files; run in a smaller one, with links to large data",
                   MOST_MIB, MOST_ENTRIES);
  if (S_ISREG(about.st_mode))
    return copy_file(from, to, &about, error);
  g_autofree char *link = S_ISLNK(about.st_mode) ? g_file_read_link(from, NULL) : NULL;
  if (link ? symlink(link, to) != 0 : S_ISDIR(about.st_mode) && mkdir(to, 0700) != 0)
    return wd_fail(error, WD_ERROR_MACHINE, "cannot copy %s: %s", from, g_strerror(errno));
  g_autoptr(GDir) folder = S_ISDIR(about.st_mode) ? g_dir_open(from, 0, NULL) : NULL;
  for (const char *name; folder && (name = g_dir_read_name(folder));) {
    g_autofree char *source = g_build_filename(from, name, NULL);
    g_autofree char *target = g_build_filename(to, name, NULL);
    if (!is_left_out(source, name) && !copy_tree(source, target, copy, error))
      return false;
  }
  return true;
}

static const char *inherited(const char *name) {
  const char *value = g_environ_getenv(environment_set_aside(), name);
  return value ? value : g_getenv(name) ? g_getenv(name) : "";
}

static GStrv environment(const Subject *subject, Artifact *artifact, bool has_nvcc,
                         const char *toolkit, const Rig *rig) {
  g_autoptr(GPtrArray) env = words_new();
  g_autofree char *flags = g_strjoinv(" ", artifact->build->front.flags);
  g_autofree char *own = g_strjoinv(" ", subject->flags);
  words_add(env, (const char *const *)environment_set_aside());
  text_add(env, "PATH=%s/bin:%s", toolkit, inherited("PATH"));
  text_add(env, "TRITON_PTXAS_PATH=%s/bin/ptxas", toolkit);
  text_add(env, "TRITON_CACHE_DIR=%s", scratch_path(artifact->scratch, "triton-cache"));
  WORDS_ADD(env, "CCACHE_DISABLE=1", "CUDA_CACHE_DISABLE=1");
  if (has_nvcc) {
    text_add(env, "CUDACXX=%s/bin/nvcc", toolkit);
    text_add(env, "CUDA_HOME=%s", toolkit);
    text_add(env, "CUDA_PATH=%s", toolkit);
    text_add(env, "CUDAARCHS=%s", rig->arch + strlen("sm_"));
    text_add(env, "NVCC_APPEND_FLAGS=%s %s %s", inherited("NVCC_APPEND_FLAGS"), own, flags);
    // Code for another architecture would be compiled by the driver instead.
    text_add(env, "NVCC_PREPEND_FLAGS=-gencode=arch=compute_%s,code=%s %s",
             rig->arch + strlen("sm_"), rig->arch, inherited("NVCC_PREPEND_FLAGS"));
  }
  return g_strdupv((char **)words_get(env));
}

bool project_compile(const Subject *subject, PtxProbe probe, const Rig *rig, Artifact *artifact,
                     GError **error) {
  const Toolchain *front = artifact->build->front.tool;
  if (front->kind != TOOLCHAIN_NVCC && front->kind != TOOLCHAIN_PTXAS)
    return wd_fail(error, WD_ERROR_UNTESTED, "%s cannot build a project; choose nvcc or ptxas",
                   artifact->name);
  const Toolchain *nvcc = front->kind == TOOLCHAIN_NVCC ? front : NULL;
  Scratch *scratch = artifact->scratch = scratch_new(error);
  const char *toolkit =
      scratch ? shim_make_toolkit(subject, artifact, nvcc, probe, rig, error) : NULL;
  if (!toolkit)
    return false;
  g_autofree char *root = g_path_get_dirname(scratch_directory(scratch));
  const char *folder = scratch_path(scratch, "project");
  if (!copy_tree(subject->directory, folder, &(Copy){.skip = root}, error))
    return false;
  artifact->env = environment(subject, artifact, nvcc != NULL, toolkit, rig);
  const ProcessSpec spec = {(const char *[]){"sh", "-c", subject->build_command, NULL},
                            (const char *const *)artifact->env, folder, rig->project_timeout, 0};
  const Toolchain command = {front->kind, "the build command", .path = subject->build_command};
  Compiled *compiled = artifact->compiled = compile_command(&command, &spec, "", error);
  if (!compiled)
    return false;
  compiled->tool = front;
  // Any of the project's own steps may crash or take too long.
  if (compiled->status != COMPILE_OK && !shim_saw_crash(artifact) &&
      !text_has(compiled->log, CUDA_CRASH))
    compiled->status = COMPILE_REJECTED;
  shim_collect(artifact);
  return true;
}
