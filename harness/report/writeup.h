// report.md, and the machine code that goes with it.
#pragma once

#include "harness/report/repro.h"

// Adds report.md to the repro's files, and SASS where a disassembler is installed.
bool writeup_add(Store *store, const Report *report, const Runner *runner, Repro *repro,
                 GError **error);

// Markdown that shows any text as it is: within a line, and as a block.
char *writeup_escape(const char *text);
void writeup_append_block(GString *out, const char *language, const char *text);
