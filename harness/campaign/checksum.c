// Sums up the files of a compiler. The dynamic loader says which they are: a rebuild of LLVM with
// shared libraries may leave clang itself as it was.
#include "harness/campaign/checksum.h"
#include "harness/base/error.h"
#include "harness/base/process.h"
#include "harness/base/text.h"
#include <elf.h>
#include <stdlib.h>

enum { START_SECONDS = 60, SIGNAL_STATUS_BASE = 128 };

// The shell and the C library are no part of a compiler.
static const char SYSTEM_FILE[] = "\\A(?:/usr)?/(?:s?bin|lib|lib64|lib/x86_64-linux-gnu)/[^/]+\\z";

// GLib's checksums would take seconds on a set of compilers.
static guint64 sum_bytes(const char *data, size_t size) {
  guint64 sum = size;
  for (size_t at = 0; at < size; at += sizeof sum) {
    guint64 word = 0;
    if (size - at >= sizeof word)
      memcpy(&word, data + at, sizeof word);
    else
      memcpy(&word, data + at, size - at);
    sum = (sum ^ word) * 0x9e3779b97f4a7c15;
    sum ^= sum >> 32;
  }
  return sum;
}

// Finds the notes that hold an ELF file's build id, which is the linker's own checksum of it.
static bool find_build_id(const char *data, size_t size, Elf64_Phdr *notes) {
  static const char mark[] = {NT_GNU_BUILD_ID, 0, 0, 0, 'G', 'N', 'U', 0};
  Elf64_Ehdr header;
  if (size < sizeof header || memcmp(data, ELFMAG, SELFMAG) != 0)
    return false;
  memcpy(&header, data, sizeof header);
  if (header.e_phoff > size || header.e_phnum * sizeof *notes > size - header.e_phoff)
    return false;
  for (size_t i = 0; i < header.e_phnum; i++) {
    memcpy(notes, data + header.e_phoff + i * sizeof *notes, sizeof *notes);
    if (notes->p_type != PT_NOTE || notes->p_offset > size ||
        notes->p_filesz > size - notes->p_offset)
      continue;
    if (memmem(data + notes->p_offset, notes->p_filesz, mark, sizeof mark))
      return true;
  }
  return false;
}

static guint64 sum_file(const char *path) {
  g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
  if (!file)
    return 0;
  const char *data = g_mapped_file_get_contents(file);
  size_t size = g_mapped_file_get_length(file);
  Elf64_Phdr notes;
  if (find_build_id(data, size, &notes))
    return sum_bytes(data + notes.p_offset, notes.p_filesz);
  return sum_bytes(data, size);
}

// The real path of a file or of a program on PATH. NULL if it is the system's, or is not there.
static char *own_file(const char *name) {
  g_autofree char *path = strchr(name, '/') ? g_strdup(name) : g_find_program_in_path(name);
  g_autofree char *real = path ? realpath(path, NULL) : NULL;
  if (!real || text_has(real, SYSTEM_FILE))
    return NULL;
  return g_steal_pointer(&real);
}

// `trace` is what the loader says under LD_DEBUG=files. Libraries outside the program's tree are
// left out, since they vary with the environment.
static void add_program(const char *name, const char *trace, GHashTable *files) {
  g_autofree char *program = own_file(name);
  if (!program)
    return;
  g_hash_table_add(files, g_strdup(program));
  g_autofree char *tree = text_replace(program, "[^/]*/[^/]*\\z", "");
  g_auto(GStrv) libraries = text_find_all(trace, "\\tcalling init: (.+)");
  for (char **library = libraries; *library; library++) {
    g_autofree char *real = own_file(*library);
    if (real && g_str_has_prefix(real, tree))
      g_hash_table_add(files, g_steal_pointer(&real));
  }
}

static bool add_loaded_files(const Toolchain *tool, GHashTable *files, GError **error) {
  const ProcessSpec spec = {(const char *[]){tool->path, "--version", NULL},
                            (const char *[]){"LD_DEBUG=files", NULL}, .timeout = START_SECONDS};
  g_autoptr(ProcessResult) traced = process_run(&spec, error);
  if (!traced)
    return false;
  // Part of a trace would give another sum. A shell reports a child's signal as such a status.
  if (traced->end != PROCESS_EXITED || traced->code > SIGNAL_STATUS_BASE)
    return wd_fail(error, WD_ERROR_MACHINE, "%s was killed as it started; try again", tool->name);
  g_auto(GStrv) programs = text_find_all(traced->err, "\\tinitialize program: (.+)");
  for (char **program = programs; *program; program++)
    add_program(*program, traced->err, files);
  return true;
}

static bool add_sum(const Toolchain *tool, GPtrArray *sums, GError **error) {
  g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  char *real = realpath(tool->path, NULL);
  if (real)
    g_hash_table_add(files, real);
  if (!toolchain_is(tool, TRAIT_LIBRARY) && !add_loaded_files(tool, files, error))
    return false;
  guint64 sum = 0;
  GHashTableIter each;
  g_hash_table_iter_init(&each, files);
  for (void *path; g_hash_table_iter_next(&each, &path, NULL);)
    sum += sum_file(path);
  text_add(sums, "%s %016" G_GINT64_MODIFIER "x", tool->name, sum);
  return true;
}

GStrv checksum_toolchains(const GPtrArray *tools, GError **error) {
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  g_autoptr(GPtrArray) sums = words_new();
  for (guint i = 0; i < tools->len; i++) {
    Toolchain *tool = tools->pdata[i];
    if (!g_hash_table_add(seen, tool) || toolchain_is(tool, TRAIT_JIT))
      continue;
    if (!add_sum(tool, sums, error))
      return NULL;
  }
  g_ptr_array_sort(sums, words_compare);
  return g_strdupv((char **)words_get(sums));
}

char *checksum_find_changed(char *const *before, char *const *now) {
  for (; *before; before++) {
    size_t length = strcspn(*before, " ");
    for (char *const *entry = now; *entry; entry++)
      if (strncmp(*entry, *before, length + 1) == 0 && !g_str_equal(*entry, *before))
        return g_strndup(*before, length);
  }
  return NULL;
}
