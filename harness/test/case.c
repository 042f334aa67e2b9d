// Compiles and runs the kernel of a case file.
#include "harness/test/case.h"
#include "harness/base/error.h"
#include "harness/test/arch.h"
#include "harness/test/kinds.h"

static const char *const MARKERS[] = {"warpdiff_kernel", "warpdiff_same_as", NULL};

// As c++filt spells a kernel with its parameters, or one that C++ has no name for.
static bool is_demangled_only(const char *name) { return text_has(name, "\\)\\z|\\{"); }

// A template is instantiated, and its mangled name learnt, by taking its address. NVRTC takes no
// cast there.
char *case_mark(const char *source, const char *kernel, const char *same_as) {
  const char *names[] = {kernel, same_as};
  GString *marked = g_string_new(source);
  for (int i = 0; i < 2; i++)
    if (names[i] && strpbrk(names[i], "<:") && !is_demangled_only(names[i]))
      g_string_append_printf(marked, "\n__device__ auto *%s = &%s;\n", MARKERS[i], names[i]);
  return g_string_free(marked, FALSE);
}

static char *demangle(const char *entry, bool params) {
  g_autofree char *name = ptx_demangle(entry, params);
  return text_replace(name, "\\Avoid |\\(anonymous namespace\\)::", "");
}

GStrv case_readable_names(char *const *entries) {
  guint count = g_strv_length((char **)entries);
  g_auto(GStrv) plain = g_new0(char *, count + 1);
  for (guint i = 0; i < count; i++)
    plain[i] = demangle(entries[i], false);
  GStrv names = g_new0(char *, count + 1);
  for (guint i = 0; i < count; i++) {
    bool overloaded = false;
    for (guint j = 0; j < count; j++)
      overloaded |= j != i && g_str_equal(plain[i], plain[j]);
    names[i] = overloaded ? demangle(entries[i], true) : g_strdup(plain[i]);
  }
  return names;
}

typedef enum { FIT_NONE, FIT_LAST_NAME, FIT_WHOLE_NAME } Fit;

static Fit fit_of(const char *entry, const char *name) {
  // Demangling takes a process, so only entries that hold the name's first word get it.
  g_autofree char *word = text_find(name, "(\\w+)");
  if (!word || !strstr(entry, word))
    return FIT_NONE;
  g_autofree char *plain = demangle(entry, g_str_has_suffix(name, ")"));
  g_autofree char *tight = text_replace(plain, "\\s", "");
  g_autofree char *wanted = text_replace(name, "\\s", "");
  if (g_str_equal(tight, wanted))
    return FIT_WHOLE_NAME;
  g_autofree char *last = text_find(plain, "(\\w+)(?:<.*)?$");
  g_autofree char *mangled = g_strdup_printf("%zu%s", strlen(name), name);
  bool no_demangler = g_str_equal(plain, entry) && strstr(entry, mangled);
  return no_demangler || g_strcmp0(last, name) == 0 ? FIT_LAST_NAME : FIT_NONE;
}

// The function whose address case_mark took, or NULL.
static char *find_marked(const PtxModule *module, const char *marker) {
  g_autoptr(GPtrArray) globals = ptx_variables(module, PTX_GLOBAL);
  for (guint i = 0; i < globals->len; i++) {
    const PtxVariable *global = globals->pdata[i];
    if (global->initial && g_str_equal(global->name, marker))
      return g_strdup(global->initial->text);
  }
  return NULL;
}

char *case_find_entry(const char *ptx, const char *name, bool twin, GError **error) {
  g_autoptr(GError) cause = NULL;
  g_autoptr(PtxModule) module = ptx_parse(ptx, &cause);
  if (!module) {
    wd_fail(error, WD_ERROR_UNTESTED, "warpdiff cannot read the PTX, at %s", cause->message);
    return NULL;
  }
  char *marked = find_marked(module, MARKERS[twin]);
  if (marked)
    return marked;
  g_auto(GStrv) entries = ptx_entries(ptx);
  if (g_strv_contains((const char *const *)entries, name))
    return g_strdup(name);

  g_autoptr(GPtrArray) fitting = words_new();
  Fit best = FIT_LAST_NAME;
  for (char **entry = entries; *entry; entry++) {
    Fit fit = fit_of(*entry, name);
    if (fit > best)
      g_ptr_array_set_size(fitting, 0);
    best = MAX(best, fit);
    if (fit == best)
      WORDS_ADD(fitting, *entry);
  }
  if (fitting->len == 1)
    return g_strdup(fitting->pdata[0]);

  const char *problem = fitting->len ? "there is more than one" : "there is no";
  if (!fitting->len)
    words_add(fitting, (const char *const *)entries);
  g_auto(GStrv) readable = case_readable_names((char *const *)words_get(fitting));
  g_autoptr(GPtrArray) choices = words_new();
  words_add(choices, (const char *const *)readable);
  g_autofree char *list = text_list(choices);
  wd_fail(error, WD_ERROR_MISFIT, "%s kernel named \"%s\"; %s%s", problem, name,
          *list ? "choose from " : "give a template its arguments, as in \"scan<int, 4>\"", list);
  return NULL;
}

