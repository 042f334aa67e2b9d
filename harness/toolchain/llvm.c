// Finds and runs opt and llc.
#include "harness/toolchain/llvm.h"
#include "harness/base/error.h"
#include "harness/base/text.h"
#include "harness/toolchain/derive.h"
#include "harness/toolchain/stage.h"

#define INPUT "input.ll"
#define OPTIMISED "optimised.ll"
#define OUTPUT "kernel.ptx"

static int major_version(const Toolchain *clang) { return version_release(clang->version) / 100; }

// One on PATH may be of another version, or lack a patch, so only that in clang's folder will do.
char *llvm_find(const Toolchain *clang, const char *tool) {
  if (!clang->root)
    return NULL;
  g_autofree char *path = g_build_filename(clang->root, "bin", tool, NULL);
  return g_find_program_in_path(path);
}

char *llvm_lack(const Toolchain *clang, const char *tool) {
  return g_strdup_printf("%s has no %s beside it; build that too, or run "
                         "`sudo apt-get install llvm-%d`",
                         clang->name, tool, major_version(clang));
}

bool llvm_is_front_of(const Build *build) { return build->front.tool->kind == TOOLCHAIN_CLANG; }

Build *llvm_emitting_build(const Build *build, bool optimised) {
  if (optimised)
    return build_with_front_flags(build, (const char *[]){"-emit-llvm", NULL});
  return build_with_front_flags(
      build, (const char *[]){"-emit-llvm", "-Xclang", "-disable-llvm-passes", NULL});
}

// The level that clang's -O stands for: 0 to 3, s or z.
static char level_of(const Build *build) {
  const char *level = flags_suffix(build->front.flags, "-O");
  if (!level)
    return '0';
  if (g_str_equal(level, "") || g_str_equal(level, "g"))
    return '1';
  return strchr("012sz", *level) ? *level : '3';
}

// clang hands its target to LLVM beside the IR, and repeats it in each function's attributes.
static GPtrArray *start_command(const char *tool, const Build *build, const char *ir) {
  GPtrArray *words = words_new();
  WORDS_ADD(words, tool);
  g_autofree char *cpu = text_find(ir, "\"target-cpu\"=\"(sm_\\w+)\"");
  g_autofree char *isa = text_find(ir, "\"target-features\"=\"[^\"]*(\\+ptx\\d+)");
  if (cpu)
    text_add(words, "-mcpu=%s", cpu);
  if (isa)
    text_add(words, "-mattr=%s", isa);
  for (char **flag = build->front.flags; *flag; flag++)
    if (g_str_equal(*flag, "-mllvm"))
      WORDS_ADD(words, flag[1]);
  return words;
}

// A list of words for each command.
static GPtrArray *list_commands(const Build *build, LlvmPipeline pipeline, const char *ir,
                                const char *input, const char *output) {
  GPtrArray *commands = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
  char level = level_of(build);
  if (pipeline.with_opt) {
    GPtrArray *opt = start_command("opt", build, ir);
    text_add(opt, "-O%c", level);
    WORDS_ADD(opt, "-S", input, "-o", OPTIMISED);
    g_ptr_array_add(commands, opt);
    input = OPTIMISED;
  }
  if (!pipeline.llc_optimises)
    level = '0';
  else if (!g_ascii_isdigit(level))
    level = '2';
  GPtrArray *llc = start_command("llc", build, ir);
  text_add(llc, "-O%c", level);
  WORDS_ADD(llc, input, "-o", output);
  g_ptr_array_add(commands, llc);
  return commands;
}

char *llvm_commands(const Build *build, LlvmPipeline pipeline, const char *ir, const char *input,
                    const char *output) {
  g_autoptr(GPtrArray) commands = list_commands(build, pipeline, ir, input, output);
  GString *text = g_string_new(NULL);
  for (guint i = 0; i < commands->len; i++) {
    g_autofree char *line = process_quote(words_get(commands->pdata[i]));
    g_string_append_printf(text, "%s\n", line);
  }
  return g_string_free(text, FALSE);
}

// The first word becomes the tool's path.
static Compiled *run_tool(const Toolchain *clang, GPtrArray *words, const Scratch *scratch,
                          double timeout, GError **error) {
  char **tool = (char **)&words->pdata[0];
  g_autofree char *path = llvm_find(clang, *tool);
  if (!path) {
    g_autofree char *lack = llvm_lack(clang, *tool);
    wd_fail(error, WD_ERROR_UNTESTED, "%s", lack);
    return NULL;
  }
  text_set(tool, "%s", path);
  // Naming the functions of a stack dump takes far longer than the compile.
  const char *env[] = {"LC_ALL=C", "LLVM_DISABLE_SYMBOLIZATION=1", NULL};
  const ProcessSpec spec = {words_get(words), env, scratch_directory(scratch), .timeout = timeout};
  return compile_command(clang, &spec, "", error);
}

Compiled *llvm_run(const Build *build, LlvmPipeline pipeline, const char *ir, double timeout,
                   GError **error) {
  g_autoptr(Scratch) scratch = scratch_new(error);
  if (!scratch || !scratch_write(scratch, INPUT, ir, -1, error))
    return NULL;
  g_autoptr(GPtrArray) commands = list_commands(build, pipeline, ir, INPUT, OUTPUT);
  const Toolchain *clang = build->front.tool;
  g_autoptr(Compiled) last = run_tool(clang, commands->pdata[0], scratch, timeout, error);
  for (guint i = 1; last && last->status == COMPILE_OK && i < commands->len; i++) {
    compiled_free(last);
    last = run_tool(clang, commands->pdata[i], scratch, timeout, error);
  }
  if (!last || last->status != COMPILE_OK)
    return g_steal_pointer(&last);
  last->ptx = stage_read(&(Stage){.scratch = scratch}, OUTPUT);
  if (!last->ptx)
    last->status = COMPILE_REJECTED;
  return g_steal_pointer(&last);
}

bool llvm_may_be_same_crash(const char *in_clang, const char *in_tool) {
  static const char FATAL[] = "(?:error in backend|LLVM ERROR): (.{0,100})";
  g_autofree char *first = text_find(in_clang, FATAL);
  g_autofree char *second = text_find(in_tool, FATAL);
  return g_strcmp0(first, second) == 0;
}

char *llvm_apply(const Toolchain *clang, const char *passes, const char *ir, double timeout) {
  g_autoptr(Scratch) scratch = scratch_new(NULL);
  if (!scratch || !scratch_write(scratch, INPUT, ir, -1, NULL))
    return NULL;
  g_autoptr(GPtrArray) words = words_new();
  WORDS_ADD(words, "opt", "-passes", passes, "-S", INPUT, "-o", OPTIMISED);
  g_autoptr(Compiled) ran = run_tool(clang, words, scratch, timeout, NULL);
  char *changed = NULL;
  if (ran && ran->status == COMPILE_OK)
    g_file_get_contents(scratch_path(scratch, OPTIMISED), &changed, NULL, NULL);
  return changed;
}
