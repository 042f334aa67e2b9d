// Reads cubins, which are ELF files. No call reads outside the bytes that it is given, so a damaged
// cubin only seems to lack things.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
  const char *data; // NULL if there is none.
  size_t size;
} Slice;

bool cubin_has_magic(const char *image);
// The size of one that the driver has accepted, which is told no size either.
size_t cubin_size(const char *image);
// The section of this name.
Slice cubin_section(Slice cubin, const char *name);
// The name and the content of a section by its number. False past the last.
bool cubin_read_section(Slice cubin, size_t index, const char **name, Slice *content);
// The PTX in a section, to be freed with free(), or NULL if it is another kind of section.
char *cubin_section_ptx(const char *name, Slice section);
// The PTX that a cubin with line information holds, to be freed with free(), or NULL. A linked one
// holds that of each of its parts; this is the one that defines `kernel`.
char *cubin_ptx(Slice cubin, const char *kernel);
// Whether the text has `.entry KERNEL`.
bool cubin_ptx_defines(const char *ptx, const char *kernel);
