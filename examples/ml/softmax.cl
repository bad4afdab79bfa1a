// The softmax of each row, one wave to a row. Lanes combine their values by DPP within a row
// of 16 lanes, and through scalar registers between rows.
#include "matrix.h"

#define ROTATE(x, by) as_float(__builtin_amdgcn_update_dpp(0, as_int(x), 0x120 + by, 15, 15, true))
#define LANE(x, lane) as_float(__builtin_amdgcn_readlane(as_int(x), lane))
#define REDUCTION(name, combine)                                                              \
  static inline float name(float x) {                                                         \
    x = combine(x, ROTATE(x, 8));                                                             \
    x = combine(x, ROTATE(x, 4));                                                             \
    x = combine(x, ROTATE(x, 2));                                                             \
    x = combine(x, ROTATE(x, 1));                                                             \
    float all = LANE(x, 0);                                                                   \
    _Pragma("unroll") for (uint lane = 16; lane < WAVE; lane += 16) all = combine(all, LANE(x, lane)); \
    return all;                                                                               \
  }
#define ADD(a, b) ((a) + (b))
REDUCTION(wave_max, __builtin_fmaxf)
REDUCTION(wave_sum, ADD)

static inline float exponential(float x) { return __builtin_amdgcn_exp2f(x * M_LOG2E_F); }

kernel __attribute__((reqd_work_group_size(WAVE, 1, 1)))
void softmax(global const float *restrict in, global float *restrict out, uint width) {
  uint lane = __builtin_amdgcn_workitem_id_x(), row = __builtin_amdgcn_workgroup_id_x() * width;
  float most = -INFINITY, total = 0;
  for (uint i = lane; i < width; i += WAVE) most = __builtin_fmaxf(most, in[row + i]);
  most = wave_max(most);
  for (uint i = lane; i < width; i += WAVE) total += exponential(in[row + i] - most);
  float inverse = __builtin_amdgcn_rcpf(wave_sum(total));
  for (uint i = lane; i < width; i += WAVE) out[row + i] = exponential(in[row + i] - most) * inverse;
}
