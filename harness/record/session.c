// The start and the end of a recording.
#include "harness/record/session.h"
#include "harness/base/error.h"
#include "harness/base/output.h"
#include "harness/base/text.h"
#include "harness/record/hash.h"
#include "harness/toolchain/toolkit.h"
#include <errno.h>
#include <regex.h>
#include <sys/stat.h>

static const char RECORDER[] = "libwarpdiff-recorder.so";

static const char *const CACHE_FOLDERS[] = {"TRITON_CACHE_DIR",     "TORCHINDUCTOR_CACHE_DIR",
                                            "TORCH_EXTENSIONS_DIR", "CUPY_CACHE_DIR",
                                            "NUMBA_CACHE_DIR",      "PYCUDA_CACHE_DIR",
                                            "WARP_CACHE_PATH",      "PYTORCH_KERNEL_CACHE_PATH"};
static const char *const CACHES_OFF[] = {"CCACHE_DISABLE=1",
                                         "SCCACHE_RECACHE=1",
                                         "CUDA_CACHE_DISABLE=1",
                                         "JAX_ENABLE_COMPILATION_CACHE=false",
                                         "TORCHINDUCTOR_FX_GRAPH_REMOTE_CACHE=0",
                                         NULL};

// The environment

static const char *inherited(const char *name) {
  const char *value = g_getenv(name);
  return value ? value : "";
}

static char *first_file(const char *folder, const char *const *places, const char *name) {
  for (; *places; places++) {
    g_autofree char *relative = g_build_filename(*places, name, NULL);
    g_autofree char *path = g_canonicalize_filename(relative, folder);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
      return g_steal_pointer(&path);
  }
  return NULL;
}

static char *find_recorder(GError **error) {
  g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
  g_autofree char *folder = g_path_get_dirname(self ? self : "/");
  char *path = first_file(folder, (const char *[]){".", "../lib/warpdiff", NULL}, RECORDER);
  if (!path)
    wd_fail(error, WD_ERROR_UNTESTED,
            "%s is neither in %s nor in its ../lib/warpdiff; install all of warpdiff", RECORDER,
            folder);
  return path;
}

bool session_has_recorder(void) {
  g_autofree char *recorder = find_recorder(NULL);
  return recorder != NULL;
}

bool session_load_recorder(const Toolchains *toolchains, GPtrArray *env, GError **error) {
  g_autofree char *recorder = find_recorder(error);
  if (!recorder)
    return false;
  text_add(env, "CUDA_INJECTION64_PATH=%s", recorder);
  g_autofree char *cupti = toolkit_find_cupti(toolchains);
  if (cupti && !g_getenv("WARPDIFF_CUPTI"))
    text_add(env, "WARPDIFF_CUPTI=%s", cupti);
  return true;
}

void session_empty_caches(const char *folder, GPtrArray *env) {
  words_add(env, CACHES_OFF);
  for (size_t i = 0; i < G_N_ELEMENTS(CACHE_FOLDERS); i++)
    text_add(env, "%s=%s/cache-%zu", CACHE_FOLDERS[i], folder, i);
}

void session_keep_ptx(GPtrArray *env) {
  static const char start[] = "NVCC_APPEND_FLAGS=";
  const char *flags = g_getenv("NVCC_APPEND_FLAGS");
  if (!flags)
    flags = "";
  for (guint i = 0; i < env->len; i++)
    if (g_str_has_prefix(env->pdata[i], start))
      flags = (const char *)env->pdata[i] + strlen(start);
  // ptxas warns of -lineinfo beside -G, which would fail a build that has -Werror.
  text_add(env, "%s%s -lineinfo -Xptxas=-w", start, flags);
}

// Beginning

static bool set_pattern(RecordState *state, const char *pattern, GError **error) {
  if (!pattern)
    return true;
  if (g_strlcpy(state->pattern, pattern, sizeof state->pattern) >= sizeof state->pattern)
    return wd_fail(error, WD_ERROR_INPUT, "--kernel: the pattern has more than %zu bytes",
                   sizeof state->pattern - 1);
  regex_t compiled;
  int failure = regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB);
  if (!failure) {
    regfree(&compiled);
    return true;
  }
  char words[128];
  regerror(failure, &compiled, words, sizeof words);
  return wd_fail(error, WD_ERROR_INPUT, "--kernel: \"%s\" is no regular expression: %s", pattern,
                 words);
}

