// Takes this machine's folders and its name out of what is made to be published.
//
// An absolute path gives way to its last name, or to "." if it is a folder:
//
//   -I/home/ann/my work  /home/ann/my work/util.h:3: error   becomes   -I.  util.h:3: error
//
// Paths in /dev, /proc and /sys are the same everywhere, and stay.
#pragma once

#include <glib.h>

// For commands and flags, where a slash may mean something else: only paths that start in
// a folder of this machine are changed.
char *redact_code(const char *text);
// The same for a source or PTX, which may also spell a path as a list of numbers.
char *redact_source(const char *text);
// For text that may come from another machine: all that looks like an absolute path is changed.
char *redact_paths(const char *text);
// The same for messages, in which the host's name also becomes "HOST". JSON stays valid.
char *redact_message(const char *text);
// For compiled code, in which nothing may move: the folders of each path are overwritten with `_`,
// also where PTX spells a string as a list of numbers. Paths that `needed` holds are data that the
// code works on, and stay. It may be NULL.
GBytes *redact_image(GBytes *image, const char *needed);
