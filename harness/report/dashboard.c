// Puts the dashboard's markup, style, data and scripts into one file.
#include "harness/report/dashboard.h"
#include "generators/lang/embed.h"
#include "generators/lang/print.h"
#include "generators/lang/text.h"
#include "harness/base/json.h"
#include "harness/base/output.h"
#include "harness/base/redact.h"
#include "harness/base/text.h"
#include "harness/base/version.h"
#include "harness/bugs/naming.h"
#include "harness/bugs/saved.h"
#include "harness/report/describe.h"
#include "harness/store/overview.h"
#include "harness/test/generated.h"

EMBED(dashboard_html, "harness/report/dashboard/page.html");
EMBED(dashboard_css, "harness/report/dashboard/page.css");
EMBED(dashboard_model, "harness/report/dashboard/model.js");
EMBED(dashboard_plots, "harness/report/dashboard/plots.js");
EMBED(dashboard_views, "harness/report/dashboard/views.js");

enum { MOST_SOURCE_BYTES = 32000 };

static GVariant *case_to_json(gint64 bug, const KernelRow *row) {
  g_autoptr(GError) cause = NULL;
  g_autoptr(Test) test = saved_load(row, &cause);
  if (!test) {
    g_autofree char *problem = redact_message(cause->message);
    return g_variant_new_parsed("{'bug': <%x>, 'problem': <%^ay>}", bug, problem);
  }
  g_autofree char *source = redact_source(test->source);
  if (strlen(source) > MOST_SOURCE_BYTES)
    text_set(&source, "%.*s\n…", MOST_SOURCE_BYTES, source);
  g_autofree char *inputs = describe_inputs(test);
  return g_variant_new_parsed("{'bug': <%x>, 'source': <%^ay>, 'inputs': <%^ay>}", bug, source,
                              inputs);
}

// One damaged kernel does not cost the whole page.
static GVariant *kernel_to_json(const Bug *owner, const KernelRow *row) {
  gint64 bug = owner->id;
  if (saved_is(row))
    return case_to_json(bug, row);
  const char *problem = NULL;
  g_autoptr(Kernel) kernel = text_read(row->text, &problem);
  if (!kernel)
    return g_variant_new_parsed("{'bug': <%x>, 'problem': <%s>}", bug, problem);
  g_autofree char *source = generated_show(kernel, owner->bad_build, owner->arch);
  g_autofree char *inputs = describe_kernel_inputs(kernel);
  return g_variant_new_parsed("{'bug': <%x>, 'source': <%^ay>, 'inputs': <%^ay>, 'batch': <%b>}",
                              bug, source, inputs, row->unit != NULL);
}

// Consumes `kernel`.
static GVariant *with_naming(GVariant *kernel, Naming naming) {
  g_autoptr(GVariant) owned = g_variant_ref_sink(kernel);
  g_autoptr(GVariantDict) fields = g_variant_dict_new(owned);
  if (naming.entry) {
    g_autofree char *words = naming_words(naming);
    g_autofree char *fix = catalogue_fix(naming.entry);
    g_variant_dict_insert_value(
        fields, "naming",
        g_variant_new_parsed("{'name': <%s>, 'likeness': <%s>, 'words': <%s>, 'fix': <%s>, "
                             "'workaround': <%ms>}",
                             naming.entry->name, naming_kind_name(naming.kind), words, fix,
                             catalogue_workaround(naming.entry)));
  }
  return g_variant_dict_end(fields);
}

static char *kernels_json(Store *store, unsigned *count, GError **error) {
  g_autoptr(GPtrArray) bugs = store_bugs(store, false, error);
  if (!bugs)
    return NULL;
  g_auto(GVariantBuilder) list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aa{sv}"));
  for (unsigned i = 0; i < bugs->len; i++) {
    const Bug *bug = bugs->pdata[i];
    g_autoptr(KernelRow) row = store_load(store, &kernels_table, bug->kernel, error);
    Naming naming;
    if (!row || !naming_of_bug(store, bug, &naming, error))
      return NULL;
    g_variant_builder_add_value(&list, with_naming(kernel_to_json(bug, row), naming));
  }
  *count = bugs->len;
  return json_from_variant(g_variant_new("aa{sv}", &list));
}

// With no `<` in it, no text can end the script element or open a comment there.
static void add_data(GString *page, const char *name, const char *json) {
  g_autofree char *valid = g_utf8_make_valid(json, -1);
  g_auto(GStrv) parts = g_strsplit(valid, "<", -1);
  g_autofree char *safe = g_strjoinv("\\u003c", parts);
  g_string_append_printf(page, "<script type=\"application/json\" id=\"%s\">%s</script>\n", name,
                         safe);
}

bool dashboard_write(Store *store, const char *db_option, const char *path, unsigned *bugs,
                     GError **error) {
  if (!overview_begin(store, error))
    return false;
  g_autofree char *overview = overview_json(store, error);
  g_autofree char *kernels = overview ? kernels_json(store, bugs, error) : NULL;
  if (!store_end(store, kernels != NULL, error))
    return false;
  g_autofree char *now = record_now();
  g_autofree char *public_overview = redact_message(overview);
  g_autofree char *about = json_from_variant(g_variant_new_parsed(
      "{'version': <%s>, 'made': <%s>, 'dbOption': <%^ay>}", WARPDIFF_VERSION, now, db_option));
  g_autoptr(GString) page = g_string_new(dashboard_html);
  g_autofree char *style = g_strconcat("<style>\n", dashboard_css, "</style>\n</head>", NULL);
  g_string_replace(page, "</head>", style, 1);
  add_data(page, "about-data", about);
  add_data(page, "overview-data", public_overview);
  add_data(page, "kernel-data", kernels);
  g_string_append_printf(page, "<script type=\"module\">\n%s%s%s</script>\n</body>\n</html>\n",
                         dashboard_model, dashboard_plots, dashboard_views);
  return output_write(OUTPUT_DASHBOARD, path, page->str, page->len, error);
}
