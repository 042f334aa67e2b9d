// Builds a user's CUDA source for the CPU, and runs it under the host's sanitizers and with probes.
//
// That finds what leaves no trace in PTX, such as a signed overflow or a broken aliasing rule. For
// a case, races and unset values are the interpreter's, and are probed here only if it cannot tell.
// Builds that choose differently where C++ lets them show whether a case has one right result.
#include "generators/lang/embed.h"
#include "harness/base/error.h"
#include "harness/base/parallel.h"
#include "harness/check/evidence.h"

EMBED(host_fibers, "generators/lang/fibers.cuh");
EMBED(host_threads, "harness/check/host_threads.cuh");
EMBED(host_builtins, "harness/check/host_builtins.cuh");
EMBED(host_runtime, "harness/check/host_runtime.cuh");

// What the sanitized build of a program prints if a kernel is given host memory.
#define HOST_POINTER_MARK "<warpdiff host pointer>"
// What the compiler prints if the source calls an atomic function.
#define ATOMICS_MARK "<warpdiff atomics>"

enum { HOST_SECONDS = 3 };
typedef enum { SANITIZED, PLAIN, DIRTY, BACKWARD, LENIENT, STRICT, SECOND, FLAVOUR_COUNT } Flavour;

#define ZEROED "-ftrivial-auto-var-init=zero -DWD_DIRT=0 "
#define OPTIMISED ZEROED "-DWD_BACKWARD=0 -O2 -fwrapv -fno-elide-constructors -DWD_OTHER_ZERO "
// All that is left of this ASan makes each copy a call of memcpy, which host_builtins.cuh checks.
#define FIND_OVERLAPS                                                                              \
  "-fsanitize=kernel-address -mllvm -asan-instrument-reads=0 -mllvm -asan-instrument-writes=0 "    \
  "-mllvm -asan-instrument-atomics=0 -mllvm -asan-instrument-byval=0 -mllvm -asan-stack=0 "        \
  "-mllvm -asan-globals=0 -Wl,--wrap=memcpy -DWD_FIND_OVERLAPS"
static const char *const flavour_flags[] = {
    // Thrust binds references to null on purpose. An access through null still faults.
    [SANITIZED] = ZEROED "-g -fsanitize=address,undefined,float-cast-overflow "
                         "-fno-sanitize=shift-base,vptr,null -DWD_BACKWARD=0 "
                         "-DWD_FIND_HOST_POINTERS -Wformat -fno-builtin-memcpy",
    [PLAIN] = ZEROED "-DWD_BACKWARD=0",
    [DIRTY] = "-ftrivial-auto-var-init=pattern -DWD_DIRT=0x41 -DWD_BACKWARD=0",
    [BACKWARD] = ZEROED "-DWD_BACKWARD=1",
    [LENIENT] = OPTIMISED "-fno-strict-aliasing -D__restrict__= -Wuninitialized",
    [STRICT] = OPTIMISED "-fstrict-aliasing",
    // gcc folds some overflows away, as in x + 1 > x, before its UBSan sees them. Nor does its ASan
    // see a struct that is assigned from one that overlaps it.
    [SECOND] = "-DWD_DIRT=0 -DWD_BACKWARD=0 -Wuninitialized -Wconditional-uninitialized "
               "-fsanitize=signed-integer-overflow -fsanitize-trap=all " FIND_OVERLAPS,
};

typedef struct {
  Artifact *artifact;
  Result *seen;
  char *flake;
  Result *guarded; // SANITIZED: with a case's buffers ending against unmapped pages.
} HostBuild;

struct Host {
  const Test *test;
  const char *obstacle; // Why nothing was built, or NULL.
  Runner runner;        // With the CPU as its device.
  const Toolchain *tool;
  const Toolchain *second; // The newest clang, or NULL. It builds only a case, as SECOND.
  char *source;
  HostBuild builds[FLAVOUR_COUNT];
  Flavour due[FLAVOUR_COUNT]; // Those that are being built.
};

void host_free(Host *host) {
  if (!host)
    return;
  for (HostBuild *built = host->builds; built < host->builds + FLAVOUR_COUNT; built++) {
    artifact_free(built->artifact);
    result_free(built->seen);
    result_free(built->guarded);
    g_free(built->flake);
  }
  g_free(host->source);
  device_close(host->runner.device);
  g_free(host);
}

