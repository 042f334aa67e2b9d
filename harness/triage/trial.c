// Takes a unit of kernels through each build, and splits the units that do not compile.
#include "harness/base/error.h"
#include "harness/triage/launch.h"
#include "ptx/rewrite.h"

static const char *const symptom_names[SYMPTOM_COUNT] = {
    "none", "unchecked",      "wrong-value",   "wrong-print", "fault",
    "hang", "compiler-crash", "compiler-hang", "rejected"};

const char *symptom_name(Symptom symptom) { return symptom_names[symptom]; }

Symptom symptom_find(const char *name) {
  for (Symptom symptom = 0; symptom < SYMPTOM_COUNT; symptom++)
    if (g_str_equal(symptom_names[symptom], name))
      return symptom;
  return SYMPTOM_NONE;
}

bool outcome_same(const Outcome *a, const Outcome *b) {
  if (symptom_in_results(a->symptom))
    return symptom_in_results(b->symptom);
  return a->symptom == b->symptom &&
         (!symptom_in_compiler(a->symptom) || g_str_equal(a->detail, b->detail));
}

void outcome_free(Outcome *outcome) {
  if (!outcome)
    return;
  g_free(outcome->detail);
  g_free(outcome->log);
  g_free(outcome->printed);
  g_bytes_unref(outcome->actual);
  g_free(outcome);
}

bool trial_can_run(const Lab *lab, const Build *build) {
  return build_is_host(build) != device_info(lab->device)->gpu;
}

Dialect trial_dialect(const Build *build) {
  return build_is_host(build)                         ? DIALECT_HOST
         : build->front.tool->kind == TOOLCHAIN_CLANG ? DIALECT_CLANG
                                                      : DIALECT_NVIDIA;
}

static CompileOptions options_for(const Lab *lab) {
  double left = (double)(lab->deadline - g_get_monotonic_time()) / G_USEC_PER_SEC;
  return (CompileOptions){.arch = lab->arch,
                          .timeout = lab->deadline ? MIN(MAX(left, 1), lab->compile_timeout)
                                                   : lab->compile_timeout};
}

// Past the deadline, a time-out may have been cut short, and so proves nothing.
static bool check_deadline(const Lab *lab, GError **error) {
  return !lab->deadline || g_get_monotonic_time() < lab->deadline ||
         wd_fail(error, WD_ERROR_INTERRUPTED, "out of time");
}

Compiled *trial_compile(const Lab *lab, const Kernel *kernel, const Build *build, GError **error) {
  g_autofree char *source = print_unit(&kernel, 1, trial_dialect(build));
  CompileOptions options = options_for(lab);
  g_autoptr(Compiled) compiled = compile_build(build, source, &options, error);
  return compiled && check_deadline(lab, error) ? g_steal_pointer(&compiled) : NULL;
}

// Some of a trial's kernels, compiled together.
typedef struct {
  const Lab *lab;
  Specimen *const *specimens;
  const unsigned *members; // Indices into `specimens`, and into a build's outcomes.
  unsigned count;
} Unit;

static Compiled *compile_unit(const Unit *u, const Build *build, GError **error) {
  g_autofree const Kernel **kernels = g_new(const Kernel *, u->count);
  for (unsigned i = 0; i < u->count; i++)
    kernels[i] = u->specimens[u->members[i]]->kernel;
  g_autofree char *source = print_unit(kernels, u->count, trial_dialect(build));
  CompileOptions options = options_for(u->lab);
  return compile_front(build, source, &options, error);
}

