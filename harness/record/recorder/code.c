// Remembers the code behind each module and library, and takes fat binaries apart.
//
// A framework loads thousands of fat binaries and launches from few. So code is only looked at when
// one of its kernels is launched, and is not copied if it is part of a loaded file.
#include "harness/record/recorder/recorder.h"
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

struct Code {
  Slice image;
  char *copy; // What `image` points into, if the program may free the original.
};

static Table codes;

// The choice that was made last, with the memory that it owns.
static struct {
  const Code *code;
  unsigned arch;
  CodeChoice choice;
  char *image, *ptx;
} chosen;

// Fat binaries

static const char WRAPPER_MAGIC[] = "\xb1\x43\x62\x46", FAT_MAGIC[] = "\x50\xed\x55\xba";
enum { MAGIC_BYTES = 4, ENTRY_PTX = 1, ENTRY_CUBIN = 2 };
enum { PACKED_LZ4 = 0x2000, PACKED_ZSTD = 0x8000, ONE_ARCH_ONLY = 0x100000 };

typedef struct {
  uint32_t magic, version;
  const char *image;
} FatWrapper;

typedef struct {
  uint32_t magic;
  uint16_t version, header_size;
  uint64_t size;
} FatHeader;

typedef struct {
  uint16_t kind, version;
  uint32_t header_size;
  uint64_t size;
  uint32_t packed_size, options_at, code_version, arch, name_at, name_size;
  uint64_t flags, unused, unpacked_size;
} FatEntry;

typedef struct {
  FatEntry entry; // Its kind is 0 if there is none.
  const char *payload;
} FatPart;

static bool runs_on(const FatEntry *entry, unsigned arch) {
  if (entry->flags & ONE_ARCH_ONLY)
    return entry->arch == arch;
  if (entry->kind == ENTRY_CUBIN && entry->arch / 10 != arch / 10)
    return false;
  return entry->arch <= arch;
}

// The newest entry of this kind that runs on the architecture.
static FatPart find_part(Slice fat, unsigned kind, unsigned arch) {
  FatHeader header;
  memcpy(&header, fat.data, sizeof header);
  FatPart best = {0};
  FatEntry entry;
  for (size_t at = header.header_size; at + sizeof entry <= fat.size;
       at += entry.header_size + entry.size) {
    memcpy(&entry, fat.data + at, sizeof entry);
    size_t left = fat.size - at;
    if (entry.header_size < sizeof entry || entry.header_size > left ||
        entry.size > left - entry.header_size)
      break;
    bool better = entry.arch > best.entry.arch || entry.flags & ONE_ARCH_ONLY;
    if (entry.kind == kind && runs_on(&entry, arch) && better)
      best = (FatPart){entry, fat.data + at + entry.header_size};
  }
  return best;
}

static void *find_function(const char *library, const char *name) {
  void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
  if (!handle)
    return NULL;
  return dlsym(handle, name);
}

static bool decompress(const FatPart *part, char *to) {
  const FatEntry *entry = &part->entry;
  if (entry->packed_size > entry->size || entry->unpacked_size > INT_MAX)
    return false;
  if (entry->flags & PACKED_ZSTD) {
    size_t (*zstd)(char *, size_t, const char *, size_t) =
        find_function("libzstd.so.1", "ZSTD_decompress");
    if (!zstd)
      return false;
    return zstd(to, entry->unpacked_size, part->payload, entry->packed_size) <= INT_MAX;
  }
  int (*lz4)(const char *, char *, int, int) = find_function("liblz4.so.1", "LZ4_decompress_safe");
  if (!lz4)
    return false;
  return lz4(part->payload, to, (int)entry->packed_size, (int)entry->unpacked_size) > 0;
}

// A copy with a NUL after its end, or NULL.
static char *unpack(const FatPart *part, size_t *size) {
  if (!part->payload)
    return NULL;
  bool packed = part->entry.flags & (PACKED_LZ4 | PACKED_ZSTD);
  *size = packed ? part->entry.unpacked_size : part->entry.size;
  char *bytes = calloc(*size + 1, 1);
  if (!bytes)
    return NULL;
  if (!packed)
    return memcpy(bytes, part->payload, *size);
  if (decompress(part, bytes))
    return bytes;
  free(bytes);
  return NULL;
}

