// What a reduced kernel asks of the assembler, with the details that do not tell bugs apart
// removed.
#pragma once

// The kinds of instruction that feed one another on the way to a store or a branch, sorted, as in
// "minmax.32>minmax.32 neg.32>minmax.32". With no such pair, the kinds alone.
char *ptx_flow(const char *ptx);
// The same kinds, with a # before one that has a constant operand, as in "#bfe.32 neg.32".
char *ptx_constants(const char *ptx);
