// Only `kept` should come from the argument, but all of it is copied, and the new members are lost.
struct Inner { unsigned first; alignas(32) int second; };
struct Outer { Inner kept, fresh; unsigned last; };
__device__ __noinline__ void renew(Outer &to, Outer from) { to = Outer{from.kept, Inner{1, 0}, 0}; }
extern "C" __global__ void k(const unsigned *in, unsigned *out) {
  Outer o = {{in[0], (int)in[1]}, {in[2], (int)in[3]}, in[4]};
  renew(o, o);
  *out = o.fresh.first;
}