// Runs the kernels whose answer holds in this build. Sets *failure if the driver's JIT gave up.
static bool run_unit(const Unit *u, const Build *build, const Image *image, Outcome **outcomes,
                     Outcome **failure, GError **error) {
  g_autoptr(GPtrArray) owner = g_ptr_array_new_with_free_func(g_free);
  g_autofree Launch *launches = g_new(Launch, u->count);
  g_autofree unsigned *launched = g_new(unsigned, u->count);
  unsigned count = 0, liberties = build_float_modes(build);
  for (unsigned i = 0; i < u->count; i++) {
    const Kernel *kernel = u->specimens[u->members[i]]->kernel;
    if (kernel_float_modes(kernel) & liberties)
      continue;
    launch_prepare(&launches[count], kernel, print_kernel_name(i, u->count), owner);
    launched[count++] = u->members[i];
  }
  if (!count)
    return true;
  RunOptions options = {.timeout = u->lab->kernel_timeout,
                        .poison = KERNEL_POISON,
                        .load_timeout = u->lab->compile_timeout};
  g_autoptr(GPtrArray) results =
      device_run(u->lab->device, image, launches, count, &options, error);
  for (unsigned i = 0; results && i < count && !*failure; i++) {
    Outcome *outcome = launch_judge(u->specimens[launched[i]], results->pdata[i]);
    if (symptom_in_compiler(outcome->symptom)) {
      outcome->tool = build->assembler.tool;
      *failure = outcome;
    } else {
      outcome_free(outcomes[launched[i]]);
      outcomes[launched[i]] = outcome;
    }
  }
  return results != NULL;
}

static Outcome *compile_failure(const Compiled *compiled) {
  static const Symptom symptoms[] = {[COMPILE_REJECTED] = SYMPTOM_REJECTED,
                                     [COMPILE_CRASHED] = SYMPTOM_COMPILER_CRASH,
                                     [COMPILE_HUNG] = SYMPTOM_COMPILER_HANG};
  Outcome outcome = {symptoms[compiled->status], compiled_signature(compiled),
                     g_strdup(compiled->log), .tool = compiled->tool};
  return g_memdup2(&outcome, sizeof outcome);
}

static bool try_unit(const Unit *u, const Build *build, const Compiled *front, Outcome **outcomes,
                     GError **error);

// In halves. But each part that holds a hang costs a whole time-out, so then one by one.
static bool split_unit(const Unit *u, const Build *build, Symptom symptom, Outcome **outcomes,
                       GError **error) {
  unsigned size = symptom == SYMPTOM_COMPILER_HANG ? 1 : (u->count + 1) / 2;
  for (unsigned first = 0; first < u->count; first += size) {
    const Unit part = {u->lab, u->specimens, u->members + first, MIN(size, u->count - first)};
    g_autoptr(Compiled) front = compile_unit(&part, build, error);
    if (!front || !try_unit(&part, build, front, outcomes, error))
      return false;
  }
  return true;
}

static bool try_unit(const Unit *u, const Build *build, const Compiled *front, Outcome **outcomes,
                     GError **error) {
  CompileOptions options = options_for(u->lab);
  g_autoptr(Compiled) compiled = compile_finish(build, front, &options, error);
  if (!compiled || !check_deadline(u->lab, error))
    return false;
  g_autoptr(Outcome) failure = compiled->status == COMPILE_OK ? NULL : compile_failure(compiled);
  if (!failure && trial_can_run(u->lab, build) &&
      !run_unit(u, build, &compiled->image, outcomes, &failure, error))
    return false;
  if (!failure)
    return true;
  if (u->count > 1 && !split_unit(u, build, failure->symptom, outcomes, error))
    return false;
  // A time-out that no part repeats only shows that the whole was too much for the limit.
  bool explained = u->count > 1 && failure->symptom == SYMPTOM_COMPILER_HANG;
  // A compiler may refuse an instruction that is newer than its PTX or its target.
  explained |=
      failure->symptom == SYMPTOM_REJECTED &&
      g_regex_match_simple("requires (PTX ISA \\.version|\\.target)", failure->detail, 0, 0);
  for (unsigned i = 0; i < u->count; i++)
    explained |= symptom_in_compiler(outcomes[u->members[i]]->symptom);
  if (!explained) {
    failure->only_in_unit = u->count > 1;
    outcome_free(outcomes[u->members[0]]);
    outcomes[u->members[0]] = g_steal_pointer(&failure);
  }
  return true;
}

