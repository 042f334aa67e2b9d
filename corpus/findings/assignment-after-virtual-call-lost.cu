// The last assignment to `node` is dropped, although it is read through the pointer that `own` gave.
struct Link { unsigned *to; unsigned value; };
struct Node {
  bool flag;
  Link link;
  __device__ Node(bool f, const Link &l) : flag(f), link(l) {}
  __device__ __noinline__ virtual Link own() { return {&link.value, 1}; }
};
__device__ inline int flag_of(Node n) { return n.flag; }
__device__ __noinline__ void set(Link &l, int) { l.value = 2; }
extern "C" __global__ void k(const unsigned *in, unsigned *out) {
  Node node{false, {nullptr, *in}};
  int flag = flag_of(Node{false, {node.link.to, *in}});
  Link own = node.own();
  set(node.link, flag);
  node = Node{false, own};
  *out = *node.link.to;
}
