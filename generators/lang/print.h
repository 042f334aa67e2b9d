// Prints checked kernels as source that needs no header.
#pragma once

#include "generators/lang/kernel.h"

typedef enum {
  DIALECT_NVIDIA, // CUDA C++ for nvcc and NVRTC, which have the intrinsics built in.
  DIALECT_CLANG,  // The same, after a prelude that defines what it uses from clang's builtins.
  DIALECT_HOST,   // Plain C++ that exports NAME_launch for each kernel.
} Dialect;

// One translation unit, with the kernels named as print_kernel_name says.
char *print_unit(const Kernel *const *kernels, unsigned count, Dialect dialect);
// The same for nvcc, as a program of two files. With -rdc=true the first only declares the
// functions that can be in another file, and the second defines them. Without, the first is whole.
char *print_calling_unit(const Kernel *const *kernels, unsigned count);
char *print_called_unit(const Kernel *const *kernels, unsigned count);
// "k" in a unit of one kernel, or else "k0", "k1" and so on.
char *print_kernel_name(unsigned index, unsigned count);
// What the source calls a storage: "in0", "out0", "n1".
char *print_storage_name(const Kernel *kernel, unsigned ref);
// The C type of one element: "unsigned", "float4".
char *print_storage_type(const Storage *storage);

// The values of the parameters that are objects, each after a newline: "o0 = S1{5, {1, 2}}".
char *print_object_parameters(const Kernel *kernel);

// An expression alone. `leaf` is asked about each node first, and may return text to stand for it.
typedef char *(*PrintLeaf)(const Node *node, void *data);
char *print_expression(const Kernel *kernel, const Node *node, PrintLeaf leaf, void *data);

// Whether its threads wait for each other, so that the host has to run them as fibers.
bool print_needs_fibers(const Kernel *kernel);
// For print_unit: the definitions that the kernels need in this dialect.
void print_prelude(GString *out, const Kernel *const *kernels, unsigned count, Dialect dialect);
