// The commands and files of each form of repro.
#include "generators/lang/text.h"
#include "harness/base/redact.h"
#include "harness/base/text.h"
#include "harness/report/repro.h"
#include "harness/test/case_files.h"
#include "harness/toolchain/by_hand.h"
#include "harness/toolchain/derive.h"
#include "harness/toolchain/front_arch.h"
#include "harness/toolchain/portable.h"

// One side of a repro, being planned.
typedef struct {
  const Report *report;
  const Standalone *standalone;
  const Toolchains *set;
  Repro *repro;
  Side side;
  const Build *build;
  const Compiled *compiled; // Or NULL.
  const char *ptx;          // The name of its attached PTX, or NULL.
} Plan;

static void step_free(void *data) {
  ReproStep *step = data;
  g_strfreev(step->words);
  g_free(step->wanted);
  g_free(step);
}

static void add_file(Repro *repro, const char *name, const char *text) {
  g_autofree char *rewritten = NULL;
  if (repro->way.inputs)
    text = rewritten = inputs_rewrite_source(repro->way.inputs, text);
  bundle_add(repro->files, name, redact_source(text));
}

// A path in the toolkit stays, since it is shown as $CUDA_HOME.
static char *publishable_word(const Toolchain *tool, const char *word) {
  g_autofree char *shown = portable_command(tool, (const char *[]){word, NULL});
  if (portable_needs_toolkit(shown))
    return g_strdup(word);
  return redact_code(word);
}

// `wanted` is NULL for the repro itself.
static void add_step(const Plan *plan, const Toolchain *tool, const char *wanted,
                     GPtrArray *words) {
  ReproStep step = {g_new0(char *, words->len + 1), g_strdup(wanted), .tool = tool};
  for (guint i = 0; i < words->len; i++) {
    if (i == 0 && tool && tool->path) // Such as clang-22, since clang++ may be another version.
      step.words[i] = g_path_get_basename(tool->path);
    else
      step.words[i] = publishable_word(tool, words->pdata[i]);
  }
  g_ptr_array_add(plan->repro->steps[plan->side], g_memdup2(&step, sizeof step));
}

static void add_run(const Plan *plan, const char *const *arguments) {
  g_autoptr(GPtrArray) words = words_new();
  WORDS_ADD(words, "./repro");
  words_add(words, arguments);
  add_step(plan, NULL, NULL, words);
}

// Code for the architecture that the failing build names would not load, so it takes the stages.
static bool needs_retargeting(const Report *report) {
  const Failure *failure = report->failure;
  return report_launches(report) && front_arch_is_retargeted(failure->bad, failure->arch);
}

static bool plan_plain(const Plan *plan) {
  const Failure *failure = plan->report->failure;
  bool launches = report_launches(plan->report);
  if (failure_is_of_ptx(failure) || needs_retargeting(plan->report))
    return false;
  g_autoptr(GPtrArray) flags = words_new(), sources = words_new();
  standalone_add_flags(plan->standalone, by_hand_kind(plan->build), flags);
  WORDS_ADD(sources, plan->repro->file);
  words_add(sources, words_get(plan->standalone->headers->sources));
  if (plan->standalone->called && build_links_units(plan->build))
    WORDS_ADD(sources, COMPILE_FUNCTIONS_FILE);
  const ByHandProgram program = {failure->arch, words_get(flags), words_get(sources),
                                 launches ? "repro" : NULL};
  const Toolchain *tool;
  g_autoptr(GPtrArray) words =
      by_hand_program(plan->set, plan->build, &program, plan->repro->files->texts, &tool);
  if (!words)
    return false;
  if (repro_guards_gpu_buffers(plan->report))
    WORDS_ADD(words, "-lcuda");
  g_autofree char *wanted = by_hand_wanted(plan->build);
  add_step(plan, tool, wanted, words);
  g_auto(GStrv) arguments = NULL;
  if (plan->repro->way.inputs)
    arguments = inputs_arguments(plan->repro->way.inputs);
  if (launches)
    add_run(plan, (const char *const *)arguments);
  return true;
}

