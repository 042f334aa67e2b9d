// S puts `last` into the padding at the end of its second base. The front end then leaves out the
// gap between the bases, so S takes 24 bytes although its sizeof is 32, as on the host.
struct A { char a; };
struct B {
  __device__ B() {}
  int b;
  long long c;
  char d;
};
struct S : A, B { short last; };
extern "C" __global__ void k(const S *in, int *out) {
  out[0] = sizeof(S);
  out[1] = (const char *)(in + 1) - (const char *)in;
}
