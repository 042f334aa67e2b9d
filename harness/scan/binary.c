// Searches a binary file for fat binaries, and between those for cubins and PTX as plain text.
#include "harness/scan/binary.h"
#include "harness/base/process.h"
#include "harness/base/text.h"
#include "harness/record/fatbin.h"
#include "ptx/module.h"
#include "ptx/token.h"
#include <ar.h>
#include <elf.h>

// The magic number, the format's version and the size of the header.
static const char FAT_START[] = FAT_MAGIC "\x01\x00\x10\x00";
enum { MOST_CUBIN_BYTES = 1 << 30, HEAD_BYTES = 4096 };

typedef struct {
  BinaryTaker *take;
  void *data;
  BinaryTally tally;
} Finder;

static bool starts_with(Slice bytes, const char *prefix) {
  return bytes.size >= strlen(prefix) && memcmp(bytes.data, prefix, strlen(prefix)) == 0;
}

static Slice from(Slice bytes, const char *start) {
  return (Slice){start, bytes.size - (size_t)(start - bytes.data)};
}

bool binary_is_known(Slice file) {
  return starts_with(file, ELFMAG) || starts_with(file, ARMAG) || starts_with(file, FAT_MAGIC) ||
         starts_with(file, "MZ\x90");
}

static bool read_header(Slice file, Elf64_Ehdr *header) {
  if (file.size < sizeof *header || !starts_with(file, ELFMAG))
    return false;
  memcpy(header, file.data, sizeof *header);
  return header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_ident[EI_DATA] == ELFDATA2LSB;
}

static bool is_cubin(Slice file) {
  Elf64_Ehdr header;
  return read_header(file, &header) && header.e_machine == EM_CUDA;
}

static bool ends_within_member(Slice archive) {
  size_t at = SARMAG;
  while (at + sizeof(struct ar_hdr) <= archive.size) {
    const struct ar_hdr *member = (const struct ar_hdr *)(archive.data + at);
    g_autofree char *digits = g_strndup(member->ar_size, sizeof member->ar_size);
    guint64 size = g_ascii_strtoull(digits, NULL, 10);
    at += sizeof *member;
    if (size > archive.size - at)
      return true;
    at += size + size % 2;
  }
  return at < archive.size;
}

// The table of sections comes last, so it is the first thing that an ELF file loses.
static bool is_cut_short(Slice file) {
  if (starts_with(file, ARMAG))
    return ends_within_member(file);
  Elf64_Ehdr header;
  if (!read_header(file, &header))
    return false;
  size_t table_size = (size_t)header.e_shnum * header.e_shentsize;
  return header.e_shoff > file.size || table_size > file.size - header.e_shoff;
}

// Older cubins have 128 for 12.8 in the place of ELF's version. Newer ones have a note.
BuiltBy binary_built_by(Slice cubin) {
  BuiltBy built_by = {0};
  Elf64_Ehdr header;
  if (!read_header(cubin, &header) || header.e_machine != EM_CUDA)
    return built_by;
  if (header.e_version > EV_CURRENT)
    g_snprintf(built_by.release, sizeof built_by.release, "%u.%u", header.e_version / 10,
               header.e_version % 10);
  Slice note = cubin_section(cubin, ".note.nv.tkinfo");
  g_autoptr(GString) words = g_string_new(NULL);
  for (size_t i = 0; i < note.size; i++)
    g_string_append_c(words, g_ascii_isprint(note.data[i]) ? note.data[i] : ' ');
  g_autofree char *release = text_find(words->str, "release (\\d+\\.\\d+)");
  if (release)
    g_strlcpy(built_by.release, release, sizeof built_by.release);
  // A linked cubin has a note for each part.
  g_auto(GStrv) parts = text_find_all(words->str, " (ptxas) ");
  g_auto(GStrv) at_level_0 = text_find_all(words->str, " (-O 0) ");
  built_by.unoptimised = *parts && g_strv_length(at_level_0) == g_strv_length(parts);
  return built_by;
}

static void take_ptx(Finder *finder, const char *ptx, BuiltBy built_by) {
  finder->take(ptx, built_by, finder->data);
  finder->tally.with_ptx++;
}

// One with line information holds its PTX.
static void read_cubin(Finder *finder, Slice cubin) {
  bool has_code = false, has_ptx = false;
  const char *name;
  Slice content;
  size_t sections = 0;
  BuiltBy built_by = binary_built_by(cubin);
  for (; cubin_read_section(cubin, sections, &name, &content); sections++) {
    has_code |= g_str_has_prefix(name, ".text.");
    g_autofree char *ptx = cubin_section_ptx(name, content);
    if (ptx)
      take_ptx(finder, ptx, built_by);
    has_ptx |= ptx != NULL;
  }
  finder->tally.machine_only += has_code && !has_ptx;
  finder->tally.unreadable += sections == 0;
}

static char *unpack(Finder *finder, const FatPart *part, size_t limit, size_t *size) {
  char *content = NULL;
  if (fatbin_unpacked_size(part) <= limit)
    content = fatbin_unpack(part, size);
  finder->tally.unreadable += !content;
  return content;
}

