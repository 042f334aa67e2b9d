// Reads checked values out of a YAML tree.
#include "harness/base/error.h"
#include "harness/base/suggest.h"
#include "harness/config/document.h"
#include "harness/config/literal.h"

const DocNode *doc_get(const DocNode *map, const char *key) {
  for (guint i = 0; map && map->kind == DOC_MAP && i < map->count; i++)
    if (g_str_equal(map->items[i]->key, key))
      return map->items[i];
  return NULL;
}

bool doc_blame(const DocNode *node, GError **error) {
  if (node->key)
    g_prefix_error(error, "%s: ", node->key);
  g_prefix_error(error, "%s:%u: ", node->path, node->line);
  return false;
}

bool doc_fail(const DocNode *node, GError **error, const char *format, ...) {
  va_list args;
  va_start(args, format);
  g_propagate_error(error, g_error_new_valist(WD_ERROR, WD_ERROR_INPUT, format, args));
  va_end(args);
  return doc_blame(node, error);
}

static bool wrong_kind(const DocNode *node, const char *expected, GError **error) {
  static const char *const kinds[] = {
      [DOC_EMPTY] = "nothing", [DOC_LIST] = "a list", [DOC_MAP] = "keys and values"};
  if (node->kind == DOC_SCALAR)
    return doc_fail(node, error, "expected %s, but found \"%.60s\"", expected, node->text);
  return doc_fail(node, error, "expected %s, but found %s", expected, kinds[node->kind]);
}

bool doc_allow(const DocNode *map, const char *const *keys, GError **error) {
  if (!map || map->kind == DOC_EMPTY)
    return true;
  if (map->kind != DOC_MAP)
    return wrong_kind(map, "`key: value` pairs, with a space after each colon", error);
  for (guint i = 0; i < map->count; i++) {
    const DocNode *item = map->items[i];
    if (g_strv_contains(keys, item->key))
      continue;
    g_autofree char *hint = strchr(item->key, ':') ? g_strdup("put a space after the colon")
                                                   : suggest_name(item->key, keys);
    return wd_fail(error, WD_ERROR_INPUT, "%s:%u: unknown key \"%s\"; %s", item->path, item->line,
                   item->key, hint);
  }
  return true;
}

bool doc_require(const DocNode *map, const char *const *keys, GError **error) {
  for (; map && *keys; keys++)
    if (!doc_get(map, *keys))
      return doc_fail(map, error, "\"%s\" is missing; add it", *keys);
  return true;
}

bool doc_text(const DocNode *node, const char **text, GError **error) {
  if (!node)
    return true;
  if (node->kind != DOC_SCALAR)
    return wrong_kind(node, "one value", error);
  if (!*node->text)
    return doc_fail(node, error, "the value is empty; fill it in or remove it");
  *text = node->text;
  return true;
}

static int find_name(const char *text, const char *const *names) {
  for (int i = 0; names[i]; i++)
    if (g_ascii_strcasecmp(text, names[i]) == 0)
      return i;
  return -1;
}

bool doc_bool(const DocNode *node, bool *value, GError **error) {
  static const char *const names[] = {"false", "true", "no", "yes", "off", "on", "0", "1", NULL};
  if (!node)
    return true;
  int index = node->text ? find_name(node->text, names) : -1;
  if (index < 0)
    return wrong_kind(node, "true or false", error);
  *value = index % 2;
  return true;
}

bool doc_integer(const DocNode *node, gint64 min, guint64 max, guint64 *value, GError **error) {
  if (node && node->kind != DOC_SCALAR)
    return wrong_kind(node, "a whole number", error);
  return !node || literal_integer(node->text, min, max, value, error) || doc_blame(node, error);
}

bool doc_uint(const DocNode *node, guint min, guint max, guint *value, GError **error) {
  guint64 wide = *value;
  bool ok = doc_integer(node, min, max, &wide, error);
  *value = (guint)wide;
  return ok;
}

bool doc_real(const DocNode *node, double min, double max, double *value, GError **error) {
  if (!node)
    return true;
  if (node->kind != DOC_SCALAR)
    return wrong_kind(node, "a number", error);
  if (!literal_real(node->text, false, value, error))
    return doc_blame(node, error);
  if (*value >= min && *value <= max)
    return true;
  return doc_fail(node, error, "%s is out of range; expected %g to %g", node->text, min, max);
}

bool doc_duration(const DocNode *node, double *seconds, GError **error) {
  if (node && node->kind != DOC_SCALAR)
    return wrong_kind(node, "a time, such as 90s or 10m", error);
  return !node || literal_duration(node->text, seconds, error) || doc_blame(node, error);
}

bool doc_choice(const DocNode *node, const char *const *names, int *index, GError **error) {
  const char *text = "";
  if (!node)
    return true;
  if (!doc_text(node, &text, error))
    return false;
  *index = find_name(text, names);
  if (*index >= 0)
    return true;
  g_autofree char *hint = suggest_name(text, names);
  return doc_fail(node, error, "\"%s\" is not known; %s", text, hint);
}

bool doc_texts(const DocNode *node, GStrv *texts, GArray **lines, GError **error) {
  if (!node)
    return true;
  guint count = node->kind == DOC_LIST ? node->count : 1;
  g_auto(GStrv) found = g_new0(char *, count + 1);
  g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(guint));
  size_t bytes = 0;
  for (guint i = 0; i < count; i++) {
    const DocNode *item = node->kind == DOC_LIST ? node->items[i] : node;
    const char *text = "";
    if (!doc_text(item, &text, error))
      return false;
    bytes += strlen(text);
    if (bytes > DOC_MAX_BYTES)
      return doc_fail(item, error, "over the limit of %d MiB of text", DOC_MAX_BYTES >> 20);
    found[i] = g_strstrip(g_strdup(text));
    g_array_append_vals(places, &item->line, 1);
  }
  *texts = g_steal_pointer(&found);
  if (lines)
    *lines = g_steal_pointer(&places);
  return true;
}

bool doc_arguments(const DocNode *node, GStrv *arguments, GError **error) {
  if (!node || node->kind == DOC_EMPTY)
    return true;
  if (node->kind != DOC_SCALAR)
    return doc_texts(node, arguments, NULL, error);
  if (!*node->text || g_shell_parse_argv(node->text, NULL, arguments, NULL))
    return true;
  return doc_fail(node, error, "cannot split this into arguments; check its quotes");
}
