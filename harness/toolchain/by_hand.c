// Spells a build's commands for a flat folder on another machine.
#include "harness/toolchain/by_hand.h"
#include "harness/base/text.h"
#include "harness/toolchain/compile.h"
#include "harness/toolchain/flags.h"
#include "harness/toolchain/front_arch.h"
#include "harness/toolchain/portable.h"

static void add_file(GTree *files, const char *name, const char *text) {
  g_tree_replace(files, g_strdup(name), g_strdup(text));
}

static void add_absent_headers(GPtrArray *words, GTree *files) {
  for (const char *const *name = compile_clang_absent_names; *name; name++)
    add_file(files, *name, "");
  WORDS_ADD(words, "-idirafter", ".");
}

ToolchainKind by_hand_kind(const Build *build) {
  if (build->front.tool->kind == TOOLCHAIN_NVRTC)
    return TOOLCHAIN_NVCC;
  return build->front.tool->kind;
}

char *by_hand_wanted(const Build *build) {
  const Toolchain *last = build->front.tool;
  if (by_hand_kind(build) != TOOLCHAIN_NVCC)
    return g_strdup(last->name);
  if (toolchain_makes_cubins(build->assembler.tool))
    last = build->assembler.tool;
  return g_strconcat("nvcc", strchr(last->name, '@'), NULL);
}

GPtrArray *by_hand_program(const Toolchains *set, const Build *build, const ByHandProgram *program,
                           GTree *files, const Toolchain **tool) {
  g_auto(GStrv) start = build_plain_command(set, build, program->arch, tool);
  if (!start)
    return NULL;
  bool clang = build->front.tool->kind == TOOLCHAIN_CLANG;
  GPtrArray *words = words_new();
  words_add(words, (const char *const *)start);
  words_add(words, program->flags);
  WORDS_ADD(words, program->sources[0]);
  if (clang && program->sources[1])
    WORDS_ADD(words, "-x", "none"); // From here on, a file's name tells its language.
  words_add(words, program->sources + 1);
  if (program->executable)
    WORDS_ADD(words, "-o", program->executable);
  else if (build_links_units(build)) // The device linker is a part of such a build.
    WORDS_ADD(words, "-dlink");
  else
    WORDS_ADD(words, "-c");
  if (build_is_host(build))
    WORDS_ADD(words, "-lm");
  if (clang) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    portable_add_toolkit(build->front.tool, program->executable != NULL, builder);
    g_auto(GStrv) toolkit = g_strv_builder_end(builder);
    words_add(words, (const char *const *)toolkit);
    add_absent_headers(words, files);
  }
  return words;
}

GPtrArray *by_hand_ptx(const Build *build, const char *arch) {
  GPtrArray *words = words_new();
  WORDS_ADD(words, "nvcc", "-ptx");
  if (!front_arch_of(build))
    text_add(words, "-arch=compute_%s", arch + strlen("sm_"));
  for (char **flag = build->front.flags; *flag; flag++)
    if (!flags_is_for_nvrtc_alone(*flag))
      WORDS_ADD(words, *flag);
  return words;
}

// It also gets each of its other names that the sources mention.
static void add_stand_in(const char *mentioned, GPtrArray *words, GTree *files) {
  static const char forward[] = "#include \"stand_in.h\"\n";
  add_file(files, "stand_in.h", compile_clang_stand_in());
  bool included = false;
  for (const char *const *name = compile_clang_stand_in_names; *name; name++) {
    if (!strstr(mentioned, *name))
      continue;
    if (!g_tree_lookup(files, *name))
      add_file(files, *name, forward);
    included = true;
  }
  if (included)
    WORDS_ADD(words, "-isystem", ".");
  WORDS_ADD(words, "-include", "stand_in.h");
}

static bool starts_with(char *const *words, const char *first, const char *second) {
  return g_str_equal(words[0], first) && g_strcmp0(words[1], second) == 0;
}

GPtrArray *by_hand_recorded(const char *line, const char *mentioned, bool libdevice, GTree *files) {
  g_auto(GStrv) ran = NULL;
  g_shell_parse_argv(line, NULL, &ran, NULL);
  GPtrArray *words = words_new();
  for (char **word = ran; word && *word; word++) {
    if (starts_with(word, "-I", "stand-in")) {
      add_stand_in(mentioned, words, files);
      word += 3;
    } else if (starts_with(word, "-idirafter", "absent")) {
      add_absent_headers(words, files);
      word++;
    } else if (!libdevice && starts_with(word, "-Xclang", "-mlink-builtin-bitcode")) {
      word += 3;
    } else if (g_str_equal(*word, "-isystem") && word[1]) {
      word++;
    } else if (!text_has(*word, "\\A(-I|-isystem=|(-Xcompiler=)?-iquote)")) {
      WORDS_ADD(words, *word);
    }
  }
  return words;
}

void by_hand_case_flags(const Build *build, GPtrArray *flags) {
  if (build_is_host(build))
    return;
  for (char **flag = build->front.flags; *flag; flag++)
    if (text_has(*flag, "\\A--?(fmad=|ftz=|prec-|use_fast_math|maxrregcount=|restrict|"
                        "extra-device-vectorization)"))
      WORDS_ADD(flags, *flag);
  for (char **flag = build->assembler.flags; *flag; flag++)
    if (!g_str_has_prefix(*flag, "-O"))
      text_add(flags, "-Xptxas=%s", *flag);
}
