// Lets a user's commands run in the current folder as they would by hand, while all that they write
// goes to a temporary folder, the layer. The layer mirrors absolute paths: /home/ann/out.txt is
// LAYER/home/ann/out.txt. There are two ways to do that:
//
//   overlay  The command gets a mount namespace in which the layer lies over the file system. Every
//            path means what it always does, and nothing is copied.
//   copy     Where namespaces are forbidden, as in most containers, the command runs in a copy of
//            the current folder, of what its links lead to, and of the folders around it. Landlock,
//            if the kernel has it, makes all else read-only.
//
// Either way, warpdiff's own temporary folders stay writable. One command at a time may use a
// sandbox.
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Sandbox Sandbox;

// Fails with WD_ERROR_INPUT if the folder must be copied and is too large.
Sandbox *sandbox_new(GError **error);
void sandbox_free(Sandbox *sandbox);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sandbox, sandbox_free)

// The real path of the current folder.
const char *sandbox_folder(const Sandbox *sandbox);
// The words that run `command` in the sandbox. The status is 127 if it cannot be started.
GPtrArray *sandbox_command(const Sandbox *sandbox, const char *const *command);
// Fails with WD_ERROR_UNTESTED if a program with this source could write to the current folder by
// its absolute path, as it can in a copy on a kernel with no Landlock.
bool sandbox_guards(const Sandbox *sandbox, const char *source, GError **error);
// Takes the layer's path out of what a command printed, so that it names the user's own paths.
void sandbox_hide_layer(const Sandbox *sandbox, GString *text);

// Makes what the commands have written so far, such as a build, the start for later ones.
bool sandbox_keep(Sandbox *sandbox, GError **error);
// The files and links that have been made, changed or removed since the start. Each key is a path
// from the current folder, or an absolute one outside it. Each value is where it can be read, or
// NULL if it was removed.
GHashTable *sandbox_changes(const Sandbox *sandbox);
// Goes back to the start.
bool sandbox_reset(Sandbox *sandbox, GError **error);

// The body of `warpdiff --sandbox`.
int sandbox_main(int argc, char **argv);
