// A double and a constant go to local memory in one store. The constant is put into its registers
// only later, for the same store in the loop.
struct Row { double cell[3]; alignas(32) short tag; };
struct Table { Row first; Row rest[3]; };
extern "C" __global__ void k(const double *a, const short *a_tag, const double *b, const short *b_tag,
                             const double *c, const double *d, const double *e, const short *c_tag,
                             const unsigned *changed, const double *less, const unsigned *row_read,
                             const unsigned *cell_read, double *out, double last) {
  unsigned t = threadIdx.x;
  Row row = {{a[t], 1.7976931348623157e+308, last}, a_tag[t]};
  Table table = {row, {{{b[t], 1.0, 1.0}, b_tag[t]}, row, {{c[t], d[t], e[t]}, c_tag[t]}}};
#pragma unroll 2
  for (unsigned i = 0; i < 4; i++) {
    Table copy = table;
    copy.first.cell[changed[t]] = copy.first.cell[1] - less[t];
  }
  out[t] = table.rest[row_read[t]].cell[cell_read[t]];
}
