// The default flag sets, and the toolchains that go without saying.
#include "harness/toolchain/defaults.h"
#include "harness/base/text.h"
#include "harness/toolchain/front_arch.h"

#define LINKED "-rdc=true"

// Only flags that change device code. nvcc shares its front end and ptxas with NVRTC, and starts
// far more slowly, so one build for each of its two front ends is enough, and two for its linker.
static const struct {
  ToolchainKind front;
  const char *flags;
  ToolchainKind assembler; // TOOLCHAIN_KIND_COUNT for the front end's own.
  const char *assembler_flags;
} defaults[] = {
    {TOOLCHAIN_NVRTC, "", TOOLCHAIN_PTXAS, "-O0"},
    {TOOLCHAIN_NVRTC, "", TOOLCHAIN_PTXAS, "-O1"},
    {TOOLCHAIN_NVRTC, "", TOOLCHAIN_PTXAS, "-O2"},
    {TOOLCHAIN_NVRTC, "", TOOLCHAIN_PTXAS, "-O3"},
    {TOOLCHAIN_NVRTC, "", TOOLCHAIN_PTXAS, "-O3 --maxrregcount=24"},
    {TOOLCHAIN_NVRTC, "", TOOLCHAIN_DRIVER, ""},
    {TOOLCHAIN_NVRTC, "-G", TOOLCHAIN_KIND_COUNT, ""},
    {TOOLCHAIN_NVRTC, "-lineinfo", TOOLCHAIN_PTXAS, "-O3 -lineinfo"},
    {TOOLCHAIN_NVRTC, "--Ofast-compile=mid", TOOLCHAIN_KIND_COUNT, ""},
    {TOOLCHAIN_NVRTC, FRONT_ARCH_SECOND_FLAG, TOOLCHAIN_PTXAS, "-O3"},
    {TOOLCHAIN_NVCC, "", TOOLCHAIN_PTXAS, "-O3"},
    {TOOLCHAIN_NVCC, FRONT_ARCH_SECOND_FLAG, TOOLCHAIN_PTXAS, "-O3"},
    {TOOLCHAIN_NVCC, LINKED, TOOLCHAIN_KIND_COUNT, ""},
    {TOOLCHAIN_NVCC, LINKED " -dlto", TOOLCHAIN_KIND_COUNT, ""},
    {TOOLCHAIN_CLANG, "-O1", TOOLCHAIN_PTXAS, "-O3"},
    {TOOLCHAIN_CLANG, "-O2", TOOLCHAIN_PTXAS, "-O3"},
    {TOOLCHAIN_CLANG, "-O3", TOOLCHAIN_PTXAS, "-O3"},
    {TOOLCHAIN_PTXAS, "-O1", TOOLCHAIN_KIND_COUNT, ""},
    {TOOLCHAIN_PTXAS, "-O3", TOOLCHAIN_KIND_COUNT, ""},
    {TOOLCHAIN_HOST_GCC, "-O2", TOOLCHAIN_KIND_COUNT, ""},
    {TOOLCHAIN_HOST_CLANG, "-O2", TOOLCHAIN_KIND_COUNT, ""},
};

const char *const *defaults_for_trial(DeviceChoice device) {
  static const char *const lists[][5] = {
      [DEVICE_GPU] = {"nvrtc | ptxas", "nvcc | ptxas", "clang -O2 | ptxas", "nvrtc | driver"},
      [DEVICE_CPU] = {"host-gcc -O2", "host-clang -O2"},
      [DEVICE_PTX] = {"nvrtc | ptxas", "nvcc | ptxas", "clang -O2"}};
  return lists[device];
}

typedef struct {
  const Toolchains *set;
  const GPtrArray *chosen;
  DeviceChoice device;
  const char *arch;
} Choice;

static bool has_any(const Choice *choice, unsigned traits) {
  for (guint i = 0; i < choice->chosen->len; i++)
    if (toolchain_is(choice->chosen->pdata[i], traits))
      return true;
  return false;
}

