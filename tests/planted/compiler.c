// A compiler with planted bugs: compiler REAL-COMPILER ARGUMENTS...
//
// When it optimises, it rewrites the generated kernels in its source before gcc, clang or nvcc sees
// them. PLANTED_BUGS has one bug to a line: a name from `chains`, or NAME=TEXT with a name from
// `effects`, which strikes each kernel that holds TEXT. CHAIN=crash crashes where the chain would
// go wrong. A bug that ends in " beside TEXT" strikes only a source that holds that text too.
// With PLANTED_ALWAYS set, they strike at every level.
// Around ptxas, "lost-ptx-store" is the one bug.
//
// The tests start it thousands of times, and build it themselves, also where there is no GLib. It
// ends at once, so it frees nothing.
#include <ctype.h>
#include <err.h>
#include <regex.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BROKEN = 99, UNSET_REGISTERS = 24, SLOW_MICROSECONDS = 3200000 };

#define KERNEL_HEAD "^(extern \"C\" __global__ void|\\.visible \\.entry) (\\w+)\\("
#define STORE "\n *(out[0-9]+\\[.*\\]) = .*;"
#define PTX_STORE "\n[ \t]*st\\.global[^;]*;"

// Text

// The whole match, and then its groups.
typedef regmatch_t Match[3];

__attribute__((format(printf, 1, 2))) static char *format(const char *layout, ...) {
  va_list arguments;
  va_start(arguments, layout);
  char *text;
  if (vasprintf(&text, layout, arguments) < 0)
    err(BROKEN, "vasprintf");
  va_end(arguments);
  return text;
}

static char *part(const char *text, regmatch_t place) {
  return format("%.*s", place.rm_eo - place.rm_so, text + place.rm_so);
}

static char *replace(const char *text, regmatch_t place, const char *replacement) {
  return format("%.*s%s%s", place.rm_so, text, replacement, text + place.rm_eo);
}

static char *insert(const char *text, int at, const char *addition) {
  return replace(text, (regmatch_t){at, at}, addition);
}

// The first match from `start` on. `match` is left alone if there is none.
static bool find(const char *text, int start, const char *pattern, Match match) {
  regex_t regex;
  if (regcomp(&regex, pattern, REG_EXTENDED | REG_NEWLINE) != 0)
    errx(BROKEN, "bad pattern %s", pattern);
  Match found = {{start, (int)strlen(text)}};
  bool matches = regexec(&regex, text, sizeof found / sizeof *found, found, REG_STARTEND) == 0;
  regfree(&regex);
  if (matches)
    memcpy(match, found, sizeof found);
  return matches;
}

static bool has(const char *text, const char *pattern) {
  Match match;
  return find(text, 0, pattern, match);
}

static bool find_last(const char *text, const char *pattern, Match match) {
  if (!find(text, 0, pattern, match))
    return false;
  while (find(text, match[0].rm_eo, pattern, match))
    continue;
  return true;
}

// Ends `text` where the separator begins, and returns what follows, or "".
static const char *split(char *text, const char *separator) {
  char *at = strstr(text, separator);
  if (!at)
    return "";
  *at = '\0';
  return at + strlen(separator);
}

// Effects

typedef struct {
  const char *text, *name;
} Kernel;

// The text that the compiler reads in the kernel's place.
typedef const char *Effect(Kernel kernel);

static const char *at_start(const char *kernel, const char *statement) {
  Match brace;
  if (!find(kernel, 0, "\\{\n", brace))
    return kernel;
  return insert(kernel, brace[0].rm_eo, format("%s\n", statement));
}

static const char *without_last(const char *kernel, const char *pattern) {
  Match match;
  if (!find_last(kernel, pattern, match))
    return kernel;
  return replace(kernel, match[0], "");
}

static const char *spoil_store(Kernel kernel) {
  Match store;
  if (!find_last(kernel.text, STORE, store))
    return kernel.text;
  return insert(kernel.text, store[0].rm_eo,
                format(" *(char *)&%s ^= 1;", part(kernel.text, store[1])));
}

static const char *lose_store(Kernel kernel) { return without_last(kernel.text, STORE); }

static const char *lose_ptx_store(Kernel kernel) { return without_last(kernel.text, PTX_STORE); }

static const char *lose_store_in_batch(Kernel kernel) {
  if (strcmp(kernel.name, "k") == 0)
    return kernel.text;
  return lose_store(kernel);
}

static const char *misprint(Kernel kernel) {
  Match step;
  while (find(kernel.text, 0, "line\\+\\+", step))
    kernel.text = replace(kernel.text, step[0], "++line");
  return kernel.text;
}

static const char *read_out_of_bounds(Kernel kernel) {
  Match buffer;
  if (!find(kernel.text, 0, "\\*((in|out)[0-9]+)", buffer))
    return kernel.text;
  char *load = format("char byte = ((const volatile char *)%s)[i];", part(kernel.text, buffer[1]));
  return at_start(kernel.text, format("for (int i = 0; i < 1 << 20; i += 4096) { %s }", load));
}

