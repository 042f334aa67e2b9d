// Turns a case into the text of a row and back, and files its failure.
#include "harness/bugs/saved.h"
#include "harness/base/error.h"
#include "harness/base/text.h"
#include "harness/base/version.h"
#include "harness/bugs/title.h"
#include "harness/diagnose/reduce.h"
#include "harness/test/case_files.h"
#include "harness/toolchain/derive.h"

#define FIRST_LINE "case 1"

// The text

static void add_line(GString *text, const char *kind, const char *name, const void *data,
                     size_t size) {
  g_autofree char *encoded = g_base64_encode(data, size);
  g_string_append_printf(text, "\n%s %s %s", kind, name, encoded);
}

static char *write_text(const Test *test, const Toolchains *set, GError **error) {
  g_autoptr(Standalone) standalone = standalone_new(test, set, error);
  if (!standalone)
    return NULL;
  g_autoptr(GTree) files = case_files(standalone, NULL);
  g_autoptr(GString) text = g_string_new(FIRST_LINE);
  size_t total = 0;
  for (GTreeNode *node = g_tree_node_first(files); node; node = g_tree_node_next(node)) {
    size_t size;
    const void *data = g_bytes_get_data(g_tree_node_value(node), &size);
    total += size;
    if (total > SAVED_MAX_BYTES) {
      wd_fail(error, WD_ERROR_INPUT,
              "%s: a saved case holds at most %d MiB of source and data; make its buffers smaller",
              test->name, SAVED_MAX_BYTES >> 20);
      return NULL;
    }
    add_line(text, "file", g_tree_node_key(node), data, size);
  }
  for (guint i = 0; i < test->ignore->len; i++) {
    const char *pattern = g_regex_get_pattern(test->ignore->pdata[i]);
    add_line(text, "ignore", "-", pattern, strlen(pattern));
  }
  return g_string_free(g_steal_pointer(&text), FALSE);
}

static bool read_line(const char *line, Scratch *scratch, GPtrArray *ignore, GError **error) {
  g_auto(GStrv) words = g_strsplit(line, " ", 3);
  if (g_strv_length(words) != 3)
    return wd_fail(error, WD_ERROR_INPUT, "a line is cut short");
  size_t size = 0;
  g_autofree char *data = (char *)g_base64_decode(words[2], &size);
  if (g_str_equal(words[0], "ignore")) {
    g_ptr_array_add(ignore, g_strndup(data, size));
    return true;
  }
  if (!g_str_equal(words[0], "file") || strchr(words[1], '/') || !text_has(words[1], "\\A[^.]"))
    return wd_fail(error, WD_ERROR_INPUT, "a line names no file of a case");
  return scratch_write(scratch, words[1], data, (gssize)size, error) != NULL;
}

bool saved_is(const KernelRow *row) { return g_str_equal(row->family, STORE_CASE_FAMILY); }

Test *saved_load(const KernelRow *row, GError **error) {
  g_auto(GStrv) lines = g_strsplit(row->text, "\n", -1);
  if (g_strcmp0(lines[0], FIRST_LINE) != 0) {
    wd_fail(error, WD_ERROR_INPUT, "it is damaged, or from a newer warpdiff");
    return NULL;
  }
  g_autoptr(Scratch) scratch = scratch_new(error);
  if (!scratch)
    return NULL;
  g_autoptr(GPtrArray) ignore = words_new();
  for (char **line = lines + 1; *line; line++)
    if (!read_line(*line, scratch, ignore, error))
      return NULL;
  g_autoptr(Test) test = test_load(scratch_path(scratch, CASE_FILES_YAML), error);
  if (!test || !test_ignore(test, words_get(ignore), error))
    return NULL;
  if (!test->c) {
    wd_fail(error, WD_ERROR_INPUT, "it is no case");
    return NULL;
  }
  test->scratch = g_steal_pointer(&scratch);
  return g_steal_pointer(&test);
}

// The rows

// For PTX, the assembler's part alone.
static char *build_name(const Test *test, const Build *build) {
  if (!build)
    return NULL;
  if (test->ptx)
    return text_replace(build->name, "\\A.*? \\| ", "");
  return g_strdup(build->name);
}

