// The rules of evidence: when a build's difference from the reference proves a compiler wrong.
//
// Say that nvcc gives out[3] = 5 where three unoptimised builds give -37. That alone proves
// nothing, since a kernel with a race or an overflow may legally give either. So each other
// explanation has to be ruled out, and what the PTX does decides which those are:
//
//   the PTX has            so it needs                       which here came from
//   any access             no overrun                        the interpreter
//   shared memory          no race in it                     the interpreter
//   abs.s32                no abs of the lowest integer      UBSan, in a build for the CPU
//   (always)               no unset value, and no race       the interpreter
//
// Where the interpreter cannot run, guard pages, compute-sanitizer and probes stand in for it.
//
// The first that is missing is a doubt, and makes the verdict `divergent`. With none, blame tries
// the same PTX through ptxas -O0 and on the interpreter. If one gives -37, one PTX has two answers,
// and ptxas is at fault. Otherwise the difference is in the PTX, and only a case's `expect` or a
// consensus can say that the front end is wrong, and only if builds for the CPU show that the
// source has one right result. evidence.c has the rule for the other direction, when a check finds
// a bug of the user's.
#pragma once

#include "harness/check/comparison.h"

// Whether all that differs is the last bits of floats, which approximate instructions explain.
bool proof_differs_slightly(const Comparison *comparison, const Compared *entry);
// The first zero whose sign is not the reference's, in words, or NULL.
char *proof_zero_signs(const Comparison *comparison, const Compared *entry);

// Whether a clean build for the CPU, an unoptimised front end and one of the other kind
// all give the reference.
bool proof_has_consensus(const Comparison *comparison, const Evidence *evidence);
// Whether the interpreter runs the entry's PTX clean, and gets the reference and not its result.
bool proof_has_right_ptx(const Comparison *comparison, const Compared *entry);

// Why the difference may be the user's doing, whichever stage it comes from, or NULL.
const char *proof_doubt(const Comparison *comparison, const Evidence *evidence,
                        const Compared *entry);
// These two need Compared.blamed.
bool proof_blames_assembler(const Comparison *comparison, const Compared *entry);
// The stage that is proved wrong, or NULL with *doubt set.
const char *proof_stage(const Comparison *comparison, const Evidence *evidence,
                        const Compared *entry, const char **doubt);
