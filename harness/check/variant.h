// A subject as a check found it to fail, with another source and no claims. For check/ alone.
#pragma once

#include "harness/check/check.h"

// Borrows from the subject, and must not be moved.
typedef struct {
  Subject subject;
  Case c;
  GStrv flags;
} Variant;

// It has the round and the contraction of `found`, and no `expect`.
void variant_init(Variant *variant, const Subject *subject, const CheckResult *found,
                  const char *source);
void variant_clear(Variant *variant);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Variant, variant_clear)

// Fails with WD_ERROR_INPUT unless `found` has builds that show something of the compiler's.
bool variant_check_found(const Subject *subject, const CheckResult *found, GError **error);
