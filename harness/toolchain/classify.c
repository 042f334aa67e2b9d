// Tells a compiler's crash from a rejection, a hang and trouble with the machine, and sums a
// failure up in one line.
#include "harness/base/error.h"
#include "harness/base/text.h"
#include "harness/toolchain/front_arch.h"
#include "harness/toolchain/stage.h"

#define LINE_WITH(words) "(?i)^(.*(?:" words ").*)$"

static const char MACHINE_TROUBLE[] =
    LINE_WITH("no space left on device|disk quota exceeded|file size limit exceeded|"
              "out.of.memory|cannot allocate memory|memory exhausted|memory allocation fail|"
              "bad_alloc|failed to map segment|too many open files|input/output error|"
              "resource temporarily unavailable|cannot fork|due to signal (?:9|15)\\b|"
              "\\b(?:Killed|Terminated)(?: signal|$)|with signal 9\\b");
static const char NOT_STARTED[] = LINE_WITH(
    "error while loading shared libraries|cannot execute '|failed to open libnvrtc-builtins");
static const char CRASH[] =
    LINE_WITH("internal (?:compiler )?error|INTERNAL_ERROR|LLVM ERROR|error in backend|"
              "assertion .*failed:|assertion `|UNREACHABLE executed|due to signal|"
              "segmentation fault|core dumped|PLEASE submit a|Stack dump:|killed by signal");
// Diagnostics that pass on the source's own message, or the names in it.
static const char FROM_SOURCE[] =
    "static[ _]assert|#(?:error|warning|pragma)|:[0-9]+:[0-9]+: (?:error|warning|note): ";

enum { MOST_LINES = 400, SIGNATURE_CHARACTERS = 160, MESSAGE_BYTES = 1000 };

// The log without what diagnostics quote from the source, which may say anything.
static char *own_words(const char *log, const char *source) {
  g_auto(GStrv) lines = g_strsplit(log, "\n", -1);
  GString *kept = g_string_new(NULL);
  guint count = g_strv_length(lines);
  for (guint i = 0; i < count; i++) {
    const char *text = lines[i] + strspn(lines[i], " \t0123456789|");
    bool in_middle = i >= MOST_LINES && i + MOST_LINES < count;
    if (!in_middle && !strstr(source, text) &&
        !g_regex_match_simple(FROM_SOURCE, lines[i], G_REGEX_RAW, 0))
      g_string_append_printf(kept, "%.1000s\n", lines[i]);
  }
  return g_string_free(kept, FALSE);
}

static bool check_machine(const Toolchain *tool, int signal, bool missing, const char *words,
                          GError **error) {
  g_autofree char *trouble = text_find(words, MACHINE_TROUBLE);
  if (trouble || process_signal_is_external(signal))
    return wd_fail(error, WD_ERROR_MACHINE,
                   "%s was stopped by the machine (%s); free some memory or disk space, or run "
                   "fewer jobs",
                   tool->name, trouble ? trouble : g_strsignal(signal));
  g_autofree char *cause = text_find(words, missing ? "^(.*)$" : NOT_STARTED);
  if (cause || missing)
    return wd_fail(error, WD_ERROR_UNTESTED, "%s (%s) does not start: %s; repair it, or %s",
                   tool->name, tool->path, cause ? cause : "a program is missing",
                   toolchain_kind_advice(tool->kind));
  return true;
}

// The signal that ended a tool, or 0. A shell, as in a wrapper or under nvcc, reports signal N as
// status 128 + N.
static int signal_of(ProcessEnd end, int code) {
  if (end == PROCESS_SIGNALLED)
    return code;
  if (code > 128 && code < 160)
    return code - 128;
  return 0;
}

bool stage_classify(Stage *stage, ProcessEnd end, int code, const char *log, GError **error) {
  Compiled *result = stage->result;
  g_autofree char *ending = NULL;
  result->status = COMPILE_OK;
  if (end == PROCESS_FLOODED) {
    result->status = COMPILE_HUNG;
    ending = g_strdup("printed without end\n");
  } else if (end == PROCESS_TIMED_OUT) {
    result->status = COMPILE_HUNG;
    ending = g_strdup_printf("did not finish in %g s\n", stage->options->timeout);
  } else if (end == PROCESS_OUT_OF_MEMORY) {
    result->status = COMPILE_HUNG;
    ending = g_strdup_printf("did not finish within %zu MiB\n", stage->options->memory_limit >> 20);
  } else if (end == PROCESS_SIGNALLED || code != 0) {
    int signal = signal_of(end, code);
    g_autofree char *words = own_words(log, stage->source);
    if (!check_machine(result->tool, signal, !signal && (code == 126 || code == 127), words, error))
      return false;
    result->status = COMPILE_REJECTED;
    if (signal || text_has(words, CRASH))
      result->status = COMPILE_CRASHED;
    if (signal)
      ending = g_strdup_printf("killed by signal %d (%s)\n", signal, g_strsignal(signal));
  }
  bool open_line = ending && *log && !g_str_has_suffix(log, "\n");
  g_free(result->log);
  result->log = g_strconcat(log, open_line ? "\n" : "", ending, NULL);
  return true;
}

