// Walks folders, tells files apart, and gets each one's PTX.
#include "harness/scan/files.h"
#include "harness/base/error.h"
#include "harness/base/text.h"
#include "harness/test/kinds.h"
#include "ptx/token.h"
#include <errno.h>
#include <sys/stat.h>

enum { HEAD_BYTES = 64 << 10 };

typedef struct {
  const FilesReader *reader;
  GPtrArray *gaps;
  GHashTable *seen;  // By identity: how many modules a file or a folder has given.
  GHashTable *named; // Likewise, the set of those that the user gave.
  const char *file;  // That is being read.
  unsigned modules;  // Grows whenever a file gives PTX, or has done so before.
  GError *error;
} Walk;

static void free_gap(void *data) {
  Gap *gap = data;
  g_free(gap->file);
  g_free(gap->reason);
  g_free(gap);
}

// That of the file being read, or NULL.
static Gap *gap_of_file(const Walk *walk) {
  if (!walk->gaps->len)
    return NULL;
  Gap *last = walk->gaps->pdata[walk->gaps->len - 1];
  return g_str_equal(last->file, walk->file) ? last : NULL;
}

// A file keeps its first.
G_GNUC_PRINTF(3, 4) static void add_gap(Walk *walk, GapKind kind, const char *format, ...) {
  if (gap_of_file(walk))
    return;
  va_list arguments;
  va_start(arguments, format);
  const Gap gap = {kind, g_strdup(walk->file), g_strdup_vprintf(format, arguments), false};
  va_end(arguments);
  g_ptr_array_add(walk->gaps, g_memdup2(&gap, sizeof gap));
}

// Takes the error. Only one that is about the file is a gap.
static void add_failure(Walk *walk, GError *cause) {
  if (cause->domain == WD_ERROR && cause->code != WD_ERROR_INPUT) {
    g_propagate_error(&walk->error, cause);
    return;
  }
  add_gap(walk, GAP_BAD, "%s", cause->message);
  g_error_free(cause);
}

static void take_ptx(Walk *walk, const char *ptx, bool embedded, BuiltBy built_by) {
  g_autoptr(GError) cause = NULL;
  g_autoptr(PtxModule) module = ptx_parse(ptx, &cause);
  if (module) {
    const ModuleOrigin origin = {walk->file, embedded, built_by};
    g_autofree char *unscanned = walk->reader->take(module, &origin, walk->reader->data);
    if (unscanned)
      add_gap(walk, GAP_UNTESTED, "%s", unscanned);
    walk->modules += module->functions->len > 0;
  } else if (embedded) {
    add_gap(walk, GAP_UNTESTED, "some PTX in it cannot be read, at its %s", cause->message);
  } else {
    add_gap(walk, GAP_BAD, "%s", cause->message);
  }
}

static void take_embedded(const char *ptx, BuiltBy built_by, void *walk) {
  take_ptx(walk, ptx, true, built_by);
}

// Kinds of file

static Slice without_bom(Slice text) {
  if (text.size >= 3 && memcmp(text.data, "\xEF\xBB\xBF", 3) == 0)
    return (Slice){text.data + 3, text.size - 3};
  return text;
}

static bool starts_as_ptx(Slice text) {
  g_autofree char *head = g_strndup(text.data, MIN(text.size, HEAD_BYTES));
  return ptx_token_is(ptx_token_first(head), ".version");
}

static Slice slice_of(GBytes *bytes) {
  Slice slice = {g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)};
  if (!slice.data)
    slice.data = "";
  return slice;
}

static GBytes *map_file(const char *path, GError **error) {
  g_autoptr(GMappedFile) mapped = g_mapped_file_new(path, FALSE, error);
  if (!mapped)
    return NULL;
  return g_mapped_file_get_bytes(mapped);
}

