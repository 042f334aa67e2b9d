// Poisons the GPU's registers. Miscompiled code may read one that it never wrote, and would then
// fail or pass by what the last kernel left there. For executors only.
#pragma once

// Builds the poisoning kernel in the current context. A driver that has no JIT compiler does
// without.
void registers_prepare(void);
// Queues that kernel on the default stream, to fill nearly all registers with the byte 0xa5 and
// make the predicates true.
void registers_poison(void);