// What macros cannot do. None of these moves a line.
static const struct {
  const char *pattern, *replacement;
} rewrites[] = {
    {"\\bextern\\s+(volatile\\s+)?__shared__\\s+(?:__align__\\([^;]*?\\)\\s+)?([^;=]*?)(\\w+)\\s*"
     "\\[\\s*\\]",
     "\\1\\2*\\3 = (\\2*)wd::dynamic_shared"},
    {"\\bstatic(\\s+__shared__)|(__shared__\\s+)static\\b", "\\1\\2"},
    {"(?<![(\\w])__noinline__", "__attribute__((noinline))"},
    {"([\\w:]+(?:\\s*<(?:[^<>;]|<[^<>;]*>)*>)?\\s*)<<<((?s:.*?))>>>",
     "wd::Launch(\\2).of([&](auto... wd_args) { \\1(wd_args...); })"},
};

static bool is_cuda(const char *path) { return text_has(path, "(?i)\\.cu\\z"); }

static bool asks_for_arch(const Test *test, const Runner *runner) {
  return test_mentions(test, runner->toolchains, "__CUDA_ARCH__");
}

// A program's CUDA sources become one, as they share the stand-in's state.
static char *host_source(const Test *test, const Runner *runner) {
  g_autofree char *text = test_named_source(test);
  for (char **path = test->sources; *path; path++) {
    g_autoptr(Test) part = is_cuda(*path) ? test_load_source(*path, NULL) : NULL;
    g_autofree char *more = part ? test_named_source(part) : g_strdup("");
    text_set(&text, "%s%s", text, more);
  }
  for (size_t i = 0; i < G_N_ELEMENTS(rewrites); i++) {
    g_autofree char *before = text;
    text = text_replace(before, rewrites[i].pattern, rewrites[i].replacement);
  }
  const Case *c = test->c;
  GString *source = g_string_new(NULL);
  g_string_printf(source, "#line 1 \"<warpdiff>\"\n%s%s%s%s", host_fibers, host_threads,
                  host_builtins, c && !strstr(text, "wd::Launch") ? "" : host_runtime);
  if (asks_for_arch(test, runner))
    g_string_append_printf(source, "#define __CUDA_ARCH__ %d0\n",
                           (int)g_ascii_strtoll(runner->arch + strlen("sm_"), NULL, 10));
  g_string_append_printf(source, "%s#line 1 \"<warpdiff>\"\n", text);
  for (int twin = 0; c && twin < (c->same_as ? 2 : 1); twin++) {
    g_autofree char *name = ptx_demangle(twin ? c->same_as : c->kernel, false);
    g_string_append_printf(source,
                           "extern \"C\" void wd_%d_launch(const unsigned *grid, const unsigned "
                           "*block, void **args) { wd::launch(%s, grid, block, %u, args); }\n",
                           twin, name, c->shared_bytes);
  }
  return g_string_free(source, FALSE);
}

static bool compile_program(const Host *host, GPtrArray *flags, Artifact *artifact,
                            GError **error) {
  const Test *test = host->test;
  g_autoptr(GPtrArray) argv = words_new();
  WORDS_ADD(argv, host->tool->path, "-std=c++17", "-ffp-contract=off", "-fno-sanitize-recover=all",
            "-iquote", test->directory);
  words_add(argv, words_get(flags));
  WORDS_ADD(argv, "warpdiff-main.cpp");
  for (char **path = test->sources; *path; path++)
    if (!is_cuda(*path))
      WORDS_ADD(argv, *path);
  WORDS_ADD(argv, "-o", "program", "-lstdc++", "-lm");
  artifact->env = g_strsplit(
      "ASAN_OPTIONS=detect_leaks=0:alloc_dealloc_mismatch=0:verify_asan_link_order=0", " ", -1);
  return (artifact->scratch = scratch_new(error)) &&
         scratch_write(artifact->scratch, "warpdiff-main.cpp", host->source, -1, error) &&
         program_run_compiler(host->tool, argv, test, &host->runner, artifact, error);
}