static void choose_from_fat(Slice fat, unsigned arch) {
  CodeChoice *choice = &chosen.choice;
  FatPart cubin = find_part(fat, ENTRY_CUBIN, arch);
  size_t size = 0;
  if (!cubin.payload) {
    FatPart ptx = find_part(fat, ENTRY_PTX, arch);
    chosen.image = unpack(&ptx, &size);
    choice->is_ptx = true;
    if (chosen.image)
      choice->image = (Slice){chosen.image, strlen(chosen.image)};
    return;
  }
  chosen.image = unpack(&cubin, &size);
  if (chosen.image)
    choice->image = (Slice){chosen.image, size};
  // PTX for another architecture is not what the cubin was made from.
  FatPart ptx = find_part(fat, ENTRY_PTX, cubin.entry.arch);
  bool same_kind = !((ptx.entry.flags ^ cubin.entry.flags) & ONE_ARCH_ONLY);
  if (ptx.entry.arch == cubin.entry.arch && same_kind)
    chosen.ptx = unpack(&ptx, &size);
  choice->ptx = chosen.ptx;
}

static bool is_fat(const char *image) { return strncmp(image, FAT_MAGIC, MAGIC_BYTES) == 0; }

const CodeChoice *code_choose(Code *code, unsigned arch) {
  if (chosen.code == code && chosen.arch == arch)
    return &chosen.choice;
  free(chosen.image);
  free(chosen.ptx);
  memset(&chosen, 0, sizeof chosen);
  chosen.code = code;
  chosen.arch = arch;
  CodeChoice *choice = &chosen.choice;
  if (is_fat(code->image.data)) {
    choose_from_fat(code->image, arch);
  } else {
    choice->image = code->image;
    choice->is_ptx = !cubin_has_magic(code->image.data);
  }
  choice->hash = hash_bytes(choice->image.data, choice->image.size);
  return choice;
}

// Loading

static size_t image_size(const char *image) {
  if (cubin_has_magic(image))
    return cubin_size(image);
  if (!is_fat(image))
    return strlen(image);
  FatHeader header;
  memcpy(&header, image, sizeof header);
  return header.header_size + header.size;
}

static int holds_for_good(struct dl_phdr_info *file, size_t size __attribute__((unused)),
                          void *image) {
  for (int i = 0; i < file->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &file->dlpi_phdr[i];
    uintptr_t offset = (uintptr_t)image - file->dlpi_addr - segment->p_vaddr;
    if (segment->p_type == PT_LOAD && offset < segment->p_memsz)
      return !(segment->p_flags & PF_W);
  }
  return false;
}

// Takes `copy`, which may be NULL.
static void add_code(void *handle, Slice image, char *copy) {
  Code *code = malloc(sizeof *code);
  if (code)
    *code = (Code){image, copy};
  else
    free(copy);
  table_put(&codes, (uintptr_t)handle, code);
}

void code_loaded(void *handle, const char *image) {
  if (strncmp(image, WRAPPER_MAGIC, MAGIC_BYTES) == 0)
    image = ((const FatWrapper *)image)->image;
  size_t size = image_size(image);
  if (dl_iterate_phdr(holds_for_good, (void *)image)) {
    add_code(handle, (Slice){image, size}, NULL);
    return;
  }
  char *copy = calloc(size + 1, 1);
  if (copy)
    memcpy(copy, image, size);
  add_code(handle, (Slice){copy, size}, copy);
}

void code_loaded_from_file(void *handle, const char *path) {
  size_t size = 0;
  char *copy = store_read_file(path, &size);
  if (copy && image_size(copy) < size)
    size = image_size(copy);
  add_code(handle, (Slice){copy, size}, copy);
}

void code_derived(void *handle, void *owner) {
  table_put(&codes, (uintptr_t)handle, code_find(owner));
}

// The Code stays, empty, for the handles that were derived from this one.
void code_unloaded(void *handle) {
  Code *code = code_find(handle);
  if (!code)
    return;
  free(code->copy);
  *code = (Code){0};
}

Code *code_find(void *handle) {
  Code *code = table_get(&codes, (uintptr_t)handle);
  if (!code || !code->image.data)
    return NULL;
  return code;
}
