// c = a * transpose(b), for a of m x k and b of n x k; m and n are multiples of 64, k of 32.
// Four waves share a 64x64 tile of c, and stage 32 columns of a and b at a time in LDS.
#include "matrix.h"

#define DEPTH 32
#define STRIDE (DEPTH + 16) // padded against bank conflicts
#define THREADS (4 * WAVE)

kernel __attribute__((reqd_work_group_size(THREADS, 1, 1)))
void gemm(global const half *restrict a, global const half *restrict b, global float *restrict c, uint n, uint k) {
  local half as[64 * STRIDE] __attribute__((aligned(32))), bs[64 * STRIDE] __attribute__((aligned(32)));
  uint thread = __builtin_amdgcn_workitem_id_x(), lane = thread % WAVE, wave = thread / WAVE;
  uint top = 64 * __builtin_amdgcn_workgroup_id_y(), left = 64 * __builtin_amdgcn_workgroup_id_x();
  uint row = wave / 2 * 32, column = wave % 2 * 32;
  tile sum[2][2] = {0};

  for (uint depth = 0; depth < k; depth += DEPTH) {
#pragma unroll
    for (uint part = 0; part < 256 / THREADS; part++) {
      uint r = thread / 4 + part * THREADS / 4, at = thread % 4 * 8;
      *(local half8 *)&as[r * STRIDE + at] = *(global const half8 *)&a[(top + r) * k + depth + at];
      *(local half8 *)&bs[r * STRIDE + at] = *(global const half8 *)&b[(left + r) * k + depth + at];
    }
    synchronize();
#pragma unroll
    for (uint step = 0; step < DEPTH; step += STEP) {
      uint at = fragment_at(lane, STRIDE) + step;
#pragma unroll
      for (uint i = 0; i < 2; i++)
#pragma unroll
        for (uint j = 0; j < 2; j++)
          sum[i][j] = multiply(*(local fragment *)&as[(row + 16 * i) * STRIDE + at],
                               *(local fragment *)&bs[(column + 16 * j) * STRIDE + at], sum[i][j]);
    }
    synchronize();
  }

#pragma unroll
  for (uint i = 0; i < 2; i++)
#pragma unroll
    for (uint j = 0; j < 2; j++)
#pragma unroll
      for (uint e = 0; e < HELD; e++)
        c[(top + row + 16 * i + tile_row(lane, e)) * n + left + column + 16 * j + lane % 16] = sum[i][j][e];
}