static bool make_folder(const char *parent, const char *name, GError **error) {
  g_autofree char *path = g_build_filename(parent, name, NULL);
  if (g_mkdir_with_parents(path, 0777) == 0)
    return true;
  int cause = errno;
  return wd_fail(error, cause == ENOSPC || cause == EDQUOT ? WD_ERROR_MACHINE : WD_ERROR_INPUT,
                 "cannot make %s: %s", path, g_strerror(cause));
}

bool session_begin(const char *folder, const SessionOptions *options, GPtrArray *env,
                   GError **error) {
  RecordState state = {.budget = options->budget, .samples = options->samples};
  if (!set_pattern(&state, options->pattern, error))
    return false;
  g_autofree char *recorder = find_recorder(error);
  if (!recorder)
    return false;
  g_autoptr(GDir) existing = g_dir_open(folder, 0, NULL);
  if (existing && g_dir_read_name(existing))
    return wd_fail(error, WD_ERROR_INPUT, "%s is not empty; name a new folder", folder);
  if (!make_folder(folder, "objects", error) || !make_folder(folder, RECORD_ORIGINS, error) ||
      !output_put(folder, RECORD_STATE, &state, sizeof state, error))
    return false;
  g_autofree char *absolute = g_canonicalize_filename(folder, NULL);
  text_add(env, RECORD_FOLDER_VARIABLE "=%s", absolute);
  // The loader would take a colon for the end of the path.
  if (!strchr(recorder, ':'))
    text_add(env, "LD_AUDIT=%s:%s", recorder, inherited("LD_AUDIT"));
  return true;
}

// Ending

// Reads a file that only the recorder needed, and removes it.
static GBytes *take_file(const char *folder, const char *name) {
  g_autofree char *path = g_build_filename(folder, name, NULL);
  GBytes *content = recording_file(path);
  scratch_remove_tree(path);
  return content;
}

Recording *session_end(const char *folder, GError **error) {
  g_autoptr(GBytes) log = take_file(folder, RECORD_LOG), kept = take_file(folder, RECORD_STATE);
  g_bytes_unref(take_file(folder, RECORD_ORIGINS));
  if (g_bytes_get_size(kept) != sizeof(RecordState)) {
    wd_fail(error, WD_ERROR_INPUT, "the command removed %s; record into another folder", folder);
    return NULL;
  }
  const RecordState *state = g_bytes_get_data(kept, NULL);
  if (state->write_error) {
    wd_fail(error, WD_ERROR_MACHINE, "the recorder could not write in %s: %s", folder,
            g_strerror(state->write_error));
    return NULL;
  }
  g_autofree char *path = g_build_filename(folder, RECORDING_INDEX, NULL);
  if (g_file_test(path, G_FILE_TEST_EXISTS)) {
    wd_fail(error, WD_ERROR_INPUT, "the command wrote %s; record into another folder", path);
    return NULL;
  }
  g_autoptr(GString) index = g_string_new(NULL);
  g_string_printf(index,
                  RECORDING_MAGIC "%d\nlaunches %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT "\n",
                  RECORDING_VERSION, (guint64)state->launches, (guint64)state->passed_over);
  if (g_bytes_get_size(log))
    g_string_append_len(index, g_bytes_get_data(log, NULL), (gssize)g_bytes_get_size(log));
  Hash hash = hash_bytes(index->str, index->len);
  g_string_append_printf(index, "end %s\n", hash.text);
  if (!output_put(folder, RECORDING_INDEX, index->str, index->len, error))
    return NULL;
  return recording_open(folder, error);
}

// Replacing

static bool write_part(Scratch *folder, const RecordedKernel *kernel, const char *ending,
                       GBytes *content, GError **error) {
  Hash hash = hash_bytes(kernel->name, strlen(kernel->name));
  g_autofree char *name = g_strdup_printf("%s-%s.%s", kernel->code, hash.text, ending);
  return scratch_write(folder, name, g_bytes_get_data(content, NULL),
                       (gssize)g_bytes_get_size(content), error) != NULL;
}

bool session_replace(Scratch *folder, const Recording *recording, const RecordedKernel *kernel,
                     const Image *image, GError **error) {
  g_autoptr(GBytes) ptx = recording_object(recording, kernel->ptx);
  return write_part(folder, kernel, "ptx", ptx, error) &&
         write_part(folder, kernel, "image", image->code, error);
}
