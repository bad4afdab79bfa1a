// One 16x16 matrix product per wave, on each kind of matrix unit. Both operands are read as
// rows of STEP values, so multiply(a, b, c) is a * transpose(b) + c.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#if defined(__gfx950__)
#define WAVE 64
#define STEP 32
typedef half8 fragment;
typedef float4 tile;
#define multiply(a, b, c) __builtin_amdgcn_mfma_f32_16x16x32_f16(a, b, c, 0, 0, 0)
#elif defined(__GFX9__)
#define WAVE 64
#define STEP 16
typedef half4 fragment;
typedef float4 tile;
#define multiply(a, b, c) __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, c, 0, 0, 0)
#elif defined(__GFX11__)
#define WAVE 32
#define STEP 16
typedef half16 fragment;
typedef float8 tile;
#define multiply __builtin_amdgcn_wmma_f32_16x16x16_f16_w32
#else
#define WAVE 32
#define STEP 16
typedef half8 fragment;
typedef float8 tile;
#define multiply __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12
#endif

// A lane holds HELD values of a tile, all of column lane % 16.
#define HELD (256 / WAVE)

static inline uint tile_row(uint lane, uint i) {
#if defined(__GFX11__)
  return 2 * i + lane / 16;
#else
  return HELD * (lane / 16) + i;
#endif
}

// Where a lane's fragment starts in 16 rows that lie stride values apart.
static inline uint fragment_at(uint lane, uint stride) {
  return lane % 16 * stride + lane / 16 * (sizeof(fragment) / sizeof(half)) % STEP;
}

static inline void synchronize(void) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
