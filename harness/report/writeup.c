// Writes the page that a compiler engineer reads.
#include "harness/report/writeup.h"
#include "generators/lang/float_mode.h"
#include "harness/base/error.h"
#include "harness/base/redact.h"
#include "harness/base/version.h"
#include "harness/report/describe.h"
#include <inttypes.h>

#define MOST_LOG_BYTES 4000
#define SAY(...) g_string_append_printf(out, __VA_ARGS__)

char *writeup_escape(const char *text) {
  GString *out = g_string_new(NULL);
  for (; *text; text++)
    SAY(strchr("\\`*_<[]~&$", *text) ? "\\%c" : "%c", *text == '\n' ? ' ' : *text);
  return g_string_free(out, FALSE);
}

void writeup_append_block(GString *out, const char *language, const char *text) {
  g_autoptr(GString) fence = g_string_new("```");
  while (strstr(text, fence->str))
    g_string_append_c(fence, '`');
  SAY("\n%s%s\n%s%s%s\n", fence->str, language, text, g_str_has_suffix(text, "\n") ? "" : "\n",
      fence->str);
}

static void say_escaped(GString *out, const char *before, const char *text, const char *after) {
  g_autofree char *redacted = redact_message(text);
  g_autofree char *escaped = writeup_escape(redacted);
  SAY("%s%s%s", before, escaped, after);
}

static void say_log(GString *out, const char *lead, const char *log) {
  if (!log || !*log)
    return;
  g_autofree char *redacted = redact_message(log);
  g_autofree char *start = g_utf8_make_valid(redacted, (gssize)strnlen(redacted, MOST_LOG_BYTES));
  SAY("\n%s\n", lead);
  writeup_append_block(out, "", start);
}

// The flags that the good build adds. NULL if it takes other compilers.
static char *workaround(const Report *i) {
  const Build *bad = i->builds[SIDE_BAD], *good = i->builds[SIDE_GOOD];
  if (!good || !g_str_equal(good->front.tool->name, bad->front.tool->name))
    return NULL;
  bool exact = !(kernel_float_modes(i->test->generated->kernel) & FLOAT_CONTRACT);
  g_autoptr(GString) out = g_string_new(NULL);
  const BuildStep *steps[][SIDE_COUNT] = {{&bad->front, &good->front},
                                          {&bad->assembler, &good->assembler}};
  for (size_t n = 0; n < G_N_ELEMENTS(steps); n++)
    for (char **flag = steps[n][SIDE_GOOD]->flags; *flag; flag++)
      if (!g_strv_contains((const char *const *)steps[n][SIDE_BAD]->flags, *flag) &&
          !(exact && (strstr(*flag, "fmad") || strstr(*flag, "fp-contract"))))
        SAY("%s%s for %s", out->len ? " and " : "", *flag,
            toolchain_kind_name(steps[n][SIDE_GOOD]->tool->kind));
  return out->len ? g_strdup(out->str) : NULL;
}

static void say_summary(GString *out, const Report *i, const Repro *repro) {
  say_escaped(out, "# ", i->title, "\n\n");
  say_escaped(out, "- **Fails with:** ", i->builds[SIDE_BAD]->name, "\n");
  const Build *good = i->builds[SIDE_GOOD];
  say_escaped(out, "- **Passes with:** ", good ? good->name : "no build that was tried", "\n");
  say_escaped(out, "- **What goes wrong:** ", i->detail, "\n");
  g_autofree char *flags = workaround(i);
  say_escaped(out, "- **Cheapest flag that avoids it:** ", flags ? flags : "none was found", "\n");
  const Divergence *d = i->example;
  if (d->repeats)
    SAY("- **Repeats:** in %" PRId64 " of %" PRId64 " runs of the kernel as it was found\n",
        d->repeats, d->tries);
  else
    SAY("- **Repeats:** in none of %" PRId64
        " runs of the kernel as it was found, compiled alone\n",
        d->tries);
  if (i->bug)
    SAY("- **Hits:** %" PRId64 " since %.10s, as B%" PRId64 "\n", i->bug->hits, i->bug->created,
        i->bug->id);
  say_escaped(out, repro->check == CHECK_CONFIRMED ? "\n" : "\n**Not confirmed.** ", repro->verdict,
              "\n");
}

static void say_kernel(GString *out, const Report *i) {
  const Kernel *kernel = i->test->generated->kernel;
  g_autofree char *source = i->reduced ? generated_source(i->test, DIALECT_NVIDIA)
                                       : print_unit(&kernel, 1, DIALECT_NVIDIA);
  g_autofree char *inputs = describe_inputs(kernel);
  SAY("\n## The kernel\n\nAn interpreter that refuses undefined behaviour has run it on these "
      "inputs, and gives the expected values.\n");
  if (i->test->batch->len > 1)
    SAY("It fails only when it is compiled with others, so the repro holds %u kernels, and it is "
        "k%u there.\n",
        i->test->batch->len, i->test->index);
  if (!i->reduced)
    SAY("It has not been reduced.\n");
  writeup_append_block(out, "cuda", source);
  writeup_append_block(out, "", inputs);
  SAY("\n## Expected and actual\n");
  say_log(out, "With the failing build:", i->differences ? i->differences : i->detail);
}

