// Writes the page that a compiler engineer reads.
#include "harness/report/writeup.h"
#include "generators/lang/float_mode.h"
#include "harness/base/error.h"
#include "harness/base/redact.h"
#include "harness/base/text.h"
#include "harness/base/version.h"
#include "harness/report/describe.h"
#include "harness/test/case_files.h"
#include "harness/test/generated.h"
#include "harness/toolchain/front_arch.h"
#include <inttypes.h>

enum { MOST_LOG_BYTES = 4000, MOST_SOURCE_BYTES = 32000 };

#define SAY(...) g_string_append_printf(page->out, __VA_ARGS__)

typedef struct {
  GString *out;
  const Report *report;
  const Runner *runner;
  const Repro *repro;
} Page;

// A message without the user's folders, even those in the relative path that they gave.
static char *publishable(const Page *page, const char *message) {
  const char *name = page->report->failure->test->name;
  g_autofree char *base = g_path_get_basename(name);
  g_autoptr(GString) text = g_string_new(message);
  g_string_replace(text, name, base, 0);
  return redact_message(text->str);
}

// Shows a message as it is, within a line.
static void say_escaped(Page *page, const char *before, const char *message, const char *after) {
  g_autofree char *text = g_strdelimit(publishable(page, message), "\n", ' ');
  g_autofree char *escaped = text_replace(text, "[\\\\`*_<[\\]~&$]", "\\\\\\0");
  SAY("%s%s%s", before, escaped, after);
}

static void say_block(Page *page, const char *language, const char *text, size_t most) {
  g_autofree char *start = g_utf8_make_valid(text, (gssize)strnlen(text, most));
  if (strlen(text) > most)
    text_set(&start, "%s\n…", start);
  g_autoptr(GString) fence = g_string_new("```");
  while (strstr(start, fence->str))
    g_string_append_c(fence, '`');
  SAY("\n%s%s\n%s\n%s\n", fence->str, language, g_strchomp(start), fence->str);
}

// Says nothing if there is no message.
static void say_message(Page *page, const char *lead, const char *message, size_t most) {
  if (!message || !*message)
    return;
  g_autofree char *text = publishable(page, message);
  SAY("\n%s\n", lead);
  say_block(page, "", text, most);
}

static void say_list(Page *page, const char *heading, const GPtrArray *items) {
  if (items->len)
    SAY("\n## %s\n\n", heading);
  for (guint i = 0; i < items->len; i++) {
    g_autofree char *item = publishable(page, items->pdata[i]);
    g_autofree char *indented = text_replace(item, "\\n", "\n  ");
    SAY("- %s\n", indented);
  }
}

// The flags that the good build adds. NULL if it takes other compilers.
static char *workaround(const Failure *failure) {
  const Build *bad = failure->bad, *good = failure->good;
  if (!good || !g_str_equal(good->front.tool->name, bad->front.tool->name))
    return NULL;
  if (failure_front_arch(failure, failure->stage) && !front_arch_of(good) &&
      !build_front_is_unoptimised(good))
    return g_strdup_printf("-arch=compute_%s for %s, whose PTX newer GPUs also take",
                           failure->arch + strlen("sm_"), failure->stage);
  const Generated *generated = failure->test->generated;
  bool exact = generated && !(kernel_float_modes(generated->kernel) & FLOAT_CONTRACT);
  g_autoptr(GPtrArray) added = words_new();
  const BuildStep *steps[][SIDE_COUNT] = {{&bad->front, &good->front},
                                          {&bad->assembler, &good->assembler}};
  for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
    for (char **flag = steps[i][SIDE_GOOD]->flags; *flag; flag++) {
      bool is_new = !g_strv_contains((const char *const *)steps[i][SIDE_BAD]->flags, *flag);
      bool changes_nothing = exact && text_has(*flag, "fmad|fp-contract");
      if (is_new && !changes_nothing)
        text_add(added, "%s for %s", *flag, toolchain_kind_name(steps[i][SIDE_GOOD]->tool->kind));
    }
  }
  return added->len ? text_list(added) : NULL;
}

static const char *build_name(const Report *report, Side side) {
  if (report->artifacts[side])
    return report->artifacts[side]->name;
  const Build *build = report_build(report, side);
  return build ? build->name : "no build that was tried";
}

