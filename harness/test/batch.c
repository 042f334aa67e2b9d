// Takes a batch of generated kernels through each build, and splits the ones that do not compile.
#include "generators/lang/tensor.h"
#include "harness/base/words.h"
#include "harness/test/generated_launch.h"

// Some of a batch's kernels, to be compiled together in one build.
typedef struct {
  const Runner *runner;
  const Build *build;
  Generated **kernels;
  Result ***places; // Where each one's result goes.
  unsigned count;
} Part;

static void set_result(const Part *part, unsigned index, Result *result) {
  result_free(*part->places[index]);
  *part->places[index] = result;
}

// Runs the kernels whose answer holds in this build. Sets *failure if the driver's JIT gave up.
static bool run_part(const Part *part, const Image *image, Result **failure, GError **error) {
  g_autoptr(GPtrArray) names = words_new();
  g_ptr_array_set_size(names, (int)part->count);
  for (unsigned i = 0; i < part->count; i++)
    if (generated_is_exact(part->kernels[i], part->build))
      names->pdata[i] = print_kernel_name(i, part->count);
  g_autoptr(GPtrArray) results =
      generated_run(part->kernels, (char **)names->pdata, part->count, image, part->runner, error);
  for (unsigned i = 0; results && i < part->count; i++) {
    Result *result = g_steal_pointer(&results->pdata[i]);
    if (!result)
      continue;
    if (status_in_compiler(result->status)) {
      result->tool = part->build->assembler.tool;
      *failure = result;
      break;
    }
    if (result->status == STATUS_OK)
      launch_judge(part->kernels[i], result);
    set_result(part, i, result);
  }
  return results != NULL;
}

static bool try_part(const Part *part, const Compiled *front, GError **error);

// In quarters, since the work on a piece that fails again is lost. But each piece that holds a hang
// costs a whole time-out, so then one by one.
static bool split(const Part *part, Status status, GError **error) {
  unsigned size = status == STATUS_COMPILER_HANG ? 1 : (part->count + 3) / 4;
  for (unsigned first = 0; first < part->count; first += size) {
    const Part piece = {part->runner, part->build, part->kernels + first, part->places + first,
                        MIN(size, part->count - first)};
    g_autoptr(Compiled) front =
        generated_compile_front(piece.kernels, piece.count, piece.build, piece.runner, error);
    if (!front || !try_part(&piece, front, error))
      return false;
  }
  return true;
}

static bool is_explained_by_pieces(const Part *part, const Result *failure) {
  // A time-out that no piece repeats only shows that the whole was too much for the limit.
  if (part->count > 1 && failure->status == STATUS_COMPILER_HANG)
    return true;
  for (unsigned i = 0; i < part->count; i++)
    if (status_in_compiler((*part->places[i])->status))
      return true;
  return false;
}

static bool try_part(const Part *part, const Compiled *front, GError **error) {
  Runner targeted = *part->runner;
  targeted.arch = generated_shared_arch(part->kernels, part->count, targeted.arch);
  g_autoptr(Compiled) compiled = generated_compile_finish(front, part->build, &targeted, error);
  if (!compiled)
    return false;
  g_autoptr(Result) failure = NULL;
  const Image image = runner_image(part->runner, compiled);
  if (compiled->status != COMPILE_OK)
    failure = result_from_compiled(compiled);
  else if (device_runs(part->runner->device, image.kind) &&
           !run_part(part, &image, &failure, error))
    return false;
  if (!failure || generated_may_be_slow(part->kernels, part->count, failure->status))
    return true;
  if (part->count > 1 && !split(part, failure->status, error))
    return false;
  if (compiled_lacks_instruction(compiled, part->build, part->runner->arch) ||
      is_explained_by_pieces(part, failure))
    return true;
  failure->only_in_batch = part->count > 1;
  unsigned place = 0; // Not that of a kernel which has a failure of its own, if there is a choice.
  while (place + 1 < part->count && status_fails((*part->places[place])->status))
    place++;
  set_result(part, place, g_steal_pointer(&failure));
  return true;
}