// The program does not hold the kernel under test, so any release will do. `library` may be NULL.
static void add_loader(const Plan *plan, const char *library) {
  const char *name = toolchain_kind_name(toolchain_job_kind(JOB_PROGRAM));
  g_autoptr(GPtrArray) words = words_new();
  WORDS_ADD(words, name, plan->repro->file, "-o", "repro", library);
  if (report_launches(plan->report))
    WORDS_ADD(words, "-lcuda");
  add_step(plan, toolchains_for(plan->set, JOB_PROGRAM), name, words);
}

static bool plan_nvrtc(const Plan *plan) {
  const Failure *failure = plan->report->failure;
  const Toolchain *nvrtc = plan->build->front.tool, *assembler = plan->build->assembler.tool;
  if (failure_is_of_ptx(failure) || !toolchain_is(nvrtc, TRAIT_LIBRARY) ||
      needs_retargeting(plan->report))
    return false;
  if (!g_str_equal(nvrtc->name, failure->bad->front.tool->name))
    return false;
  if (toolchain_makes_cubins(assembler) && assembler->cuda != nvrtc->cuda)
    return false;
  const Toolchain *unused;
  g_auto(GStrv) command = build_plain_command(plan->set, plan->build, failure->arch, &unused);
  if (!command)
    return false;
  g_autofree char *source = standalone_source(plan->standalone, DIALECT_NVIDIA);
  g_autoptr(GPtrArray) options = words_new();
  WORDS_ADD(options, build_int128_option(source));
  words_add(options, (const char *const *)command + 1);
  standalone_add_flags(plan->standalone, nvrtc->kind, options);
  if (g_hash_table_size(plan->standalone->headers->files))
    WORDS_ADD(options, "-I.");
  add_loader(plan, "-lnvrtc");
  add_run(plan, words_get(options));
  return true;
}

static char *all_sources(const Plan *plan) {
  g_autofree char *source = repro_staged_kernel(plan->report);
  GString *all = g_string_new(source);
  GHashTableIter each;
  g_hash_table_iter_init(&each, plan->standalone->headers->files);
  for (void *text; g_hash_table_iter_next(&each, NULL, &text);)
    g_string_append(all, text);
  return g_string_free(all, FALSE);
}

// A command that warpdiff itself ran. The word that `pattern` matches becomes `input`, and headers
// get the names that they have in the report.
static void add_recorded(const Plan *plan, const Toolchain *tool, const char *line,
                         const char *pattern, const char *input) {
  g_autofree char *mentioned = all_sources(plan);
  g_autoptr(GPtrArray) words =
      by_hand_recorded(line, mentioned, plan->repro->way.libdevice, plan->repro->files->texts);
  for (guint i = 0; i < words->len; i++) {
    char **word = (char **)&words->pdata[i];
    g_autofree char *path = text_find(*word, "\\A(?:-[\\w-]+=)?(/.*)");
    const char *header = path ? headers_name(plan->standalone->headers, path) : NULL;
    if (header)
      text_set(word, "%.*s%s", (int)(strlen(*word) - strlen(path)), *word, header);
    else if (text_has(*word, pattern))
      text_set(word, "%s", input);
  }
  add_step(plan, tool, tool->name, words);
}

static void add_front_end(const Plan *plan) {
  const char *input = plan->repro->file;
  if (report_launches(plan->report))
    input = "kernel.cu";
  g_autofree char *line = text_find(plan->compiled->command, "\\A(.*)");
  add_recorded(plan, plan->build->front.tool, line, COMPILE_SOURCE_PATTERN, input);
}

// The ptxas that the build names, or else that of its release, with what it would be given.
static bool add_own_assembler(const Plan *plan, const char *ptx) {
  const Toolchain *tool = build_own_ptxas(plan->set, plan->build);
  if (!tool && !build_ends_at_ptx(plan->build))
    return false;
  ToolchainKind kind = toolchain_job_kind(JOB_ASSEMBLE);
  g_autoptr(GPtrArray) words = words_new();
  WORDS_ADD(words, toolchain_kind_name(kind));
  text_add(words, "-arch=%s", plan->report->failure->arch);
  standalone_add_flags(plan->standalone, kind, words);
  if (tool) {
    g_autoptr(Build) staged =
        build_with_assembler(plan->build, tool, build_is_unoptimised(plan->build));
    words_add(words, (const char *const *)staged->assembler.flags);
  }
  WORDS_ADD(words, ptx, "-o", "kernel.cubin");
  add_step(plan, tool, tool ? tool->name : toolchain_kind_name(kind), words);
  return true;
}

