// What `show` prints.
#include "harness/report/describe.h"
#include "harness/base/text.h"
#include "harness/bugs/naming.h"
#include "harness/bugs/saved.h"
#include "harness/bugs/stored_test.h"
#include "harness/test/generated_launch.h"
#include "harness/test/standalone.h"
#include <inttypes.h>

#define SHOWN_VALUES 8
#define SHOWN_MEMBERS 8

#define SAY(...) g_string_append_printf(d->text, __VA_ARGS__)

void description_free(Description *description) {
  g_string_free(description->text, TRUE);
  g_variant_dict_unref(description->fields);
  g_free(description);
}

static void respell_id(GVariantDict *fields, const char *key, char letter) {
  gboolean present;
  gint64 id;
  if (g_variant_dict_lookup(fields, key, "mx", &present, &id) && present)
    g_variant_dict_insert_value(fields, key, g_variant_new_printf("%c%" PRId64, letter, id));
}

GVariantDict *describe_fields(const Table *table, const void *record) {
  GVariantDict *fields = record_to_dict(table, record);
  respell_id(fields, "id", g_ascii_toupper(table->name[0]));
  respell_id(fields, "bug", 'B');
  respell_id(fields, "duplicate_of", 'B');
  return fields;
}

static Description *description_new(const Table *table, const void *record) {
  Description description = {g_string_new(NULL), describe_fields(table, record)};
  return g_memdup2(&description, sizeof description);
}

static GString *describe_shape(const unsigned *grid, const unsigned *block) {
  GString *out = g_string_new(NULL);
  g_string_printf(out, "grid (%u, %u, %u), block (%u, %u, %u)", grid[0], grid[1], grid[2], block[0],
                  block[1], block[2]);
  return out;
}

// `first` has the texts of its first values.
static void add_input(GString *out, const char *name, GPtrArray *first, size_t count, bool scalar) {
  if (count > first->len)
    text_add(first, "… %zu in all", count);
  g_autofree char *values = g_strjoinv(", ", (char **)words_get(first));
  g_string_append_printf(out, scalar ? "\n%s = %s" : "\n%s = {%s}", name, values);
}

char *describe_kernel_inputs(const Kernel *kernel) {
  GString *out = describe_shape(kernel->grid, kernel->block);
  for (unsigned ref = 0; ref < kernel->storage_count; ref++) {
    const Storage *s = &kernel->storage[ref];
    if (!s->data || !storage_is_argument(s))
      continue;
    g_autofree char *name = print_storage_name(kernel, ref);
    g_autoptr(GPtrArray) first = words_new();
    for (unsigned i = 0; i < MIN(s->count, SHOWN_VALUES); i++)
      g_ptr_array_add(first, type_show(s->type, s->data[i]));
    add_input(out, name, first, s->count, s->kind == STORAGE_PARAM);
  }
  g_autofree char *objects = print_object_parameters(kernel);
  g_string_append(out, objects);
  return g_string_free(out, FALSE);
}

char *describe_inputs(const Test *test) {
  if (test->generated)
    return describe_kernel_inputs(test->generated->kernel);
  if (!test->c)
    return NULL;
  g_autoptr(Case) c = standalone_launch_of_case(test);
  GString *out = describe_shape(c->grid, c->block);
  for (const CaseData *data = c->data; data < c->data + c->data_count; data++) {
    size_t period = fill_length(&data->fill, data->type);
    if (!period)
      continue;
    const void *values = g_bytes_get_data(data->fill.values, NULL);
    g_autoptr(GPtrArray) first = words_new();
    for (size_t i = 0; i < MIN(data->count, SHOWN_VALUES); i++)
      g_ptr_array_add(first,
                      element_format(data->type, element_load(data->type, values, i % period)));
    add_input(out, data->name, first, data->count, data->place != CASE_BUFFER && data->count == 1);
  }
  return g_string_free(out, FALSE);
}

// A heading and its indented lines, if there are any.
static void section(Description *d, const char *heading, const char *body) {
  if (!body || !*body)
    return;
  g_auto(GStrv) lines = g_strsplit(body, "\n", -1);
  SAY("\n%s:\n", heading);
  for (char **line = lines; *line && (**line || line[1]); line++)
    SAY("%s%s\n", **line ? "  " : "", *line);
}

static void field_section(Description *d, const char *key, const char *heading, const char *body) {
  section(d, heading, body);
  g_variant_dict_insert(d->fields, key, "^ay", body ? body : "");
}