static void say_summary(Page *page) {
  const Report *report = page->report;
  say_escaped(page, "# ", report->title, "\n\n");
  if (report->checked)
    say_escaped(page, "", report->checked->summary, "\n\n");
  say_escaped(page, "- **Fails with:** ", build_name(report, SIDE_BAD), "\n");
  say_escaped(page, "- **Passes with:** ", build_name(report, SIDE_GOOD), "\n");
  say_escaped(page, "- **What goes wrong:** ", report->failure->result->detail, "\n");
  g_autofree char *flags = workaround(report->failure);
  say_escaped(page, "- **Cheapest flag that avoids it:** ", flags ? flags : "none was found", "\n");
  g_autofree char *known = naming_words(report->naming);
  if (known)
    say_escaped(page, "- **In warpdiff's catalogue of known bugs:** ", known, "\n");
  const Divergence *example = report->example;
  if (example && example->tries)
    SAY("- **Repeats:** in %" PRId64 " of %" PRId64
        " runs of the kernel as it was found, compiled alone\n",
        example->repeats, example->tries);
  if (report->bug)
    SAY("- **Hits:** %" PRId64 " since %.10s, as B%" PRId64 "\n", report->bug->hits,
        report->bug->created, report->bug->id);
  SAY("\n");
  if (page->repro->check != CHECK_CONFIRMED)
    SAY("**Not confirmed.** ");
  say_escaped(page, "", page->repro->verdict, "\n");
  if (runner_interprets(page->runner))
    SAY("\n" RUNNER_INTERPRETER_NOTE "\n");
}

static void say_source(Page *page) {
  const Report *report = page->report;
  const Test *test = report->failure->test;
  g_autofree char *source = standalone_source(report->standalone, DIALECT_NVIDIA);
  SAY("\n## The %s\n\n", report->standalone->launch ? "kernel" : "program");
  if (test->generated)
    SAY("An interpreter that refuses undefined behaviour has run it on these inputs, and gives "
        "the expected values.\n");
  else if (report->reference)
    SAY("The passing build gives the expected results.\n");
  if (test->generated && test->batch->len > 1)
    SAY("It fails only when it is compiled with others, so the repro holds %u kernels, and it is "
        "k%u there.\n",
        test->batch->len, test->index);
  if (!report->reduced)
    SAY("It has not been reduced.\n");
  if (test->generated && !report->reduced) {
    g_free(source);
    source =
        generated_show(test->generated->kernel, report->failure->bad->name, report->failure->arch);
  }
  g_autofree char *redacted = redact_source(source);
  say_block(page, failure_is_of_ptx(report->failure) ? "ptx" : "cuda", redacted, MOST_SOURCE_BYTES);
  g_autofree char *inputs = describe_inputs(test);
  say_message(page, "Its launch and inputs:", inputs, MOST_LOG_BYTES);
  SAY("\n## Expected and actual\n");
  const char *detail = report->failure->result->detail;
  say_message(page, "With the failing build:", report->differences ? report->differences : detail,
              MOST_LOG_BYTES);
}

static void say_sides(Page *page, const Repro *repro, const char *const leads[SIDE_COUNT]) {
  for (Side side = 0; side < SIDE_COUNT && repro->steps[side]->len; side++) {
    g_autofree char *commands = repro_commands(repro, side, "");
    SAY("\n%s\n", leads[side]);
    say_block(page, "sh", commands, G_MAXSSIZE);
    say_message(page, "Here they printed:", repro->outputs[side], MOST_LOG_BYTES);
  }
}

static void say_arch_note(Page *page, const Repro *repro) {
  g_autofree char *note = repro_arch_note(page->report, repro);
  if (note)
    say_escaped(page, "\n", g_strchomp(note), "\n");
}

static void say_commands(Page *page) {
  static const char *const tried[SIDE_COUNT] = {"These commands fail:", "These commands pass:"};
  static const char *const untried[SIDE_COUNT] = {"These should fail:", "These should pass:"};
  const Repro *repro = page->repro;
  SAY("\n## To reproduce\n");
  if (repro->way.form == FORM_INTERPRETED && bundle_text(repro->files, CASE_FILES_YAML))
    SAY("\nThis needs no GPU. `warpdiff interpret` runs the PTX, and compares with the `expect` of "
        "`" CASE_FILES_YAML "`.\n");
  else if (repro->way.form == FORM_INTERPRETED)
    SAY("\nThis needs no GPU. `warpdiff interpret` runs the PTX, and compares with the answer that "
        "it works out from `" REPRO_KERNEL_FILE "`.\n");
  else
    say_arch_note(page, repro);
  say_sides(page, repro, tried);
  if (!repro->on_gpu)
    return;
  say_escaped(page, "\n## On a GPU, without warpdiff\n\n", repro->on_gpu->verdict, "\n");
  say_arch_note(page, repro->on_gpu);
  say_sides(page, repro->on_gpu, untried);
}

