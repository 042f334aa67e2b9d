// The part of the CUDA driver's binary interface that warpdiff uses, so that it builds with no CUDA
// installed. Every function returns a CUresult. Handles are void pointers, enumerations are ints,
// and device addresses are CuAddress.
#pragma once

#include <stddef.h>

typedef unsigned long long CuAddress;

enum {
  CU_OK = 0,
  CU_INVALID_VALUE = 1,
  CU_NOT_FOUND = 500,
  CU_NOT_READY = 600,

  CU_CONTEXT_BLOCKING_SYNC = 4,
  CU_DEVICE_MULTIPROCESSORS = 16,
  CU_DEVICE_COMPUTE_MODE = 20,
  CU_MODE_EXCLUSIVE_PROCESS = 3,
  CU_DEVICE_MAJOR = 75,
  CU_DEVICE_MINOR = 76,
  CU_FUNCTION_REGISTERS = 4,
  CU_FUNCTION_MAX_DYNAMIC_SHARED = 8,
  CU_FUNCTION_LARGE_CLUSTERS = 14,
  CU_LAUNCH_COOPERATIVE = 2,
  CU_LAUNCH_CLUSTER = 4,
  CU_OPTION_ERROR_LOG = 5,
  CU_OPTION_ERROR_LOG_SIZE = 6,
  CU_OPTION_LEVEL = 7,
  CU_PRINTF_FIFO_LIMIT = 1,
  CU_MEMORY_PINNED = 1,
  CU_MEMORY_ON_DEVICE = 1,
  CU_MEMORY_READ_WRITE = 3,
  CU_MEMORY_LEAST_GRANULARITY = 0,
};

typedef struct { // CUmemAllocationProp
  int type, handle_types, location_type, location_id;
  void *windows_only;
  unsigned char flags[8];
} CuAllocation;

typedef struct { // CUmemAccessDesc
  int location_type, location_id, flags;
} CuAccess;

typedef struct { // CUlaunchAttributeValue
  _Alignas(8) unsigned words[16];
} CuLaunchValue;

typedef struct { // CUlaunchAttribute
  int id;
  CuLaunchValue value;
} CuLaunchAttribute;

typedef struct { // CUlaunchConfig
  unsigned grid[3], block[3], shared_bytes;
  void *stream;
  CuLaunchAttribute *attributes;
  unsigned attribute_count;
} CuLaunchConfig;

// Name, the suffix under which it is exported, parameters.
// clang-format off
#define CUDA_FUNCTIONS(ROW) \
  ROW(cuInit, , (unsigned flags)) \
  ROW(cuGetErrorName, , (int result, const char **name)) \
  ROW(cuDriverGetVersion, , (int *version)) \
  ROW(cuDeviceGetCount, , (int *count)) \
  ROW(cuDeviceGet, , (int *device, int index)) \
  ROW(cuDeviceGetName, , (char *name, int size, int device)) \
  ROW(cuDeviceGetAttribute, , (int *value, int attribute, int device)) \
  ROW(cuDevicePrimaryCtxSetFlags, _v2, (int device, unsigned flags)) \
  ROW(cuDevicePrimaryCtxRetain, , (void **context, int device)) \
  ROW(cuCtxSetCurrent, , (void *context)) \
  ROW(cuCtxSetLimit, , (int limit, size_t value)) \
  ROW(cuCtxSynchronize, , (void)) \
  ROW(cuStreamQuery, , (void *stream)) \
  ROW(cuModuleLoadDataEx, , (void **module, const void *image, unsigned count, int *options, \
                             void **values)) \
  ROW(cuModuleUnload, , (void *module)) \
  ROW(cuModuleGetFunction, , (void **function, void *module, const char *name)) \
  ROW(cuModuleGetGlobal, _v2, (CuAddress *address, size_t *size, void *module, const char *name)) \
  ROW(cuFuncGetAttribute, , (int *value, int attribute, void *function)) \
  ROW(cuFuncSetAttribute, , (void *function, int attribute, int value)) \
  ROW(cuLaunchKernel, , (void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, \
                         unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared, \
                         void *stream, void **args, void **extra)) \
  ROW(cuMemAlloc, _v2, (CuAddress *address, size_t size)) \
  ROW(cuMemFree, _v2, (CuAddress address)) \
  ROW(cuMemHostAlloc, , (void **host, size_t size, unsigned flags)) \
  ROW(cuMemFreeHost, , (void *host)) \
  ROW(cuMemcpyHtoDAsync, _v2, (CuAddress to, const void *from, size_t size, void *stream)) \
  ROW(cuMemcpyDtoHAsync, _v2, (void *to, CuAddress from, size_t size, void *stream)) \
  ROW(cuMemGetAllocationGranularity, , (size_t *unit, const CuAllocation *kind, int option)) \
  ROW(cuMemAddressReserve, , (CuAddress *address, size_t size, size_t alignment, CuAddress hint, \
                              unsigned long long flags)) \
  ROW(cuMemAddressFree, , (CuAddress address, size_t size)) \
  ROW(cuMemCreate, , (unsigned long long *handle, size_t size, const CuAllocation *kind, \
                      unsigned long long flags)) \
  ROW(cuMemRelease, , (unsigned long long handle)) \
  ROW(cuMemMap, , (CuAddress address, size_t size, size_t offset, unsigned long long handle, \
                   unsigned long long flags)) \
  ROW(cuMemUnmap, , (CuAddress address, size_t size)) \
  ROW(cuMemSetAccess, , (CuAddress address, size_t size, const CuAccess *access, size_t count))

// Drivers before CUDA 12.4 may lack these.
#define CUDA_NEWER_FUNCTIONS(ROW) \
  ROW(cuLaunchKernelEx, , (const CuLaunchConfig *config, void *function, void **args, \
                           void **extra)) \
  ROW(cuFuncGetParamInfo, , (void *function, size_t index, size_t *offset, size_t *size))
// clang-format on
