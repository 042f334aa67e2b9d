// A made-up simulation step, with the smallest of -n, a and b buried in it.

struct Stats {
  int low, high;
  unsigned sum;
};

__device__ inline int smaller(int x, int y) { return x < y ? x : y; }
__device__ inline int larger(int x, int y) { return x > y ? x : y; }

__device__ inline unsigned rotate(unsigned x, unsigned n) {
  n &= 31;
  if (n == 0)
    return x;
  return x << n | x >> (32 - n);
}

__device__ unsigned stir0(unsigned h, unsigned key) {
  h ^= key * 0x85ebca6bu;
  h = rotate(h, 13);
  h += key >> 1;
  if (h & 1u) {
    h ^= h >> 13;
  } else {
    h += 1013u;
  }
  return h;
}

__device__ unsigned stir1(unsigned h, unsigned key) {
  h ^= key * 0xc2b2ae35u;
  h = rotate(h, 16);
  h += key >> 2;
  if (h & 2u) {
    h ^= h >> 16;
  } else {
    h += 1090u;
  }
  return h;
}

__device__ unsigned stir2(unsigned h, unsigned key) {
  h ^= key * 0x27d4eb2fu;
  h = rotate(h, 15);
  h += key >> 3;
  if (h & 4u) {
    h ^= h >> 15;
  } else {
    h += 1167u;
  }
  return h;
}

__device__ unsigned stir3(unsigned h, unsigned key) {
  h ^= key * 0x165667b1u;
  h = rotate(h, 11);
  h += key >> 4;
  if (h & 8u) {
    h ^= h >> 11;
  } else {
    h += 1244u;
  }
  return h;
}

__device__ void note(Stats &stats, int value) {
  if (value < stats.low) {
    stats.low = value;
  }
  if (value > stats.high) {
    stats.high = value;
  }
  stats.sum += (unsigned)value;
}

extern "C" __global__ void k(const int *a, const int *b, int *out, unsigned *hashes, int n) {
  unsigned t = threadIdx.x;
  int x = a[t];
  int y = b[t];
  Stats stats = {1000, -1000, 0};
  unsigned h0 = t * 2654435761u;

  // Stage 1.
  unsigned key1 = (unsigned)y * 3u + t;
  unsigned h1 = stir1(h0, key1);
  if (h1 & 64u) {
    note(stats, (int)(h1 & 255u) - 100);
  }
  h1 += stats.sum;

  // Stage 2.
  unsigned key2 = (unsigned)x * 5u + t;
  unsigned h2 = stir2(h1, key2);
  unsigned mask2 = h2 >> 2;
  h2 ^= mask2 & key2;
  stats.sum += mask2;
  h2 += stats.sum;

  // Stage 3.
  unsigned key3 = (unsigned)y * 7u + t;
  unsigned h3 = stir3(h2, key3);
  for (unsigned j = 0; j < (t & 3); j++) {
    h3 += rotate(key3, j + 3);
  }
  h3 += stats.sum;

  // Stage 4.
  unsigned key4 = (unsigned)x * 9u + t;
  unsigned h4 = stir0(h3, key4);
  if (h4 & 64u) {
    note(stats, (int)(h4 & 255u) - 100);
  }
  h4 += stats.sum;

  // Stage 5.
  unsigned key5 = (unsigned)y * 11u + t;
  unsigned h5 = stir1(h4, key5);
  unsigned mask5 = h5 >> 5;
  h5 ^= mask5 & key5;
  stats.sum += mask5;
  h5 += stats.sum;
  int bound = smaller(-n, x);

  // Stage 6.
  unsigned key6 = (unsigned)x * 13u + t;
  unsigned h6 = stir2(h5, key6);
  for (unsigned j = 0; j < (t & 3); j++) {
    h6 += rotate(key6, j + 6);
  }
  h6 += stats.sum;

  // Stage 7.
  unsigned key7 = (unsigned)y * 15u + t;
  unsigned h7 = stir3(h6, key7);
  if (h7 & 64u) {
    note(stats, (int)(h7 & 255u) - 100);
  }
  h7 += stats.sum;

  // Stage 8.
  unsigned key8 = (unsigned)x * 17u + t;
  unsigned h8 = stir0(h7, key8);
  unsigned mask8 = h8 >> 8;
  h8 ^= mask8 & key8;
  stats.sum += mask8;
  h8 += stats.sum;
  int least = smaller(bound, y);

  // Stage 9.
  unsigned key9 = (unsigned)y * 19u + t;
  unsigned h9 = stir1(h8, key9);
  for (unsigned j = 0; j < (t & 3); j++) {
    h9 += rotate(key9, j + 9);
  }
  h9 += stats.sum;

  // Stage 10.
  unsigned key10 = (unsigned)x * 21u + t;
  unsigned h10 = stir2(h9, key10);
  if (h10 & 64u) {
    note(stats, (int)(h10 & 255u) - 100);
  }
  h10 += stats.sum;

  // Stage 11.
  unsigned key11 = (unsigned)y * 23u + t;
  unsigned h11 = stir3(h10, key11);
  unsigned mask11 = h11 >> 11;
  h11 ^= mask11 & key11;
  stats.sum += mask11;
  h11 += stats.sum;

  // Stage 12.
  unsigned key12 = (unsigned)x * 25u + t;
  unsigned h12 = stir0(h11, key12);
  for (unsigned j = 0; j < (t & 3); j++) {
    h12 += rotate(key12, j + 12);
  }
  h12 += stats.sum;

  out[t] = least;
  hashes[t] = h12 + (unsigned)larger(stats.low, stats.high);
}
