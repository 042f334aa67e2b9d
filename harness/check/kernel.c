// Compiles and runs the kernel of a case file.
#include "harness/base/error.h"
#include "harness/check/trial.h"

enum { REGISTERS_PER_BLOCK = 65536, MOST_REGISTERS = 255 };

static const char *const MARKERS[] = {"warpdiff_kernel", "warpdiff_same_as"};

// A template is instantiated, and its mangled name learnt, by taking its address.
static char *marked_source(const Subject *subject) {
  const char *names[] = {subject->c->kernel, subject->c->same_as};
  GString *source = g_string_new(subject->source);
  for (int i = 0; i < 2; i++)
    if (names[i] && strpbrk(names[i], "<:"))
      g_string_append_printf(source, "\n__device__ void *%s = (void *)%s;\n", MARKERS[i], names[i]);
  return g_string_free(source, FALSE);
}

static char *find_entry(const Case *c, const char *ptx, bool twin, GError **error) {
  const char *name = twin ? c->same_as : c->kernel;
  g_autofree char *marker = g_strdup_printf("\\b%s = ([\\w$]+)", MARKERS[twin]);
  char *marked = text_find(ptx, marker);
  g_auto(GStrv) entries = ptx_entries(ptx);
  if (marked || g_strv_contains((const char *const *)entries, name))
    return marked ? marked : g_strdup(name);

  g_autofree char *part = g_strdup_printf("%zu%s", strlen(name), name);
  g_autoptr(GPtrArray) all = words_new(), fitting = g_ptr_array_new();
  for (char **entry = entries; *entry; entry++) {
    WORDS_ADD(all, *entry);
    g_autofree char *plain = c->ptx || strstr(*entry, part) ? ptx_demangle(*entry, false) : NULL;
    g_autofree char *bare = plain ? text_find(plain, "(\\w+)(?:<.*)?$") : NULL;
    bool undemangled = g_strcmp0(plain, *entry) == 0 && strstr(*entry, part);
    if (undemangled || g_strcmp0(plain, name) == 0 || g_strcmp0(bare, name) == 0)
      g_ptr_array_add(fitting, *entry);
  }
  if (fitting->len == 1)
    return g_strdup(fitting->pdata[0]);
  g_autofree char *list = text_list(fitting->len ? fitting : all);
  wd_fail(error, WD_ERROR_INPUT, "%s:%u: %s kernel named \"%s\"; %s%s", c->path,
          twin ? c->same_as_line : c->kernel_line,
          fitting->len ? "there is more than one" : "there is no", name,
          *list ? "choose from " : "give a template its arguments, as in \"scan<int, 4>\"", list);
  return NULL;
}

static char *resolve(const Case *c, const char *ptx, bool twin, GError **error) {
  g_autofree char *entry = find_entry(c, ptx, twin, error);
  if (!entry)
    return NULL;
  g_autoptr(GArray) params = ptx_params(ptx, entry);
  g_autofree size_t *sizes = g_new(size_t, params->len + 1);
  for (guint i = 0; i < params->len; i++)
    sizes[i] = g_array_index(params, PtxParam, i).size;
  return case_check_params(c, sizes, params->len, error) ? g_steal_pointer(&entry) : NULL;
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

static CompileOptions options_for(const Subject *subject, const Rig *rig, const char *arch) {
  return (CompileOptions){arch, rig->compile_timeout, subject->file_name, subject->directory, true};
}

// PTX for sm_90a assembles for nothing else.
static char *arch_for(const char *ptx, const Rig *rig) {
  g_autofree char *target = text_find(ptx, "^\\s*\\.target\\s+(sm_\\d+[af])");
  return g_strdup(target && (!rig->device || g_str_has_prefix(target, rig->arch)) ? target
                                                                                  : rig->arch);
}

static Compiled *assemble(const Subject *subject, const Build *build, GBytes *ptx, PtxProbe probe,
                          const Rig *rig, GError **error) {
  g_autofree char *text = ptx_text(ptx);
  g_autofree char *arch = arch_for(text, rig);
  g_autofree char *unmarked = text_replace(text, "^.* warpdiff_(?:kernel|same_as) = .*", "");
  char *probed = ptx_probe(unmarked, probe);
  g_autoptr(GBytes) changed = g_bytes_new_take(probed, strlen(probed));
  const CompileOptions options = options_for(subject, rig, arch);
  Compiled *compiled = compile_ptx(&build->assembler, changed, &options, error);
  if (compiled) {
    g_bytes_unref(compiled->ptx);
    compiled->ptx = g_bytes_ref(ptx);
  }
  return compiled;
}

static Compiled *compile_cuda(const Subject *subject, const Build *build, PtxProbe probe,
                              const Rig *rig, GError **error) {
  g_autofree char *source = marked_source(subject);
  const CompileOptions options = options_for(subject, rig, rig->arch);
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
