// Compiles and runs the kernel of a case file.
#include "harness/check/kernel.h"
#include "harness/base/error.h"
#include "harness/check/arch.h"
#include "harness/check/trial.h"

enum { REGISTERS_PER_BLOCK = 65536, MOST_REGISTERS = 255 };

static const char *const MARKERS[] = {"warpdiff_kernel", "warpdiff_same_as", NULL};

// As c++filt spells a kernel with its parameters, or one that C++ has no name for.
static bool is_demangled_only(const char *name) { return text_has(name, "\\)\\z|\\{"); }

// A template is instantiated, and its mangled name learnt, by taking its address. NVRTC takes no
// cast there.
char *kernel_mark(const char *source, const char *kernel, const char *same_as) {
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

GStrv kernel_readable_names(char *const *entries) {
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

// The function whose address kernel_mark took, or NULL.
static char *find_marked(const PtxModule *module, const char *marker) {
  g_autoptr(GPtrArray) globals = ptx_variables(module, PTX_GLOBAL);
  for (guint i = 0; i < globals->len; i++) {
    const PtxVariable *global = globals->pdata[i];
    if (global->initial && g_str_equal(global->name, marker))
      return g_strdup(global->initial->text);
  }
  return NULL;
}

char *kernel_find_entry(const char *ptx, const char *name, bool twin, GError **error) {
  g_autoptr(GError) cause = NULL;
  g_autoptr(PtxModule) module = ptx_parse(ptx, &cause);
  if (!module) {
    wd_fail(error, WD_ERROR_UNTESTED, "warpdiff cannot read the PTX: %s", cause->message);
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
  g_auto(GStrv) readable = kernel_readable_names((char *const *)words_get(fitting));
  g_autoptr(GPtrArray) choices = words_new();
  words_add(choices, (const char *const *)readable);
  g_autofree char *list = text_list(choices);
  wd_fail(error, WD_ERROR_MISFIT, "%s kernel named \"%s\"; %s%s", problem, name,
          *list ? "choose from " : "give a template its arguments, as in \"scan<int, 4>\"", list);
  return NULL;
}

static char *resolve(const Case *c, const char *ptx, bool twin, GError **error) {
  g_autofree char *entry = kernel_find_entry(ptx, twin ? c->same_as : c->kernel, twin, error);
  if (!entry) {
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

static bool name_kernels(const Case *c, Artifact *artifact, GError **error) {
  if (artifact->compiled->status != COMPILE_OK)
    return true;
  g_autofree char *ptx = ptx_text(artifact->compiled->ptx);
  return (artifact->kernel = resolve(c, ptx, false, error)) &&
         (!c->same_as || (artifact->same_as = resolve(c, ptx, true, error)));
}

// Unoptimised code needs more registers, and the user's launch must still fit.
static void limit_registers(const Case *c, const Build *build, GPtrArray *flags) {
  unsigned warps = (c->block[0] * c->block[1] * c->block[2] + 127) / 128 * 4;
  unsigned most = REGISTERS_PER_BLOCK / (warps * 32) / 8 * 8;
  if (build_is_unoptimised(build) && most < MOST_REGISTERS)
    text_add(flags, "--maxrregcount=%u", most);
}

static Build *with_user_flags(const Subject *subject, const Build *build) {
  g_autoptr(GPtrArray) front = words_new(), back = words_new();
  const Toolchain *assembler = build->assembler.tool;
  subject_add_flags(subject, build->front.tool->kind, front);
  if (assembler && assembler->kind == TOOLCHAIN_PTXAS)
    subject_add_flags(subject, TOOLCHAIN_PTXAS, back);
  GPtrArray *last = assembler ? back : front;
  g_autofree char *own = g_strjoinv(" ", subject->flags);
  if (!strstr(own, "maxrregcount"))
    limit_registers(subject->c, build, last);
  words_add(front, (const char *const *)build->front.flags);
  words_add(back, (const char *const *)build->assembler.flags);
  return build_new(build->front.tool, words_get(front), assembler, words_get(back));
}

static CompileOptions options_for(const Subject *subject, const Rig *rig) {
  return (CompileOptions){arch_for_subject(subject, rig), rig->compile_timeout, subject->file_name,
                          subject->directory, true};
}

static Compiled *assemble(const Subject *subject, const Build *build, GBytes *ptx, PtxProbe probe,
                          const Rig *rig, GError **error) {
  g_autofree char *text = ptx_text(ptx);
  g_autofree char *unmarked = ptx_without_variables(text, MARKERS);
  char *probed = ptx_probe(unmarked, probe);
  g_autoptr(GBytes) changed = g_bytes_new_take(probed, strlen(probed));
  const CompileOptions options = options_for(subject, rig);
  Compiled *compiled = compile_ptx(&build->assembler, changed, &options, error);
  if (compiled) {
    g_bytes_unref(compiled->ptx);
    compiled->ptx = g_bytes_ref(ptx);
  }
  return compiled;
}

static Compiled *compile_cuda(const Subject *subject, const Build *build, PtxProbe probe,
                              const Rig *rig, GError **error) {
  g_autofree char *source = kernel_mark(subject->source, subject->c->kernel, subject->c->same_as);
  const CompileOptions options = options_for(subject, rig);
  g_autoptr(Compiled) front = compile_front(build, source, &options, error);
  if (!front || front->status != COMPILE_OK || !build->assembler.tool)
    return g_steal_pointer(&front);
  Compiled *compiled = assemble(subject, build, front->ptx, probe, rig, error);
  if (compiled) {
    text_set(&compiled->command, "%s\n%s", front->command, compiled->command);
    if (compiled->status == COMPILE_OK)
      text_set(&compiled->log, "%s%s", front->log, compiled->log);
  }
  return compiled;
}

bool kernel_compile(const Subject *subject, PtxProbe probe, const Rig *rig, Artifact *artifact,
                    GError **error) {
  if (build_is_host(artifact->build) || (subject->ptx && !artifact->build->assembler.tool))
    return wd_fail(error, WD_ERROR_UNTESTED, "%s cannot build %s; choose %s", artifact->name,
                   subject->name, subject->ptx ? "ptxas or driver" : "a CUDA toolchain");
  g_autoptr(Build) build = with_user_flags(subject, artifact->build);
  g_autoptr(GBytes) ptx =
      subject->ptx ? g_bytes_new(subject->source, strlen(subject->source)) : NULL;
  artifact->compiled = ptx ? assemble(subject, build, ptx, probe, rig, error)
                           : compile_cuda(subject, build, probe, rig, error);
  return artifact->compiled && name_kernels(subject->c, artifact, error);
}

Artifact *kernel_reassemble(const Subject *subject, const Artifact *front, const Build *build,
                            PtxProbe probe, const Rig *rig, GError **error) {
  g_autoptr(Artifact) artifact = artifact_new(subject, build);
  g_autoptr(Build) whole = with_user_flags(subject, build);
  artifact->kernel = g_strdup(front->kernel);
  artifact->same_as = g_strdup(front->same_as);
  artifact->compiled = assemble(subject, whole, front->compiled->ptx, probe, rig, error);
  return artifact->compiled ? g_steal_pointer(&artifact) : NULL;
}

// The device knows buffers by their numbers.
static char *name_buffer(const Case *c, const char *message) {
  g_autofree char *number = text_find(message, "^wrote outside buffer (\\d+)");
  guint64 index = number ? g_ascii_strtoull(number, NULL, 10) : G_MAXUINT64;
  for (size_t i = 0; number && i < c->data_count; i++)
    if (c->data[i].place != CASE_VALUE && index-- == 0)
      return g_strdup_printf("wrote outside %s%s", c->data[i].name, strchr(message, ','));
  return g_strdup(message);
}

static Observation *observe(const Subject *subject, const GPtrArray *results) {
  static const ObservedKind kinds[] = {
      [RUN_FAULT] = OBSERVED_FAULT,         [RUN_OVERWROTE] = OBSERVED_FAULT,
      [RUN_HUNG] = OBSERVED_HANG,           [RUN_NOT_STARTED] = OBSERVED_REFUSED,
      [RUN_NOT_LOADED] = OBSERVED_REJECTED, [RUN_JIT_FAILED] = OBSERVED_CRASH};
  for (guint i = 0; i < results->len; i++) {
    const RunResult *result = results->pdata[i];
    if (result->status == RUN_OK)
      continue;
    g_autofree char *detail = name_buffer(subject->c, result->message);
    Observation *observation = observation_new(kinds[result->status], detail);
    if (results->len > 1)
      text_set(&observation->message, "%s, in %s", observation->message,
               i ? subject->c->same_as : subject->c->kernel);
    observation->registers = result->registers;
    return observation;
  }
  const RunResult *first = results->pdata[0], *last = results->pdata[results->len - 1];
  Observation *observation = observation_new(OBSERVED_RAN, "");
  observation->outputs = g_ptr_array_ref(first->outputs);
  observation->twin = last != first ? g_ptr_array_ref(last->outputs) : NULL;
  observation->registers = first->registers;
  g_free(observation->out);
  observation->out = subject_filter(subject, first->printed, true);
  return observation;
}

Observation *kernel_run(const Subject *subject, const Artifact *artifact, const Rig *rig,
                        const RunManner *manner, GError **error) {
  g_autoptr(CaseLaunch) run = case_launch_new(subject->c, subject->round);
  Launch launches[] = {run->launch, run->launch};
  launches[0].kernel = artifact->kernel;
  launches[1].kernel = artifact->same_as;
  const RunOptions options = {rig->kernel_timeout, manner->poison, !manner->guard_end,
                              rig->compile_timeout};
  g_autoptr(GPtrArray) results = device_run(rig->device, &artifact->compiled->image, launches,
                                            artifact->same_as ? 2 : 1, &options, error);
  return results ? observe(subject, results) : NULL;
}