// Whether the default of a kind takes part, though none of that kind was chosen.
static bool is_implied(const Choice *choice, ToolchainKind kind) {
  if (toolchain_kind_is(kind, TRAIT_HOST))
    return choice->device == DEVICE_CPU && !has_any(choice, TRAIT_HOST);
  if (toolchain_kind_is(kind, TRAIT_JIT))
    return choice->device == DEVICE_GPU && !choice->chosen->len;
  if (toolchain_kind_is(kind, TRAIT_ASSEMBLER))
    return !has_any(choice, TRAIT_ASSEMBLER);
  if (!choice->chosen->len)
    return true;
  if (!has_any(choice, TRAIT_ASSEMBLER) || has_any(choice, TRAIT_CUDA_FRONT))
    return false;
  // The assemblers need one front end.
  if (toolchains_default(choice->set, TOOLCHAIN_NVRTC))
    return kind == TOOLCHAIN_NVRTC;
  return kind == TOOLCHAIN_NVCC;
}

// The specs that stand for a kind. There may be none.
static GPtrArray *specs_for(const Choice *choice, ToolchainKind kind) {
  GPtrArray *specs = words_new();
  for (guint i = 0; i < choice->chosen->len; i++) {
    const Toolchain *tool = choice->chosen->pdata[i];
    if (tool->kind == kind)
      WORDS_ADD(specs, tool->name);
  }
  if (!specs->len && is_implied(choice, kind))
    WORDS_ADD(specs, toolchain_kind_name(kind));
  return specs;
}

static bool offers_second_front(const Choice *choice, const char *front) {
  g_autoptr(GPtrArray) tools = toolchains_select(choice->set, front, NULL);
  return tools && front_arch_offers_second(tools->pdata[0], choice->arch);
}

// The interpreter needs no assembler, so there a front end that has none can do without.
static bool ends_at_ptx(const Choice *choice, ToolchainKind front) {
  if (choice->device != DEVICE_PTX || toolchain_kind_is(front, TRAIT_OWN_ASSEMBLER))
    return false;
  return !toolchains_default(choice->set, TOOLCHAIN_PTXAS) && !has_any(choice, TRAIT_ASSEMBLER);
}

static void add_row(const Choice *choice, size_t row, const char *front, GPtrArray *texts) {
  if (g_str_equal(defaults[row].flags, FRONT_ARCH_SECOND_FLAG) &&
      !offers_second_front(choice, front))
    return;
  if (g_str_has_prefix(defaults[row].flags, LINKED) && choice->device != DEVICE_GPU)
    return; // Only a GPU runs what the linker makes.
  if (toolchain_kind_is(defaults[row].front, TRAIT_ASSEMBLER)) {
    // With no front end, it would test none of those that were chosen.
    if (!choice->chosen->len || has_any(choice, TRAIT_ASSEMBLER))
      text_add(texts, "%s %s", front, defaults[row].flags);
    return;
  }
  if (defaults[row].assembler == TOOLCHAIN_KIND_COUNT || ends_at_ptx(choice, defaults[row].front)) {
    if (toolchain_kind_is(defaults[row].front, TRAIT_HOST) || !has_any(choice, TRAIT_ASSEMBLER))
      text_add(texts, "%s %s", front, defaults[row].flags);
    return;
  }
  g_autoptr(GPtrArray) assemblers = specs_for(choice, defaults[row].assembler);
  for (guint i = 0; i < assemblers->len; i++)
    text_add(texts, "%s %s | %s %s", front, defaults[row].flags, (char *)assemblers->pdata[i],
             defaults[row].assembler_flags);
}

GPtrArray *defaults_for_campaign(const Toolchains *set, const GPtrArray *chosen,
                                 DeviceChoice device, const char *arch) {
  const Choice choice = {set, chosen, device, arch};
  GPtrArray *texts = words_new();
  for (size_t row = 0; row < G_N_ELEMENTS(defaults); row++) {
    g_autoptr(GPtrArray) fronts = specs_for(&choice, defaults[row].front);
    for (guint i = 0; i < fronts->len; i++)
      add_row(&choice, row, fronts->pdata[i], texts);
  }
  return texts;
}
