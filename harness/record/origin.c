// Reads a kernel's origin from its cubin's notes and line table, or else from its PTX.
#include "harness/record/origin.h"
#include "harness/base/scratch.h"
#include "harness/base/text.h"
#include "harness/record/cubin.h"
#include "ptx/inspect.h"
#include <elf.h>

// Reading past the end gives zeros.
typedef struct {
  Slice bytes;
  size_t at;
} Cursor;

static guint64 take_fixed(Cursor *cursor, int size) {
  guint64 value = 0;
  for (int i = 0; i < size; i++, cursor->at++)
    if (cursor->at < cursor->bytes.size)
      value |= (guint64)(guint8)cursor->bytes.data[cursor->at] << 8 * i;
  return value;
}

// DWARF 2, section 7.6.
static guint64 take_leb128(Cursor *cursor, bool is_signed) {
  guint64 value = 0;
  for (int shift = 0; shift < 57; shift += 7) {
    guint64 byte = take_fixed(cursor, 1);
    value |= (byte & 0x7f) << shift;
    if (byte & 0x80)
      continue;
    if (is_signed && byte & 0x40)
      value -= 1ULL << (shift + 7);
    break;
  }
  return value;
}

static char *take_text(Cursor *cursor) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (char letter; (letter = (char)take_fixed(cursor, 1));)
    g_string_append_c(text, letter);
  return g_utf8_make_valid(text->str, -1);
}

// The line table. DWARF 2, section 6.2.

enum { LINE_COPY = 1, LINE_ADVANCE_PC, LINE_ADVANCE_LINE, LINE_SET_FILE, LINE_SET_COLUMN };

// Where the kernel's rows start: just after the address that a relocation gives it. Or 0.
static size_t find_rows(Slice cubin, const char *kernel) {
  Cursor symbols = {cubin_section(cubin, ".symtab"), 0};
  Cursor names = {cubin_section(cubin, ".strtab"), 0};
  Cursor relocations = {cubin_section(cubin, ".rela.debug_line"), 0};
  size_t step = sizeof(Elf64_Rela);
  if (!relocations.bytes.data) {
    relocations.bytes = cubin_section(cubin, ".rel.debug_line");
    step = sizeof(Elf64_Rel);
  }
  for (size_t at = 0; at < relocations.bytes.size; at += step) {
    relocations.at = at;
    guint64 offset = take_fixed(&relocations, 8), info = take_fixed(&relocations, 8);
    symbols.at = ELF64_R_SYM(info) * sizeof(Elf64_Sym);
    names.at = take_fixed(&symbols, 4);
    g_autofree char *name = take_text(&names);
    if (g_str_equal(name, kernel))
      return offset + sizeof(guint64);
  }
  return 0;
}

// `table` is at the list of folders.
static char *find_file(Cursor *table, guint64 wanted) {
  g_autoptr(GPtrArray) folders = words_new();
  for (bool more = true; more;) {
    char *folder = take_text(table);
    g_ptr_array_add(folders, folder);
    more = *folder != '\0';
  }
  for (guint64 number = 1;; number++) {
    g_autofree char *name = take_text(table);
    guint64 folder = take_leb128(table, false);
    take_leb128(table, false);
    take_leb128(table, false);
    if (!*name)
      return NULL;
    if (number != wanted)
      continue;
    if (folder == 0 || folder > folders->len || g_path_is_absolute(name))
      return g_steal_pointer(&name);
    return g_build_filename(folders->pdata[folder - 1], name, NULL);
  }
}

static void read_line_table(Slice cubin, const char *kernel, Origin *origin) {
  Cursor table = {cubin_section(cubin, ".debug_line"), 0};
  Cursor rows = {table.bytes, find_rows(cubin, kernel)};
  if (!rows.at || rows.at > table.bytes.size)
    return;
  for (size_t next = 0; next < rows.at;) { // A linked cubin has a table for each part.
    table.at = next;
    next += sizeof(guint32) + take_fixed(&table, 4);
  }
  table.at += 8; // The version, the header's length, and two bytes about addresses.
  gint8 line_base = (gint8)take_fixed(&table, 1);
  guint64 line_range = take_fixed(&table, 1), special = take_fixed(&table, 1);
  if (!line_range || !special)
    return;
  table.at += special - 1;
  guint64 file = 1, line = 1;
  for (guint64 code; (code = take_fixed(&rows, 1)) != LINE_COPY;) {
    if (code >= special) {
      line += (guint64)line_base + (code - special) % line_range;
      break;
    }
    if (code == LINE_ADVANCE_LINE)
      line += take_leb128(&rows, true);
    else if (code == LINE_SET_FILE)
      file = take_leb128(&rows, false);
    else if (code == LINE_ADVANCE_PC || code == LINE_SET_COLUMN)
      take_leb128(&rows, false);
    else
      return;
  }
  origin->file = find_file(&table, file);
  origin->line = (guint)line;
}

// The other sources

static void read_tool_note(Slice cubin, Origin *origin) {
  Cursor note = {cubin_section(cubin, ".note.nv.tkinfo"), 0};
  while (note.at < note.bytes.size && !origin->ptxas_options) {
    g_autofree char *text = take_text(&note);
    if (!origin->ptxas_version)
      origin->ptxas_version = text_find(text, "release (\\d+\\.\\d+)");
    if (strstr(text, "-arch "))
      origin->ptxas_options = g_steal_pointer(&text);
  }
}