static Artifact *compile(const Host *host, Flavour flavour, GError **error) {
  const Test *test = host->test;
  g_autoptr(GPtrArray) flags = words_new();
  g_auto(GStrv) own = g_strsplit(flavour_flags[flavour], " ", -1);
  const Toolchain *tool = flavour == SECOND ? host->second : host->tool;
  test_add_flags(test, tool->kind, flags);
  words_add(flags, (const char *const *)own);
  WORDS_ADD(flags, "-fpermissive", "-U_FORTIFY_SOURCE", "-fcf-protection=none");
  const GPtrArray *tools = toolchains_all(host->runner.toolchains);
  const Toolchain *toolkit = toolchains_for(host->runner.toolchains, JOB_PROGRAM);
  for (guint i = 0; (!toolkit || !toolkit->include) && i < tools->len; i++)
    toolkit = tools->pdata[i];
  if (toolkit && toolkit->include) {
    WORDS_ADD(flags, "-isystem", toolkit->include, "-isystem");
    text_add(flags, "%s/cccl", toolkit->include);
  }
  WORDS_ADD(flags, "-DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP");
  g_autoptr(Build) build = build_new(tool, words_get(flags), NULL, NULL);
  g_autoptr(Artifact) artifact = artifact_new(test, build);
  if (!test->c)
    return compile_program(host, flags, artifact, error) ? g_steal_pointer(&artifact) : NULL;
  const CompileOptions options = {.timeout = host->runner.compile_timeout,
                                  .directory = test->directory};
  artifact->kernel = g_strdup("wd_0");
  artifact->same_as = g_strdup(test->c->same_as ? "wd_1" : NULL);
  artifact->compiled = compile_build(build, host->source, &options, error);
  return artifact->compiled ? g_steal_pointer(&artifact) : NULL;
}

static bool try_flavour(void *context, guint index, GError **error) {
  Host *host = context;
  Flavour flavour = host->due[index];
  HostBuild *built = &host->builds[flavour];
  g_autoptr(GError) cause = NULL;
  built->artifact = compile(host, flavour, &cause);
  if (built->artifact)
    built->seen =
        evidence_observe(host->test, built->artifact, &host->runner,
                         flavour == SANITIZED || host->test->c ? 1 : 2, &built->flake, &cause);
  if (built->seen && built->seen->status == STATUS_OK && flavour == SANITIZED && host->test->c)
    built->guarded = test_run(host->test, built->artifact, &host->runner,
                              &(RunManner){TEST_POISON, .guard_end = true}, &cause);
  if (cause && cause->code == WD_ERROR_INTERRUPTED) {
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
  }
  if (cause && !built->seen)
    built->seen = result_new(STATUS_NOT_RUN, cause->message);
  return true;
}

// `wanted` has a bit for each flavour. None is built twice.
static bool try_flavours(Host *host, unsigned wanted, GError **error) {
  guint count = 0;
  for (Flavour flavour = 0; flavour < FLAVOUR_COUNT; flavour++)
    if (wanted >> flavour & 1 && !host->builds[flavour].seen)
      host->due[count++] = flavour;
  return parallel_run(count, try_flavour, host, error);
}

// The build whose result is the source's. A program's sanitized build prints more.
static Flavour plain_flavour(const Host *host) { return host->test->c ? SANITIZED : PLAIN; }

// Reading reports

static const struct {
  const char *kind, *words;
} accesses[] = {
    {"SEGV", "out of bounds"},
    {"heap-buffer-overflow", "out of bounds of an allocation"},
    {"global-buffer-overflow", "out of bounds of a shared, constant or global array"},
    {"use-after-poison", "out of bounds of dynamic shared memory"},
    {"stack-buffer-overflow", "out of bounds of a local array"},
    {"stack-buffer-underflow", "out of bounds of a local array"},
    {"heap-use-after-free", "of memory that was freed"},
    {"stack-use-after-scope", "of a variable or a temporary whose life has ended"},
    {"memcpy-param-overlap", "by memcpy to ranges that overlap"},
};

static char *describe_access(const char *report) {
  g_autofree char *kind = text_find(report, "ERROR: AddressSanitizer: ([\\w-]+)");
  g_autofree char *verb = text_find(report, "\\b(READ|WRITE)\\b");
  // The name, which may hold spaces, follows its folder or else the function.
  g_autofree char *place =
      text_find(report, "(?i)^ +#\\d+ 0x\\w+ in (?:.*/|.*?\\)(?: const)? |\\S+ )"
                        "([^/<>\\n]+\\.(?:cu|cuh|h|hpp|cpp|cc):\\d+)");
  const char *access = "an access";
  if (verb)
    access = *verb == 'R' ? "a read" : "a write";
  for (size_t i = 0; kind && place && i < G_N_ELEMENTS(accesses); i++)
    if (g_str_equal(kind, accesses[i].kind))
      return g_strdup_printf("%s %s at %s", access, accesses[i].words, place);
  return NULL;
}

