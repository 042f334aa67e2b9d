// Reads numbers and durations from text.
#include "harness/config/literal.h"
#include "harness/base/error.h"
#include <errno.h>
#include <inttypes.h>
#include <math.h>

static bool is_one_of(const char *text, const char *const *spellings) {
  g_autofree char *lower = g_ascii_strdown(text, -1);
  return g_strv_contains(spellings, lower);
}

static const char *after_sign(const char *text) { return text + (*text == '-' || *text == '+'); }

// Reads the magnitude of a C integer constant. Leaves errno at ERANGE if it needs over 64 bits.
static bool read_magnitude(const char *text, guint64 *magnitude) {
  static const char *const suffixes[] = {"", "u", "l", "ul", "lu", "ll", "ull", "llu", NULL};
  const char *digits = after_sign(text);
  unsigned base = 0;
  if (g_ascii_strncasecmp(digits, "0b", 2) == 0) {
    base = 2;
    digits += 2;
  }
  if (!g_ascii_isdigit(*digits))
    return false;
  char *end = NULL;
  errno = 0;
  *magnitude = g_ascii_strtoull(digits, &end, base);
  return end != digits && is_one_of(end, suffixes);
}

// Reads a C floating constant. Leaves errno at ERANGE if it is too large or too small.
static bool read_floating(const char *text, bool single, double *value) {
  const char *digits = after_sign(text);
  if (is_one_of(digits, (const char *[]){".inf", ".nan", NULL})) { // YAML's own spellings.
    *value = copysign(g_ascii_strtod(digits + 1, NULL), *text == '-' ? -1 : 1);
    return true;
  }
  char *end = NULL;
  *value = g_ascii_strtod(text, &end);
  bool suffixed = g_ascii_strcasecmp(end, "f") == 0;
  if (end == text || g_ascii_isspace(*text) || (*end && !suffixed))
    return false;
  if (single || suffixed)
    *value = strtof(text, NULL); // Through a double it would be rounded twice.
  return true;
}

// True for 08, which strtod would take as 8 although 010 is 8 too.
static bool only_digits(const char *text) {
  const char *digits = after_sign(text);
  return digits[strspn(digits, "0123456789")] == '\0';
}

static bool bad_number(const char *text, const char *expected, GError **error) {
  if (*after_sign(text) == '0' && only_digits(text))
    return wd_fail(error, WD_ERROR_INPUT, "\"%s\" is octal, as in C; drop the leading zero", text);
  return wd_fail(error, WD_ERROR_INPUT, "\"%s\" is not %s", text, expected);
}

bool literal_integer(const char *text, gint64 min, guint64 max, guint64 *value, GError **error) {
  guint64 magnitude = 0;
  double real = 0;
  bool fits = true;
  if (read_magnitude(text, &magnitude))
    fits = errno != ERANGE;
  else if (only_digits(text) || !read_floating(text, false, &real) || real != trunc(real))
    return bad_number(text, "a whole number, such as 1000 or 0x3e8", error);
  else if (fabs(real) < 0x1p53) // Beyond that, a double may have rounded it.
    magnitude = (guint64)fabs(real);
  else
    return bad_number(text, "exact as a whole number; write all its digits", error);

  if (*text == '-' && magnitude > 0)
    fits = fits && min < 0 && magnitude <= -(guint64)min;
  else
    fits = fits && magnitude <= max && (min < 0 || magnitude >= (guint64)min);
  if (!fits)
    return wd_fail(error, WD_ERROR_INPUT, "%s is out of range; expected %" PRId64 " to %" PRIu64,
                   text, min, max);
  *value = *text == '-' ? -magnitude : magnitude;
  return true;
}

bool literal_real(const char *text, bool single, double *value, GError **error) {
  guint64 magnitude = 0;
  bool whole = read_magnitude(text, &magnitude);
  if (whole && errno != ERANGE) {
    *value = copysign(single ? (float)magnitude : (double)magnitude, *text == '-' ? -1 : 1);
    return true;
  }
  errno = 0;
  if ((!whole && only_digits(text)) || !read_floating(text, single, value))
    return bad_number(text, "a number, such as 0.25, 1e-5 or 0x1.8p3", error);
  if (isinf(*value) && errno == ERANGE)
    return wd_fail(error, WD_ERROR_INPUT, "%s is too large for its type; write inf if you mean it",
                   text);
  return true;
}

// The seconds in the unit that is spelled by the first `length` letters of `text`, or 0.
static double unit_seconds(const char *text, size_t length) {
  static const struct {
    const char *name;
    double seconds;
  } units[] = {{"seconds", 1}, {"minutes", 60}, {"hours", 3600}, {"days", 86400}, {"ms", 0.001}};
  for (size_t i = 0; length > 0 && i < G_N_ELEMENTS(units); i++)
    if (g_ascii_strncasecmp(text, units[i].name, length) == 0)
      return units[i].seconds;
  return 0;
}

bool literal_duration(const char *text, double *seconds, GError **error) {
  double total = 0;
  for (const char *part = text; *part; part += strspn(part, " ")) {
    size_t digits = strspn(part, "0123456789."), letters = 0;
    g_autofree char *number = g_strndup(part, digits);
    char *end = NULL;
    double amount = g_ascii_strtod(number, &end);
    const char *unit = part + digits + strspn(part + digits, " ");
    while (g_ascii_isalpha(unit[letters]))
      letters++;
    double scale = part == text && !*unit ? 1 : unit_seconds(unit, letters);
    if (digits == 0 || *end || scale == 0)
      return wd_fail(error, WD_ERROR_INPUT, "\"%s\" is not a time, such as 90s, 10m or 1h30m",
                     text);
    total += amount * scale;
    part = unit + letters;
  }
  if (total <= 0 || total > 365 * 86400)
    return wd_fail(error, WD_ERROR_INPUT, "\"%s\" is not a time above zero and at most 365d", text);
  *seconds = total;
  return true;
}
