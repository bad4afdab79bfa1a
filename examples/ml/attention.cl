// Flash attention, forward: out = softmax(q * transpose(k) * scale) * v, for heads of 64 values.
// A wave takes 16 queries and visits the keys 32 at a time, rescaling what it has summed whenever
// the running maximum grows. The products are transposed, so that a lane works on one query.
#include "matrix.h"

#define HEAD 64
#define KEYS 32

static inline float from_lane(uint lane, float x) { return as_float(__builtin_amdgcn_ds_bpermute(4 * lane, as_int(x))); }

// vt is v transposed: HEAD rows of `keys` values.
kernel __attribute__((reqd_work_group_size(WAVE, 1, 1)))
void attention(global const half *restrict q, global const half *restrict k, global const half *restrict vt,
               global float *restrict out, uint keys, float scale) {
  local half weights[16 * KEYS] __attribute__((aligned(32)));
  uint lane = __builtin_amdgcn_workitem_id_x(), first = 16 * __builtin_amdgcn_workgroup_id_x();
  fragment query[HEAD / STEP];
#pragma unroll
  for (uint s = 0; s < HEAD / STEP; s++)
    query[s] = *(global const fragment *)&q[first * HEAD + fragment_at(lane, HEAD) + s * STEP];
  tile sum[HEAD / 16] = {0};
  float most = -INFINITY, total = 0;
  scale *= M_LOG2E_F;

  for (uint key = 0; key < keys; key += KEYS) {
    tile score[KEYS / 16] = {0};
    float newmost = most;
#pragma unroll
    for (uint t = 0; t < KEYS / 16; t++) {
#pragma unroll
      for (uint s = 0; s < HEAD / STEP; s++)
        score[t] = multiply(*(global const fragment *)&k[(key + 16 * t) * HEAD + fragment_at(lane, HEAD) + s * STEP], query[s], score[t]);
      score[t] *= scale;
#pragma unroll
      for (uint e = 0; e < HELD; e++) newmost = __builtin_fmaxf(newmost, score[t][e]);
    }
#pragma unroll
    for (uint apart = 16; apart < WAVE; apart *= 2) newmost = __builtin_fmaxf(newmost, from_lane(lane ^ apart, newmost));
    float shrink = __builtin_amdgcn_exp2f(most - newmost);
    most = newmost;
    total *= shrink;
#pragma unroll
    for (uint t = 0; t < KEYS / 16; t++)
#pragma unroll
      for (uint e = 0; e < HELD; e++) {
        float weight = __builtin_amdgcn_exp2f(score[t][e] - most);
        total += weight;
        weights[lane % 16 * KEYS + 16 * t + tile_row(lane, e)] = weight;
      }
    synchronize();
#pragma unroll
    for (uint t = 0; t < HEAD / 16; t++) {
      sum[t] *= shrink;
#pragma unroll
      for (uint s = 0; s < KEYS; s += STEP)
        sum[t] = multiply(*(global const fragment *)&vt[16 * t * keys + fragment_at(lane, keys) + key + s],
                          *(local fragment *)&weights[fragment_at(lane, KEYS) + s], sum[t]);
    }
    synchronize();
  }

#pragma unroll
  for (uint apart = 16; apart < WAVE; apart *= 2) total += from_lane(lane ^ apart, total);
  float inverse = __builtin_amdgcn_rcpf(total);
#pragma unroll
  for (uint t = 0; t < HEAD / 16; t++)
#pragma unroll
    for (uint e = 0; e < HELD; e++) out[(first + lane % 16) * HEAD + 16 * t + tile_row(lane, e)] = sum[t][e] * inverse;
}
