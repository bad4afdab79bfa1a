// Build it alone, or with -DSEPARATE, RDC=1 and scale.hip.
#include <hip/hip_runtime.h>
#include <stdio.h>

#ifdef SEPARATE
__device__ float scale(float x);
#else
#include "scale.hip"
#endif

extern "C" __global__ void apply(float *data) { data[threadIdx.x] = scale(data[threadIdx.x]) + 1; }

int main() {
  float values[4] = {1, 2, 3, 4}, *data;
  if (hipMalloc(&data, sizeof values) || hipMemcpy(data, values, sizeof values, hipMemcpyHostToDevice))
    return 1;
  apply<<<1, 4>>>(data);
  if (hipMemcpy(values, data, sizeof values, hipMemcpyDeviceToHost))
    return 1;
  printf("%g %g %g %g\n", values[0], values[1], values[2], values[3]);
}
