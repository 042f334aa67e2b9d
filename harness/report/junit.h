// Results as JUnit XML, which CI systems show as a list of tests.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Only a new or a regressed bug is a failure. A known one passes, with a message that says so.
typedef enum { JUNIT_PASSED, JUNIT_FAILED, JUNIT_SKIPPED } JunitResult;

typedef struct Junit Junit;

// `suite` names the command: "warpdiff.fuzz". The suite's time runs from now to junit_write.
Junit *junit_new(const char *suite);
void junit_free(Junit *junit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Junit, junit_free)

// Adds a test case. CI systems follow a case from night to night by its `name`. `message` is one
// line and `details` any number, and either may be NULL. All three may hold any bytes.
void junit_add(Junit *junit, const char *name, JunitResult result, const char *message,
               const char *details);
bool junit_has_failure(const Junit *junit);
// Writes the file as output_write does.
bool junit_write(const Junit *junit, const char *path, GError **error);
