// Reads fills and expands them.
#include "harness/config/fill.h"
#include "harness/config/npy.h"
#include <math.h>

static bool read_element(const DocNode *node, ElementType type, guint64 *bits, GError **error) {
  const char *text = "";
  return doc_text(node, &text, error) &&
         (element_parse(type, text, bits, error) || doc_blame(node, error));
}

static bool read_values(const DocNode *node, ElementType type, Fill *fill, GError **error) {
  bool list = node->kind == DOC_LIST;
  size_t count = list ? node->count : 1;
  if (count == 0)
    return doc_fail(node, error, "the list is empty; give at least one number");
  void *values = g_malloc_n(count, element_info(type)->size);
  fill->kind = list ? FILL_LIST : FILL_NUMBER;
  fill->values = g_bytes_new_take(values, count * element_info(type)->size);
  for (size_t i = 0; i < count; i++) {
    guint64 bits = 0;
    if (!read_element(list ? node->items[i] : node, type, &bits, error))
      return false;
    element_store(type, values, i, bits);
  }
  return true;
}

char *fill_find_file(const char *directory, const char *name) {
  if (g_path_is_absolute(name))
    return g_strdup(name);
  return g_build_filename(directory, name, NULL);
}

static bool read_file(const DocNode *node, ElementType type, const char *directory, Fill *fill,
                      GError **error) {
  static const char *const keys[] = {"file", NULL};
  const char *name = "";
  if (!doc_allow(node, keys, error) || !doc_require(node, keys, error) ||
      !doc_text(doc_get(node, "file"), &name, error))
    return false;
  fill->kind = FILL_FILE;
  fill->file = fill_find_file(directory, name);
  fill->values = npy_load(fill->file, type, FILL_MAX_BYTES, error);
  return fill->values || doc_blame(node, error);
}

static bool in_order(ElementType type, guint64 low, guint64 high) {
  if (element_is_float(type)) {
    double from = element_to_real(type, low), to = element_to_real(type, high);
    return isfinite(from) && isfinite(to) && from <= to;
  }
  if (element_info(type)->min < 0)
    return (gint64)element_widen(type, low) <= (gint64)element_widen(type, high);
  return low <= high;
}

static bool read_range(const DocNode *range, ElementType type, Fill *fill, GError **error) {
  fill->kind = FILL_RANDOM;
  if (!range && element_is_float(type)) {
    fill->low = element_from_real(type, -1);
    fill->high = element_from_real(type, 1);
    return true;
  }
  if (!range) {
    fill->low = element_load(type, &element_info(type)->min, 0);
    fill->high = element_info(type)->max;
    return true;
  }
  if (range->kind != DOC_LIST || range->count != 2)
    return doc_fail(range, error, "expected [low, high]");
  if (!read_element(range->items[0], type, &fill->low, error) ||
      !read_element(range->items[1], type, &fill->high, error))
    return false;
  return in_order(type, fill->low, fill->high) ||
         doc_fail(range, error, "expected two finite numbers, the lower one first");
}

bool fill_read(const DocNode *node, const DocNode *range, ElementType type, const char *directory,
               Fill *fill, GError **error) {
  if (!node)
    return true;
  if (node->kind == DOC_MAP)
    return read_file(node, type, directory, fill, error);
  const char *word = node->text ? node->text : "";
  if (g_ascii_strcasecmp(word, "random") == 0)
    return read_range(range, type, fill, error);
  if (g_ascii_strcasecmp(word, "iota") == 0) {
    fill->kind = FILL_IOTA;
    return true;
  }
  guint64 bits = 0;
  if (g_ascii_isalpha(*word) && !element_parse(type, word, &bits, NULL))
    return doc_fail(node, error,
                    "\"%s\" is not a value for %s; give a number, a list, iota, random or "
                    "{file: NAME.npy}",
                    word, element_info(type)->name);
  return read_values(node, type, fill, error);
}

void fill_clear(Fill *fill) {
  g_bytes_unref(fill->values);
  g_free(fill->file);
  *fill = (Fill){0};
}

size_t fill_length(const Fill *fill, ElementType type) {
  if (fill->kind != FILL_LIST && fill->kind != FILL_FILE)
    return 0;
  return g_bytes_get_size(fill->values) / element_info(type)->size;
}

static guint64 draw(const Fill *fill, ElementType type, GRand *random) {
  if (element_is_float(type)) {
    double low = element_to_real(type, fill->low), high = element_to_real(type, fill->high);
    double share = g_rand_double(random), value = low * (1 - share) + high * share;
    return element_from_real(type, CLAMP(value, low, high));
  }
  guint64 low = element_widen(type, fill->low), span = element_widen(type, fill->high) - low;
  guint64 bits = g_rand_int(random);
  bits = bits << 32 | g_rand_int(random);
  return low + (span == G_MAXUINT64 ? bits : bits % (span + 1));
}

static guint64 counted(ElementType type, size_t index) {
  if (element_is_float(type))
    return element_from_real(type, (double)index);
  return type == ELEMENT_BOOL ? index % 2 : index;
}

GBytes *fill_make(const Fill *fill, ElementType type, size_t count, guint32 seed) {
  if (fill->kind == FILL_NONE)
    return NULL;
  if (fill_length(fill, type) == count)
    return g_bytes_ref(fill->values);
  size_t size = count * element_info(type)->size;
  char *data = g_malloc(size);
  if (fill->values) {
    size_t done = MIN(size, g_bytes_get_size(fill->values));
    memcpy(data, g_bytes_get_data(fill->values, NULL), done);
    for (; done < size; done *= 2)
      memcpy(data + done, data, MIN(done, size - done));
  } else {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    for (size_t i = 0; i < count; i++)
      element_store(type, data, i,
                    fill->kind == FILL_IOTA ? counted(type, i) : draw(fill, type, random));
  }
  return g_bytes_new_take(data, size);
}
