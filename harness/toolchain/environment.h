// Keeps the environment from changing what a build means, since a build's name must say all of
// that.
#pragma once

// Takes out of our environment the variables by which compilers get flags unasked, but for nvcc's
// choice of a host compiler, stops the clock for __TIME__, and sets a missing PATH, without which
// gcc cannot find its parts. Call it once, before any thread starts.
void environment_settle(void);
// The "NAME=value" entries that this changed, as they were.
char **environment_set_aside(void);