// From the most telling to the least.
static const char *const telling_lines[] = {
    "(?i)((?:assertion `|assertion .*failed:|UNREACHABLE executed).*)",
    "(?i)((?:internal (?:compiler )?error|LLVM ERROR|error in backend).*)",
    "(?s).*(Running pass [^\\n]*)", // The last in LLVM's stack dump is the innermost.
    "^((?!clang.*command failed).*\\b(?:error|fatal)\\b(?: #[-0-9A-Z]+)? *:.*)",
    CRASH,
    "\\b(parse .*) \\(Producer: ", // NVVM cannot read its own IR. Warnings may come before.
    "(\\S.*)",
};

static const struct {
  const char *pattern, *replacement;
} noise[] = {
    {"(?i)^.*?\\b(internal |LLVM ERROR|error in backend|assertion |(?:error|fatal)(?: #\\S+)? *:)",
     "\\1"},
    {" (?:on|in|for) (?:function|entry|module|loop)\\b.*| on [\"'].*", ""},
    {"(Cannot select): (?:0x[0-9a-f]+|t[0-9]+): ([^=]*= [\\w:]+).*", "\\1: \\2"},
    {"(?:[\\w.+-]*/)+([\\w.+-]+)", "\\1"},
    {"\\b0x[0-9a-fA-F]+", "ADDRESS"},
    {"%[a-z]*[0-9]+", "%REGISTER"},
    {"(['\"])[@$]?(?:_Z\\w+|[A-Za-z_]+[0-9]+(?:_\\w+)?)\\1", "NAME"},
    {"\\b_Z\\w+", "NAME"},
    {"(\\.[a-z]+)(?::[0-9]+)+|(\\.[a-z]+)\\([0-9]+\\)", "\\1\\2"},
    {"(?<![\\w.#-])(?<!signal )[0-9]+\\b", "N"},
    {"\\s+:", ":"},
    {"\\s+", " "},
};

// The part of the log that says most about the failure.
static char *telling_words(const Compiled *compiled) {
  if (compiled->status == COMPILE_HUNG)
    return g_strdup("does not finish");
  for (size_t i = 0; i < G_N_ELEMENTS(telling_lines); i++) {
    char *words = text_find(compiled->log, telling_lines[i]);
    if (words)
      return words;
  }
  return g_strdup("fails with no message");
}

// A linker's own lines say what is wrong, and the driver's "error:" only that it failed.
static const char LINKER_CAUSE[] =
    "^(.*(?:undefined reference to|multiple definition of|\\bld: cannot find ).*)";

char *compiled_message(const Compiled *compiled) {
  g_autofree char *line = NULL;
  if (compiled->status == COMPILE_REJECTED)
    line = text_find(compiled->log, LINKER_CAUSE);
  if (!line)
    line = telling_words(compiled);
  g_strstrip(line);
  return g_utf8_make_valid(line, (gssize)strnlen(line, MESSAGE_BYTES));
}

char *compiled_signature(const Compiled *compiled) {
  g_autofree char *line = telling_words(compiled);
  for (size_t i = 0; i < G_N_ELEMENTS(noise); i++) {
    g_autoptr(GRegex) regex = g_regex_new(noise[i].pattern, G_REGEX_RAW, 0, NULL);
    g_autofree char *before = line;
    line = g_regex_replace(regex, before, MIN((gssize)strlen(before), 1000), 0,
                           noise[i].replacement, 0, NULL);
  }
  g_strstrip(line);
  return g_utf8_make_valid(line, (gssize)strnlen(line, SIGNATURE_CHARACTERS));
}

bool compiled_lacks_instruction(const Compiled *compiled, const Build *build, const char *arch) {
  if (compiled->status != COMPILE_REJECTED)
    return false;
  // An assembler has many words for what is too new, and some are those for a syntax error.
  if (compiled->tool == build->assembler.tool && front_arch_is_retargeted(build, arch))
    return true;
  g_autofree char *message = compiled_message(compiled);
  return text_has(message, "requires (PTX ISA \\.version|\\.target)");
}

bool compiled_has_invalid_ptx(const Compiled *compiled, const Build *build, const char *arch) {
  if (compiled->status != COMPILE_REJECTED || compiled->tool != build->assembler.tool)
    return false;
  if (compiled_lacks_instruction(compiled, build, arch))
    return false;
  // Inline assembly can spoil other lines too, as by declaring a name or opening a scope.
  g_autofree char *ptx = compiled_ptx_text(compiled);
  if (strstr(ptx, "inline asm") || strstr(ptx, "inline assembly"))
    return false;
  g_autofree char *lowered = compile_lower_version(ptx, compiled->tool->cuda);
  if (!g_str_equal(lowered, ptx))
    return false;
  g_autofree char *message = compiled_message(compiled);
  return text_has(message, "line [0-9]+; error") &&
         !text_has(message, "(?i)\\.target|\\.version|too (?:much|many|large|big)|exceed|range");
}

bool signature_names_cause(const char *signature) {
  return !g_regex_match_simple("^(does not finish|fails with no message|killed by signal )|"
                               "Segmentation fault|died due to signal",
                               signature, 0, 0);
}
