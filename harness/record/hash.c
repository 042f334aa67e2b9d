// Four lanes each take every fourth word, by a step that loses nothing. The lanes are then folded
// together in two ways. Stored recordings depend on every bit of this.
#include "harness/record/hash.h"
#include <stdint.h>
#include <string.h>

enum { LANES = 4, STRIPE = LANES * sizeof(uint64_t) };
static const uint64_t GOLDEN = 0x9e3779b97f4a7c15, ROOT_OF_THREE = 0xbb67ae8584caa73b;

static inline uint64_t step(uint64_t state, uint64_t word) {
  state += word * ROOT_OF_THREE;
  return (state << 29 | state >> 35) * GOLDEN;
}

static inline void take_stripe(uint64_t *lanes, const char *stripe) {
  uint64_t words[LANES];
  memcpy(words, stripe, sizeof words);
  lanes[0] = step(lanes[0], words[0]);
  lanes[1] = step(lanes[1], words[1]);
  lanes[2] = step(lanes[2], words[2]);
  lanes[3] = step(lanes[3], words[3]);
}

static void write_fold(const uint64_t *lanes, uint64_t state, char *digits) {
  for (int i = 0; i < 2 * LANES; i++) {
    state = step(state, lanes[i % LANES]);
    state ^= state >> 32;
  }
  for (int i = 0; i < HASH_DIGITS / 2; i++)
    digits[i] = "0123456789abcdef"[state >> 4 * i & 15];
}

Hash hash_bytes(const void *data, size_t size) {
  uint64_t lanes[LANES] = {1, 2, 3, 4};
  const char *bytes = data;
  size_t at = 0;
  for (; size - at >= STRIPE; at += STRIPE)
    take_stripe(lanes, bytes + at);
  char last[STRIPE] = {0};
  if (at < size)
    memcpy(last, bytes + at, size - at);
  take_stripe(lanes, last);

  Hash hash = {0};
  write_fold(lanes, size, hash.text);
  write_fold(lanes, ~size, hash.text + HASH_DIGITS / 2);
  return hash;
}
