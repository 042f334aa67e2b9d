// Text files that are built into the program.
#pragma once

// Defines `name` as the text of a file. The Makefile must list the file as a prerequisite.
#define EMBED(name, path)                                                                          \
  __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection");          \
  extern const char name[] __attribute__((visibility("hidden"))) /* NOLINT */

// A file may be cut into parts, each of which follows a line "//# NAME". Returns a copy of that
// part, which must be there.
char *embed_part(const char *text, const char *name);
// Calls `take` for each part, in order. The first must follow a newline, as the others do.
void embed_each_part(const char *text, void (*take)(const char *name, const char *part, void *data),
                     void *data);