static char *resolve(const Case *c, const char *ptx, bool twin, GError **error) {
  g_autofree char *entry = case_find_entry(ptx, twin ? c->same_as : c->kernel, twin, error);
  if (!entry) {
    if (c->ptx && error && (*error)->code == WD_ERROR_UNTESTED)
      g_prefix_error(error, "%s: ", c->source);
    else
      g_prefix_error(error, "%s:%u: ", c->path, twin ? c->same_as_line : c->kernel_line);
    return NULL;
  }
  g_autoptr(GArray) params = ptx_params(ptx, entry);
  g_autofree size_t *sizes = g_new(size_t, params->len + 1);
  for (guint i = 0; i < params->len; i++)
    sizes[i] = g_array_index(params, PtxParam, i).size;
  g_autoptr(GError) cause = NULL;
  if (case_check_params(c, sizes, params->len, &cause))
    return g_steal_pointer(&entry);
  wd_fail(error, WD_ERROR_MISFIT, "%s", cause->message);
  return NULL;
}

static bool read_ptx(const Test *test, Artifact *artifact, GError **error) {
  if (artifact->compiled->status != COMPILE_OK)
    return true;
  const Case *c = test->c;
  g_autofree char *ptx = ptx_text(artifact->compiled->ptx);
  test_learn_formats(test, ptx);
  return (artifact->kernel = resolve(c, ptx, false, error)) &&
         (!c->same_as || (artifact->same_as = resolve(c, ptx, true, error)));
}

static Build *with_user_flags(const Test *test, const Build *build) {
  const unsigned *block = test->c->block;
  return test_with_flags(test, build, block[0] * block[1] * block[2]);
}

static CompileOptions options_for(const Test *test, const Runner *runner) {
  return (CompileOptions){arch_for_test(test, runner), runner->compile_timeout, test->file_name,
                          test->directory, .headers = true};
}

static Compiled *assemble(const Test *test, const Build *build, GBytes *ptx, PtxProbe probe,
                          const Runner *runner, GError **error) {
  g_autofree char *text = ptx_text(ptx);
  g_autofree char *unmarked = ptx_without_variables(text, MARKERS);
  char *probed = ptx_probe(unmarked, probe);
  g_autoptr(GBytes) changed = g_bytes_new_take(probed, strlen(probed));
  const CompileOptions options = options_for(test, runner);
  Compiled *compiled = compile_ptx(&build->assembler, changed, &options, error);
  if (!compiled)
    return NULL;
  g_bytes_unref(compiled->ptx);
  compiled->ptx = g_bytes_ref(ptx);
  if (test->ptx && compiled->status == COMPILE_REJECTED) {
    GString *log = g_string_new(compiled->log);
    g_string_replace(log, "kernel.ptx", test->file_name, 0);
    g_free(compiled->log);
    compiled->log = g_string_free(log, FALSE);
  }
  return compiled;
}

static Compiled *compile_cuda(const Test *test, const Build *build, PtxProbe probe,
                              const Runner *runner, GError **error) {
  g_autofree char *source = case_mark(test->source, test->c->kernel, test->c->same_as);
  const CompileOptions options = options_for(test, runner);
  g_autoptr(Compiled) front = compile_front(build, source, &options, error);
  if (!front || front->status != COMPILE_OK || !build->assembler.tool)
    return g_steal_pointer(&front);
  Compiled *compiled = assemble(test, build, front->ptx, probe, runner, error);
  if (compiled) {
    text_set(&compiled->command, "%s\n%s", front->command, compiled->command);
    if (compiled->status == COMPILE_OK)
      text_set(&compiled->log, "%s%s", front->log, compiled->log);
    compiled->invalid_ptx = compiled_has_invalid_ptx(compiled, build, options.arch);
  }
  return compiled;
}

static bool compile(const Test *test, PtxProbe probe, const Runner *runner, Artifact *artifact,
                    GError **error) {
  if (build_is_host(artifact->build) || (test->ptx && !artifact->build->assembler.tool))
    return wd_fail(error, WD_ERROR_UNTESTED, "%s cannot build %s; choose %s", artifact->name,
                   test->name, test->ptx ? "ptxas or driver" : "a CUDA toolchain");
  g_autoptr(Build) build = with_user_flags(test, artifact->build);
  g_autoptr(GBytes) ptx = test->ptx ? g_bytes_new(test->source, strlen(test->source)) : NULL;
  artifact->compiled = ptx ? assemble(test, build, ptx, probe, runner, error)
                           : compile_cuda(test, build, probe, runner, error);
  return artifact->compiled && read_ptx(test, artifact, error);
}

