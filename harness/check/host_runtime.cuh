// The commonest calls of the CUDA runtime, for a whole program on the CPU. Device memory is heap
// memory, so that AddressSanitizer knows where each buffer ends. Streams do their work at once.
#define WD_DOES(call, ...)                                                                         \
  extern "C" cudaError_t call {                                                                    \
    __VA_ARGS__;                                                                                   \
    return cudaSuccess;                                                                            \
  }

WD_DOES(cudaMalloc(void **at, size_t n), if (posix_memalign(at, 256, n)) _Exit(1);
        memset(*at, WD_DIRT, n);
        wd::allocations[wd::allocated++ % 4096] = {(char *)*at, (char *)*at + n})
WD_DOES(cudaMallocAsync(void **at, size_t n, cudaStream_t), cudaMalloc(at, n))
WD_DOES(cudaMallocManaged(void **at, size_t n, unsigned), cudaMalloc(at, n))
WD_DOES(cudaMallocHost(void **at, size_t n), cudaMalloc(at, n))
WD_DOES(cudaHostAlloc(void **at, size_t n, unsigned), cudaMalloc(at, n))
WD_DOES(cudaFree(void *at), free(at))
WD_DOES(cudaFreeAsync(void *at, cudaStream_t), free(at))
WD_DOES(cudaFreeHost(void *at), free(at))
WD_DOES(cudaMemset(void *at, int byte, size_t n), if (n) memset(at, byte, n))
WD_DOES(cudaMemsetAsync(void *at, int byte, size_t n, cudaStream_t), cudaMemset(at, byte, n))
WD_DOES(cudaMemcpy(void *to, const void *from, size_t n, cudaMemcpyKind),
        if (n) memmove(to, from, n))
WD_DOES(cudaMemcpyAsync(void *to, const void *from, size_t n, cudaMemcpyKind kind, cudaStream_t),
        cudaMemcpy(to, from, n, kind))
WD_DOES(cudaMemcpyToSymbol(const void *to, const void *from, size_t n, size_t at,
                           cudaMemcpyKind kind),
        cudaMemcpy((char *)to + at, from, n, kind))
WD_DOES(cudaMemcpyFromSymbol(void *to, const void *from, size_t n, size_t at, cudaMemcpyKind kind),
        cudaMemcpy(to, (const char *)from + at, n, kind))
WD_DOES(cudaStreamCreate(cudaStream_t *stream), *stream = nullptr)
WD_DOES(cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned), *stream = nullptr)
WD_DOES(cudaEventCreate(cudaEvent_t *event), *event = nullptr)
WD_DOES(cudaEventElapsedTime(float *time, cudaEvent_t, cudaEvent_t), *time = 1)
WD_DOES(cudaGetDeviceCount(int *count), *count = 1)
WD_DOES(cudaGetDevice(int *device), *device = 0)
WD_DOES(cudaSetDevice(int))
WD_DOES(cudaDeviceReset())
WD_DOES(cudaDeviceSynchronize())
WD_DOES(cudaStreamSynchronize(cudaStream_t))
WD_DOES(cudaStreamDestroy(cudaStream_t))
WD_DOES(cudaEventRecord(cudaEvent_t, cudaStream_t))
WD_DOES(cudaEventSynchronize(cudaEvent_t))
WD_DOES(cudaEventDestroy(cudaEvent_t))
WD_DOES(cudaGetLastError())
WD_DOES(cudaPeekAtLastError())
extern "C" const char *cudaGetErrorString(cudaError_t) { return "no error"; }
extern "C" const char *cudaGetErrorName(cudaError_t) { return "cudaSuccess"; }
