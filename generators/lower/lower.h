// Prints checked kernels as PTX, with no front end. Their names and parameters are those that
// print_unit gives.
//
// Each node has a plain lowering, close to what NVVM would write before it optimises, and its
// styles (style.h) choose others. Take `out[t] = a < b ? a : b`:
//
//   plain                             with ~set on the test and ~guarded on the choice
//   setp.lt.s32 %p1, %v0, %v1;        set.lt.u32.s32 %r1, %v0, %v1;
//   selp.s32 %r1, %v0, %v1, %p1;      setp.ne.u32 %p1, %r1, 0;
//                                     mov.b32 %r2, %v1;
//                                     @%p1 mov.b32 %r2, %v0;
//
// Any styles on any nodes give the kernel's one right answer, and nothing that PTX leaves open can
// reach it. Every float instruction names its rounding, so no assembler may contract it.
#pragma once

#include "generators/lang/kernel.h"

// The oldest architecture and CUDA release that take the PTX.
enum { LOWER_OLDEST_SM = 75, LOWER_OLDEST_CUDA = 1200 };

// False if the kernel has objects, an intrinsic with no PTX, or an operation that only a library
// can do, such as fmod.
bool lower_can(const Kernel *kernel);
// One module, for an architecture such as "sm_90". A kernel for which lower_can is false is left
// empty, so that the others keep their names.
char *lower_unit(const Kernel *const *kernels, unsigned count, const char *arch);

// Gives the kernel's nodes random styles that suit them. A kernel gets a random subset of all
// styles, each at a rate of its own. What decides which threads meet stays plain.
void lower_choose_styles(Kernel *kernel, uint64_t seed);
// The styles under which the operation, by itself, is written with other instructions.
Styles lower_op_styles(const Op *op);
