// Remembers the code behind each module and library, and chooses among a fat binary's parts.
//
// A framework loads thousands of fat binaries and launches from few. So code is only looked at when
// one of its kernels is launched, and is not copied if it is part of a loaded file.
#include "harness/record/fatbin.h"
#include "harness/record/recorder/recorder.h"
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

static const char WRAPPER_MAGIC[] = "\xb1\x43\x62\x46";

typedef struct {
  uint32_t magic, version;
  const char *image;
} FatWrapper;

static bool runs_on(const FatEntry *entry, unsigned arch) {
  if (entry->flags & FAT_ONE_ARCH_ONLY)
    return entry->arch == arch;
  if (entry->kind == FAT_CUBIN && entry->arch / 10 != arch / 10)
    return false;
  return entry->arch <= arch;
}

// The newest entry of this kind that runs on the architecture.
static FatPart find_part(Slice fat, unsigned kind, unsigned arch) {
  FatPart best = {0};
  for (FatPart part = {0}; fatbin_next(fat, &part);) {
    bool better = part.entry.arch > best.entry.arch || part.entry.flags & FAT_ONE_ARCH_ONLY;
    if (part.entry.kind == kind && runs_on(&part.entry, arch) && better)
      best = part;
  }
  return best;
}

static void choose_from_fat(Slice fat, unsigned arch) {
  CodeChoice *choice = &chosen.choice;
  FatPart cubin = find_part(fat, FAT_CUBIN, arch);
  size_t size = 0;
  if (!cubin.payload) {
    FatPart ptx = find_part(fat, FAT_PTX, arch);
    chosen.image = fatbin_unpack(&ptx, &size);
    choice->is_ptx = true;
    if (chosen.image)
      choice->image = (Slice){chosen.image, strlen(chosen.image)};
    return;
  }
  chosen.image = fatbin_unpack(&cubin, &size);
  if (chosen.image)
    choice->image = (Slice){chosen.image, size};
  FatPart ptx = fatbin_ptx_of(fat, &cubin);
  chosen.ptx = fatbin_unpack(&ptx, &size);
  choice->ptx = chosen.ptx;
}

const CodeChoice *code_choose(Code *code, unsigned arch) {
  if (chosen.code == code && chosen.arch == arch)
    return &chosen.choice;
  free(chosen.image);
  free(chosen.ptx);
  memset(&chosen, 0, sizeof chosen);
  chosen.code = code;
  chosen.arch = arch;
  CodeChoice *choice = &chosen.choice;
  if (fatbin_has_magic(code->image.data)) {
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
  if (!fatbin_has_magic(image))
    return strlen(image);
  return fatbin_size(image);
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
  if (strncmp(image, WRAPPER_MAGIC, FAT_MAGIC_BYTES) == 0)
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
