// What the commands that take a user's files share: their options, and where the files are tried.
#pragma once

#include "harness/check/check.h"
#include "harness/cli/cli.h"

typedef struct {
  char **toolchains, **ignore;
  char *timeout;
} CheckingGiven;
extern CheckingGiven checking_given;

// Rows for a command's table of options.
// clang-format off
#define CHECKING_OPTIONS \
  {"toolchain", 0, 0, G_OPTION_ARG_STRING_ARRAY, &checking_given.toolchains, \
   "The toolchains to try on your files; by default all that are installed", "T,…"}, \
  {"ignore", 0, 0, G_OPTION_ARG_STRING_ARRAY, &checking_given.ignore, \
   "Do not compare printed lines that match; may be repeated", "REGEX"}, \
  {"timeout", 0, 0, G_OPTION_ARG_STRING, &checking_given.timeout, \
   "The limit for one run of your kernel (1s), program (30s) or project (30m)", "TIME"}
// clang-format on

typedef struct {
  Config *config;
  Toolchains *set;
  Device *device;
  GStrv toolchains;
  Rig rig;
  CheckOptions options;
} Checking;

// `config` is a path, or NULL. Clear `checking` afterwards, whether or not this succeeded.
bool checking_open(Checking *checking, const char *config, GError **error);
// Applies --ignore to the subject, and checks it.
CheckResult *checking_run(const Checking *checking, Subject *subject, GError **error);
void checking_clear(Checking *checking);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Checking, checking_clear)
