// `first` and `second` get the same place in local memory, though both are in use.
struct Row { int cells[4]; };
__device__ inline int follow(Row row) { return row.cells[row.cells[2]]; }
__device__ inline int follow_first(Row row) { return row.cells[row.cells[0]]; }
extern "C" __global__ void k(const int *in, int *out) {
  int found = follow_first(Row{{in[0], in[1], in[2], in[3]}});
  if (in[4])
    out[2] = follow(Row{{1, in[0], in[0], found}});
  Row first = Row{{in[0], in[1], in[2], in[3]}};
  Row second = Row{{in[4], in[5], in[6], in[7]}};
  out[0] = first.cells[in[8]];
  out[1] = second.cells[in[9]];
}