static void say_commands(GString *out, const Repro *repro) {
  static const char *const leads[SIDE_COUNT] = {"These commands fail:", "These commands pass:"};
  SAY("\n## To reproduce\n");
  for (Side side = 0; side < SIDE_COUNT && repro->steps[side]->len; side++) {
    g_autofree char *commands = repro_commands(repro, side, "");
    SAY("\n%s\n", leads[side]);
    writeup_append_block(out, "sh", commands);
    say_log(out, "Here they printed:", repro->outputs[side]);
  }
}

static void note_version(GTree *versions, const Toolchain *tool) {
  if (tool && tool->path)
    g_tree_insert(versions, tool->name, (Toolchain *)tool);
}

static void say_versions(GString *out, const Report *i, const Runner *runner, const Repro *repro) {
  const CampaignRow *c = i->campaign;
  g_autoptr(GString) text = g_string_new(NULL);
  g_string_printf(text, "Found on %.10s by warpdiff %s:\n  %s (%s)%s%s\n", c->started, c->version,
                  c->device_name, g_str_equal(c->device, "cpu") ? "CPU" : c->arch,
                  c->driver ? ", driver " : "", c->driver ? c->driver : "");
  for (unsigned n = 0; n < i->campaign_builds->len; n++) {
    const BuildRow *row = i->campaign_builds->pdata[n];
    if (g_str_equal(row->name, i->example->build))
      g_string_append_printf(text, "  %s\n", row->versions);
  }
  const DeviceInfo *device = device_info(runner->device);
  g_string_append_printf(text, "This report, by warpdiff " WARPDIFF_VERSION ":\n  %s (%s)%s%s\n",
                         device->name, device->gpu ? device->arch : "CPU",
                         device->gpu ? ", driver " : "", device->gpu ? device->driver : "");
  g_autoptr(GTree) versions = g_tree_new((GCompareFunc)strcmp);
  for (Side side = 0; side < SIDE_COUNT && i->builds[side]; side++) {
    note_version(versions, i->builds[side]->front.tool);
    note_version(versions, i->builds[side]->assembler.tool);
    for (unsigned n = 0; n < repro->steps[side]->len; n++)
      note_version(versions, ((const ReproStep *)repro->steps[side]->pdata[n])->tool);
  }
  for (GTreeNode *node = g_tree_node_first(versions); node; node = g_tree_node_next(node)) {
    const Toolchain *tool = g_tree_node_value(node);
    g_string_append_printf(text, "  %s %s\n", toolchain_kind_name(tool->kind), tool->version);
  }
  SAY("\n## Versions\n");
  writeup_append_block(out, "", text->str);
}

static bool say_history(GString *out, Store *store, gint64 bug, GError **error) {
  static const char *const lists[][2] = {{"bisections", "Bisections"}, {"history", "Replays"}};
  g_autoptr(Description) description = describe_bug(store, bug, error);
  for (size_t n = 0; description && n < G_N_ELEMENTS(lists); n++) {
    const char *text;
    if (g_variant_dict_lookup(description->fields, lists[n][0], "^&ay", &text) && *text) {
      SAY("\n## %s\n", lists[n][1]);
      writeup_append_block(out, "", text);
    }
  }
  return description != NULL;
}

// Sets *lack to why there is none, if that is worth saying.
static bool add_sass(const Report *i, const Runner *runner, Bundle *files, char **lack,
                     GError **error) {
  for (Side side = 0; side < SIDE_COUNT; side++) {
    const Compiled *compiled = i->compiled[side];
    if (!compiled || !compiled->image.code || compiled->image.kind != IMAGE_CUBIN)
      continue;
    g_autoptr(GError) cause = NULL;
    g_autofree char *sass = compile_disassemble(runner->toolchains, &compiled->image, &cause);
    if (sass) {
      bundle_add(files, side == SIDE_BAD ? "bad.sass" : "good.sass", redact_source(sass));
    } else if (cause->code == WD_ERROR_UNTESTED) {
      record_set(lack, cause->message);
    } else {
      g_propagate_error(error, g_steal_pointer(&cause));
      return false;
    }
  }
  return true;
}

static void say_files(GString *out, Bundle *files, const char *no_sass) {
  static const char *const notes[][2] = {
      {"repro.cu", "the repro"},
      {"repro.cpp", "the repro"},
      {"kernel.cu", "the kernel that it loads"},
      {"repro.ptx", "the PTX of the failing build"},
      {"good.ptx", "the PTX of the passing build"},
      {"bad.sass", "the machine code of the failing build"},
      {"good.sass", "the machine code of the passing build"},
  };
  SAY("\n## Attached\n\n");
  for (size_t n = 0; n < G_N_ELEMENTS(notes); n++)
    if (g_tree_lookup(files, notes[n][0]))
      SAY("- `%s`: %s\n", notes[n][0], notes[n][1]);
  if (no_sass)
    say_escaped(out, "\nThere is no SASS: ", no_sass, ".\n");
}

bool writeup_add(Store *store, const Report *report, const Runner *runner, Repro *repro,
                 GError **error) {
  g_autoptr(GString) out = g_string_new(NULL);
  g_autofree char *no_sass = NULL;
  say_summary(out, report, repro);
  say_kernel(out, report);
  say_commands(out, repro);
  if (report->results->len) {
    SAY("\n## Builds tried for this report\n");
    writeup_append_block(out, "", report->results->str);
  }
  say_versions(out, report, runner, repro);
  if ((report->bug && !say_history(out, store, report->bug->id, error)) ||
      !add_sass(report, runner, repro->files, &no_sass, error))
    return false;
  say_files(out, repro->files, no_sass);
  bundle_add(repro->files, "report.md", redact_paths(out->str));
  return true;
}