// Leaves at once if most of the registers that it never sets hold the poison.
static const char *read_unset_registers(Kernel kernel) {
  const char *loads = "", *counts = "";
  for (int i = 0; i < UNSET_REGISTERS; i++) {
    loads = format("%sld.volatile.global.u32 x%d, [a];", loads, i);
    counts = format("%ssetp.eq.u32 p, x%d, 0xa5a5a5a5; @p add.u32 n, n, 1;", counts, i);
  }
  char *ptx = format("{ .reg .b32 x<%d>, n; .reg .b64 a; .reg .pred p; mov.u64 a, 0;"
                     "mov.u32 n, %%nsmid; setp.ne.u32 p, n, 9999;"
                     "@p bra count; %s count: mov.u32 n, 0; %s setp.gt.u32 p, n, %d; @p exit; }",
                     UNSET_REGISTERS, loads, counts, UNSET_REGISTERS / 2 - 1);
  return at_start(kernel.text, format("asm volatile(\"%s\");", ptx));
}

static const char *hang_kernel(Kernel kernel) {
  const char *spinning = at_start(kernel.text, format("while (%s_spins) {}", kernel.name));
  return format("__device__ volatile int %s_spins = 1;\n%s", kernel.name, spinning);
}

static const char *crash_compiler(Kernel kernel) {
  fprintf(stderr, "kernel.cpp:%zu:1: internal compiler error: in planted, at planted.cc:1\n",
          strlen(kernel.text));
  exit(1);
}

static const char *kill_compiler(Kernel kernel) {
  raise(SIGSEGV);
  return kernel.text;
}

// Adds a line to the file PLANTED_HANGS, if that is set.
static const char *hang_compiler(Kernel kernel) {
  const char *path = getenv("PLANTED_HANGS");
  if (path) {
    FILE *hangs = fopen(path, "a");
    if (!hangs)
      err(BROKEN, "%s", path);
    fprintf(hangs, "%s\n", kernel.name);
    fclose(hangs);
  }
  sleep(600);
  exit(BROKEN);
}

static const char *slow_compiler(Kernel kernel) {
  usleep(SLOW_MICROSECONDS);
  return kernel.text;
}

static const char *crash_compiler_slowly(Kernel kernel) {
  slow_compiler(kernel);
  return crash_compiler(kernel);
}

static const struct {
  const char *name;
  Effect *effect;
} effects[] = {
    {"wrong-value", spoil_store},
    {"lost-store", lose_store},
    {"lost-store-in-batch", lose_store_in_batch},
    {"lost-ptx-store", lose_ptx_store},
    {"wrong-printf", misprint},
    {"out-of-bounds", read_out_of_bounds},
    {"unset-registers", read_unset_registers},
    {"kernel-hang", hang_kernel},
    {"compiler-crash", crash_compiler},
    {"compiler-killed", kill_compiler},
    {"compiler-hang", hang_compiler},
    {"compiler-slow-crash", crash_compiler_slowly},
    {"compiler-slow", slow_compiler},
};

static Effect *effect_named(const char *name) {
  for (size_t i = 0; i < sizeof effects / sizeof *effects; i++)
    if (strcmp(effects[i].name, name) == 0)
      return effects[i].effect;
  errx(BROKEN, "there is no planted bug %s", name);
}

static const char *strike_kernels(const char *source, Effect *effect, const char *text) {
  Match head;
  for (int from = 0; find(source, from, KERNEL_HEAD, head);) {
    const char *end = strstr(source + head[0].rm_eo, "\n}\n");
    if (!end)
      break;
    regmatch_t place = {head[0].rm_so, (int)(end + strlen("\n}\n") - source)};
    const char *kernel = part(source, place);
    if (strstr(kernel, text)) {
      kernel = effect((Kernel){kernel, part(source, head[2])});
      source = replace(source, place, kernel);
    }
    from = place.rm_so + (int)strlen(kernel);
  }
  return source;
}

// Chains

// A 32-bit call gives the wrong value if an argument, with its brackets emptied, has this form.
typedef struct {
  const char *name, *call, *form;
} Chain;

static const Chain chains[] = {
    {"min-of-max", "min(", "max\\(\\)"},     {"min-of-difference", "min(", "\\S+ - \\S+"},
    {"abs-of-or", "abs(", "\\S+ \\| \\S+"},  {"min-of-popc", "min(", "__popc\\(\\)"},
    {"max-of-popc", "max(", "__popc\\(\\)"}, {"abs-of-popc", "abs(", "__popc\\(\\)"},
};

enum { CHAIN_COUNT = sizeof chains / sizeof *chains };

static const char MACROS[] = "#define WRONG(x) ((x) ^ (sizeof(x) == 4))\n"
                             "#define WRONG_min(a, b) WRONG(min(a, b))\n"
                             "#define WRONG_max(a, b) WRONG(max(a, b))\n"
                             "#define WRONG_abs(a) WRONG(abs(a))\n";

