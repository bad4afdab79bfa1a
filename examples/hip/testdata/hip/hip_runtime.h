// What the example needs of HIP, for machines without ROCm.
#pragma once
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define threadIdx (dim3(__builtin_amdgcn_workitem_id_x()))

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1) : x(x), y(1), z(1) {}
};
enum hipMemcpyKind { hipMemcpyHostToDevice, hipMemcpyDeviceToHost };
extern "C" {
int hipMalloc(float **, unsigned long);
int hipMemcpy(void *, const void *, unsigned long, hipMemcpyKind);
int __hipPushCallConfiguration(dim3, dim3, unsigned long = 0, void * = nullptr);
int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
}
