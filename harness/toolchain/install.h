// Keeps toolchains side by side in WARPDIFF_HOME. A change shows in the next toolchains_discover.
//
// Changes take turns, also between processes. One that fails or is interrupted leaves nothing.
// With no package client or no network, the error is WD_ERROR_UNTESTED and says what to do.
#pragma once

#include "harness/toolchain/toolchain.h"

// What the package clients offer for a spec, as names ("nvrtc@12.4"), oldest first, one for each
// release. A bare KIND is the newest, or the newest that the driver runs; KIND@all is all of them.
// Fails if there is none.
GStrv install_available(const char *spec, GError **error);

// The names to install for a spec: a bare KIND or a range stands for what install_available gives,
// and any other for itself, with no client asked.
GStrv install_expand(const char *spec, GError **error);

// Installs one KIND@VERSION, and proves it by a compile. Returns its KIND@FULL.VERSION. *fresh,
// which may be NULL, says whether it was missing: if not, no client is asked.
char *install_toolchain(const char *name, bool *fresh, GError **error);

// Records the toolchains in a folder, or one program or library, which stay where they are.
// `label` may be NULL, and then only a second build of a version gets one. Returns their names.
GStrv install_add(const char *path, const char *label, GError **error);

// Deletes the installed toolchains that a spec names, and forgets the added ones. Returns their
// names. Only a range may stand for several versions.
GStrv install_remove(const char *spec, GError **error);

// True for the kinds that install_toolchain takes.
bool install_knows(ToolchainKind kind);
// WARPDIFF_HOME, or its default.
char *install_home(void);
