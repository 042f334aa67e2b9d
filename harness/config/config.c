// Reads a config file, driven by a table of its keys.
#include "harness/config/config.h"
#include "generators/families/family.h"
#include "harness/base/error.h"
#include "harness/base/suggest.h"
#include "harness/config/document.h"

static const Config defaults = {
    .device = DEVICE_AUTO,
    .batch = 32,
    .generator = {.narrow = true, .wide = true, .floats = true},
    .timeouts = {.compile = 60, .kernel = 1},
    .triage = {.enabled = true,
               .catalogue = true,
               .share = 0.5,
               .avoid = 0.99,
               .resample = 0.05,
               .reduce_time = 30},
};

void config_set_given(Config *config, const void *field, bool given) {
  if (given)
    g_hash_table_add(config->given, (void *)field);
  else
    g_hash_table_remove(config->given, field);
}

bool config_is_given(const Config *config, const void *field) {
  return g_hash_table_contains(config->given, field);
}

bool config_check_arch(const char *arch, GError **error) {
  if (!g_regex_match_simple("^sm_[1-9][0-9]{1,2}[af]?\\z", arch, 0, 0))
    return wd_fail(error, WD_ERROR_INPUT, "\"%s\" is not an architecture, such as sm_90", arch);
  if (g_ascii_strtoull(arch + strlen("sm_"), NULL, 10) < 70)
    return wd_fail(error, WD_ERROR_INPUT, "%s is too old; choose sm_70 or later", arch);
  return true;
}

static bool read_count(const DocNode *node, Config *config, GError **error) {
  config_set_given(config, &config->count, true);
  return doc_integer(node, 1, G_MAXINT64, &config->count, error);
}

static bool read_seed(const DocNode *node, Config *config, GError **error) {
  config->has_seed = true;
  return doc_integer(node, 0, G_MAXUINT64, &config->seed, error);
}

static bool read_device(const DocNode *node, Config *config, GError **error) {
  int choice = DEVICE_AUTO;
  bool ok = doc_choice(node, device_names, &choice, error);
  config->device = (DeviceChoice)choice;
  return ok;
}

static bool read_arch(const DocNode *node, Config *config, GError **error) {
  const char *text = "";
  if (!doc_text(node, &text, error))
    return false;
  config->arch = g_ascii_strdown(text, -1);
  return config_check_arch(config->arch, error) || doc_blame(node, error);
}

static bool read_list(const DocNode *node, GStrv *texts, GArray **lines, GError **error) {
  if (node->kind == DOC_LIST && node->count == 0)
    return doc_fail(node, error, "the list is empty; remove the key to get the default");
  return doc_texts(node, texts, lines, error);
}

static bool read_families(const DocNode *node, Config *config, GError **error) {
  if (!read_list(node, &config->families, &config->family_lines, error))
    return false;
  for (guint i = 0; config->families[i]; i++) {
    if (family_find(config->families[i]))
      continue;
    g_autofree char *hint = suggest_name(config->families[i], family_names());
    return wd_fail(error, WD_ERROR_INPUT, "%s:%u: unknown family \"%s\"; %s", config->path,
                   g_array_index(config->family_lines, guint, i), config->families[i], hint);
  }
  return true;
}

static bool read_builds(const DocNode *node, Config *config, GError **error) {
  return read_list(node, &config->builds, &config->build_lines, error);
}

static void command_free(void *data) {
  ConfigCommand *command = data;
  g_free(command->name);
  g_strfreev(command->build);
  g_strfreev(command->unoptimised);
  g_strfreev(command->env);
  g_free(command->proof);
  g_strfreev(command->proof_env);
  g_free(command);
}

// A list, or one line that is split as a shell splits it.
static bool read_words(const DocNode *node, GStrv *words, GError **error) {
  if (!node) {
    *words = g_new0(char *, 1);
    return true;
  }
  if (node->kind != DOC_SCALAR)
    return doc_texts(node, words, NULL, error);
  return g_shell_parse_argv(node->text, NULL, words, NULL) ||
         doc_fail(node, error, "it is empty, or a quote is not closed");
}

