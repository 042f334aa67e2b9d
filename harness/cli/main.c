// The entry point: sets up the process and hands over to a command, or to a worker's role.
#include "harness/base/process.h"
#include "harness/base/suggest.h"
#include "harness/base/version.h"
#include "harness/cli/cli.h"
#include "harness/device/device.h"
#include "harness/device/replay.h"
#include "harness/sandbox/sandbox.h"
#include "harness/toolchain/compile.h"
#include "harness/toolchain/cuda_headers.h"
#include "harness/toolchain/environment.h"
#include "harness/toolchain/toolkit.h"
#include <locale.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

// Each row declares cmd_NAME and lists it in --help.
// clang-format off
#define COMMANDS(ROW) \
  ROW(doctor, "Try each GPU, and show the toolchains found and what is missing") \
  ROW(gen, "Print one generated kernel") \
  ROW(fuzz, "Run a campaign") \
  ROW(list, "List the bugs found") \
  ROW(show, "Show a bug or a divergence") \
  ROW(mark, "Set a bug's status") \
  ROW(replay, "Run the stored bugs on today's toolchains") \
  ROW(reduce, "Reduce a failure, or triage all that are queued") \
  ROW(check, "Say whether a wrong result is your code's doing or the compiler's") \
  ROW(scan, "Look for known compiler bugs in your code") \
  ROW(record, "Keep a program's launches, to check its kernels one by one") \
  ROW(bisect, "Find the compiler versions, or the pass, in which something fails") \
  ROW(pack, "Compile here, to run on another machine") \
  ROW(report, "Write a bug report with a stand-alone repro") \
  ROW(interpret, "Run a repro's PTX with no GPU") \
  ROW(merge, "Join other databases into this one") \
  ROW(dashboard, "Write the results as a web page") \
  ROW(toolchains, "List, install, add or remove compiler versions") \
  ROW(help, "Show this list, or a command's options and examples")
// clang-format on

typedef struct {
  const char *name;
  int (*run)(int argc, char **argv);
  const char *summary;
} Command;

#define DECLARE(name, summary) int cmd_##name(int argc, char **argv);
#define ENTRY(name, summary) {#name, cmd_##name, summary},
#define NAME(name, summary) #name,
COMMANDS(DECLARE)
static const Command commands[] = {COMMANDS(ENTRY){0}};

// How warpdiff starts itself as a worker. These get the whole command line.
static const Command roles[] = {
    {"--nvrtc-worker", compile_nvrtc_worker_main, NULL},
    {"--ptxas-shim", toolkit_ptxas_shim_main, NULL},
    {"--nvcc-shim", toolkit_nvcc_shim_main, NULL},
    {"--executor", device_executor_main, NULL},
    {"--replayer", replay_main, NULL},
    {"--sandbox", sandbox_main, NULL},
    {0},
};

static const Command *find(const Command *table, const char *name) {
  for (; table->name; table++)
    if (g_str_equal(table->name, name))
      return table;
  return NULL;
}

static void print_overview(void (*print)(const char *format, ...)) {
  print("Usage: warpdiff COMMAND [OPTION…]\n\n"
        "Finds wrong code in CUDA compilers, and takes each find to a bug report.\n\n"
        "Commands:\n");
  for (const Command *command = commands; command->name; command++)
    print("  %-12s%s\n", command->name, command->summary);
  print("\nOptions:\n"
        "  -h, --help  Show this list; after a command, show its options and examples\n"
        "  --version   Show the version\n\n"
        "Exit status: 0 nothing wrong, 1 something found, 2 bad usage or input, "
        "125 could not be tested.\n");
}

static int run_command(int argc, char **argv) {
  const Command *command = find(commands, argv[0]);
  if (!command) {
    g_autofree char *hint = suggest_name(argv[0], (const char *[]){COMMANDS(NAME) NULL});
    g_printerr("warpdiff: unknown command \"%s\"; %s\n", argv[0], hint);
    return EXIT_USAGE;
  }
  g_autofree char *title = g_strconcat("warpdiff ", command->name, NULL);
  g_set_prgname(title);
  return command->run(argc, argv);
}

int cmd_help(int argc, char **argv) {
  if (argc > 1 && argv[1][0] != '-')
    return run_command(2, (char *[]){argv[1], "--help", NULL});
  print_overview(g_print);
  return EXIT_CLEAN;
}

// The first signal asks for a clean stop, and a later one ends the process. timeout(1) sends each
// signal twice in a row, to the child and to its group, which counts as one.
static void on_signal(int number) {
  static _Atomic gint64 first;
  gint64 now = g_get_monotonic_time(), earlier = 0;
  if (atomic_compare_exchange_strong(&first, &earlier, now)) {
    process_interrupt();
  } else if (now - earlier > G_USEC_PER_SEC / 20) {
    signal(number, SIG_DFL);
    raise(number);
  }
}

static int dispatch(int argc, char **argv) {
  if (argc == 0) {
    print_overview(g_printerr);
    return EXIT_USAGE;
  }
  if (g_str_equal(argv[0], "--help") || g_str_equal(argv[0], "-h"))
    return cmd_help(argc, argv);
  if (g_str_equal(argv[0], "--version")) {
    g_print("warpdiff " WARPDIFF_VERSION "\n");
    return EXIT_CLEAN;
  }
  if (argv[0][0] == '-') {
    g_printerr("warpdiff: a command must come before \"%s\"; see `warpdiff --help`\n", argv[0]);
    return EXIT_USAGE;
  }
  return run_command(argc, argv);
}

int main(int argc, char **argv) {
  // Text is UTF-8 and numbers are in C's format, whatever the user's locale.
  setlocale(LC_CTYPE, "C.UTF-8");
  const Command *role = argc > 1 ? find(roles, argv[1]) : NULL;
  if (role)
    return role->run(argc, argv);

  // `record` builds nothing itself, and its command must run as it would by hand.
  if (argc < 2 || !g_str_equal(argv[1], "record"))
    environment_settle();
  for (char **entry = environment_set_aside(); *entry; entry++)
    g_printerr(
        "Only a project's builds get %s; give others their flags in the config or case file.\n",
        *entry);
  signal(SIGCHLD, SIG_DFL); // If it is ignored, no child's status can be had.
  const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
  sigaction(SIGINT, &action, NULL);
  sigaction(SIGTERM, &action, NULL);
  int status = dispatch(argc - 1, argv + 1);
  if (cuda_headers_warning())
    g_printerr("warpdiff: %s\n", cuda_headers_warning());
  if (fflush(stdout) != 0 || ferror(stdout)) {
    g_printerr("warpdiff: could not write all of the output; is the disk full?\n");
    return EXIT_UNTESTED;
  }
  return status;
}
