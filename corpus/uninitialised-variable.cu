// Keeps the largest of four values, starting from a variable that is set only on one path.
extern "C" __global__ void k(const int *in, int *out, int floor) {
  unsigned t = threadIdx.x;
  int best;
  if (floor > 0)
    best = floor;
  for (int i = 0; i < 4; i++)
    best = in[t * 4 + i] > best ? in[t * 4 + i] : best;
  out[t] = best;
}
