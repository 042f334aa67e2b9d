// Makes variants of a subject.
#include "harness/check/variant.h"
#include "harness/base/error.h"

void variant_init(Variant *variant, const Subject *subject, const CheckResult *found,
                  const char *source) {
  *variant = (Variant){.subject = *subject};
  variant->subject.source = (char *)source;
  variant->subject.round = found->round;
  variant->subject.has_verdict = false;
  if (found->exact)
    variant->subject.flags = variant->flags = check_exact_flags(subject);
  if (!subject->c)
    return;
  variant->c = *subject->c;
  variant->c.has_expect = false;
  variant->c.repeat = 1;
  variant->subject.c = &variant->c;
}

void variant_clear(Variant *variant) { g_strfreev(variant->flags); }

bool variant_check_found(const Subject *subject, const CheckResult *found, GError **error) {
  if (subject->kind != SUBJECT_PROJECT && found->bad &&
      (found->good || found->verdict == VERDICT_COMPILER_CRASH))
    return true;
  return wd_fail(error, found->verdict == VERDICT_UNTESTED ? WD_ERROR_UNTESTED : WD_ERROR_INPUT,
                 "%s has the verdict %s, and this needs CUDA builds that differ or a compiler that "
                 "crashes; `warpdiff check` shows the evidence",
                 subject->name, verdict_name(found->verdict));
}