// What a run shows to be the user's doing, or NULL. Any other failure may be the stand-in's.
static char *describe_failure(const Result *seen) {
  g_autofree char *report = g_strconcat(seen->err, seen->log, NULL);
  g_autofree char *place = text_find(report, "([^/\\n]+?:\\d+):\\d+: runtime error: ");
  g_autofree char *undefined = text_find(report, ":\\d+: runtime error: (.*)");
  if (place)
    return g_strdup_printf("undefined behaviour%s%s: %s", *place == '<' ? "" : " at ",
                           *place == '<' ? "" : place, undefined);
  char *access = describe_access(report);
  if (access)
    return access;
  g_autofree char *stop = text_find(report, "^warpdiff: (.*)");
  if (stop)
    return g_strconcat("that ", stop, NULL);
  if (seen->fault.cause == FAULT_OVERWROTE)
    return g_strconcat("that the kernel ", seen->detail, NULL);
  return NULL;
}

static void read_sanitized(const Host *host, unsigned traits, Evidence *evidence) {
  const HostBuild *built = &host->builds[SANITIZED];
  g_autofree char *failure = describe_failure(built->seen);
  bool whole = !built->guarded || built->guarded->status == STATUS_OK;
  // A buffer that ends against a page need not be aligned as CUDA's are, which a kernel may rely
  // on.
  if (!failure && !whole && !(traits & PTX_ADDRESS_BITS) &&
      !text_has(built->guarded->log, "misaligned|^warpdiff: "))
    failure = describe_failure(built->guarded);
  if (failure) {
    text_add(evidence->bugs, "A build for the CPU under ASan and UBSan finds %s.", failure);
  } else if (built->seen->status == STATUS_OK && built->seen->idle) {
    text_add(evidence->unchecked, "ASan and UBSan: a build for the CPU launches no kernel.");
  } else if (built->seen->status == STATUS_OK && !strstr(built->seen->err, "Sanitizer") &&
             built->seen->exit_status == host->builds[plain_flavour(host)].seen->exit_status) {
    evidence->cleared |= CLEAR_OF_BAD_ARITHMETIC | CLEAR_OF_PRIVATE_OVERRUNS | CLEAR_OF_BAD_SYNC |
                         CLEAR_OF_BAD_CALLS;
    if (whole)
      evidence->cleared |= CLEAR_OF_OVERRUNS;
    else
      text_add(evidence->unchecked, "ASan, for reads past a buffer's end: the kernel may need more "
                                    "alignment than a guard page there leaves it.");
    if (whole && !strstr(built->seen->err, HOST_POINTER_MARK))
      evidence->cleared |= CLEAR_OF_HOST_POINTERS;
    text_add(evidence->notes, "A build for the CPU runs clean under ASan and UBSan.");
  } else {
    g_autofree char *why = result_summary(built->seen);
    text_add(evidence->unchecked, "ASan and UBSan: a build for the CPU %s.", why);
  }
}

// False if there is no telling. Else *difference is NULL or says how the two differ.
static bool compare(const Host *host, Flavour changed, Flavour base, char **difference) {
  const HostBuild *a = &host->builds[changed], *b = &host->builds[base];
  if (!a->seen || !b->seen)
    return false;
  if (a->flake || b->flake || b->seen->status != STATUS_OK ||
      (a->seen->status != STATUS_OK && a->seen->status != STATUS_FAULT))
    return false;
  if (test_differs_in_timings(host->test, a->seen, b->seen) ||
      test_differs_in_printed_order(host->test, a->seen, b->seen))
    return false;
  *difference = test_describe(host->test, a->seen, b->seen);
  return true;
}

// Whether this build is shown not to give what the plain one does, as where the result holds an
// address. A probe's difference from it then means nothing.
static bool departs(const Host *host, Flavour flavour) {
  g_autofree char *difference = NULL;
  return compare(host, flavour, plain_flavour(host), &difference) && difference;
}

static bool probes_differ(const Host *host) {
  static const Flavour pairs[][2] = {{DIRTY, PLAIN}, {BACKWARD, PLAIN}, {STRICT, LENIENT}};
  for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
    g_autofree char *difference = NULL;
    if (compare(host, pairs[i][0], pairs[i][1], &difference) && difference)
      return true;
  }
  return false;
}