static bool read_environment(const DocNode *node, GStrv *entries, GError **error) {
  if (!read_words(node, entries, error))
    return false;
  for (char **entry = *entries; *entry; entry++)
    if (**entry == '=' || !strchr(*entry, '='))
      return doc_fail(node, error, "\"%s\" is not of the form NAME=value", *entry);
  return true;
}

static bool read_command(const DocNode *map, ConfigCommand *command, GError **error) {
  static const char *const keys[] = {"name", "build", "unoptimised", "env",
                                     "gpu",  "proof", "proof_env",   NULL};
  const char *name = NULL, *proof = NULL;
  command->gpu = true;
  if (!doc_allow(map, keys, error) ||
      !doc_require(map, (const char *[]){"name", "build", NULL}, error) ||
      !doc_text(doc_get(map, "name"), &name, error) ||
      !doc_text(doc_get(map, "proof"), &proof, error) ||
      !doc_bool(doc_get(map, "gpu"), &command->gpu, error) ||
      !read_words(doc_get(map, "build"), &command->build, error) ||
      !read_words(doc_get(map, "unoptimised"), &command->unoptimised, error) ||
      !read_environment(doc_get(map, "env"), &command->env, error) ||
      !read_environment(doc_get(map, "proof_env"), &command->proof_env, error))
    return false;
  command->name = g_strdup(name);
  command->proof = g_strdup(proof);
  const char *const *build = (const char *const *)command->build;
  return (g_strv_contains(build, "{source}") && g_strv_contains(build, "{output}")) ||
         doc_fail(doc_get(map, "build"), error, "it needs the words {source} and {output}");
}

static bool read_commands(const DocNode *node, Config *config, GError **error) {
  if (node->kind != DOC_LIST)
    return doc_fail(node, error, "this must be a list, each item with a `name` and a `build`");
  config->commands = g_ptr_array_new_with_free_func(command_free);
  for (guint i = 0; i < node->count; i++) {
    g_ptr_array_add(config->commands, g_new0(ConfigCommand, 1));
    if (!read_command(node->items[i], config->commands->pdata[i], error))
      return false;
  }
  return true;
}

typedef struct Key Key;
struct Key {
  const char *name;
  enum { KEY_BOOL, KEY_UINT, KEY_SHARE, KEY_TIME, KEY_SECTION, KEY_OTHER } kind;
  size_t offset;  // Of its field in Config.
  guint min, max; // KEY_UINT.
  const Key *section;
  bool (*read)(const DocNode *node, Config *config, GError **error); // KEY_OTHER.
};

#define AT(field) .offset = offsetof(Config, field)

static const Key generator_keys[] = {
    {"min_ops", KEY_UINT, AT(generator.min_ops), .max = 1000},
    {"depth", KEY_UINT, AT(generator.depth), .max = 6},
    {"narrow", KEY_BOOL, AT(generator.narrow)},
    {"wide", KEY_BOOL, AT(generator.wide)},
    {"floats", KEY_BOOL, AT(generator.floats)},
    {0},
};

static const Key timeout_keys[] = {
    {"compile", KEY_TIME, AT(timeouts.compile)},
    {"kernel", KEY_TIME, AT(timeouts.kernel)},
    {0},
};

static const Key triage_keys[] = {
    {"enabled", KEY_BOOL, AT(triage.enabled)},
    {"catalogue", KEY_BOOL, AT(triage.catalogue)},
    {"share", KEY_SHARE, AT(triage.share)},
    {"avoid", KEY_SHARE, AT(triage.avoid)},
    {"resample", KEY_SHARE, AT(triage.resample)},
    {"reduce_time", KEY_TIME, AT(triage.reduce_time)},
    {0},
};

static const Key top_keys[] = {
    {"time", KEY_TIME, AT(time)},
    {"count", KEY_OTHER, .read = read_count},
    {"seed", KEY_OTHER, .read = read_seed},
    {"jobs", KEY_UINT, AT(jobs), .max = 1024},
    {"device", KEY_OTHER, .read = read_device},
    {"arch", KEY_OTHER, .read = read_arch},
    {"batch", KEY_UINT, AT(batch), .min = 1, .max = 256},
    {"families", KEY_OTHER, .read = read_families},
    {"builds", KEY_OTHER, .read = read_builds},
    {"share_batches", KEY_BOOL, AT(share_batches)},
    {"commands", KEY_OTHER, .read = read_commands},
    {"generator", KEY_SECTION, .section = generator_keys},
    {"timeouts", KEY_SECTION, .section = timeout_keys},
    {"triage", KEY_SECTION, .section = triage_keys},
    {0},
};

