// The sections of a cubin, and the PTX among them.
#include "harness/record/cubin.h"
#include <elf.h>
#include <stdlib.h>
#include <string.h>

static const char PTX_SECTION[] = ".nv_debug_ptx_txt";

bool cubin_has_magic(const char *image) { return strncmp(image, ELFMAG, SELFMAG) == 0; }

size_t cubin_size(const char *image) {
  Elf64_Ehdr header;
  memcpy(&header, image, sizeof header);
  size_t size = header.e_shoff + (size_t)header.e_shnum * header.e_shentsize;
  size_t segments_end = header.e_phoff + (size_t)header.e_phnum * header.e_phentsize;
  if (segments_end > size)
    return segments_end;
  return size;
}

static Slice part(Slice whole, size_t offset, size_t size) {
  if (!whole.data || offset > whole.size || size > whole.size - offset)
    return (Slice){0};
  return (Slice){whole.data + offset, size};
}

bool cubin_read_section(Slice cubin, size_t index, const char **name, Slice *content) {
  Elf64_Ehdr header;
  if (cubin.size < sizeof header || !cubin_has_magic(cubin.data))
    return false;
  memcpy(&header, cubin.data, sizeof header);
  Elf64_Shdr section, names;
  Slice table = part(cubin, header.e_shoff, header.e_shnum * sizeof section);
  if (!table.data || index >= header.e_shnum || header.e_shstrndx >= header.e_shnum)
    return false;
  memcpy(&section, table.data + index * sizeof section, sizeof section);
  memcpy(&names, table.data + header.e_shstrndx * sizeof names, sizeof names);
  Slice strings = part(cubin, names.sh_offset, names.sh_size);
  if (section.sh_name >= strings.size || strings.data[strings.size - 1] != '\0')
    return false;
  *name = strings.data + section.sh_name;
  *content = part(cubin, section.sh_offset, section.sh_size);
  return true;
}

Slice cubin_section(Slice cubin, const char *name) {
  const char *found;
  Slice content;
  for (size_t i = 0; cubin_read_section(cubin, i, &found, &content); i++)
    if (strcmp(found, name) == 0)
      return content;
  return (Slice){0};
}

bool cubin_ptx_defines(const char *ptx, const char *kernel) {
  size_t length = strlen(kernel);
  for (const char *at = ptx; (at = strstr(at, ".entry"));) {
    at += strlen(".entry");
    at += strspn(at, " \t\r\n");
    if (strncmp(at, kernel, length) == 0 && strchr("({ \t\r\n", at[length]))
      return true;
  }
  return false;
}

// The section has a NUL for each line's end.
char *cubin_section_ptx(const char *name, Slice section) {
  if (!section.data || strncmp(name, PTX_SECTION, strlen(PTX_SECTION)) != 0)
    return NULL;
  char *text = calloc(section.size + 1, 1);
  if (!text)
    return NULL;
  memcpy(text, section.data, section.size);
  for (size_t i = 0; i < section.size; i++)
    if (text[i] == '\0')
      text[i] = '\n';
  return text;
}

char *cubin_ptx(Slice cubin, const char *kernel) {
  const char *name;
  Slice content;
  for (size_t i = 0; cubin_read_section(cubin, i, &name, &content); i++) {
    char *ptx = cubin_section_ptx(name, content);
    if (ptx && cubin_ptx_defines(ptx, kernel))
      return ptx;
    free(ptx);
  }
  return NULL;
}
