// The CUDA driver, opened at run time, and what its result codes mean. For executors only.
#pragma once

#include "harness/device/cuda_api.h"
#include "harness/device/device.h"

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define DRIVER_MEMBER(name, suffix, parameters) int(*name) parameters;
typedef struct {
  CUDA_FUNCTIONS(DRIVER_MEMBER)
  CUDA_NEWER_FUNCTIONS(DRIVER_MEMBER) // Or NULL.
  int device;
  bool sanitized; // compute-sanitizer may end a faulting kernel with CUDA_ERROR_UNKNOWN.
} Driver;

extern Driver driver;

// Loads the driver, makes the GPU's primary context current, and describes the GPU. Fails with
// WD_ERROR_UNTESTED only where there is no GPU to use, as device_open defines that.
bool driver_open(int gpu_index, DeviceInfo *info, GError **error);

// True for CU_OK. A result that an image or a kernel can cause in the step that `status` names
// (RUN_NOT_LOADED, RUN_NOT_STARTED or RUN_FAULT) is a RUN_ERROR. All others are WD_ERROR_MACHINE.
bool driver_check(int result, RunStatus status, const char *call, GError **error);

#define DRIVER_TRY(status, error, call, ...)                                                       \
  driver_check(driver.call(__VA_ARGS__), status, #call, error)
// For calls that fail only if the machine does.
#define DRIVER_CALL(error, call, ...) DRIVER_TRY(RUN_OK, error, call, __VA_ARGS__)
