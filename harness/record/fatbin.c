// The parts of a fat binary.
#include "harness/record/fatbin.h"
#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  uint32_t magic;
  uint16_t version, header_size;
  uint64_t size;
} FatHeader;

bool fatbin_has_magic(const char *image) { return strncmp(image, FAT_MAGIC, FAT_MAGIC_BYTES) == 0; }

size_t fatbin_size(const char *image) {
  FatHeader header;
  memcpy(&header, image, sizeof header);
  return header.header_size + header.size;
}

bool fatbin_next(Slice fat, FatPart *part) {
  FatHeader header;
  FatEntry entry;
  if (fat.size < sizeof header)
    return false;
  memcpy(&header, fat.data, sizeof header);
  size_t at = header.header_size;
  if (part->payload)
    at = (size_t)(part->payload - fat.data) + part->entry.size;
  if (at + sizeof entry > fat.size)
    return false;
  memcpy(&entry, fat.data + at, sizeof entry);
  size_t left = fat.size - at;
  if (entry.header_size < sizeof entry || entry.header_size > left ||
      entry.size > left - entry.header_size)
    return false;
  *part = (FatPart){entry, fat.data + at + entry.header_size};
  return true;
}

FatPart fatbin_ptx_of(Slice fat, const FatPart *cubin) {
  for (FatPart part = {0}; fatbin_next(fat, &part);) {
    bool same_kind = !((part.entry.flags ^ cubin->entry.flags) & FAT_ONE_ARCH_ONLY);
    if (part.entry.kind == FAT_PTX && part.entry.arch == cubin->entry.arch && same_kind)
      return part;
  }
  return (FatPart){0};
}

static void *find_function(const char *library, const char *name) {
  void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
  if (!handle)
    return NULL;
  return dlsym(handle, name);
}

static bool decompress(const FatPart *part, char *to) {
  const FatEntry *entry = &part->entry;
  if (entry->packed_size > entry->size)
    return false;
  if (entry->flags & FAT_ZSTD) {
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

static bool is_packed(const FatPart *part) { return part->entry.flags & (FAT_LZ4 | FAT_ZSTD); }

size_t fatbin_unpacked_size(const FatPart *part) {
  if (is_packed(part))
    return part->entry.unpacked_size;
  return part->entry.size;
}

char *fatbin_unpack(const FatPart *part, size_t *size) {
  *size = fatbin_unpacked_size(part);
  if (!part->payload || *size > INT_MAX)
    return NULL;
  char *bytes = calloc(*size + 1, 1);
  if (!bytes)
    return NULL;
  if (!is_packed(part))
    return memcpy(bytes, part->payload, *size);
  if (decompress(part, bytes))
    return bytes;
  free(bytes);
  return NULL;
}