// Whether the front end has a command, and may have a part in the failure.
static bool can_start_from_source(const Plan *plan) {
  const Failure *failure = plan->report->failure;
  if (failure_is_of_ptx(failure) || toolchain_is(plan->build->front.tool, TRAIT_LIBRARY))
    return false;
  return !plan->ptx || !toolchain_kind_is(toolchain_kind_named(failure->stage), TRAIT_ASSEMBLER);
}

static bool links_libdevice(const Plan *plan) {
  const char *libdevice = plan->build->front.tool->libdevice;
  return libdevice && strstr(plan->compiled->command, libdevice);
}

static bool suits_failing_side(const Plan *plan) {
  const ReproWay *way = &plan->repro->way;
  if (way->libdevice && !links_libdevice(plan))
    return false;
  return way->from_ptx || can_start_from_source(plan);
}

// NVRTC has no command, so the nvcc of its release takes its place.
static void add_nvcc_to_ptx(const Plan *plan) {
  const Toolchain *front = plan->build->front.tool;
  ToolchainKind kind = by_hand_kind(plan->build);
  g_autoptr(GPtrArray) words = by_hand_ptx(plan->build, plan->report->failure->arch);
  standalone_add_flags(plan->standalone, kind, words);
  WORDS_ADD(words, "kernel.cu", "-o", "kernel.ptx");
  g_autofree char *wanted = g_strconcat(toolchain_kind_name(kind), strchr(front->name, '@'), NULL);
  const Toolchain *nvcc = front;
  if (front->kind != kind)
    nvcc = toolchains_beside(plan->set, front, kind);
  add_step(plan, nvcc, wanted, words);
}

static void add_retargeting(const Plan *plan) {
  g_autoptr(GPtrArray) words = words_new();
  WORDS_ADD(words, "sed", "-i");
  text_add(words, "s/^[.]target sm_[0-9a-z]*/.target %s/", plan->report->failure->arch);
  WORDS_ADD(words, "kernel.ptx");
  ReproStep step = {.wanted = g_strdup("sed"), .is_utility = true};
  words_store(&step.words, words);
  g_ptr_array_add(plan->repro->steps[plan->side], g_memdup2(&step, sizeof step));
}

static bool plan_retargeted(const Plan *plan) {
  const Failure *failure = plan->report->failure;
  // An assembler's bug starts from the PTX, where that can be had.
  bool is_assemblers = toolchain_kind_is(toolchain_kind_named(failure->stage), TRAIT_ASSEMBLER);
  if (!plan->standalone->launch || plan->repro->way.libdevice || (is_assemblers && plan->ptx))
    return false;
  add_nvcc_to_ptx(plan);
  if (front_arch_is_retargeted(plan->build, failure->arch))
    add_retargeting(plan);
  if (!add_own_assembler(plan, "kernel.ptx"))
    return false;
  add_loader(plan, NULL);
  add_run(plan, (const char *[]){"kernel.cubin", NULL});
  return true;
}