static void say_pipelines(Page *page, const Ir *ir, const char *file) {
  const Build *build = page->report->failure->bad;
  g_autofree char *bad = llvm_commands(build, ir->pipelines[SIDE_BAD], ir->text, file, "bad.s");
  if (!ir->has_good) {
    say_block(page, "sh", bad, G_MAXSSIZE);
    return;
  }
  g_autofree char *good = llvm_commands(build, ir->pipelines[SIDE_GOOD], ir->text, file, "good.s");
  g_autofree char *both = g_strconcat("# Fails:\n", bad, "# Passes:\n", good, NULL);
  say_block(page, "sh", both, G_MAXSSIZE);
}

static void say_reduced_ir(Page *page, const Ir *ir) {
  bundle_add(page->repro->files, IR_REDUCED_FILE, g_strdup(ir->reduced));
  SAY("\nllvm-reduce cut it down to `" IR_REDUCED_FILE "`, which fails with the same commands:\n");
  say_block(page, "llvm", ir->reduced, MOST_SOURCE_BYTES);
  say_message(page,
              "With the launch and the inputs above, both results are defined on the interpreter. "
              "Against the passing one:",
              ir->reduced_differs, MOST_LOG_BYTES);
}

static void say_ir(Page *page, const Ir *ir) {
  SAY("\n## From LLVM IR\n\n");
  if (!ir->text) {
    SAY("There is none: clang fails before it has made any.\n");
    return;
  }
  bundle_add(page->repro->files, IR_FILE, g_strdup(ir->text));
  SAY("`" IR_FILE "` is clang's IR from %s the optimiser. ", ir->optimised ? "after" : "before");
  const char *version = page->report->failure->bad->front.tool->version;
  if (!ir->shows)
    SAY("These commands of LLVM %s stand for the rest of its work:\n", version);
  else if (report_launches(page->report))
    SAY("With LLVM %s the bug shows from there, on warpdiff's interpreter of PTX:\n", version);
  else
    SAY("With LLVM %s the bug shows from there:\n", version);
  say_pipelines(page, ir, IR_FILE);
  if (ir->reduced)
    say_reduced_ir(page, ir);
  else if (!ir->shows)
    say_escaped(page, "\nThey are not known to show the bug: ", ir->remark, ".\n");
  else if (ir->remark)
    say_escaped(page, "\nThe IR is not reduced: ", ir->remark, ".\n");
}

static void say_check(Page *page, const CheckResult *checked) {
  say_list(page, "Builds that fail", checked->wrong);
  say_list(page, "Builds that pass", checked->agreeing);
  say_list(page, "Evidence, from the source before any reduction", checked->evidence);
  say_list(page, "Not checked", checked->unchecked);
}

// `kind` is one of device_names. Only a GPU has a driver.
static void add_device(GString *text, const char *kind, const char *name, const char *arch,
                       const char *driver) {
  if (driver)
    g_string_append_printf(text, "  %s (%s), driver %s\n", name, arch, driver);
  else if (g_str_equal(kind, device_names[DEVICE_PTX]))
    g_string_append_printf(text, "  %s (no GPU)\n", name);
  else
    g_string_append_printf(text, "  %s (CPU)\n", name);
}

static void add_origin(GString *text, const Report *report) {
  const CampaignRow *campaign = report->campaign;
  g_string_append_printf(text, "Found on %.10s by warpdiff %s:\n", campaign->started,
                         campaign->version);
  add_device(text, campaign->device, campaign->device_name, campaign->arch, campaign->driver);
  for (unsigned i = 0; i < report->campaign_builds->len; i++) {
    const BuildRow *row = report->campaign_builds->pdata[i];
    if (g_str_equal(row->name, report->example->build))
      g_string_append_printf(text, "  %s\n", row->versions);
  }
}

static void note_version(GTree *versions, const Toolchain *tool) {
  if (tool && tool->path)
    g_tree_insert(versions, tool->name, (Toolchain *)tool);
}