// `build` is the name of the one that it fails in.
static void add_kernel(Description *d, const Test *test, const char *build, const char *arch,
                       const char *key, const char *heading) {
  g_autofree char *source = NULL;
  if (test->generated)
    source = generated_show(test->generated->kernel, build, arch);
  else
    source = g_strdup(test->source);
  g_autofree char *inputs = describe_inputs(test);
  field_section(d, key, heading, source);
  section(d, "Its launch and inputs", inputs);
  if (test->generated && test->batch->len > 1)
    SAY("\nIt did not fail alone, so it is stored as one of %u kernels compiled together.\n",
        test->batch->len);
}

static bool add_circumstances(Description *d, Store *store, const Divergence *v, GError **error) {
  g_autoptr(CampaignRow) c = store_load(store, &campaigns_table, v->campaign, error);
  if (!c)
    return false;
  g_autoptr(KernelRow) row = store_load(store, &kernels_table, v->kernel, error);
  if (!row)
    return false;
  g_autoptr(GPtrArray) builds = store_children(store, &builds_table, "campaign", c->id, -1, error);
  if (!builds)
    return false;
  if (saved_is(row))
    SAY("Kernel:    a case that `check` saved, %" PRId64 " lines\n", row->ops);
  else
    SAY("Kernel:    seed %" PRIu64 ", family %s, %" PRId64 " operations\n", (guint64)row->seed,
        row->family, row->ops);
  SAY("Campaign:  %" PRId64 ", started %.19sZ on %s\n", c->id, c->started, c->machine);
  SAY("Device:    %s, %s", c->device_name, c->arch);
  if (c->driver)
    SAY(", driver %s", c->driver);
  if (g_str_equal(c->device, device_names[DEVICE_PTX]))
    SAY("; no machine code ran");
  SAY("\n");
  g_variant_dict_insert(d->fields, "seed", "t", (guint64)row->seed);
  g_variant_dict_insert(d->fields, "family", "^ay", row->family);
  for (unsigned i = 0; i < builds->len; i++) {
    const BuildRow *build = builds->pdata[i];
    if (g_str_equal(build->name, v->build)) {
      field_section(d, "versions", "Versions", build->versions);
      field_section(d, "command", "Commands", build->command);
    }
  }
  return true;
}

Description *describe_divergence(Store *store, gint64 id, GError **error) {
  g_autoptr(Divergence) v = store_load(store, &divergences_table, id, error);
  if (!v)
    return NULL;
  g_autoptr(Test) test = stored_test_load(store, v->kernel, error);
  if (!test)
    return NULL;
  g_autoptr(Test) reduced = NULL;
  if (v->reduced)
    reduced = stored_test_load(store, v->reduced, error);
  if (v->reduced && !reduced)
    return NULL;
  g_autoptr(Description) d = description_new(&divergences_table, v);
  SAY("D%" PRId64 "  %s in %s\n\n", id, v->symptom, v->build);
  if (v->bug)
    SAY("Triage:    %s under B%" PRId64 "\n", v->state, v->bug);
  else
    SAY("Triage:    %s\n", v->state);
  if (test->generated)
    SAY("Repeats:   %" PRId64 " of %" PRId64 " runs alone\n", v->repeats, v->tries);
  if (!add_circumstances(d, store, v, error))
    return NULL;
  g_autofree char *wrong = NULL;
  if (v->actual && test->generated)
    wrong = launch_differences(test->generated, v->actual, SHOWN_VALUES);
  field_section(d, "differences", "What went wrong", wrong && *wrong ? wrong : v->detail);
  section(d, "Log", v->log);
  g_autoptr(CampaignRow) campaign = store_load(store, &campaigns_table, v->campaign, error);
  if (!campaign)
    return NULL;
  add_kernel(d, test, v->build, campaign->arch, "source", "The kernel");
  if (reduced)
    add_kernel(d, reduced, v->build, campaign->arch, "reduced_source", "The reduced kernel");
  return g_steal_pointer(&d);
}

static void put_pattern(GString *out, const void *row) {
  g_string_append_printf(out, "%s\n", ((const BugPattern *)row)->pattern);
}

static void put_replay(GString *out, const void *row) {
  const Replay *r = row;
  g_string_append_printf(out, "%.10s  %-14s %-6s %s\n", r->at, r->toolchain, r->arch, r->result);
}