// A program that takes its seed from the clock repeats itself within a second. That shows when each
// build runs once more, after all the others.
static bool run_again(Host *host, GError **error) {
  for (Flavour flavour = PLAIN; flavour < FLAVOUR_COUNT; flavour++) {
    HostBuild *built = &host->builds[flavour];
    if (!built->seen || built->seen->status != STATUS_OK || built->flake)
      continue;
    g_autoptr(Result) again = test_run(host->test, built->artifact, &host->runner, NULL, error);
    if (!again)
      return false;
    built->flake = test_describe(host->test, again, built->seen);
  }
  return true;
}

static void read_probes(const Host *host, Evidence *evidence) {
  g_autofree char *dirt = NULL, *order = NULL, *aliasing = NULL;
  bool repeats = !departs(host, PLAIN);
  if (repeats && compare(host, DIRTY, PLAIN, &dirt) && dirt && !evidence->padded) {
    const Artifact *warned = host->builds[LENIENT].artifact;
    g_autofree char *hint =
        text_find(warned ? warned->compiled->log : "", "^([^<\\s].*? used uninitialized)");
    text_add(evidence->bugs,
             "The result depends on an uninitialised or undefined value: on the CPU, with another "
             "pattern in such values, %s.%s%s%s",
             dirt, hint ? " See " : "", hint ? hint : "", hint ? "." : "");
  }
  if (repeats && compare(host, BACKWARD, PLAIN, &order)) {
    if (!order)
      evidence->cleared |= CLEAR_OF_RACES | CLEAR_OF_SHARED_RACES | CLEAR_OF_ORDER;
    else if (strstr(host->builds[PLAIN].artifact->compiled->log, ATOMICS_MARK))
      text_add(evidence->doubts, "The result depends on the order of atomic operations.");
    else
      text_add(
          evidence->bugs,
          "Threads race, as where a barrier is missing: on the CPU, when they take their turns in "
          "the opposite order, %s.",
          order);
  }
  if (!departs(host, LENIENT) && compare(host, STRICT, LENIENT, &aliasing) && aliasing)
    text_add(
        evidence->bugs,
        "The source breaks the aliasing rules, by a pointer of another type or by __restrict__: "
        "on the CPU, when the compiler relies on them, %s.",
        aliasing);
  if (evidence->cleared & CLEAR_OF_ORDER && host->builds[DIRTY].seen && !dirt)
    text_add(evidence->notes,
             "On the CPU, neither the order of threads nor what variables start as "
             "changes the result.");
}

static const char *obstacle(const Test *test, const Runner *runner, const Toolchain *tool) {
  if (!test->source || test->ptx)
    return "they need a CUDA source";
  if (test->kind->has_host_code && asks_for_arch(test, runner))
    return "the program has other code for the GPU than for the host";
  return tool ? NULL : toolchain_job_advice(JOB_HOST);
}

static const Toolchain *newest_clang(const Toolchains *set) {
  const GPtrArray *tools = toolchains_all(set);
  for (guint i = tools->len; i > 0; i--) {
    const Toolchain *tool = tools->pdata[i - 1];
    if (tool->kind == toolchain_job_kind(JOB_HOST_PASSES))
      return tool;
  }
  return NULL;
}

Host *host_run(const Test *test, const Runner *runner, GError **error) {
  g_autoptr(Host) host = g_new0(Host, 1);
  host->test = test;
  host->tool = toolchains_for(runner->toolchains, JOB_HOST);
  host->second = newest_clang(runner->toolchains);
  host->obstacle = obstacle(test, runner, host->tool);
  if (host->obstacle)
    return g_steal_pointer(&host);
  host->source = host_source(test, runner);
  host->runner = *runner;
  host->runner.kernel_timeout = host->runner.program_timeout = HOST_SECONDS;
  host->runner.device = device_open(DEVICE_CPU, 0, error);
  if (!host->runner.device ||
      !try_flavours(host, 1U << SANITIZED | 1U << plain_flavour(host), error))
    return NULL;
  return g_steal_pointer(&host);
}

bool evidence_from_host(Host *host, unsigned traits, Evidence *evidence, GError **error) {
  if (host->obstacle) {
    text_add(evidence->unchecked, "ASan and UBSan: %s.", host->obstacle);
    return true;
  }
  const Artifact *warned = host->builds[SANITIZED].artifact;
  evidence->warnings = g_strdup(warned ? warned->compiled->log : "");
  read_sanitized(host, traits, evidence);
  if (evidence->bugs->len || host->builds[SANITIZED].seen->idle)
    return true;
  HostBuild *plain = &host->builds[plain_flavour(host)];
  if (plain->seen->status != STATUS_OK || plain->flake)
    return true;
  if (!evidence_of_poison(host->test, plain->artifact, &host->runner, plain->seen, evidence, error))
    return false;
  evidence->host = plain->seen;
  return true;
}