// A batch on its way through the builds.
typedef struct {
  const Runner *runner;
  Generated *const *kernels;
  unsigned count;
  const unsigned *units; // By kernel: the translation unit that it goes in.
  const Build *const *builds;
  unsigned build_count;
  Result **results;
} Job;

// Headers change how clang compiles the other kernels too, and so may a target such as sm_90a. A
// large kernel has a unit of its own, so that the others do not share its time limit.
// A build with a cap on registers lacks tensor cores, and can still share its front end for the
// rest.
enum { UNIT_PLAIN, UNIT_WITH_HEADERS, UNIT_SPECIFIC, UNIT_TENSOR, UNIT_FIRST_LARGE };

// Returns how many units there may be.
static unsigned choose_units(Generated *const *kernels, unsigned count, unsigned *units) {
  unsigned next = UNIT_FIRST_LARGE;
  for (unsigned i = 0; i < count; i++) {
    units[i] = UNIT_PLAIN;
    const OpNeeds needs = kernel_needs(kernels[i]->kernel);
    if (kernel_is_large(kernels[i]->kernel))
      units[i] = next++;
    else if (needs.headers)
      units[i] = UNIT_WITH_HEADERS;
    else if (needs.specific)
      units[i] = UNIT_SPECIFIC;
    else if (tensor_is_in(kernels[i]->kernel))
      units[i] = UNIT_TENSOR;
  }
  return next;
}

// Fills the part with the unit's kernels that its build can compile. `row` has that build's
// results.
static void choose_kernels(Part *part, const Job *job, unsigned unit, Result **row) {
  Generated *const *kernels = job->kernels;
  part->count = 0;
  for (unsigned i = 0; i < job->count; i++) {
    if (job->units[i] != unit ||
        !generated_can_compile(part->runner->arch, part->build, kernels[i]->kernel))
      continue;
    part->kernels[part->count] = kernels[i];
    part->places[part->count++] = &row[i];
  }
}

// Builds that share a front end may still differ in which kernels their assemblers take.
static bool takes_same_kernels(const Job *job, unsigned unit, const Build *a, const Build *b) {
  for (unsigned i = 0; i < job->count && a != b; i++) {
    const Kernel *kernel = job->kernels[i]->kernel;
    if (job->units[i] == unit && generated_can_compile(job->runner->arch, a, kernel) !=
                                     generated_can_compile(job->runner->arch, b, kernel))
      return false;
  }
  return true;
}

static bool run_unit(const Job *job, unsigned unit, GError **error) {
  g_autofree Generated **chosen = g_new(Generated *, job->count);
  g_autofree Result ***places = g_new(Result **, job->count);
  g_autofree bool *done = g_new0(bool, job->build_count);
  for (unsigned first = 0; first < job->build_count; first++) {
    g_autoptr(Compiled) front = NULL;
    for (unsigned b = first; b < job->build_count; b++) {
      if (done[b] || !build_shares_front(job->builds[first], job->builds[b]) ||
          !takes_same_kernels(job, unit, job->builds[first], job->builds[b]))
        continue;
      done[b] = true;
      Part part = {job->runner, job->builds[b], chosen, places, 0};
      choose_kernels(&part, job, unit, job->results + (size_t)b * job->count);
      if (part.count == 0)
        continue;
      if (!front)
        front = generated_compile_front(chosen, part.count, part.build, job->runner, error);
      if (!front || !try_part(&part, front, error))
        return false;
    }
  }
  return true;
}

GPtrArray *batch_run(const Runner *runner, Generated *const *kernels, unsigned count,
                     const Build *const *builds, unsigned build_count, GError **error) {
  g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func((GDestroyNotify)result_free);
  for (unsigned i = 0; i < count * build_count; i++)
    g_ptr_array_add(results, result_new(STATUS_NOT_RUN, NULL));
  g_autofree unsigned *units = g_new(unsigned, count);
  unsigned unit_count = choose_units(kernels, count, units);
  const Job job = {runner, kernels, count, units, builds, build_count, (Result **)results->pdata};
  for (unsigned unit = 0; unit < unit_count; unit++)
    if (!run_unit(&job, unit, error))
      return NULL;
  return g_steal_pointer(&results);
}
