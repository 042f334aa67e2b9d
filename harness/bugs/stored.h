// The bugs' signatures in the database. They are derived data: those of another version are made
// again from the stored kernels. Where that needs a front end that is not installed they stay as
// they are, and match nothing.
//
// `toolchains` may be NULL, and they are then looked for if they are needed.
#pragma once

#include "harness/bugs/signature.h"
#include "harness/store/store.h"
#include "harness/toolchain/toolchain.h"

// Of Signature, each with its bug: those of this version.
GPtrArray *stored_signatures(Store *store, GError **error);
// Of SignatureRow: the rows as they would be after stored_update. Nothing is written.
GPtrArray *stored_current_rows(Store *store, const Toolchains *toolchains, GError **error);
bool stored_update(Store *store, const Toolchains *toolchains, GError **error);
// Gives the bug the signature, unless it has it. Call it in a transaction. The remark is added if
// another bug has it too.
bool stored_add(Store *store, gint64 bug, const Signature *signature, const char *remark,
                GError **error);
