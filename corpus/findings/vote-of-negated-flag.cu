// A vote on a flag that is tested as a number gets the opposite of the flag.
extern "C" __global__ void k(const int *in, unsigned *out) {
  unsigned votes;
  asm volatile("{ .reg .pred p, q; .reg .s16 flag;"
               "  setp.gt.s32 p, %1, 0;"
               "  selp.s16 flag, -1, 0, p;"
               "  setp.lt.s16 q, flag, 0;"
               "  vote.sync.ballot.b32 %0, q, 0xffffffff; }"
               : "=r"(votes)
               : "r"(in[threadIdx.x]));
  out[threadIdx.x] = votes;
}
