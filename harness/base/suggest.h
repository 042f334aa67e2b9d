// What to say about a name that is not one of those allowed.
#pragma once

// The end of an error message: `did you mean "jobs"?` if one of the NULL-terminated `names` is a
// slip of the hand away from `word`, or else `expected one of: time, count, jobs`.
char *suggest_name(const char *word, const char *const *names);
