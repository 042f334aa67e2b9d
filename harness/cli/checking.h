// What the commands that take a user's files share: their options, and where the files are tried.
#pragma once

#include "harness/check/check.h"
#include "harness/cli/cli.h"

typedef struct {
  char **toolchains, **ignore;
  char **includes, **defines;
  char **sources, **arguments; // Set by checking_parse. NULL if there are none.
  char *timeout, *device;
  char *build, *run; // A project's commands.
} CheckingGiven;
extern CheckingGiven checking_given;

// Rows for a command's table of options.
// clang-format off
#define CHECKING_COMPILE_OPTIONS \
  {"include", 'I', 0, G_OPTION_ARG_FILENAME_ARRAY, &checking_given.includes, \
   "Look for your file's headers here too; may be repeated", "DIR"}, \
  {"define", 'D', 0, G_OPTION_ARG_FILENAME_ARRAY, &checking_given.defines, \
   "Define a macro for your file; may be repeated", "NAME[=VALUE]"}
#define CHECKING_SOURCE_OPTIONS \
  {"build", 0, 0, G_OPTION_ARG_FILENAME, &checking_given.build, \
   "The command that builds the project in this folder", "CMD"}, \
  {"run", 0, 0, G_OPTION_ARG_FILENAME, &checking_given.run, \
   "The command that runs its test", "CMD"}, \
  CHECKING_COMPILE_OPTIONS, \
  {"ignore", 0, 0, G_OPTION_ARG_STRING_ARRAY, &checking_given.ignore, \
   "Do not compare the lines, or the written files' names, that match; may be repeated", "REGEX"}
#define CHECKING_OPTIONS \
  CHECKING_SOURCE_OPTIONS, \
  {"toolchain", 0, 0, G_OPTION_ARG_STRING_ARRAY, &checking_given.toolchains, \
   "The toolchains to try on your files; by default all that are installed", "T,…"}, \
  {"timeout", 0, 0, G_OPTION_ARG_STRING, &checking_given.timeout, \
   "The limit for one run of your kernel (1s), program (30s) or project (30m)", "TIME"}
#define CHECKING_DEVICE_OPTION \
  {"device", 0, 0, G_OPTION_ARG_STRING, &checking_given.device, \
   "Where your kernels run: auto, gpu, or ptx for the interpreter", "DEVICE"}
// clang-format on

typedef struct {
  Config *config;
  GStrv toolchains;
  Runner *runner;
  CheckOptions options;
} Checking;

// The words, with each -I and -D apart from its value, as GLib needs them.
GPtrArray *checking_split_options(int argc, char **argv);
// As cli_parse. What follows "--" after an operand is a program's arguments, and the sources with
// no main function among the operands are its further sources.
bool checking_parse(const CliCommand *command, int argc, char **argv, CliArgs *args,
                    GError **error);
// The -I and -D options, as compilers take them. NULL if there are none.
GStrv checking_flags(void);
// Gives the test those, its further sources and arguments, and --ignore.
bool checking_apply(Test *test, GError **error);

// `config` is a path, or NULL. Clear `checking` afterwards, whether or not this succeeded.
bool checking_open(Checking *checking, const char *config, GError **error);
// Applies the options to the test, and checks it.
CheckResult *checking_run(const Checking *checking, Test *test, GError **error);
CheckResult *checking_run_recording(const Checking *checking, const char *path, GError **error);
void checking_clear(Checking *checking);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Checking, checking_clear)
