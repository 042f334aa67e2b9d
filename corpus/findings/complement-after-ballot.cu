// In a loop that narrows its mask by a ballot, v4 - (v0 & v4) is wrong.
extern "C" __global__ void k(const unsigned *in0, const unsigned *in1, const unsigned *in2, const unsigned *in3, unsigned *out0) {
  unsigned t = threadIdx.x;
  unsigned v0 = in0[t] & 3u;
  unsigned v1 = in1[t];
  for (unsigned v2 = 0u; v2 < 4u; v2 += 1u) {
    bool v3 = v2 < v0;
    v1 = __ballot_sync(v1, v3);
    if (!v3) {
      break;
    }
    unsigned v4 = __shfl_sync(v1, in2[t], in3[t]);
    out0[t] = v4 - (v0 & v4);
  }
}