static bool may_alias(const Host *host) {
  return test_mentions(host->test, host->runner.toolchains,
                       "_cast\\b|[*&]\\s*\\)|\\bvoid\\s*\\*|\\bunion\\b|__restrict");
}

bool evidence_from_host_probes(Host *host, bool differs, Evidence *evidence, GError **error) {
  if (host->obstacle || host->builds[SANITIZED].seen->idle)
    return true;
  if (host->builds[plain_flavour(host)].seen->status == STATUS_REJECTED)
    return true;
  unsigned wanted = 0;
  if (!(evidence->cleared & CLEAR_OF_ORDER))
    wanted |= 1U << PLAIN | 1U << DIRTY | 1U << BACKWARD | 1U << LENIENT;
  if (differs || may_alias(host))
    wanted |= 1U << LENIENT | 1U << STRICT;
  if (!try_flavours(host, wanted, error))
    return false;
  if (!host->test->c && probes_differ(host) && !run_again(host, error))
    return false;
  read_probes(host, evidence);
  return true;
}

// Sources with more than one right result

// What no build for the CPU can vouch for. It can only have run other code in place of inline PTX.
static const struct {
  const char *pattern, *what;
} unsettled[] = {
    {"\\b(?:__)?asm[\\w\\s]*\\(\\s*\"[^\"]", "inline PTX"},
    {"__(?:NVCC|NVPTX|CUDA__|CUDACC_(?!_)|PRETTY_FUNCTION|cpp_|builtin_constant_p)",
     "a compiler's own macro"},
    {"\\blong\\s+double\\b|no_unique_address", "a type whose layout is not settled"},
    {"(?:\\b|__builtin_)(?:a?(?:sin|cos|tan)(?:h|pi|2)?|sincos(?:pi)?|(?:exp|log)(?:2|10|m1|1p)?|"
     "powi?|"
     "r?(?:cbrt|hypot)|rsqrt|erf\\w*|[lt]gamma|normcdf\\w*)f?\\s*\\(",
     "a math function that need not round exactly"},
};

static bool is_like_plain(const Host *host, Flavour flavour) {
  return test_same(host->test, host->builds[flavour].seen, host->builds[SANITIZED].seen);
}

static char *explain_variants(const Host *host) {
  if (!is_like_plain(host, LENIENT))
    return g_strdup(
        "The result may be the compiler's to choose: on the CPU, it changes with optimisation, "
        "with the elision of copies, or with the sign of a minimum or a maximum of 0 and -0.");
  if (!host->second)
    return NULL;
  if (host->builds[SECOND].seen->status == STATUS_REJECTED)
    return g_strdup_printf("`%s` does not build it for the CPU, so no check ruled out a result "
                           "that is the compiler's to choose.",
                           host->second->name);
  if (!is_like_plain(host, SECOND))
    return g_strdup_printf("The result may be undefined or the compiler's to choose: on the CPU, "
                           "`%s` does not give what `%s` does.",
                           host->second->name, host->tool->name);
  // Merely to pass an unset value is undefined, as to a shuffle in the lanes that only receive.
  g_autofree char *warning =
      text_find(host->builds[SECOND].artifact->compiled->log,
                "^([^<\\s].* warning: .*) \\[-W(?:[\\w-]*uninitialized|unsequenced)\\]");
  return warning ? g_strdup_printf("The source may be undefined: %s.", warning) : NULL;
}

bool evidence_of_one_result(Host *host, Evidence *evidence, GError **error) {
  for (size_t i = 0; i < G_N_ELEMENTS(unsettled); i++) {
    if (test_mentions(host->test, host->runner.toolchains, unsettled[i].pattern)) {
      evidence->unspecified = g_strdup_printf(
          "The source has %s, so each front end may give another result.", unsettled[i].what);
      return true;
    }
  }
  // The probes need STRICT next, and builds run side by side.
  unsigned wanted = 1U << LENIENT | 1U << STRICT;
  if (host->second)
    wanted |= 1U << SECOND;
  if (!try_flavours(host, wanted, error))
    return false;
  evidence->unspecified = explain_variants(host);
  return true;
}
