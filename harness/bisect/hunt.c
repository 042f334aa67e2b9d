// Sets a hunt up, and keeps and compiles its attempts.
#include "harness/bisect/hunt.h"
#include "harness/base/error.h"
#include "harness/base/text.h"
#include "harness/check/arch.h"
#include "harness/check/parallel.h"

// Code for sm_90a runs on sm_90.
static bool runs_on(const char *arch, const char *gpu) {
  return g_str_equal(arch, gpu) || arch_is_variant(arch, gpu);
}

static const char *packed_arch(const Target *target, const char *wanted, GError **error) {
  g_autoptr(GPtrArray) held = g_ptr_array_new();
  for (guint i = 0; i < target->packed->len; i++) {
    char *arch = ((Attempt *)target->packed->pdata[i])->arch;
    if (!wanted || target_on_host(target) || runs_on(arch, wanted))
      return arch;
    if (!g_ptr_array_find_with_equal_func(held, arch, g_str_equal, NULL))
      g_ptr_array_add(held, arch);
  }
  g_autofree char *list = text_list(held);
  wd_fail(error, WD_ERROR_UNTESTED,
          "%s holds code for %s, not for %s; pack it again with `--arch %s`", target->name, list,
          wanted, wanted);
  return NULL;
}

// A compiler's crash needs no GPU, so it stays with the architecture that it was seen on.
static const char *choose_arch(const Target *target, const char *asked, const char *gpu,
                               GError **error) {
  if (target->packed)
    return packed_arch(target, asked ? asked : gpu, error);
  if (asked)
    return asked;
  if (target->arch && (!gpu || symptom_in_compiler(target->symptom) || runs_on(target->arch, gpu)))
    return target->arch;
  return gpu ? gpu : rig_new(NULL, NULL, NULL).arch;
}

bool hunt_start(Hunt *hunt, Target *target, const BisectOptions *options, Device *device,
                GError **error) {
  const Config *config = options->config;
  *hunt = (Hunt){.target = target,
                 .options = options,
                 .rig = rig_new(NULL, device, NULL),
                 .sets = g_ptr_array_new_with_free_func((GDestroyNotify)toolchains_free),
                 .named = g_ptr_array_new(),
                 .attempts = g_ptr_array_new_with_free_func((GDestroyNotify)attempt_free),
                 .symptom = target->symptom,
                 .flaky = target->flaky,
                 .detail = g_strdup(target->detail)};
  Rig *rig = &hunt->rig;
  const char *gpu = rig->device ? device_info(rig->device)->arch : NULL;
  if (!(rig->arch = choose_arch(target, config->arch, gpu, error)))
    return false;
  rig->device = gpu && runs_on(rig->arch, gpu) ? device : NULL;
  hunt->device = !target_on_host(target) ? rig->device : gpu ? NULL : device;
  rig->kernel_timeout = config->timeouts.kernel;
  rig->compile_timeout = MAX(target->exhibit ? 0 : rig->compile_timeout, config->timeouts.compile);
  if (options->timeout > 0)
    rig->kernel_timeout = rig->program_timeout = rig->project_timeout = options->timeout;
  for (const char *const *spec = options->toolchains; spec && *spec; spec++)
    if (!toolchain_spec_kind(*spec, &(ToolchainKind){0}, error))
      return false;
  return target->packed ||
         ((!options->install || fetch_named(hunt, error)) && hunt_discover(hunt, error));
}

bool hunt_discover(Hunt *hunt, GError **error) {
  Toolchains *set = toolchains_discover();
  g_ptr_array_add(hunt->sets, set);
  hunt->rig.set = set;
  g_ptr_array_set_size(hunt->named, 0);
  for (const char *const *spec = hunt->options->toolchains; spec && *spec; spec++) {
    GPtrArray *tools = toolchains_select(set, *spec, error);
    if (!tools)
      return false;
    g_ptr_array_extend_and_steal(hunt->named, tools);
  }
  return true;
}

void hunt_clear(Hunt *hunt) {
  if (!hunt->attempts)
    return;
  compile_stop_workers();
  g_ptr_array_unref(hunt->attempts);
  g_ptr_array_unref(hunt->named);
  g_ptr_array_unref(hunt->sets);
  g_clear_pointer(&hunt->yardsticks, g_ptr_array_unref);
  g_free(hunt->detail);
  g_free(hunt->reference);
}

void hunt_say(const Hunt *hunt, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *line = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  if (hunt->options->say)
    hunt->options->say(line);
}

Attempt *hunt_attempt(Hunt *hunt, const char *axis, const char *toolchain, const Build *build) {
  for (guint i = 0; build && i < hunt->attempts->len; i++) {
    Attempt *made = hunt->attempts->pdata[i];
    if (made->build && g_str_equal(made->build->name, build->name) && g_str_equal(made->axis, axis))
      return made;
  }
  Attempt *attempt = attempt_new(axis, toolchain, hunt->rig.arch, build);
  g_ptr_array_add(hunt->attempts, attempt);
  return attempt;
}

// Naming versions of one kind leaves the other kinds whole.
static bool is_named(const Hunt *hunt, const Attempt *attempt) {
  bool limited = false;
  for (const char *const *spec = hunt->options->toolchains; spec && *spec; spec++) {
    ToolchainKind kind;
    if (toolchain_spec_admits(*spec, attempt->toolchain))
      return true;
    limited |= toolchain_spec_kind(*spec, &kind, NULL) && kind == plan_kind(attempt->axis);
  }
  return !limited;
}

GPtrArray *hunt_packed(const Hunt *hunt, const char *axis) {
  GPtrArray *found = g_ptr_array_new();
  for (guint i = 0; i < hunt->target->packed->len; i++) {
    Attempt *attempt = hunt->target->packed->pdata[i];
    if (g_str_equal(attempt->axis, axis) && g_str_equal(attempt->arch, hunt->rig.arch) &&
        is_named(hunt, attempt))
      g_ptr_array_add(found, attempt);
  }
  return found;
}

GPtrArray *hunt_reference_attempts(Hunt *hunt) {
  const Subject *subject = hunt->target->subject;
  if (hunt->target->packed)
    return hunt_packed(hunt, AXIS_REFERENCE);
  GPtrArray *attempts = g_ptr_array_new();
  if (!subject || (subject->c && subject->c->has_expect))
    return attempts;
  g_autoptr(GPtrArray) builds = subject_reference_builds(subject, &hunt->rig);
  for (guint i = 0; i < builds->len; i++) {
    const Build *build = builds->pdata[i];
    g_ptr_array_add(attempts, hunt_attempt(hunt, AXIS_REFERENCE, build->front.tool->name, build));
  }
  return attempts;
}

typedef struct {
  const Hunt *hunt;
  const GPtrArray *attempts;
} Work;

static bool compile_one(void *context, guint index, GError **error) {
  const Work *work = context;
  Attempt *attempt = work->attempts->pdata[index];
  return attempt->tried || target_compile(work->hunt->target, &work->hunt->rig, attempt, error);
}

bool hunt_compile(Hunt *hunt, const GPtrArray *attempts, GError **error) {
  return parallel_run(attempts->len, compile_one, &(Work){hunt, attempts}, error);
}
