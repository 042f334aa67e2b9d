// One thread stirs 64-bit state with a table, and prints it. Its index runs past the table's end.
#include <cstdio>

__constant__ unsigned long long table[24];

extern "C" __global__ void k(unsigned long long seed, int rounds) {
  unsigned long long state[5] = {seed, seed >> 7, seed << 9, ~seed, 1};
  for (int round = 0; round < rounds; round++) {
    for (int i = 0; i < 5; i++)
      state[i] ^= (state[(i + 1) % 5] << 13 | state[(i + 1) % 5] >> 51) ^ table[round * 5 + i];
    printf("round %d: %016llx\n", round, state[0] ^ state[4]);
  }
}
