// Finds the PTX in what a user names: PTX files, CUDA sources, binaries, recordings and folders.
// Modules are handed over one at a time, so a library with gigabytes of PTX takes little memory.
#pragma once

#include "harness/run/runner.h"
#include "harness/scan/binary.h"
#include "ptx/module.h"

typedef enum {
  GAP_NO_CODE,  // It has no GPU code at all, and was only met in a folder.
  GAP_UNTESTED, // Some or all of it has no PTX, or needs what this machine lacks.
  GAP_BAD,      // It is damaged, too large, or does not compile.
} GapKind;

// A file that was not scanned, or not all of it.
typedef struct {
  GapKind kind;
  char *file, *reason;
  bool in_part; // The rest of it was scanned.
} Gap;

// Where a module comes from.
typedef struct {
  const char *file;
  bool embedded;    // The file is not the PTX itself, so its line numbers mean nothing to users.
  BuiltBy built_by; // For the machine code that comes with it.
} ModuleOrigin;

typedef struct {
  const Runner *runner;
  const Build *build; // For CUDA sources. NULL if there is no front end.
  // Returns NULL, or a new text that says what in the module it could not scan.
  char *(*take)(const PtxModule *module, const ModuleOrigin *origin, void *data);
  void *data;
} FilesReader;

// Returns a Gap for each file that could not be read whole. It fails, before it has read anything,
// if a path is not there, and later only if the machine is in trouble or warpdiff is interrupted.
// A file that is reached twice, as through a link, is read once.
GPtrArray *files_read(char *const *paths, const FilesReader *reader, GError **error);
