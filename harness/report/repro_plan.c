// The commands and files of each form of repro.
#include "harness/base/redact.h"
#include "harness/report/repro.h"
#include "harness/toolchain/portable.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct {
  const Report *report;
  const Toolchains *set;
  Repro *repro;
  Side side;
  const Build *build;
} Plan;

static void step_free(void *data) {
  ReproStep *step = data;
  g_strfreev(step->words);
  g_free(step->wanted);
  g_free(step);
}

// The command is `first` and then `rest`. `wanted` is NULL for the repro itself.
static void add_step(Plan *p, const Toolchain *tool, const char *wanted, const char *const *first,
                     const char *const *rest) {
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  g_strv_builder_addv(words, (const char **)first);
  g_strv_builder_addv(words, (const char **)rest);
  ReproStep step = {g_strv_builder_end(words), tool && tool->path ? tool : NULL, g_strdup(wanted),
                    tool};
  if (step.tool) { // Such as clang-22.
    g_free(step.words[0]);
    step.words[0] = g_path_get_basename(tool->path);
  }
  g_ptr_array_add(p->repro->steps[p->side], g_memdup2(&step, sizeof step));
}

static bool plan_plain(Plan *p) {
  const Toolchain *program, *front = p->build->front.tool, *assembler = p->build->assembler.tool;
  g_auto(GStrv) start = build_plain_command(p->set, p->build, p->report->arch, &program);
  if (!start)
    return false;
  bool host = build_is_host(p->build), launches = report_launches(p->report);
  bool nvcc = build_dialect(p->build) == DIALECT_NVIDIA;
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  g_strv_builder_add_many(words, p->repro->file, launches ? "-o" : "-c", launches ? "repro" : NULL,
                          host ? "-lm" : NULL, NULL);
  if (!host && !nvcc)
    portable_add_toolkit(front, launches, words);
  if (!host && p->report->status == STATUS_FAULT)
    g_strv_builder_add(words, "-lcuda");
  g_auto(GStrv) rest = g_strv_builder_end(words);
  const Toolchain *last = assembler && assembler->kind == TOOLCHAIN_PTXAS ? assembler : front;
  g_autofree char *wanted =
      nvcc ? g_strconcat("nvcc", strchr(last->name, '@'), NULL) : g_strdup(front->name);
  add_step(p, program, wanted, (const char *const *)start, (const char *const *)rest);
  if (launches)
    add_step(p, NULL, NULL, WORDS("./repro"), WORDS(NULL));
  return true;
}

// The program holds no kernel, so any nvcc will do.
static void add_driver_program(Plan *p, const char *const *libraries) {
  add_step(p, toolchains_default(p->set, TOOLCHAIN_NVCC), "nvcc",
           WORDS("nvcc", p->repro->file, "-o", "repro"), libraries);
}

static bool plan_nvrtc(Plan *p) {
  const Toolchain *nvrtc = p->build->front.tool, *assembler = p->build->assembler.tool, *program;
  g_auto(GStrv) options = build_plain_command(p->set, p->build, p->report->arch, &program);
  if (!options || nvrtc->kind != TOOLCHAIN_NVRTC ||
      !g_str_equal(nvrtc->name, p->report->builds[SIDE_BAD]->front.tool->name) ||
      (assembler && assembler->kind == TOOLCHAIN_PTXAS && assembler->cuda != nvrtc->cuda))
    return false;
  add_driver_program(p, WORDS("-lnvrtc", report_launches(p->report) ? "-lcuda" : NULL));
  g_autofree char *source = generated_source(p->report->test, DIALECT_NVIDIA);
  add_step(p, NULL, NULL, WORDS("./repro", build_int128_option(source)),
           (const char *const *)options + 1);
  return true;
}

// Adds the PTX to the files, and returns its name.
static const char *attach_ptx(Plan *p) {
  const Compiled *compiled = p->report->compiled[p->side];
  if (!compiled || !compiled->ptx)
    return NULL;
  const Toolchain *assembler = p->build->assembler.tool;
  g_autofree char *made = compiled_ptx_text(compiled);
  g_autofree char *lowered = compile_lower_version(made, assembler ? assembler->cuda : 0);
  g_autofree char *ptx = redact_source(lowered);
  bool same = !g_strcmp0(g_tree_lookup(p->repro->files, "repro.ptx"), ptx);
  const char *name = p->side == SIDE_BAD || same ? "repro.ptx" : "good.ptx";
  bundle_add(p->repro->files, name, g_steal_pointer(&ptx));
  return name;
}