static bool plan_staged(const Plan *plan) {
  const BuildStep *assembler = &plan->build->assembler;
  bool is_nvidias = toolchain_is(plan->build->front.tool, TRAIT_OWN_ASSEMBLER);
  if (is_nvidias && needs_retargeting(plan->report) && !plan->repro->way.from_ptx)
    return plan_retargeted(plan);
  if (!plan->compiled || !plan->standalone->launch || build_is_host(plan->build))
    return false;
  if (plan->side == SIDE_BAD && !suits_failing_side(plan))
    return false;
  bool from_source = !plan->repro->way.from_ptx && can_start_from_source(plan);
  const char *ptx = from_source ? "kernel.ptx" : plan->ptx;
  if (!ptx)
    return false;
  if (from_source)
    add_front_end(plan);
  if (toolchain_makes_cubins(assembler->tool) && plan->ptx) {
    g_autofree char *line = text_find(plan->compiled->command, "^(.+)\\s*\\z");
    add_recorded(plan, assembler->tool, line, "\\Akernel\\.ptx\\z", ptx);
  }
  bool needs_ptxas =
      !from_source || (build_ends_at_ptx(plan->build) && report_launches(plan->report));
  if (!assembler->tool && needs_ptxas && !add_own_assembler(plan, ptx))
    return false;
  if (!report_launches(plan->report))
    return true;
  add_loader(plan, NULL);
  if (!toolchain_is(assembler->tool, TRAIT_JIT))
    add_run(plan, (const char *[]){"kernel.cubin", NULL});
  else if (assembler->flags[0])
    add_run(plan, (const char *[]){ptx, assembler->flags[0] + strlen("-O"), NULL});
  else
    add_run(plan, (const char *[]){ptx, NULL});
  return true;
}

static void add_interpreter(const Plan *plan, const char *ptx) {
  const Test *test = plan->report->failure->test;
  g_autoptr(GPtrArray) words = words_new();
  WORDS_ADD(words, "warpdiff", "interpret", test->c ? CASE_FILES_YAML : REPRO_KERNEL_FILE, ptx);
  if (test->batch && test->batch->len > 1) {
    WORDS_ADD(words, "--entry");
    g_ptr_array_add(words, print_kernel_name(test->index, test->batch->len));
  }
  ReproStep step = {.is_warpdiff = true};
  words_store(&step.words, words);
  g_ptr_array_add(plan->repro->steps[plan->side], g_memdup2(&step, sizeof step));
}

static bool plan_interpreted(const Plan *plan) {
  const ReproWay *way = &plan->repro->way;
  if (!plan->ptx)
    return false;
  if (way->from_ptx) {
    add_interpreter(plan, plan->ptx);
    return true;
  }
  if (plan->side == SIDE_BAD && way->libdevice && !links_libdevice(plan))
    return false;
  if (toolchain_is(plan->build->front.tool, TRAIT_OWN_ASSEMBLER))
    add_nvcc_to_ptx(plan);
  else
    add_front_end(plan);
  add_interpreter(plan, "kernel.ptx");
  return true;
}

static void attach_ptx(Plan *plan) {
  if (!plan->compiled || !plan->compiled->ptx || !g_bytes_get_size(plan->compiled->ptx))
    return;
  const Toolchain *last = plan->build->assembler.tool;
  g_autofree char *made = compiled_ptx_text(plan->compiled);
  g_autofree char *lowered = compile_lower_version(made, last ? last->cuda : 0);
  g_autofree char *ptx = redact_source(lowered);
  plan->ptx = plan->report->failure->test->generated ? "repro.ptx" : "bad.ptx";
  if (plan->side == SIDE_GOOD && g_strcmp0(bundle_text(plan->repro->files, plan->ptx), ptx) != 0)
    plan->ptx = "good.ptx";
  bundle_add(plan->repro->files, plan->ptx, g_steal_pointer(&ptx));
}

static void attach_launch(const Report *report, Repro *repro) {
  const Generated *generated = report->failure->test->generated;
  if (generated) {
    bundle_add(repro->files, REPRO_KERNEL_FILE, text_write(generated->kernel));
    return;
  }
  g_autoptr(GTree) files = case_files(report->standalone, NULL);
  g_autofree char *yaml = ptx_text(g_tree_lookup(files, CASE_FILES_YAML));
  add_file(repro, CASE_FILES_YAML, yaml);
  for (GTreeNode *node = g_tree_node_first(files); node; node = g_tree_node_next(node)) {
    const char *name = g_tree_node_key(node);
    if (g_str_has_suffix(name, ".npy") && !bundle_text(repro->files, name))
      bundle_add_data(repro->files, name, g_tree_node_value(node));
  }
}

