// Takes fat binaries apart. One holds a source file's cubins and PTX, for several architectures.
// No call reads outside the Slice that it is given, so a damaged one only seems to end early.
#pragma once

#include "harness/record/cubin.h"
#include <stdint.h>

#define FAT_MAGIC "\x50\xed\x55\xba"
enum { FAT_MAGIC_BYTES = 4, FAT_HEADER_BYTES = 16 };
enum { FAT_PTX = 1, FAT_CUBIN = 2 };
enum { FAT_LZ4 = 0x2000, FAT_ZSTD = 0x8000, FAT_ONE_ARCH_ONLY = 0x100000 };

typedef struct {
  uint16_t kind, version;
  uint32_t header_size;
  uint64_t size;
  uint32_t packed_size, options_at, code_version, arch, name_at, name_size;
  uint64_t flags, unused, unpacked_size;
} FatEntry;

typedef struct {
  FatEntry entry;
  const char *payload; // NULL if there is no such part.
} FatPart;

bool fatbin_has_magic(const char *image);
// The size that its header gives. `image` must have FAT_HEADER_BYTES.
size_t fatbin_size(const char *image);
// Moves to the next part, or from a part of all zeros to the first. False past the last.
bool fatbin_next(Slice fat, FatPart *part);
// The PTX for the architecture of this cubin. Any other is not what the cubin was made from.
FatPart fatbin_ptx_of(Slice fat, const FatPart *cubin);
size_t fatbin_unpacked_size(const FatPart *part);
// A copy of its content with a NUL after the end, to be freed with free(). NULL if it is damaged,
// or is compressed and this machine lacks libzstd or liblz4.
char *fatbin_unpack(const FatPart *part, size_t *size);
