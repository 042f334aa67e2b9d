// What the conformance tests of operations and of intrinsics set up for one build.
#pragma once

#include "harness/run/runner.h"

typedef struct {
  Device *device;
  Toolchains *set;
  Build *build; // With no contraction.
  Runner runner;
} ConformanceSetup;

static inline void conformance_clear(ConformanceSetup *setup) {
  g_clear_pointer(&setup->build, build_unref);
  g_clear_pointer(&setup->set, toolchains_free);
  g_clear_pointer(&setup->device, device_close);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ConformanceSetup, conformance_clear)

// Skips the test and returns false if the machine lacks the device or the build.
static inline bool conformance_open(ConformanceSetup *setup, DeviceChoice choice,
                                    const char *build_name) {
  g_autoptr(GError) missing = NULL;
  setup->device = device_open(choice, 0, &missing);
  setup->set = toolchains_discover();
  g_autoptr(GPtrArray) builds = NULL;
  if (setup->device)
    builds = build_parse(setup->set, build_name, &missing);
  if (!builds) {
    g_test_skip(missing->message);
    return false;
  }
  setup->build = build_without_contraction(builds->pdata[0]);
  const DeviceInfo *info = device_info(setup->device);
  const char *arch = info->gpu ? info->arch : "sm_90";
  setup->runner =
      (Runner){setup->set, setup->device, arch, .compile_timeout = 300, .kernel_timeout = 5};
  return true;
}
