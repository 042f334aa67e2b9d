// The struct is mapped to the GPU, but the array that it points to is not, so the GPU is handed an
// address on the host. The array is inaccessible meanwhile, so that a GPU that can reach all of the
// host's memory faults as others do.
#define _DEFAULT_SOURCE
#include <stdio.h>
#include <sys/mman.h>

enum { COUNT = 1024 };

struct vector {
  double *values;
  int count;
};

int main(void) {
  struct vector v = {mmap(NULL, COUNT * sizeof(double), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), COUNT};
  double sum = 0;
#pragma omp target map(to : v) map(tofrom : sum)
  for (int i = 0; i < v.count; i++)
    sum += v.values[i];
  printf("sum = %g\n", sum);
}
