// The first word of `a.pairs[2]` is copied from a register that is never set.
struct Pair { unsigned low : 15; int high : 30; };
struct Table { int tag; Pair pairs[3]; alignas(16) Pair last; };
extern "C" __global__ void k(const unsigned *in, const int *n, unsigned *out) {
  int v = n[0];
  Table a = Table{n[1], {Pair{in[0], n[2]}, Pair{in[1], n[3]}, Pair{in[2], v}}, Pair{in[3], n[4]}};
  Table b = Table{n[5], {a.pairs[2], a.last, Pair{in[4], v}}, a.pairs[in[5]]};
  *out = b.pairs[in[6]].low;
}