static void say_versions(Page *page) {
  const Report *report = page->report;
  g_autoptr(GString) text = g_string_new(NULL);
  if (report->campaign)
    add_origin(text, report);
  g_string_append(text, "This report, by warpdiff " WARPDIFF_VERSION ":\n");
  const DeviceInfo *device = device_info(page->runner->device);
  add_device(text, device_names[device->kind], device->name, device->arch, device->driver);
  g_autoptr(GTree) versions = g_tree_new((GCompareFunc)strcmp);
  for (Side side = 0; side < SIDE_COUNT && report_build(report, side); side++) {
    const GPtrArray *steps = page->repro->steps[side];
    if (!failure_is_of_ptx(report->failure))
      note_version(versions, report_build(report, side)->front.tool);
    note_version(versions, report_build(report, side)->assembler.tool);
    for (unsigned i = 0; i < steps->len; i++)
      note_version(versions, ((const ReproStep *)steps->pdata[i])->tool);
  }
  for (GTreeNode *node = g_tree_node_first(versions); node; node = g_tree_node_next(node)) {
    const Toolchain *tool = g_tree_node_value(node);
    g_string_append_printf(text, "  %s %s\n", toolchain_kind_name(tool->kind), tool->version);
  }
  say_message(page, "## Versions", text->str, MOST_LOG_BYTES);
}

static bool say_history(Page *page, Store *store, GError **error) {
  static const char *const lists[][2] = {{"bisections", "## Bisections"},
                                         {"history", "## Replays"}};
  g_autoptr(Description) description = describe_bug(store, page->report->bug->id, error);
  if (!description)
    return false;
  for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
    const char *text;
    if (g_variant_dict_lookup(description->fields, lists[i][0], "^&ay", &text))
      say_message(page, lists[i][1], text, MOST_SOURCE_BYTES);
  }
  return true;
}

// Sets *lack to why there is none, if that is worth saying.
static bool add_sass(const Report *report, const Runner *runner, Bundle *files, char **lack,
                     GError **error) {
  for (Side side = 0; side < SIDE_COUNT; side++) {
    const Compiled *compiled = report_compiled(report, side);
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

static void say_files(Page *page, const char *no_sass) {
  static const char *const notes[][2] = {
      {"repro.cu", "the repro"},
      {"repro.cpp", "the repro"},
      {"kernel.cu", "the kernel alone"},
      {REPRO_KERNEL_FILE, "the kernel with its launch and inputs, for `warpdiff interpret`"},
      {CASE_FILES_YAML, "its launch, inputs and right results, for `warpdiff interpret`"},
      {"repro.ptx", "the PTX of the failing build"},
      {"bad.ptx", "the PTX of the failing build"},
      {"good.ptx", "the PTX of the passing build"},
      {IR_FILE, "clang's IR"},
      {IR_REDUCED_FILE, "the same, reduced"},
      {"bad.sass", "the machine code of the failing build"},
      {"good.sass", "the machine code of the passing build"},
  };
  SAY("\n## Attached\n\n");
  for (size_t n = 0; n < G_N_ELEMENTS(notes); n++)
    if (bundle_text(page->repro->files, notes[n][0]))
      SAY("- `%s`: %s\n", notes[n][0], notes[n][1]);
  GTree *data = page->repro->files->data;
  const char *note = page->report->standalone->launch ? "an array of the case" : "an input file";
  for (GTreeNode *node = g_tree_node_first(data); node; node = g_tree_node_next(node))
    SAY("- `%s`: %s\n", (const char *)g_tree_node_key(node), note);
  if (no_sass)
    say_escaped(page, "\nThere is no SASS: ", no_sass, ".\n");
}

bool writeup_add(Store *store, const Report *report, const Runner *runner, Repro *repro,
                 const Ir *ir, GError **error) {
  g_autoptr(GString) out = g_string_new(NULL);
  Page page = {out, report, runner, repro};
  say_summary(&page);
  say_source(&page);
  say_commands(&page);
  if (ir)
    say_ir(&page, ir);
  say_message(&page, "## Builds tried for this report", report->results->str, MOST_SOURCE_BYTES);
  if (report->checked)
    say_check(&page, report->checked);
  say_versions(&page);
  if (report->bug && !say_history(&page, store, error))
    return false;
  g_autofree char *no_sass = NULL;
  if (!add_sass(report, runner, repro->files, &no_sass, error))
    return false;
  say_files(&page, no_sass);
  bundle_add(repro->files, "report.md", g_strdup(out->str));
  return true;
}