Artifact *case_reassemble(const Test *test, const Artifact *front, const Build *build,
                          PtxProbe probe, const Runner *runner, GError **error) {
  if (runner_interprets(runner)) {
    g_autofree char *text = ptx_text(front->compiled->ptx);
    char *probed = ptx_probe(text, probe);
    g_autoptr(GBytes) code = g_bytes_new_take(probed, strlen(probed));
    const Image image = {.kind = IMAGE_PTX, .code = code, .jit_level = -1};
    return artifact_from_image(front->name, &image, front->kernel, front->same_as);
  }
  g_autoptr(Artifact) artifact = artifact_new(test, build);
  g_autoptr(Build) whole = with_user_flags(test, build);
  artifact->kernel = g_strdup(front->kernel);
  artifact->same_as = g_strdup(front->same_as);
  artifact->compiled = assemble(test, whole, front->compiled->ptx, probe, runner, error);
  return artifact->compiled ? g_steal_pointer(&artifact) : NULL;
}

// The device knows buffers by their numbers.
static void name_buffer(const Case *c, Result *result) {
  size_t index = 0;
  for (const CaseData *data = c->data; data < c->data + c->data_count; data++)
    if (data->place != CASE_VALUE && index++ == result->fault.buffer)
      text_set(&result->detail, "wrote outside %s, at byte %" G_GINT64_FORMAT " of its %zu",
               data->name, result->fault.offset, data->count * element_info(data->type)->size);
}

static Result *read_launches(const Test *test, const GPtrArray *launches) {
  for (guint i = 0; i < launches->len; i++) {
    const RunResult *launch = launches->pdata[i];
    if (launch->status == RUN_OK)
      continue;
    Result *result = result_from_launch(launch);
    if (result->fault.cause == FAULT_OVERWROTE)
      name_buffer(test->c, result);
    if (launches->len > 1)
      text_set(&result->detail, "%s, in %s", result->detail,
               i ? test->c->same_as : test->c->kernel);
    return result;
  }
  Result *result = result_from_launch(launches->pdata[0]);
  if (launches->len > 1) {
    const RunResult *twin = launches->pdata[1];
    result->twin = g_ptr_array_ref(twin->outputs);
    if (twin->interpreted) {
      result->twin_interpreted = ptx_run_ref(twin->interpreted);
      result->twin_open = g_ptr_array_ref(twin->open);
    }
  }
  g_autofree char *printed = result->out;
  result->out = test_filter(test, printed, true);
  return result;
}

// grid.sync() traps unless the driver has put the address of a barrier into %envreg1 and %envreg2.
static void excuse_grid_barrier(const Artifact *artifact, Result *result) {
  if (result->status != STATUS_FAULT || result->fault.cause != FAULT_OTHER || result->interpreted)
    return;
  g_autofree char *ptx = ptx_text(artifact->compiled->ptx);
  if (!ptx_mentions(ptx, "%envreg2"))
    return;
  result->status = STATUS_NOT_RUN;
  text_set(&result->detail, "it faults, as grid.sync() does outside a cooperative launch, which a "
                            "case cannot have; check the whole program instead");
}

static Result *run_case(const Test *test, const Artifact *artifact, const Runner *runner,
                        const RunManner *manner, GError **error) {
  g_autoptr(CaseLaunch) run = case_launch_new(test->c, test->round);
  Launch launches[] = {run->launch, run->launch};
  launches[0].kernel = artifact->kernel;
  launches[1].kernel = artifact->same_as;
  const PtxOptions interpreter = test_interpreter_options(test, runner, manner);
  const RunOptions options = {runner->kernel_timeout, manner->poison, !manner->guard_end,
                              .load_timeout = runner->compile_timeout, .interpreter = &interpreter};
  const Image image = runner_image(runner, artifact->compiled);
  g_autoptr(GPtrArray) results =
      device_run(runner->device, &image, launches, artifact->same_as ? 2 : 1, &options, error);
  if (!results)
    return NULL;
  Result *result = read_launches(test, results);
  excuse_grid_barrier(artifact, result);
  result_drop_if_partial(result);
  if (manner->interpreter)
    return result;
  return case_settle_open_bits(test, artifact, runner, result, error);
}

static void judge(const Test *test, Result *result) {
  result_mark_wrong(result, STATUS_WRONG_VALUE, test_shortfall(test, result));
  if (result->status == STATUS_OK && test_may_fall_short(test, result))
    result_mark_wrong(result, STATUS_NOT_RUN,
                      g_strdup("it misses `expect` only in values that PTX leaves open"));
}

const TestKind case_kind = {.runs = 5,
                            .toolchains = TRAIT_ASSEMBLER | TRAIT_CUDA_FRONT,
                            .compile = compile,
                            .run = run_case,
                            .judge = judge};
