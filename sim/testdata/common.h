// What the kernels of the tests have in common.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define KERNEL(size, ...) kernel __attribute__((reqd_work_group_size(size, 1, 1), __VA_ARGS__)) void k
#define ITEM ((int)__builtin_amdgcn_workitem_id_x())
#define GROUP ((int)__builtin_amdgcn_workgroup_id_x())
#define UNROLL _Pragma("unroll")
#define LOOP _Pragma("nounroll")
#define KEEP(x) __asm__ volatile("" ::"v"(x))

static void sync(void) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
