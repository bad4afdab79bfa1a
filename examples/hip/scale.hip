#include <hip/hip_runtime.h>

__device__ float factor = 3;

__device__ float scale(float x) { return factor * x; }
