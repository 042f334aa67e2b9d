// A double of 2^63 or more is whole, so it is its own ceiling. nvcc works the call out through a
// 64-bit integer, and gets -2^63.
extern "C" __global__ void k(double *out) { *out = ceil(1e19); }
