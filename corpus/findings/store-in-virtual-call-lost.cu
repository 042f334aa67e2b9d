// The store of 9.0 in a virtual method is lost, so `o4.m5` keeps its first value.
struct S3;
struct S1 {
  float m0[4];
  int m1;
  signed char m2[3];
};
struct S2 {
  S1 m3;
  __device__ S2(const S1 &a0) : m3(a0) {}
  __device__ inline virtual S3 p1(S3 &o2);
};
struct S3 {
  bool m4;
  double m5;
  __device__ S3(bool a0, double a1) : m4(a0), m5(a1) {}
  __device__ inline virtual bool *p0(bool *o1);
};
__device__ inline bool *S3::p0(bool *o1) {
  S3 &o0 = *this;
  o0.m5 = 9.0;
  return &(*o1);
}
__device__ inline S3 S2::p1(S3 &o2) {
  return o2;
}
extern "C" __global__ void k(const double *in0, const float *in1, const float *in2, const float *in3, const float *in4, const int *in5, const signed char *in6, const signed char *in7, const signed char *in8, const unsigned *in9, const unsigned *in10, const unsigned *in11, const unsigned *in12, const signed char *in13, const float *in14, const unsigned short *in15, double *out0, float *out1, unsigned short *out2) {
  unsigned t = threadIdx.x;
  S3 o4 = S3{true, in0[t]};
  S1 o5 = S1{{in1[t], in2[t], in3[t], in4[t]}, in5[t], {in6[t], in7[t], in8[t]}};
  bool *o6 = (true ? o4 : o4).p0(&o4.m4);
  (in9[t] != in10[t] ? o5.m2[in11[t]] : o5.m2[in12[t]]) = in13[t];
  (*o6) = false;
  S2 o7 = S2{o5};
  (true ? o7 : o7).p1(o4);
  out0[t] = o4.m5;
  out1[t] = in14[t];
  out2[t] = in15[t];
}
