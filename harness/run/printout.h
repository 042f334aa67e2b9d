// What a program leaves behind, and which differences in it do not count.
//
// Text is compared in order and in full, but for two things that PrintoutRules learn as builds run.
// Threads print in any order, so whatever a device printf could have written is set apart and
// sorted. And a number is left out if it looks like a time or a rate and has been seen to vary
// between two runs of one build. After "sum 7 took 0.31 ms" and "sum 7 took 0.29 ms", both read
// "sum 7 took <time>", and "sum 8 took 2 s" still differs from them.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Many threads may share one.
typedef struct PrintoutRules PrintoutRules;

PrintoutRules *printout_rules_new(void);
void printout_rules_free(PrintoutRules *rules);
// Takes the formats of the device's printf calls.
void printout_learn_formats(PrintoutRules *rules, const GPtrArray *formats);
bool printout_has_formats(PrintoutRules *rules);
// Whether it has some, and each ends its line, so that no two threads share one.
bool printout_has_whole_lines(PrintoutRules *rules);
// Takes the same text from two runs of one build.
void printout_learn_timings(PrintoutRules *rules, const char *first, const char *second);
void printout_note_ignored(PrintoutRules *rules, const char *file);
// Adds a sentence on each thing that has been left out.
void printout_explain(PrintoutRules *rules, GPtrArray *sentences);

typedef enum {
  PRINTOUT_LEARNT_TIMINGS, // Leaves out those that have been seen to vary.
  PRINTOUT_ALL_TIMINGS,    // Leaves out every number that looks like one.
} PrintoutTimings;

// The text in the form in which it is compared.
char *printout_settle(PrintoutRules *rules, const char *text, PrintoutTimings timings);
// How two texts differ, as in `stdout has "5" instead of "7"`, or NULL if they do not.
char *printout_describe(PrintoutRules *rules, const char *what, const char *actual,
                        const char *wanted, PrintoutTimings timings);
