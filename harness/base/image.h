// Compiled code, on its way from a toolchain to a device.
#pragma once

#include <glib.h>

typedef enum {
  IMAGE_CUBIN,
  IMAGE_PTX, // The driver compiles it while loading.
  // A shared object for the CPU device. For each kernel K it exports
  //   void K_launch(const unsigned grid[3], const unsigned block[3], void **args);
  // with `args` as for cuLaunchKernel.
  IMAGE_HOST,
} ImageKind;

typedef struct {
  ImageKind kind;
  GBytes *code;
  int jit_level;       // IMAGE_PTX: the driver's optimisation level, or -1 for its default.
  const char *preload; // IMAGE_HOST: the sanitizer runtime that it needs (interned), or NULL.
} Image;