// -1 if there is none.
static int chain_named(const char *name) {
  for (int i = 0; i < CHAIN_COUNT; i++)
    if (strcmp(chains[i].name, name) == 0)
      return i;
  return -1;
}

// The arguments that begin at `text`, one to a line, with their brackets emptied.
static const char *outline_arguments(const char *text) {
  const char *outline = "";
  for (int depth = 0; *text; text++) {
    if (strchr(")]", *text))
      depth--;
    if (depth < 0)
      break;
    if (depth == 0)
      outline = format("%s%c", outline, *text);
    if (strchr("([", *text))
      depth++;
  }
  Match comma;
  while (find(outline, 0, ", ", comma))
    outline = replace(outline, comma[0], "\n");
  return outline;
}

static bool chain_starts(const Chain *chain, const char *source, int at) {
  size_t length = strlen(chain->call);
  if (strncmp(source + at, chain->call, length) != 0)
    return false;
  if (at > 0 && (isalnum((unsigned char)source[at - 1]) || source[at - 1] == '_'))
    return false;
  return has(outline_arguments(source + at + length), format("^%s$", chain->form));
}

static bool chain_occurs(const Chain *chain, const char *source) {
  for (int at = 0; source[at]; at++)
    if (chain_starts(chain, source, at))
      return true;
  return false;
}

static const char *spoil_chains(const char *source, const bool is_planted[CHAIN_COUNT]) {
  const char *spoiled = source;
  for (int at = (int)strlen(source) - 1; at >= 0; at--) {
    for (int i = 0; i < CHAIN_COUNT; i++) {
      if (is_planted[i] && chain_starts(&chains[i], source, at)) {
        spoiled = insert(spoiled, at, "WRONG_");
        break;
      }
    }
  }
  if (spoiled == source)
    return source;
  return insert(spoiled, 0, MACROS);
}

// The compiler

// The source as the compiler misreads it.
static const char *plant(const char *original, char *bugs) {
  const char *source = original;
  bool is_planted[CHAIN_COUNT] = {false};
  for (char *bug = strtok(bugs, "\n"); bug; bug = strtok(NULL, "\n")) {
    if (!strstr(original, split(bug, " beside ")))
      continue;
    const char *text = split(bug, "=");
    int chain = chain_named(bug);
    if (chain < 0)
      source = strike_kernels(source, effect_named(bug), text);
    else if (!*text)
      is_planted[chain] = true;
    else if (chain_occurs(&chains[chain], source))
      crash_compiler((Kernel){.text = source});
  }
  return spoil_chains(source, is_planted);
}

// The first argument of the command that matches, or NULL.
static char **find_argument(char **command, const char *pattern) {
  for (char **word = command + 1; *word; word++)
    if (has(*word, pattern))
      return word;
  return NULL;
}

static bool optimises(char **command) {
  const char *always = getenv("PLANTED_ALWAYS");
  if (always && *always)
    return true;
  if (has(command[0], "/nvcc$"))
    return !find_argument(command, "^-G$");
  if (has(command[0], "/ptxas$"))
    return !find_argument(command, "^-O0$");
  return find_argument(command, "^-O[1-3s]$") != NULL;
}

static char **find_input(char **command) {
  if (has(command[0], "/ptxas$"))
    return find_argument(command, "\\.ptx$");
  return find_argument(command, "\\.(cpp|cu)$");
}

static const char *read_file(const char *path) {
  FILE *file = fopen(path, "r");
  if (!file)
    err(BROKEN, "%s", path);
  char *text = NULL;
  size_t size = 0;
  ssize_t length = getdelim(&text, &size, '\0', file);
  fclose(file);
  if (length < 0)
    return "";
  return text;
}

// Runs the command with a file of this source in the place of its input. Returns its status.
static int compile_instead(char **command, char **input, const char *source) {
  char *copy = insert(*input, (int)(basename(*input) - *input), "planted-");
  FILE *file = fopen(copy, "w");
  if (!file || fputs(source, file) < 0 || fclose(file) != 0)
    err(BROKEN, "%s", copy);
  *input = copy;
  pid_t child = fork();
  if (child == 0)
    execv(command[0], command);
  int status;
  if (child <= 0 || waitpid(child, &status, 0) < 0)
    err(BROKEN, "%s", command[0]);
  remove(copy);
  if (WIFSIGNALED(status))
    return 128 + WTERMSIG(status);
  return WEXITSTATUS(status);
}

int main(int argc, char **argv) {
  if (argc < 2)
    errx(BROKEN, "name the real compiler");
  char **command = argv + 1;
  char **input = find_input(command);
  const char *bugs = getenv("PLANTED_BUGS");
  if (input && bugs && optimises(command)) {
    const char *source = read_file(*input);
    const char *planted = plant(source, format("%s", bugs));
    if (strcmp(planted, source) != 0)
      return compile_instead(command, input, planted);
  }
  execv(command[0], command);
  err(BROKEN, "%s", command[0]);
}
