// The kinds of toolchain, their versions, and the specs that name them. For toolchain/ alone.
#pragma once

#include "harness/toolchain/toolchain.h"

typedef struct {
  const char *name;
  const char *files;  // A regular expression for the names of its programs or libraries.
  const char *banner; // One that finds the version in what --version prints.
  int name_parts;     // How many numbers of the version a toolchain's name keeps.
  bool from_toolkit;  // Its version is a CUDA release.
  unsigned traits;
  const char *purpose;
  const char *advice;
} KindInfo;

extern const KindInfo kind_table[TOOLCHAIN_KIND_COUNT];

// One of the forms that toolchains_select takes. It points into the text that it was read from.
typedef struct {
  ToolchainKind kind;
  enum { SPEC_DEFAULT, SPEC_VERSION, SPEC_RANGE, SPEC_LABEL, SPEC_PATH } form;
  char low[32], high[32]; // The same unless SPEC_RANGE. Empty for no bound.
  const char *label;      // SPEC_LABEL.
  const char *path;       // SPEC_PATH.
} ToolchainSpec;

bool spec_parse(const char *text, ToolchainSpec *spec, GError **error);
// A bound stands for every version that starts with it, so 12.4.127 is within 12.0..12.4.
bool spec_admits(const ToolchainSpec *spec, const char *version);
// Whether a toolchain with this label, or NULL, can be meant. A range or a bare kind takes any.
bool spec_admits_label(const ToolchainSpec *spec, const char *label);
// Fails with WD_ERROR_INPUT unless `label` can be part of a name.
bool label_check(const char *label, GError **error);

// Whether a program or library is of this kind, by its file's name.
bool kind_has_file(ToolchainKind kind, const char *path);
// "nvrtc@12.4" for version 12.4.127.
char *kind_short_name(ToolchainKind kind, const char *version);
// "nvrtc@12.4.127", or "clang@22.1.8+patched".
char *kind_full_name(const Toolchain *tool);
// For sorting an array of versions.
int version_order(const void *a, const void *b);
// 1204 for 12.4.127.
int version_release(const char *version);
// The newest PTX ISA of a CUDA release: 84 for 1204.
int release_ptx_isa(int release);

Toolchain *toolchain_new(ToolchainKind kind, const char *path);
void toolchain_free(Toolchain *tool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Toolchain, toolchain_free)
