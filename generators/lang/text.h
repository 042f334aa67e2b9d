// The stored form of a kernel: everything needed to run it again, inputs included, as text.
//
//   warpdiff-kernel 1 arith 1 1 1 32 1 1     version, family, grid, block
//   input i32 1 2 5 fffffffb                 kind, type, width, count, values in hexadecimal
//   output i32 1 32
//   (program (block (store 1 0 (builtin u32 0) (neg.i32 (load i32 0 0 (const u32 1))))))
//
// A node is its kind or its operation, then its styles, as in (add.i32 ~mad ~reused ...), then
// those of type, ref, mode and value that it has, then its kids. The mode of a collective or an
// atomic is its CUDA name: (collective u32 __shfl_sync 0 ...). object.h shows the nodes of objects.
// intrinsic.h shows those of intrinsics. Version 4 has none of these, no clusters and no rich
// types, version 3 no objects either, version 2 no styles, and version 1 had a number for that
// name. A kernel is written with the oldest version that holds it.
#pragma once

#include "generators/lang/kernel.h"

char *text_write(const Kernel *kernel);
// Returns a checked kernel, or NULL and a constant string in *problem.
Kernel *text_read(const char *text, const char **problem);