static void put_bisection(GString *out, const void *row) {
  const BisectionRow *b = row;
  g_string_append_printf(out, "%.10s  over %s on %s: first bad: %s", b->at, b->axis, b->arch,
                         b->first_bad ? b->first_bad : "none");
  if (b->fixed_in)
    g_string_append_printf(out, "; fixed in %s", b->fixed_in);
  g_autoptr(GString) strip = g_string_new(b->strip);
  g_string_replace(strip, "\n", "\n  ", 0);
  g_string_append_printf(out, "\n  %s\n", strip->str);
}

static void put_member(GString *out, const void *row) {
  const Divergence *v = row;
  g_string_append_printf(out, "D%-6" PRId64 " %s%s\n", v->id, v->build,
                         v->reduced ? "  (reduced)" : "");
}

static bool add_lists(Description *d, Store *store, gint64 bug, GError **error) {
  static const struct {
    const Table *table;
    gint64 limit;
    const char *key, *heading;
    void (*put)(GString *out, const void *row);
  } lists[] = {
      {&bisections_table, -1, "bisections", "Bisections", put_bisection},
      {&replays_table, -1, "history", "History", put_replay},
      {&bug_patterns_table, -1, "patterns", "Patterns that campaigns avoid", put_pattern},
      {&divergences_table, SHOWN_MEMBERS, "first_hits", "First hits", put_member},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
    g_autoptr(GPtrArray) rows =
        store_children(store, lists[i].table, "bug", bug, lists[i].limit, error);
    if (!rows)
      return false;
    g_autoptr(GString) lines = g_string_new(NULL);
    for (unsigned j = 0; j < rows->len; j++)
      lists[i].put(lines, rows->pdata[j]);
    field_section(d, lists[i].key, lists[i].heading, lines->str);
  }
  return true;
}

static bool add_device_of_bug(Description *d, Store *store, const Bug *bug, GError **error) {
  g_autoptr(Divergence) example = store_example(store, bug, NULL);
  if (!example)
    return true;
  g_autoptr(CampaignRow) campaign = store_load(store, &campaigns_table, example->campaign, error);
  if (!campaign)
    return false;
  g_variant_dict_insert(d->fields, "device", "^ay", campaign->device);
  if (g_str_equal(campaign->device, device_names[DEVICE_PTX]) &&
      !status_in_compiler(status_find(bug->kind)))
    SAY("Found on:  the PTX interpreter, which runs no machine code\n");
  return true;
}

// A bug's detail has no names or numbers, so that it is the same for each hit.
static void add_compiler_log(Description *d, Store *store, const Bug *bug) {
  g_autoptr(Divergence) example = store_example(store, bug, NULL);
  if (example && status_in_compiler(status_find(bug->kind)))
    section(d, "What the compiler printed for one hit", example->log);
}

static bool add_naming(Description *d, Store *store, const Bug *bug, GError **error) {
  Naming naming;
  if (!naming_of_bug(store, bug, &naming, error))
    return false;
  naming_add_fields(naming, d->fields);
  g_autofree char *words = naming_words(naming);
  if (words)
    SAY("Catalogue: %s\n", words);
  if (!naming_is_known(naming))
    return true;
  const char *workaround = catalogue_workaround(naming.entry);
  if (workaround)
    SAY("Avoid it:  %s\n", workaround);
  return true;
}

Description *describe_bug(Store *store, gint64 id, GError **error) {
  g_autoptr(Bug) bug = store_load(store, &bugs_table, id, error);
  if (!bug)
    return NULL;
  g_autoptr(Test) test = stored_test_load(store, bug->kernel, error);
  if (!test)
    return NULL;
  g_autoptr(Description) d = description_new(&bugs_table, bug);
  SAY("B%" PRId64 "  %s\n\n", id, bug->title);
  if (bug->duplicate_of)
    SAY("Status:    %s of B%" PRId64 "\n", bug->status, bug->duplicate_of);
  else
    SAY("Status:    %s\n", bug->status);
  if (!add_naming(d, store, bug, error))
    return NULL;
  if (bug->url)
    SAY("URL:       %s\n", bug->url);
  SAY("Hits:      %" PRId64 ", since %.10s\n", bug->hits, bug->created);
  SAY("Fails in:  %s (%s)\n", bug->bad_build, bug->arch);
  SAY("Passes in: %s\n", bug->good_build ? bug->good_build : "no build that was tried");
  if (!add_device_of_bug(d, store, bug, error))
    return NULL;
  section(d, "What goes wrong", bug->detail);
  add_compiler_log(d, store, bug);
  add_kernel(d, test, bug->bad_build, bug->arch, "source", "The kernel");
  if (!add_lists(d, store, id, error))
    return NULL;
  return g_steal_pointer(&d);
}