// The path of the file with the same name but the other suffix, if there is one. Else NULL. In
// Triton's cache, a cubin lies so beside the PTX that it was made from.
static char *file_beside(const char *path, const char *suffix, const char *other_suffix) {
  if (!g_str_has_suffix(path, suffix))
    return NULL;
  int stem = (int)(strlen(path) - strlen(suffix));
  g_autofree char *other = g_strdup_printf("%.*s%s", stem, path, other_suffix);
  if (!g_file_test(other, G_FILE_TEST_IS_REGULAR))
    return NULL;
  return g_steal_pointer(&other);
}

static BuiltBy cubin_beside_built_by(const char *path) {
  g_autofree char *cubin = file_beside(path, ".ptx", ".cubin");
  if (!cubin)
    return (BuiltBy){0};
  g_autoptr(GBytes) bytes = map_file(cubin, NULL);
  if (!bytes)
    return (BuiltBy){0};
  return binary_built_by(slice_of(bytes));
}

static void read_ptx(Walk *walk, Slice text) {
  if (text.size > PTX_MAX_BYTES) {
    add_gap(walk, GAP_BAD, "PTX may have at most %d MiB; split it", PTX_MAX_BYTES >> 20);
    return;
  }
  while (text.size > 0 && !text.data[text.size - 1]) // NVRTC's PTX is often saved with its NUL.
    text.size--;
  g_autofree char *ptx = g_strndup(text.data, text.size);
  if (strlen(ptx) != text.size) {
    add_gap(walk, GAP_BAD, "it is not plain text; save it as UTF-8");
    return;
  }
  if (!strchr(ptx, '\n'))
    g_strdelimit(ptx, "\r", '\n');
  if (ptx_token_is(ptx_token_first(ptx), ".version"))
    take_ptx(walk, ptx, false, cubin_beside_built_by(walk->file));
  else
    add_gap(walk, GAP_BAD, "it does not start with .version, as PTX does");
}

// The compiler ran in a folder of ours, and put that before the source's name. The headers that
// stood in for CUDA's were in that folder, so a line in one is no place that a user can look at.
static char *with_users_paths(const char *ptx) {
  g_autoptr(GString) text = g_string_new(ptx);
  scratch_hide_paths(text);
  g_autofree char *plain = text_replace(text->str, "\"(?:\\./)?(?:source-folder/)?", "\"");
  return text_replace(plain, "^\\s*\\.file\\s+\\d+\\s+\"stand-in/.*", "");
}

// A function that it calls, and that neither it nor CUDA defines. Or NULL. Without -rdc, the source
// that does define it gives no PTX for it.
static char *find_foreign_function(const char *ptx) {
  return text_find(ptx, "^\\.extern \\.func\\s+(?:\\(.*\\)\\s*)?"
                        "(?!__|cuda|(?:vprintf|malloc|free)\\b)(\\w+)");
}

static void read_source(Walk *walk) {
  const FilesReader *reader = walk->reader;
  if (!reader->build) {
    add_gap(walk, GAP_UNTESTED, "there is no CUDA compiler; %s", toolchain_job_advice(JOB_SOURCE));
    return;
  }
  GError *cause = NULL;
  g_autoptr(Test) test = test_load_source(walk->file, &cause);
  g_autoptr(Compiled) compiled = NULL;
  if (test) {
    const CompileOptions options = {reader->runner->arch, reader->runner->compile_timeout,
                                    walk->file, test->directory, .headers = true};
    compiled = compile_front(reader->build, test->source, &options, &cause);
  }
  if (!compiled) {
    add_failure(walk, cause);
    return;
  }
  if (compiled->status != COMPILE_OK || !compiled->ptx) {
    g_autofree char *message = compiled_message(compiled);
    add_gap(walk, GAP_BAD, "%s does not compile it; give its -I and -D, or scan what you build: %s",
            compiled->tool->name, message);
    return;
  }
  g_autofree char *made = compiled_ptx_text(compiled);
  g_autofree char *ptx = with_users_paths(made);
  take_ptx(walk, ptx, true, (BuiltBy){0});
  g_autofree char *foreign = find_foreign_function(ptx);
  if (foreign)
    add_gap(walk, GAP_UNTESTED, "it calls %s, which is in another file; scan the objects you build",
            foreign);
}