// One of the commands that warpdiff itself ran, with `from` renamed.
static void add_recorded(Plan *p, const Toolchain *tool, const char *line, const char *from,
                         const char *to) {
  g_auto(GStrv) words = NULL;
  g_shell_parse_argv(line, NULL, &words, NULL);
  for (char **word = words; *word; word++)
    if (g_str_equal(*word, from))
      record_set(word, to);
  add_step(p, tool, tool->name, (const char *const *)words, WORDS(NULL));
}

// NVRTC has no command, so its PTX stands in for it.
static bool plan_staged(Plan *p) {
  const Compiled *compiled = p->report->compiled[p->side];
  const BuildStep *front = &p->build->front, *assembler = &p->build->assembler;
  bool nvrtc = front->tool->kind == TOOLCHAIN_NVRTC, launches = report_launches(p->report);
  const char *ptx = nvrtc ? attach_ptx(p) : "kernel.ptx";
  if (!compiled || !ptx || (nvrtc && !assembler->tool))
    return false;
  g_auto(GStrv) lines = g_strsplit(compiled->command, "\n", -1);
  if (!nvrtc && launches)
    bundle_add(p->repro->files, "kernel.cu", repro_staged_kernel(p->report));
  if (!nvrtc)
    add_recorded(p, front->tool, lines[0], "kernel.cu", launches ? "kernel.cu" : p->repro->file);
  bool jit = assembler->tool && assembler->tool->kind == TOOLCHAIN_DRIVER;
  if (assembler->tool && !jit && lines[1])
    add_recorded(p, assembler->tool, lines[1], "kernel.ptx", ptx);
  if (!launches)
    return true;
  add_driver_program(p, WORDS("-lcuda"));
  const char *level = jit && assembler->flags[0] ? assembler->flags[0] + strlen("-O") : NULL;
  add_step(p, NULL, NULL, WORDS("./repro"), WORDS(jit ? ptx : "kernel.cubin", level));
  return true;
}

Repro *repro_plan(const Report *report, const Toolchains *set, ReproForm form,
                  bool poisons_registers) {
  static bool (*const planners[FORM_COUNT])(Plan *) = {plan_plain, plan_nvrtc, plan_staged};
  g_autoptr(Repro) repro = g_new0(Repro, 1);
  repro->form = form;
  repro->poisons_registers = poisons_registers;
  repro->file = build_is_host(report->builds[SIDE_BAD]) ? "repro.cpp" : "repro.cu";
  repro->files = bundle_new();
  for (Side side = 0; side < SIDE_COUNT; side++) {
    repro->steps[side] = g_ptr_array_new_with_free_func(step_free);
    Plan plan = {report, set, repro, side, report->builds[side]};
    attach_ptx(&plan);
    if (plan.build && !planners[form](&plan))
      return NULL;
  }
  g_autofree char *source = repro_source(report, repro);
  bundle_add(repro->files, repro->file, redact_paths(source));
  return g_steal_pointer(&repro);
}

void repro_free(Repro *repro) {
  if (!repro)
    return;
  for (Side side = 0; side < SIDE_COUNT; side++) {
    g_clear_pointer(&repro->steps[side], g_ptr_array_unref);
    g_free(repro->outputs[side]);
  }
  g_tree_unref(repro->files);
  g_free(repro->verdict);
  g_free(repro);
}

char *repro_commands(const Repro *repro, Side side, const char *indent) {
  GString *text = g_string_new(NULL);
  for (unsigned i = 0; i < repro->steps[side]->len; i++) {
    const ReproStep *step = repro->steps[side]->pdata[i];
    g_autofree char *line = portable_command(step->toolkit_of, (const char *const *)step->words);
    g_string_append_printf(text, "%s%s\n", indent, g_strdelimit(line, "\n\r", ' '));
  }
  return g_string_free(text, FALSE);
}
