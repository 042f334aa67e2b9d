// The argument is written with st.param.b32 at offset 1. The GPU does not fault there, but puts
// the bytes elsewhere.
struct S {
  unsigned char a : 7, b : 7;
  long long c : 24;
  unsigned short d : 14;
  long long e;
};

__device__ __attribute__((noinline)) int sum(S s) { return s.a + s.b + (int)s.c + s.d + (int)s.e; }

extern "C" __global__ void k(const int *in, int *out) {
  *out = sum({(unsigned char)in[0], (unsigned char)in[1], in[2], (unsigned short)in[3], in[4]});
}
