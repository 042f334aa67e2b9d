// The package clients that toolchains are fetched with. For toolchain/ alone.
#pragma once

#include "harness/toolchain/kinds.h"

typedef enum { CLIENT_PIP, CLIENT_CONDA, CLIENT_COUNT } Client;

// Fails with WD_ERROR_INPUT if no client has packages of this kind.
bool client_check_kind(ToolchainKind kind, GError **error);
// The full versions that a client offers, oldest first; none if it has no packages of this kind.
// The answer is kept for the life of the process. WD_ERROR_UNTESTED if the client is missing or
// gets no answer.
const char *const *client_versions(Client client, ToolchainKind kind, GError **error);
// Unpacks one of those versions into `target`, a new folder. Temporary files go beside it.
bool client_fetch(Client client, ToolchainKind kind, const char *version, const char *target,
                  GError **error);
// True if the toolchain is one program or library that needs nothing else from its package.
bool client_is_lone(ToolchainKind kind);