static void read_binary(Walk *walk, Slice bytes) {
  static const char ADVICE[] = "scan its sources, or build it with nvcc's -arch, which keeps PTX";
  BinaryTally tally = binary_find_ptx(bytes, take_embedded, walk);
  unsigned all = tally.with_ptx + tally.machine_only;
  if (tally.unreadable)
    add_gap(walk, GAP_BAD,
            "it is damaged, has PTX of over %d MiB, or is compressed and needs libzstd or liblz4",
            PTX_MAX_BYTES >> 20);
  else if (tally.machine_only && tally.with_ptx)
    add_gap(walk, GAP_UNTESTED, "%u of its %u modules have no PTX for their architecture; %s",
            tally.machine_only, all, ADVICE);
  else if (tally.machine_only)
    add_gap(walk, GAP_UNTESTED, "it has GPU code, but no PTX; %s", ADVICE);
}

typedef enum { NAME_OTHER, NAME_SOURCE, NAME_PACKED, NAME_IR } NameKind;

static NameKind kind_of_name(const char *path) {
  if (text_has(path, "(?i)\\.cu\\z"))
    return NAME_SOURCE;
  if (text_has(path, "(?i)\\.(whl|zip|egg|conda|deb|rpm|tar|tgz)\\z") ||
      text_has(path, "(?i)\\.(tar|cu|ptx|cubin|fatbin|o|a|so[.\\d]*)\\.(gz|bz2|xz|zst)\\z"))
    return NAME_PACKED;
  if (text_has(path, "(?i)\\.(ltoir|optixir)\\z"))
    return NAME_IR;
  return NAME_OTHER;
}

static void read_by_content(Walk *walk) {
  GError *cause = NULL;
  g_autoptr(GBytes) mapped = map_file(walk->file, &cause);
  if (!mapped) {
    add_failure(walk, cause);
    return;
  }
  Slice bytes = slice_of(mapped);
  if (binary_is_known(bytes))
    read_binary(walk, bytes);
  else if (text_has(walk->file, "(?i)\\.ptx\\z") || starts_as_ptx(without_bom(bytes)))
    read_ptx(walk, without_bom(bytes));
}

static void read_file(Walk *walk) {
  NameKind kind = kind_of_name(walk->file);
  if (kind == NAME_SOURCE)
    read_source(walk);
  else if (kind == NAME_PACKED)
    add_gap(walk, GAP_UNTESTED, "it is packed; unpack it, and scan what it holds");
  else if (kind == NAME_IR)
    add_gap(walk, GAP_UNTESTED, "it has GPU code, but no PTX; scan its source");
  else
    read_by_content(walk);
}

static void read_recording(Walk *walk) {
  GError *cause = NULL;
  g_autoptr(Recording) recording = recording_open(walk->file, &cause);
  if (!recording) {
    add_failure(walk, cause);
    return;
  }
  g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
  unsigned without = 0;
  for (guint i = 0; i < recording->kernels->len; i++) {
    const RecordedKernel *kernel = recording->kernels->pdata[i];
    without += !kernel->ptx;
    if (!kernel->ptx || !g_hash_table_add(taken, kernel->ptx))
      continue;
    g_autoptr(GBytes) object = recording_object(recording, kernel->ptx);
    g_autofree char *ptx = ptx_text(object);
    g_autoptr(GBytes) code = recording_object(recording, kernel->code);
    take_ptx(walk, ptx, true, binary_built_by(slice_of(code)));
  }
  if (without || !recording->kernels->len)
    add_gap(walk, GAP_UNTESTED, "%u of its %u kernels were recorded with PTX",
            recording->kernels->len - without, recording->kernels->len);
}

