// The two ways of making a sandbox. For sandbox/ alone.
//
// `folder` is the user's, `layer` is the sandbox's, and `ours` holds warpdiff's temporary folders.
// All are absolute. The `enter` functions change the calling process, and return false with errno
// set if they cannot.
#pragma once

#include <glib.h>
#include <stdbool.h>

bool overlay_enter(const char *folder, const char *layer, const char *ours);

bool copy_fill(const char *folder, const char *layer, const char *ours, GError **error);
bool copy_enter(const char *folder, const char *layer, const char *ours);

// Whether writes outside the copy are refused.
bool copy_is_sealed(void);
// The text with each absolute path into the user's folder leading into the layer.
char *copy_redirect(const char *folder, const char *layer, const char *text);

// Whether `path` is `folder` or lies below it.
bool path_is_within(const char *path, const char *folder);
