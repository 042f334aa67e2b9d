// The harness's one error domain. The code decides the exit status, and the message is shown to
// the user as it is: it names the file and line, the cause and the next step.
//
// A compiler that crashes or a kernel that faults is not an error. Those are results.
#pragma once

#include <glib.h>

#define WD_ERROR (wd_error_quark())

typedef enum {
  WD_ERROR_INPUT,       // Bad usage or input. Exit status 2.
  WD_ERROR_UNTESTED,    // What was asked cannot be tested with what is here. Exit status 125.
  WD_ERROR_MISFIT,      // A case does not fit its kernel, as in an older commit. Exit status 125.
  WD_ERROR_MACHINE,     // No disk, no memory, a lost GPU. Never a finding. Exit status 125.
  WD_ERROR_INTERRUPTED, // process_interrupt() was called. Exit status 130 if it gets that far.
} WdErrorCode;

GQuark wd_error_quark(void);

// Sets *error and returns FALSE, for `return wd_fail(error, WD_ERROR_INPUT, ...)`.
gboolean wd_fail(GError **error, WdErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);
#ifdef __clang_analyzer__ // It sees one file at a time, so not what wd_fail returns.
#define wd_fail(...) (wd_fail(__VA_ARGS__), FALSE)
#endif