static void attach_sources(const Report *report, Repro *repro) {
  bool launches = report_launches(report);
  if (report->standalone->called)
    add_file(repro, COMPILE_FUNCTIONS_FILE, report->standalone->called);
  if (repro->way.form == FORM_INTERPRETED) {
    g_autofree char *kernel = repro_staged_kernel(report);
    add_file(repro, "kernel.cu", kernel);
    attach_launch(report, repro);
    return;
  }
  if (launches || !failure_is_of_ptx(report->failure)) {
    g_autofree char *source = repro_source(report, repro);
    add_file(repro, repro->file, source);
  }
  if (launches && repro->way.form == FORM_STAGED && !failure_is_of_ptx(report->failure)) {
    g_autofree char *kernel = repro_staged_kernel(report);
    add_file(repro, "kernel.cu", kernel);
  }
}

Repro *repro_plan(const Report *report, const Toolchains *set, ReproWay way) {
  static bool (*const planners[FORM_COUNT])(const Plan *) = {plan_plain, plan_nvrtc, plan_staged,
                                                             plan_interpreted};
  g_autoptr(Repro) repro = g_new0(Repro, 1);
  repro->way = way;
  repro->file = failure_is_on_host(report->failure) ? "repro.cpp" : "repro.cu";
  repro->files = bundle_new();
  GHashTableIter each;
  g_hash_table_iter_init(&each, report->standalone->headers->files);
  for (void *name, *text; g_hash_table_iter_next(&each, &name, &text);)
    add_file(repro, name, text);
  for (Side side = 0; side < SIDE_COUNT; side++) {
    repro->steps[side] = g_ptr_array_new_with_free_func(step_free);
    Plan plan = {report,
                 report->standalone,
                 set,
                 repro,
                 side,
                 report_build(report, side),
                 .compiled = report_compiled(report, side)};
    attach_ptx(&plan);
    if (plan.build && !planners[way.form](&plan))
      return NULL;
  }
  attach_sources(report, repro);
  if (way.inputs)
    inputs_attach(way.inputs, repro->files);
  return g_steal_pointer(&repro);
}

void repro_free(Repro *repro) {
  if (!repro)
    return;
  for (Side side = 0; side < SIDE_COUNT; side++) {
    g_clear_pointer(&repro->steps[side], g_ptr_array_unref);
    g_free(repro->outputs[side]);
  }
  repro_free(repro->on_gpu);
  bundle_free(repro->files);
  g_free(repro->verdict);
  g_free(repro);
}

char *repro_arch_note(const Report *report, const Repro *repro) {
  const Failure *failure = report->failure;
  if (!front_arch_is_retargeted(failure->bad, failure->arch))
    return NULL;
  const char *named = front_arch_of(failure->bad);
  if (!failure_front_arch(failure, failure->stage))
    return g_strdup_printf("The PTX was made for %s, and its .target line changed to %s.\n", named,
                           failure->arch);
  GString *note = g_string_new(NULL);
  g_string_printf(note, "It needs -arch=%s, for which NVIDIA's compilers use another LLVM.\n",
                  named);
  if (!report_launches(report))
    return g_string_free(note, FALSE);
  g_string_append_printf(note,
                         "The PTX uses nothing newer than %s, so with its .target line changed it "
                         "shows on that GPU too.\n",
                         failure->arch);
  if (repro->way.from_ptx)
    g_string_append(note, "The attached PTX was made from kernel.cu, and has that change.\n");
  g_string_append(note,
                  "On another GPU, put its architecture in that line and in the ptxas command.\n");
  return g_string_free(note, FALSE);
}

char *repro_commands(const Repro *repro, Side side, const char *indent) {
  GString *text = g_string_new(NULL);
  for (unsigned i = 0; i < repro->steps[side]->len; i++) {
    const ReproStep *step = repro->steps[side]->pdata[i];
    g_autofree char *line = portable_command(step->tool, (const char *const *)step->words);
    g_string_append_printf(text, "%s%s\n", indent, g_strdelimit(line, "\n\r", ' '));
  }
  return g_string_free(text, FALSE);
}