static const Toolchain *blamed_tool(const Failure *failure, const Toolchains *set) {
  const Build *bad = failure->bad;
  ToolchainKind stage = toolchain_kind_named(failure->stage);
  if (bad->front.tool->kind == stage && !failure->test->ptx)
    return bad->front.tool;
  if (bad->assembler.tool)
    return bad->assembler.tool;
  const Toolchain *own = build_own_ptxas(set, bad);
  return own ? own : bad->front.tool;
}

static bool save_campaign(Store *store, const Runner *runner, const Build *build, Bug *bug,
                          GError **error) {
  const DeviceInfo *device = device_info(runner->device);
  CampaignRow campaign = {.started = bug->created,
                          .finished = bug->created,
                          .version = WARPDIFF_VERSION,
                          .settings = "{}",
                          .machine = (char *)g_get_host_name(),
                          .device = (char *)device_names[device->kind],
                          .device_name = device->name,
                          .arch = bug->arch,
                          .driver = device->driver,
                          .shard = 1,
                          .shards = 1};
  if (!store_save(store, &campaigns_table, &campaign, error))
    return false;
  bug->campaign = campaign.id;
  const Toolchain *front = build->front.tool, *assembler = build->assembler.tool;
  g_autofree char *versions =
      g_strjoin(" ", toolchain_kind_name(front->kind), front->version, NULL);
  if (assembler && assembler != front)
    text_set(&versions, "%s, %s %s", versions, toolchain_kind_name(assembler->kind),
             assembler->version);
  BuildRow row = {0, campaign.id, bug->bad_build, versions, ""};
  return store_save(store, &builds_table, &row, error);
}

// In a transaction. Sets bug->id.
static bool save_rows(Store *store, const Failure *failure, const Runner *runner, KernelRow *kernel,
                      Bug *bug, bool *is_new, GError **error) {
  if (!store_find_case(store, kernel->text, bug, &bug->id, error))
    return false;
  *is_new = !bug->id;
  if (!*is_new)
    return true;
  if (!save_campaign(store, runner, failure->bad, bug, error) ||
      !store_save(store, &kernels_table, kernel, error))
    return false;
  bug->kernel = kernel->id;
  if (!store_save(store, &bugs_table, bug, error))
    return false;
  Divergence hit = {.campaign = bug->campaign,
                    .kernel = kernel->id,
                    .build = bug->bad_build,
                    .symptom = bug->kind,
                    .detail = bug->detail,
                    .log = failure->result->log,
                    .state = "grouped",
                    .stage = bug->stage,
                    .bug = bug->id,
                    .block_number = -1};
  return store_save(store, &divergences_table, &hit, error);
}

bool saved_add(Store *store, const Failure *failure, Naming naming, const Runner *runner,
               gint64 *id, bool *is_new, GError **error) {
  const Test *test = failure->test;
  g_autofree char *text = write_text(test, runner->toolchains, error);
  if (!text)
    return false;
  KernelRow kernel = {
      .family = STORE_CASE_FAMILY, .ops = reduce_count_lines(test->source), .text = text};
  g_autoptr(Test) readable = saved_load(&kernel, error);
  if (!readable) {
    g_prefix_error(error, "%s cannot be saved: ", test->name);
    return false;
  }
  g_autoptr(Bug) bug = g_new(Bug, 1);
  *bug = (Bug){.title = title_of_whole_test(failure),
               .status = g_strdup("new"),
               .kind = g_strdup(status_name(failure->result->status)),
               .stage = g_strdup(failure->stage),
               .toolchain = g_strdup(blamed_tool(failure, runner->toolchains)->name),
               .arch = g_strdup(runner->arch),
               .ops = kernel.ops,
               .bad_build = build_name(test, failure->bad),
               .good_build = build_name(test, failure->good),
               .detail = g_strdup(failure->result->detail),
               .hits = 1,
               .created = record_now()};
  naming_store(naming, bug);
  if (!store_begin(store, error))
    return false;
  bool saved = save_rows(store, failure, runner, &kernel, bug, is_new, error);
  *id = bug->id;
  return store_end(store, saved, error);
}
