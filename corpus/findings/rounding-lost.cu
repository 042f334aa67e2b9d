// Three conversions become one, which truncates instead of rounding up.
extern "C" __global__ void k(const float *in0, unsigned *out0) {
  unsigned t = threadIdx.x;
  out0[t] = __float2uint_rz(__uint2float_rd(__float2uint_ru(in0[t])));
}
