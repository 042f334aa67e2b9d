// Names an object by its content. The hash is fast and finds damage. It does not resist forgery.
#pragma once

#include <stddef.h>

enum { HASH_DIGITS = 32 };

typedef struct {
  char text[HASH_DIGITS + 1]; // In lower-case hexadecimal.
} Hash;

Hash hash_bytes(const void *data, size_t size);