// As its first cubin says.
static BuiltBy fat_built_by(Slice fat) {
  FatPart part = {0};
  while (fatbin_next(fat, &part)) {
    if (part.entry.kind != FAT_CUBIN || fatbin_unpacked_size(&part) > MOST_CUBIN_BYTES)
      continue;
    size_t size = 0;
    g_autofree char *code = fatbin_unpack(&part, &size);
    if (code)
      return binary_built_by((Slice){code, size});
  }
  return (BuiltBy){0};
}

// Front ends write other PTX for each architecture, so all of it is read, and so is each cubin that
// none of it stands for.
static void read_fat(Finder *finder, Slice fat) {
  BuiltBy built_by = {0};
  bool has_ptx = false, has_cubin = false;
  FatPart part = {0};
  while (fatbin_next(fat, &part)) {
    size_t size = 0;
    g_autofree char *content = NULL;
    if (part.entry.kind == FAT_PTX) {
      if (!has_ptx)
        built_by = fat_built_by(fat);
      has_ptx = true;
      content = unpack(finder, &part, PTX_MAX_BYTES, &size);
      if (content)
        take_ptx(finder, content, built_by);
    } else if (part.entry.kind == FAT_CUBIN && !fatbin_ptx_of(fat, &part).payload) {
      has_cubin = true;
      content = unpack(finder, &part, MOST_CUBIN_BYTES, &size);
      if (content)
        read_cubin(finder, (Slice){content, size});
    }
  }
  if (!part.payload)
    finder->tally.unreadable += fat.size > FAT_HEADER_BYTES;
  else if (part.payload + part.entry.size != fat.data + fat.size)
    finder->tally.unreadable++;
  else if (!has_ptx && !has_cubin) // It holds the IR for link-time optimisation.
    finder->tally.machine_only++;
}

// Whether a version and a target come first. If comments fill the head, the parser must decide.
static bool is_start_of_ptx(Slice bytes) {
  size_t length = strnlen(bytes.data, MIN(bytes.size, HEAD_BYTES));
  g_autofree char *head = g_strndup(bytes.data, length);
  PtxToken token = ptx_token_first(head);
  if (!ptx_token_is(token, ".version"))
    return false;
  token = ptx_token_next(token);
  if (token.kind != PTX_TOKEN_NUMBER)
    return false;
  token = ptx_token_next(token);
  if (ptx_token_is(token, ".target")) {
    token = ptx_token_next(token);
    if (g_str_has_prefix(token.start, "sm_"))
      return true;
  }
  return length == HEAD_BYTES && !*token.end;
}

// Programs that use the driver's API often hold their PTX as a string.
static void read_texts(Finder *finder, Slice bytes) {
  for (const char *start; (start = memmem(bytes.data, bytes.size, ".version", 8));) {
    bytes = from(bytes, start);
    size_t length = 1;
    if (is_start_of_ptx(bytes)) {
      length = strnlen(start, bytes.size);
      g_autofree char *ptx = g_strndup(start, MIN(length, PTX_MAX_BYTES + 1));
      take_ptx(finder, ptx, (BuiltBy){0});
    }
    bytes = from(bytes, start + length);
  }
}

// They may also hold a cubin as an array, and an archive may have one as a member.
static void read_bare_cubins(Finder *finder, Slice bytes) {
  for (const char *start; (start = memmem(bytes.data, bytes.size, ELFMAG, SELFMAG));) {
    bytes = from(bytes, start);
    size_t length = SELFMAG;
    if (is_cubin(bytes)) {
      length = CLAMP(cubin_size(start), SELFMAG, bytes.size);
      read_cubin(finder, bytes);
    }
    bytes = from(bytes, start + length);
  }
}

static void read_outside_fat(Finder *finder, Slice bytes) {
  read_texts(finder, bytes);
  read_bare_cubins(finder, bytes);
}

// A program that writes fat binaries has their start as a constant, with no part after it.
static bool has_first_part(Slice fat) {
  size_t at = FAT_HEADER_BYTES + offsetof(FatEntry, version);
  return fat.size > at && starts_with(from(fat, fat.data + at), "\x01\x01");
}

BinaryTally binary_find_ptx(Slice file, BinaryTaker *take, void *data) {
  Finder finder = {take, data, {0}};
  if (is_cubin(file)) {
    read_cubin(&finder, file);
    return finder.tally;
  }
  finder.tally.unreadable += is_cut_short(file);
  const char *first = file.data;
  while (!process_interrupted()) {
    const char *start = memmem(file.data, file.size, FAT_START, sizeof FAT_START - 1);
    if (!start) {
      read_outside_fat(&finder, file);
      break;
    }
    read_outside_fat(&finder, (Slice){file.data, (size_t)(start - file.data)});
    file = from(file, start);
    size_t size = 0;
    if (file.size >= FAT_HEADER_BYTES)
      size = fatbin_size(start);
    if (size < FAT_HEADER_BYTES || size > file.size) {
      finder.tally.unreadable += start == first || has_first_part(file);
      size = FAT_MAGIC_BYTES;
    } else {
      read_fat(&finder, (Slice){start, size});
    }
    file = from(file, start + size);
  }
  return finder.tally;
}