static void read_first_location(const char *ptx, const char *kernel, Origin *origin) {
  g_autofree char *head = g_strdup_printf(".entry %s(", kernel);
  const char *start = strstr(ptx, head);
  g_autofree char *location = start ? text_find(start, "^\\s*\\.loc\\s+(\\d+\\s+\\d+)") : NULL;
  if (!location)
    return;
  char *rest = NULL;
  guint64 wanted = g_ascii_strtoull(location, &rest, 10);
  origin->line = (guint)g_ascii_strtoull(rest, NULL, 10);
  g_auto(GStrv) files = text_find_all(ptx, "^\\s*\\.file\\s+(\\d+\\s+\".*?\")");
  for (char **file = files; *file && !origin->file; file++)
    if (g_ascii_strtoull(*file, NULL, 10) == wanted)
      origin->file = text_find(*file, "\"(.*)\"");
}

// The words are a count of files, the name and the text of each, and the options.
static void read_nvrtc_call(char **words, Origin *origin) {
  guint length = g_strv_length(words);
  guint64 files = 0;
  if (length < 3 || !g_ascii_string_to_unsigned(words[0], 10, 1, (length - 1) / 2, &files, NULL))
    return;
  origin->maker = MAKER_NVRTC;
  origin->source = g_utf8_make_valid(words[2], -1);
  origin->options = g_strdupv(words + 1 + 2 * files);
  origin->headers = g_new0(char *, 2 * files);
  for (guint64 i = 0; i < 2 * (files - 1); i++)
    origin->headers[i] = g_strdup(words[3 + i]);
}

// The words are a folder, the program and its arguments.
static void read_ptxas_call(char **words, Origin *origin) {
  if (g_strv_length(words) < 2 || !g_path_is_absolute(words[0]))
    return;
  g_autofree char *options = g_strjoinv(" ", words + 2);
  g_free(origin->ptxas_options);
  origin->ptxas_options = g_utf8_make_valid(options, -1);
  origin->ptxas_path = g_strdup(words[1]);
}

static Maker guess_maker(const char *ptx, const Origin *origin) {
  if (origin->file && g_str_has_suffix(origin->file, ".py"))
    return MAKER_TRITON;
  if (origin->file)
    return MAKER_NVCC;
  if (text_has(ptx, "\\.entry \\w*(?:fusion|wrapped_)\\w*\\("))
    return MAKER_XLA;
  if (strstr(ptx, "Cuda compilation tools") || strstr(ptx, ".entry _Z"))
    return MAKER_NVCC;
  return MAKER_UNKNOWN;
}

Origin *origin_find(const Recording *recording, const RecordedKernel *kernel) {
  Origin *origin = g_new0(Origin, 1);
  Image image = recording_image(recording, kernel);
  g_autoptr(GBytes) code = image.code, kept = recording_object(recording, kernel->ptx);
  g_autofree char *raw = ptx_text(kept);
  g_autofree char *ptx = g_utf8_make_valid(raw, -1);
  origin->jit = image.kind == IMAGE_PTX;
  origin->front_version = text_find(ptx, "Cuda compilation tools, release (\\d+\\.\\d+)");
  Slice cubin = {g_bytes_get_data(code, NULL), g_bytes_get_size(code)};
  g_autofree char *inside = cubin_ptx(cubin, kernel->name);
  origin->ptx_is_source = origin->jit || kernel->source || inside;
  read_tool_note(cubin, origin);
  read_line_table(cubin, kernel->name, origin);
  if (!origin->file)
    read_first_location(ptx, kernel->name, origin);
  origin->maker = guess_maker(ptx, origin);
  if (kernel->source) {
    g_auto(GStrv) words = recording_words(recording, kernel->source);
    read_nvrtc_call(words, origin);
    read_ptxas_call(words, origin);
  }
  return origin;
}

char *origin_short_file(const Origin *origin) {
  // What a framework generates into its cache is gone after the run.
  if (!origin->file || text_has(origin->file, "/cache-\\d+/"))
    return NULL;
  // A sandbox's layer mirrors the real paths, and a program is built in a folder of its own.
  g_autofree char *here = g_get_current_dir();
  g_autofree char *prefix = g_strconcat(here, "/", NULL);
  const char *inside = strstr(origin->file, prefix);
  if (inside && !g_str_equal(here, "/"))
    return g_strdup(inside + strlen(prefix));
  g_autoptr(GString) plain = g_string_new(origin->file);
  scratch_hide_paths(plain);
  return text_replace(plain->str, "\\A\\./(?:source-folder(?:-\\d+)?/)?", "");
}

void origin_free(Origin *origin) {
  if (!origin)
    return;
  g_free(origin->front_version);
  g_free(origin->ptxas_version);
  g_free(origin->ptxas_options);
  g_free(origin->ptxas_path);
  g_free(origin->file);
  g_free(origin->source);
  g_strfreev(origin->headers);
  g_strfreev(origin->options);
  g_free(origin);
}
