// Assigning to a member that ends in padding makes the next member undefined, so nothing is stored.
struct alignas(8) Inner {
  int a, b, c;
  __device__ Inner(int x, int y, int z) : a(x), b(y), c(z) {}
};
struct Outer { Inner inner; int next; };
extern "C" __global__ void k(const int *in, int *out) {
  Outer outer = Outer{Inner{in[0], in[1], in[2]}, in[3]};
  Outer copy = outer;
  outer.inner = copy.inner;
  *out = outer.next;
}
