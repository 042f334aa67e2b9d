// The settings of a campaign: built-in defaults, changed by a YAML file (docs/config.md).
#pragma once

#include "harness/device/device.h"

// Any other compiler of whole programs, for `check`. No list is NULL.
typedef struct {
  char *name;
  GStrv build;       // Its command, with the words {source} and {output}.
  GStrv unoptimised; // The flags that make a reference build of it.
  GStrv env;         // "NAME=value", for running the program.
  bool gpu;          // Whether the program needs one.
  char *proof;       // What a run with `proof_env` prints if it uses the GPU, or NULL.
  GStrv proof_env;
} ConfigCommand;

// All times are in seconds. Owns its strings and arrays.
typedef struct {
  double time;   // 0: not set.
  guint64 count; // 0: not set.
  bool has_seed;
  guint64 seed;
  guint jobs; // 0: all cores.
  DeviceChoice device;
  char *arch;         // "sm_90", or NULL.
  guint batch;        // Kernels in one translation unit.
  GStrv families;     // NULL: all.
  GStrv builds;       // NULL: the default matrix. Not parsed yet; see toolchain/build.h.
  bool share_batches; // A batch goes through one build. `fuzz` decides it if it is not given.
  // For messages: the line (guint) of each family and build, and the file. NULL if not given.
  GArray *family_lines, *build_lines;
  char *path;
  GPtrArray *commands; // ConfigCommand, or NULL.
  struct {
    guint min_ops;
    guint depth; // 0: varied.
    bool narrow, wide, floats;
  } generator;
  struct {
    double compile, kernel;
  } timeouts;
  struct {
    bool enabled;
    bool catalogue;  // Whether a known bug is recognised, and so is not new.
    double share;    // Of the cores.
    double avoid;    // The share of kernels in which known patterns are broken up.
    double resample; // The share of hits put down to a known bug that are reduced anyway.
    double reduce_time;
  } triage;
  GHashTable *given; // For config_is_given.
} Config;

// A NULL path gives the defaults, among which WARPDIFF_DEVICE sets the device. A "configs/NAME"
// that is not in the current folder is one of those that ship with warpdiff. Fails with
// WD_ERROR_INPUT.
Config *config_load(const char *path, GError **error);
void config_free(Config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_free)

// Whether the user chose a number or a switch, such as &config->batch, or it is only the default.
// `seed` has `has_seed` instead.
bool config_is_given(const Config *config, const void *field);
void config_set_given(Config *config, const void *field, bool given);

// Whether `arch` is spelled like sm_90 or sm_90a and is sm_70 or later. The caller adds the place.
bool config_check_arch(const char *arch, GError **error);