bool trial_can_compile(const char *arch, const Build *build, const Kernel *kernel) {
  if (build_is_host(build))
    return true;
  const Toolchain *front = build->front.tool;
  OpNeeds needs = kernel_needs(kernel);
  if (strtoul(arch + strcspn(arch, "123456789"), NULL, 10) < needs.sm)
    return false;
  if (front->kind == TOOLCHAIN_CLANG)
    return strtoul(front->version, NULL, 10) >= needs.clang &&
           (front->libdevice || !kernel_needs_libdevice(kernel));
  return front->kind != TOOLCHAIN_NVRTC || front->cuda >= (int)needs.nvrtc;
}

GPtrArray *trial_run(const Lab *lab, Specimen *const *specimens, unsigned count,
                     const Build *const *builds, unsigned build_count, GError **error) {
  g_autoptr(GPtrArray) outcomes = g_ptr_array_new_with_free_func((GDestroyNotify)outcome_free);
  for (unsigned i = 0; i < count * build_count; i++)
    g_ptr_array_add(outcomes, g_memdup2(&(Outcome){.symptom = SYMPTOM_UNCHECKED}, sizeof(Outcome)));
  g_autofree unsigned *members = g_new(unsigned, count);
  g_autofree bool *done = g_new0(bool, build_count);
  for (unsigned first = 0; first < build_count; first++) {
    Unit unit = {lab, specimens, members, 0};
    for (unsigned i = 0; i < count && !done[first]; i++)
      if (trial_can_compile(lab->arch, builds[first], specimens[i]->kernel))
        members[unit.count++] = i;
    if (!unit.count)
      continue;
    g_autoptr(Compiled) front = compile_unit(&unit, builds[first], error);
    for (unsigned b = first; b < build_count; b++) {
      if (b > first && !build_shares_front(builds[first], builds[b]))
        continue;
      done[b] = true;
      Outcome **row = (Outcome **)outcomes->pdata + (size_t)b * count;
      if (!front || !try_unit(&unit, builds[b], front, row, error))
        return NULL;
    }
  }
  return g_steal_pointer(&outcomes);
}

Outcome *trial_one(const Lab *lab, const Specimen *specimen, const Build *build, GError **error) {
  g_autoptr(GPtrArray) outcomes = trial_run(lab, (Specimen **)&specimen, 1, &build, 1, error);
  return outcomes ? g_ptr_array_steal_index(outcomes, 0) : NULL;
}

Outcome *trial_with_copies(const Lab *lab, const Specimen *specimen, const Build *build,
                           GError **error) {
  const Unit unit = {lab, (Specimen **)&specimen, (const unsigned[]){0}, 1};
  g_autoptr(Compiled) front = compile_unit(&unit, build, error);
  if (front && front->ptx) {
    g_autofree char *text = compiled_ptx_text(front);
    char *copied = ptx_probe(text, PTX_COPIED);
    g_bytes_unref(front->ptx);
    front->ptx = g_bytes_new_take(copied, strlen(copied));
  }
  g_autoptr(Outcome) outcome = g_memdup2(&(Outcome){.symptom = SYMPTOM_UNCHECKED}, sizeof(Outcome));
  return front && try_unit(&unit, build, front, &outcome, error) ? g_steal_pointer(&outcome) : NULL;
}

bool trial_confirm(const Lab *lab, const Specimen *specimen, const Build *build,
                   const Outcome *first, unsigned *tries, unsigned *repeats, GError **error) {
  const Unit unit = {lab, (Specimen **)&specimen, (const unsigned[]){0}, 1};
  g_autoptr(Compiled) compiled = trial_compile(lab, specimen->kernel, build, error);
  // The others take seconds each, and the device and the toolchains have already tried twice.
  *tries = first->symptom <= SYMPTOM_WRONG_PRINT ? 5 : 1;
  *repeats = 0;
  for (unsigned i = 0; compiled && i < *tries; i++) {
    g_autoptr(Outcome) outcome = NULL;
    g_autoptr(Outcome) failure = compiled->status == COMPILE_OK ? NULL : compile_failure(compiled);
    if (!failure && trial_can_run(lab, build) &&
        !run_unit(&unit, build, &compiled->image, &outcome, &failure, error))
      return false;
    *repeats += (failure || outcome) && outcome_same(first, failure ? failure : outcome);
  }
  return compiled != NULL;
}
