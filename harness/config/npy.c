// Reads an array from a .npy file: a magic word, a version, a Python dict, and the elements.
#include "harness/config/npy.h"
#include "harness/base/error.h"
#include "harness/base/text.h"
#include <errno.h>
#include <sys/stat.h>

#define MAGIC "\x93NUMPY"
enum { VERSION_AT = 6, LENGTH_AT = 8, MAX_HEADER = 1 << 16 };

static GBytes *read_file(const char *path, size_t max_bytes, GError **error) {
  struct stat status;
  char *data = NULL;
  gsize size = 0;
  g_autoptr(GError) cause = NULL;
  if (stat(path, &status) != 0)
    wd_fail(error, WD_ERROR_INPUT, "cannot read it: %s", g_strerror(errno));
  else if (!S_ISREG(status.st_mode))
    wd_fail(error, WD_ERROR_INPUT, "not a plain file");
  else if ((size_t)status.st_size > max_bytes + MAX_HEADER)
    wd_fail(error, WD_ERROR_INPUT, "over the limit of %zu MiB", max_bytes >> 20);
  else if (!g_file_get_contents(path, &data, &size, &cause))
    wd_fail(error, WD_ERROR_INPUT, "%s", cause->message);
  else
    return g_bytes_new_take(data, size);
  return NULL;
}

// Returns the dict, or NULL if this is no .npy file, and where the elements start.
static char *find_header(GBytes *file, size_t *start) {
  gsize size = 0;
  const char *data = g_bytes_get_data(file, &size);
  if (size < LENGTH_AT + 4 || memcmp(data, MAGIC, strlen(MAGIC)) != 0 || data[VERSION_AT] > 3)
    return NULL;
  ElementType length_type = data[VERSION_AT] == 1 ? ELEMENT_U16 : ELEMENT_U32;
  size_t at = LENGTH_AT + element_info(length_type)->size;
  size_t length = element_load(length_type, data + LENGTH_AT, 0);
  *start = at + length;
  if (*start > MIN(size, MAX_HEADER))
    return NULL;
  return g_utf8_make_valid(data + at, (gssize)length);
}

// The group in `pattern`, which matches the value of `key`, or NULL.
static char *find_value(const char *header, const char *key, const char *pattern) {
  if (!header)
    return NULL;
  g_autofree char *whole = g_strdup_printf("['\"]%s['\"] *: *%s", key, pattern);
  return text_find(header, whole);
}

static bool check_type(const char *descr, ElementType type, GError **error) {
  const char *code = descr + strspn(descr, "<|=");
  // The ml_dtypes package saves bf16 as two bytes of no type.
  if (g_str_equal(code, element_info(type)->numpy) ||
      (type == ELEMENT_BF16 && g_str_equal(code, "V2")))
    return true;
  for (ElementType held = 0; held < ELEMENT_TYPE_COUNT; held++)
    if (g_str_equal(code, element_info(held)->numpy))
      return wd_fail(error, WD_ERROR_INPUT, "holds %s, not %s; change the type or save it again",
                     element_info(held)->name, element_info(type)->name);
  return wd_fail(error, WD_ERROR_INPUT, "has the dtype %s; save it with astype('<%s')", descr,
                 element_info(type)->numpy);
}

static bool check_shape(const char *shape, bool fortran, size_t bytes, ElementType type,
                        GError **error) {
  g_auto(GStrv) extents = g_strsplit(shape, ",", -1);
  double count = 1; // Cannot overflow, and is exact as far as any file's size goes.
  int long_extents = 0;
  for (char **extent = extents; *extent; extent++)
    if (*g_strstrip(*extent)) {
      double length = g_ascii_strtod(*extent, NULL);
      count *= length;
      long_extents += length > 1;
    }
  if (count == 0)
    return wd_fail(error, WD_ERROR_INPUT, "the array is empty; save at least one element");
  if (count * (double)element_info(type)->size != (double)bytes)
    return wd_fail(error, WD_ERROR_INPUT, "%zu bytes do not fit the shape (%s); save it again",
                   bytes, shape);
  if (fortran && long_extents > 1)
    return wd_fail(error, WD_ERROR_INPUT,
                   "is in Fortran order; save ravel('C') or ravel('F'), as the kernel reads it");
  return true;
}

static GBytes *read_elements(GBytes *file, ElementType type, GError **error) {
  size_t start = 0;
  g_autofree char *header = find_header(file, &start);
  g_autofree char *descr = find_value(header, "descr", "['\"]([^'\"]+)");
  g_autofree char *order = find_value(header, "fortran_order", "(True|False)");
  g_autofree char *shape = find_value(header, "shape", "\\(([0-9L, ]*)\\)");
  if (!descr || !order || !shape) {
    wd_fail(error, WD_ERROR_INPUT, "not a .npy file of plain numbers; write it with numpy.save");
    return NULL;
  }
  size_t bytes = g_bytes_get_size(file) - start;
  if (!check_type(descr, type, error) ||
      !check_shape(shape, g_str_equal(order, "True"), bytes, type, error))
    return NULL;
  return g_bytes_new_from_bytes(file, start, bytes);
}

GBytes *npy_load(const char *path, ElementType type, size_t max_bytes, GError **error) {
  g_autoptr(GBytes) file = read_file(path, max_bytes, error);
  GBytes *elements = file ? read_elements(file, type, error) : NULL;
  if (!elements)
    g_prefix_error(error, "%s: ", path);
  return elements;
}
