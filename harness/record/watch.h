// Reads what was seen of a program's launches, so that a refused launch or a fault is known even if
// the program checks no errors, and so that a run that launches nothing is known for one.
//
// The recorder, or launch_watch.cuh in a program that warpdiff links, adds these lines to the file
// that WARPDIFF_WATCH names:
//
//   launched                          a kernel was launched
//   replaced                          a kernel's replacement was loaded
//   launch-failed STATUS CALL BLOCK   a launch failed
//   call-failed STATUS CALL           a call that waits for the GPU, or allocates, failed
//   blind WORDS                       launches cannot be seen
#pragma once

#include <glib.h>
#include <stdbool.h>

// Each text is NULL if there was no such thing.
typedef struct {
  bool launched, replaced;
  bool out_of_resources; // That is why a launch was refused.
  bool lacked_memory;    // A call was refused some of the GPU's.
  char *fault;
  char *refused; // A launch was, because of its size.
  char *unfit;   // A launch failed for a reason of the machine's, such as an old driver.
  char *blind;
} Watch;

// A file that is not there has no lines.
Watch watch_read(const char *path);
void watch_clear(Watch *watch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Watch, watch_clear)
