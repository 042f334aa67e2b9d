// The error domain.
#include "harness/base/error.h"

GQuark wd_error_quark(void) { return g_quark_from_static_string("warpdiff"); }

gboolean(wd_fail)(GError **error, WdErrorCode code, const char *format, ...) {
  va_list args;
  va_start(args, format);
  g_propagate_error(error, g_error_new_valist(WD_ERROR, (int)code, format, args));
  va_end(args);
  return FALSE;
}