static bool read_section(const DocNode *map, const Key *keys, Config *config, GError **error);

static bool read_key(const DocNode *node, const Key *key, Config *config, GError **error) {
  void *field = (char *)config + key->offset;
  if (key->kind != KEY_SECTION && key->kind != KEY_OTHER)
    config_set_given(config, field, true);
  switch (key->kind) {
  case KEY_BOOL:
    return doc_bool(node, field, error);
  case KEY_UINT:
    return doc_uint(node, key->min, key->max, field, error);
  case KEY_SHARE:
    return doc_real(node, 0, 1, field, error);
  case KEY_TIME:
    return doc_duration(node, field, error);
  case KEY_SECTION:
    return read_section(node, key->section, config, error);
  default:
    return key->read(node, config, error);
  }
}

static bool read_section(const DocNode *map, const Key *keys, Config *config, GError **error) {
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  for (const Key *key = keys; key->name; key++)
    g_ptr_array_add(names, (char *)key->name);
  g_ptr_array_add(names, NULL);
  if (!doc_allow(map, (const char *const *)names->pdata, error))
    return false;
  for (const Key *key = keys; key->name; key++) {
    const DocNode *node = doc_get(map, key->name);
    if (node && !read_key(node, key, config, error))
      return false;
  }
  return true;
}

// A "configs/NAME" that is not in the current folder is the one that came with this binary.
static char *locate(const char *path) {
  // From the binary's own path: after `make install`, and in a build or an unpacked archive.
  static const char *const folders[] = {"../../share/warpdiff", "../.."};
  g_autofree char *binary = g_file_read_link("/proc/self/exe", NULL);
  if (!binary || !g_str_has_prefix(path, "configs/") || g_file_test(path, G_FILE_TEST_EXISTS))
    return g_strdup(path);
  for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
    g_autofree char *folder = g_canonicalize_filename(folders[i], binary);
    g_autofree char *shipped = g_build_filename(folder, path, NULL);
    if (g_file_test(shipped, G_FILE_TEST_EXISTS))
      return g_steal_pointer(&shipped);
  }
  return g_strdup(path);
}

static bool read_device_variable(Config *config, GError **error) {
  const char *text = g_getenv("WARPDIFF_DEVICE");
  if (!text || !*text)
    return true;
  for (DeviceChoice choice = 0; device_names[choice]; choice++) {
    if (g_ascii_strcasecmp(text, device_names[choice]) == 0) {
      config->device = choice;
      return true;
    }
  }
  g_autofree char *hint = suggest_name(text, device_names);
  return wd_fail(error, WD_ERROR_INPUT, "WARPDIFF_DEVICE: unknown value \"%s\"; %s", text, hint);
}

Config *config_load(const char *path, GError **error) {
  g_autoptr(Config) config = g_new(Config, 1);
  *config = defaults;
  config->given = g_hash_table_new(NULL, NULL);
  if (!read_device_variable(config, error))
    return NULL;
  if (!path)
    return g_steal_pointer(&config);
  config->path = locate(path);
  g_autoptr(Doc) doc = doc_load(config->path, error);
  if (!doc || !read_section(doc_root(doc), top_keys, config, error))
    return NULL;
  return g_steal_pointer(&config);
}

void config_free(Config *config) {
  if (!config)
    return;
  g_free(config->arch);
  g_strfreev(config->families);
  g_strfreev(config->builds);
  g_clear_pointer(&config->family_lines, g_array_unref);
  g_clear_pointer(&config->build_lines, g_array_unref);
  g_clear_pointer(&config->commands, g_ptr_array_unref);
  g_free(config->path);
  g_hash_table_unref(config->given);
  g_free(config);
}
