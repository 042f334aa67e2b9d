// warpdiff doctor: the GPUs and toolchains found, what is missing, and how to get it.
#include "harness/base/process.h"
#include "harness/cli/cli.h"
#include "harness/cli/toolchain_table.h"
#include "harness/device/device.h"
#include "harness/toolchain/compile.h"

static const char *const purposes[TOOLCHAIN_KIND_COUNT] = {
    [TOOLCHAIN_NVRTC] = "the fastest CUDA front end",
    [TOOLCHAIN_NVCC] = "builds whole programs and repros",
    [TOOLCHAIN_CLANG] = "a second CUDA front end",
    [TOOLCHAIN_PTXAS] = "assembles PTX, and clang needs it",
    [TOOLCHAIN_DRIVER] = "runs kernels on a GPU",
    [TOOLCHAIN_HOST_GCC] = "runs kernels on the CPU",
    [TOOLCHAIN_HOST_CLANG] = "a second compiler for the CPU",
    [TOOLCHAIN_SANITIZER] = "finds bugs in your own kernels",
    [TOOLCHAIN_NVDISASM] = "puts machine code in reports",
};

// Returns how many GPUs there are, or 0 if this one cannot be opened.
static int print_gpu(int index, bool json) {
  g_autoptr(GError) error = NULL;
  g_autoptr(Device) device = device_open(DEVICE_GPU, index, &error);
  const DeviceInfo *info = device ? device_info(device) : NULL;
  g_autofree char *cause = info ? NULL : g_utf8_make_valid(error->message, -1);
  if (info && json)
    cli_print_json(g_variant_new_parsed(
        "{'type': <'gpu'>, 'index': <%i>, 'name': <%s>, 'arch': <%s>, 'driver': <%s>}", index,
        info->name, info->arch, info->driver));
  else if (info)
    g_print("GPU %d: %s, %s, driver %s\n", index, info->name, info->arch, info->driver);
  else if (json)
    cli_print_json(
        g_variant_new_parsed("{'type': <'no-gpu'>, 'index': <%i>, 'cause': <%s>}", index, cause));
  else if (index > 0)
    g_print("GPU %d: %s\n", index, cause);
  else
    g_print("No GPU: %s\nKernels run on the CPU, and CUDA compilers are checked only for "
            "crashes.\n",
            cause);
  return info ? info->gpu_count : 0;
}

static void print_problem(ToolchainKind kind, const GError *failure, bool json) {
  const char *name = toolchain_kind_name(kind), *advice = toolchain_kind_advice(kind);
  g_autofree char *cause = g_utf8_make_valid(failure ? failure->message : "not found", -1);
  if (json)
    cli_print_json(
        g_variant_new_parsed("{'type': <%s>, 'kind': <%s>, 'cause': <%s>, 'advice': <%s>}",
                             failure ? "broken" : "missing", name, cause, advice));
  else if (failure)
    g_print("Broken: %s\n", cause);
  else
    g_print("Missing: %s (%s); %s\n", name, purposes[kind], advice);
}

// Tries the default of each kind. True if some compiler works.
static bool print_problems(const Toolchains *set, bool json) {
  bool works[TOOLCHAIN_KIND_COUNT] = {0};
  for (ToolchainKind kind = 0; kind < TOOLCHAIN_KIND_COUNT; kind++) {
    const Toolchain *tool = toolchains_default(set, kind);
    g_autoptr(GError) failure = NULL;
    works[kind] = tool && compile_prove(tool, &failure);
    if (!works[kind] && !process_interrupted())
      print_problem(kind, failure, json);
  }
  return works[TOOLCHAIN_NVRTC] || works[TOOLCHAIN_NVCC] || works[TOOLCHAIN_HOST_GCC] ||
         works[TOOLCHAIN_HOST_CLANG] || (works[TOOLCHAIN_CLANG] && works[TOOLCHAIN_PTXAS]);
}

int cmd_doctor(int argc, char **argv) {
  const CliCommand command = {
      .summary = "Shows the GPUs and toolchains found, what is missing, and how to get it.",
      .examples = "Examples:\n  warpdiff doctor\n  warpdiff doctor --json\n"};
  g_auto(CliArgs) args = {0};
  g_autoptr(GError) error = NULL;
  if (!cli_parse(&command, argc, argv, &args, &error))
    return cli_fail(error);
  const char *gap = args.json ? "" : "\n";
  for (int index = 1, count = print_gpu(0, args.json); index < count; index++)
    print_gpu(index, args.json);
  g_print("%s", gap);
  g_autoptr(Toolchains) set = toolchains_discover();
  toolchain_table_print(set, args.json);
  g_print("%s", gap);
  bool usable = print_problems(set, args.json);
  if (process_interrupted())
    return EXIT_STOPPED;
  if (!args.json)
    g_print(usable ? "Ready: try `warpdiff fuzz --time 1m`.\n"
                   : "No compiler works, so nothing can be tested yet.\n");
  return usable ? EXIT_CLEAN : EXIT_UNTESTED;
}
