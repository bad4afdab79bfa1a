// A seven-point stencil on planes of 512 by 64. A lane does M points along y, and loads in the order of their addresses.
#define X 512
#define PLANE (X * 64)

KERNEL(256, amdgpu_waves_per_eu(WAVES))(global double *u, global void *b, global double *f, int unused) {
  int at = GROUP / (2 * 64 / M) * PLANE + PLANE + GROUP / 2 % (64 / M) * M * X + GROUP % 2 * 256 + ITEM;
  double below[M], line[M + 2], west[M], east[M], above[M];
  UNROLL for (int i = 0; i < M; i++) below[i] = u[at - PLANE + i * X];
  line[0] = u[at - X];
  UNROLL for (int i = 0; i < M; i++) west[i] = u[at + i * X - 1], line[i + 1] = u[at + i * X], east[i] = u[at + i * X + 1];
  line[M + 1] = u[at + M * X];
  UNROLL for (int i = 0; i < M; i++) above[i] = u[at + PLANE + i * X];
  __builtin_amdgcn_sched_barrier(0); // the published code has all its loads in flight, which is what spills
  UNROLL for (int i = 0; i < M; i++)
    f[at + i * X] = (below[i] + above[i]) * 3 + (line[i] + line[i + 2]) * 5 + (west[i] + east[i]) * 7 - line[i + 1] * 30;
}
