// Lowered kernels on the PTX interpreter, against the tree's. The two share no code, so this shows
// that every form and style keeps a kernel's answer, and that nothing which PTX leaves open gets
// into it. LOWER_SEEDS=FIRST,COUNT runs other kernels.
#include "generators/families/family.h"
#include "generators/lower/lower.h"
#include "ptx/interp/run.h"
#include "tests/unit/kernels.h"
#include <inttypes.h>
#include <math.h>

#define REGION_SPACING ((guint64)1 << 32)

static size_t value_count(const Storage *s) { return (size_t)s->count * s->width; }

static PtxRun *run_ptx(const Kernel *kernel, const char *ptx) {
  g_autoptr(GError) error = NULL;
  g_autoptr(PtxModule) module = ptx_parse(ptx, &error);
  g_assert_no_error(error);
  g_autoptr(GPtrArray) owner = g_ptr_array_new_with_free_func(g_free);
  PtxArgument arguments[KERNEL_MAX_STORAGE];
  PtxRegion regions[KERNEL_MAX_STORAGE];
  PtxLaunch launch = {"k", .arguments = arguments, .regions = regions};
  memcpy(launch.grid, kernel->grid, sizeof launch.grid);
  memcpy(launch.block, kernel->block, sizeof launch.block);
  for (const Storage *s = kernel->storage; s < kernel->storage + kernel->storage_count; s++) {
    if (!storage_is_argument(s))
      continue;
    size_t element = type_bytes(s->type), size = value_count(s) * element;
    char *bytes = memset(g_malloc(size), KERNEL_POISON, size);
    g_ptr_array_add(owner, bytes);
    for (size_t i = 0; s->data && i < s->count; i++)
      memcpy(bytes + i * element, &s->data[i], element);
    if (s->kind == STORAGE_PARAM) {
      arguments[launch.argument_count++] = (PtxArgument){bytes, size};
      continue;
    }
    // As on a device it ends at a boundary, and here it also crosses a multiple of 2^32.
    PtxRegion *region = &regions[launch.region_count++];
    guint64 end = 2 * launch.region_count * REGION_SPACING + 256;
    *region = (PtxRegion){end - size, size, .data = bytes};
    arguments[launch.argument_count++] = (PtxArgument){&region->address, sizeof region->address};
  }
  return ptx_run(module, &launch, NULL);
}

// What is wrong with an output, or NULL.
static char *check_output(const Storage *s, const Value *expected, const PtxContent *content) {
  size_t element = type_bytes(s->type);
  for (size_t i = 0; i < value_count(s); i++) {
    Value got = 0, open = 0;
    memcpy(&got, content->data + i * element, element);
    memcpy(&open, content->open + i * element, element);
    got = type_wrap(s->type, got);
    if (type_is_float(s->type) && isnan(type_to_real(s->type, expected[i])) &&
        isnan(type_to_real(s->type, got)))
      continue;
    if (got != expected[i] || open)
      return g_strdup_printf("element %zu is %" PRIx64 " with the open bits %" PRIx64
                             ", and not %" PRIx64,
                             i, got, open, expected[i]);
  }
  return NULL;
}

static char *check(const Generated *generated, const char *arch) {
  const Kernel *kernel = generated->kernel;
  g_autofree char *ptx = lower_unit(&kernel, 1, arch);
  g_autoptr(PtxRun) run = run_ptx(kernel, ptx);
  if (run->status != PTX_RUN_OK)
    return g_strdup(run->message);
  if (run->findings->len) {
    const PtxFinding *first = run->findings->pdata[0];
    return g_strdup_printf("line %u: %s", first->place.ptx_line, first->message);
  }
  if (run->path_marks)
    return g_strdup_printf("line %u decides by an open value", run->path_line);
  g_autofree char *printed = interp_sort_lines(run->printed);
  if (!g_str_equal(printed, generated->answer->printed) || run->printed_marks)
    return g_strdup("it prints something else");
  const PtxContent *content = (const PtxContent *)run->contents->data;
  char *problem = NULL;
  for (unsigned ref = 0; ref < kernel->storage_count && !problem; ref++) {
    const Storage *s = &kernel->storage[ref];
    if (s->kind == STORAGE_OUTPUT)
      problem = check_output(s, generated->answer->outputs[ref], content);
    content += s->kind == STORAGE_INPUT || s->kind == STORAGE_OUTPUT;
  }
  return problem;
}

static void expect_right(const Generated *generated, const char *arch, uint64_t seed) {
  g_autofree char *problem = check(generated, arch);
  if (!problem)
    return;
  g_printerr("%s, seed %" PRIu64 ", %s: %s\n", generated->kernel->family, seed, arch, problem);
  g_test_fail();
}

static void test_forms(void) {
  unsigned tried = 0, i = 0;
  for (; op_at(i)->row->group != GROUP_RICH; i++) {
    g_autoptr(Generated) generated = family_conformance(op_at(i), 1, CONFORM_STYLES);
    if (!lower_can(generated->kernel))
      continue;
    expect_right(generated, "sm_90", 1);
    OpGroup group = op_at(i)->row->group;
    if (group == GROUP_PACKED || group == GROUP_FUSED) // These have other plain forms there.
      expect_right(generated, "sm_80", 1);
    tried++;
  }
  g_assert_cmpuint(tried, ==, i - 4); // fmod and remainder, at two widths.
}

static void test_families(void) {
  uint64_t first = 0, count = 600;
  const char *seeds = g_getenv("LOWER_SEEDS");
  if (seeds) {
    char *rest;
    first = strtoull(seeds, &rest, 10);
    g_assert_cmpint(*rest, ==, ',');
    count = strtoull(rest + 1, NULL, 10);
  }
  const FamilySettings settings = {.narrow = true, .wide = true, .floats = true};
  uint64_t due = 0, tried = 0;
  for (uint64_t seed = first; seed < first + count; seed++) {
    g_autoptr(Generated) generated = family_generate(seed, &settings);
    if (is_only_for_cpp(generated->kernel) || is_beyond_interpreter(generated->kernel))
      continue;
    due++;
    if (!lower_can(generated->kernel))
      continue;
    expect_right(generated, "sm_90", seed);
    tried++;
  }
  g_test_message("%" PRIu64 " kernels ran", tried);
  g_assert_cmpuint(due, >=, count * 3 / 4);
  g_assert_cmpuint(tried, >=, due * 9 / 10);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_set_nonfatal_assertions();
  g_test_add_func("/lower-run/forms", test_forms);
  g_test_add_func("/lower-run/families", test_families);
  return g_test_run();
}
