// The store is never reached. clang writes it as `st.const`, which PTX does not have.
__constant__ int limit = 7;

extern "C" __global__ void k(const int *in, int *out) {
  int &place = limit;
  if (*in == 0)
    place = 0;
  *out = place;
}
