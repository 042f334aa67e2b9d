// What a reduced kernel asks of the assembler, with the details that do not tell bugs apart
// removed.
#pragma once

#include <stdbool.h>

// The kinds of instruction that feed one another on the way to a store or a branch, sorted, as in
// "minmax.32>minmax.32 neg.32>minmax.32". With no such pair, the kinds alone.
char *ptx_flow(const char *ptx);
// Whether `whole` has all of `part`, and `part` is particular enough for that to be no accident:
// it has two pairs, or one with an instruction that is not in everyday use.
bool ptx_flow_includes(const char *whole, const char *part);
// Whether an instruction that is not in everyday use feeds another.
bool ptx_flow_has_rare_source(const char *flow);
