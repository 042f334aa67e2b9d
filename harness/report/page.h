// Builds XML and HTML, in which other people's text must stay text.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Appends `format`, which is markup, with each argument escaped. Control characters and bytes that
// are not UTF-8, which XML cannot hold even escaped, are written as \x1b is in C.
void page_add(GString *page, const char *format, ...) G_GNUC_PRINTF(2, 3);