// Folders

static void read_path(Walk *walk, const char *path);

static void read_folder(Walk *walk, const char *path) {
  GError *cause = NULL;
  g_autoptr(GDir) folder = g_dir_open(path, 0, &cause);
  if (!folder) {
    add_failure(walk, cause);
    return;
  }
  g_autoptr(GPtrArray) paths = words_new();
  for (const char *name; (name = g_dir_read_name(folder));)
    g_ptr_array_add(paths, g_build_filename(path, name, NULL));
  g_ptr_array_sort(paths, words_compare);
  for (guint i = 0; i < paths->len; i++) {
    g_autofree char *its_ptx = file_beside(paths->pdata[i], ".cubin", ".ptx");
    if (!its_ptx)
      read_path(walk, paths->pdata[i]);
  }
}

// A link may be all that says what a file is, as when k.cu leads to one that is named by its hash.
static char *identity_of(const char *path, const struct stat *about) {
  return g_strdup_printf("%ju %ju %u", about->st_dev, about->st_ino, kind_of_name(path));
}

static void read_path(Walk *walk, const char *path) {
  if (walk->error || process_interrupted())
    return;
  walk->file = path;
  struct stat about;
  if (stat(path, &about) != 0) {
    bool leads_nowhere = errno == ENOENT || errno == ELOOP;
    add_gap(walk, leads_nowhere ? GAP_NO_CODE : GAP_BAD, "%s", g_strerror(errno));
    return;
  }
  g_autofree char *key = identity_of(path, &about);
  void *modules = NULL;
  if (g_hash_table_lookup_extended(walk->seen, key, NULL, &modules)) {
    walk->modules += modules != NULL;
    return;
  }
  g_hash_table_insert(walk->seen, g_strdup(key), NULL);
  unsigned before = walk->modules;
  bool named = g_hash_table_contains(walk->named, key);
  bool is_folder = S_ISDIR(about.st_mode);
  if (S_ISREG(about.st_mode))
    read_file(walk);
  else if (is_folder && recording_is_at(path))
    read_recording(walk);
  else if (is_folder)
    read_folder(walk, path);
  else if (named)
    add_gap(walk, GAP_UNTESTED, "it is a pipe or a device; save what it gives as a file");
  walk->file = path;
  if (named && text_has(path, "(?i)\\.(cuh|h|hpp)\\z") && walk->modules == before)
    add_gap(walk, GAP_UNTESTED, "it is a header; scan a source that includes it");
  if (walk->modules == before && named)
    add_gap(walk, GAP_UNTESTED, "it holds no PTX of any kernel or function");
  else if (walk->modules == before && !is_folder)
    add_gap(walk, GAP_NO_CODE, "it holds no PTX");
  g_hash_table_insert(walk->seen, g_strdup(key), GUINT_TO_POINTER(walk->modules - before));
  Gap *gap = gap_of_file(walk);
  if (gap)
    gap->in_part = walk->modules > before;
}

GPtrArray *files_read(char *const *paths, const FilesReader *reader, GError **error) {
  g_autoptr(GHashTable) named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (char *const *path = paths; *path; path++) {
    struct stat about;
    if (stat(*path, &about) != 0) {
      wd_fail(error, WD_ERROR_INPUT, "%s: %s", *path, g_strerror(errno));
      return NULL;
    }
    g_hash_table_add(named, identity_of(*path, &about));
  }
  g_autoptr(GPtrArray) gaps = g_ptr_array_new_with_free_func(free_gap);
  g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  Walk walk = {reader, gaps, .seen = seen, .named = named};
  for (; *paths; paths++)
    read_path(&walk, *paths);
  if (!walk.error && process_interrupted())
    wd_fail(&walk.error, WD_ERROR_INTERRUPTED, "interrupted");
  if (!walk.error)
    return g_steal_pointer(&gaps);
  g_propagate_error(error, walk.error);
  return NULL;
}
