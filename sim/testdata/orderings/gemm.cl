// C has 512 columns, and A's rows have the length depth. STEP is how far the published steps have come:
// 1 straight from memory; 2 tiles in LDS; 3 tiles in registers; 4 the next tile is loaded early; 5 padding and wider tiles;
// 6 every FMA in a pair; 7 unrolled; 8 loads from scalar bases, spread among the FMAs.
#define N 512

#if STEP == 1
KERNEL(256)(global float *a, global float *b, global float *c, int depth) {
  int row = GROUP / (N / 16) * 16 + ITEM / 16, column = GROUP % (N / 16) * 16 + ITEM % 16;
  float sum = 0;
  for (int i = 0; i < depth; i++) sum += a[row * depth + i] * b[i * N + column];
  c[row * N + column] = sum;
}

#elif STEP == 2
KERNEL(1024)(global float *a, global float *b, global float *c, int depth) {
  local float as[32][32], bs[32][32];
  int y = ITEM / 32, x = ITEM % 32, row = GROUP / (N / 32) * 32 + y, column = GROUP % (N / 32) * 32 + x;
  float sum = 0;
  for (int at = 0; at < depth; at += 32) {
    as[y][x] = a[row * depth + at + x];
    bs[y][x] = b[(at + y) * N + column];
    sync();
    for (int i = 0; i < 32; i++) sum += as[y][i] * bs[i][x];
    sync();
  }
  c[row * N + column] = sum;
}

#else
#define SIZE (STEP < 5 ? 256 : 128)
#define ROWS (STEP < 5 ? 8 : 16)
#define LOADS (1024 / SIZE)
typedef float float32 __attribute__((ext_vector_type(32)));

#if STEP < 8
#define LOAD(i, at) \
  nextA[i] = a[(top + ITEM / 8 + i * SIZE / 8) * depth + at + ITEM % 8], nextB[i] = b[(at + ITEM / 128 + i * SIZE / 128) * N + left + ITEM % 128]
#else
#define AT(base, bytes) *(global float *)((global char *)(base) + (uint)(bytes))
#define LOAD(i, at) nextA[i] = AT(a + (top + i * 16) * depth + at, 4 * (ITEM / 8 * depth + ITEM % 8)), nextB[i] = AT(b + (at + i) * N + left, 4 * ITEM)
#endif

KERNEL(SIZE, amdgpu_num_vgpr(VGPRS))(global float *a, global float *b, global float *c, int depth) {
  local float as[8][STEP < 5 ? 128 : 132] __attribute__((aligned(16))), bs[8][128] __attribute__((aligned(16)));
  int top = GROUP / (N / 128) * 128, left = GROUP % (N / 128) * 128, wave = ITEM / 32;
  int y = wave / 2 * ROWS * 4 + ITEM % 32 / 8 * 4, x = wave % 2 * 64 + ITEM % 8 * 4;
  float nextA[LOADS], nextB[LOADS];
  float32 sums[ROWS / 4] = {};
  UNROLL for (int i = 0; i < LOADS * (STEP > 3); i++) LOAD(i, 0);
  LOOP for (int at = 0; at < depth; at += 8) {
    UNROLL for (int i = 0; i < LOADS * (STEP == 3); i++) LOAD(i, at);
    UNROLL for (int i = 0; i < LOADS; i++) as[ITEM % 8][ITEM / 8 + i * SIZE / 8] = nextA[i], bs[ITEM / 128 + i * SIZE / 128][ITEM % 128] = nextB[i];
    sync();
    UNROLL for (int i = 0; i < LOADS * (STEP > 3 && STEP < 8); i++) LOAD(i, at + 8);
#pragma unroll STEP < 7 ? 1 : 8
    for (int i = 0; i < 8; i++) {
#if STEP < 6
      UNROLL for (int r = 0; r < ROWS; r++)
        UNROLL for (int s = 0; s < 8; s++) sums[r / 4][r % 4 * 8 + s] += as[i][y + r / 4 * 16 + r % 4] * bs[i][x + s / 4 * 32 + s % 4];
#else
      if (STEP == 8) LOAD(i, at + 8);
#define A(r, reg) "{v[" #reg "]}"(*(volatile local float2 *)&as[i][y + r / 2 * 16 + r % 2 * 2])
#define B(s, reg) "{v[" #reg "]}"(*(volatile local float2 *)&bs[i][x + s / 2 * 32 + s % 2 * 2])
      // A is in banks 0 and 1, and B in 2 and 3.
      __asm__ volatile(".irp r,0,1,2,3,4,5,6,7\n.irp s,0,1,2,3\n.irp t,0,1\n"
                       "v_dual_fmac_f32 v[64+16*\\r+4*\\s+2*\\t], v[32+4*\\r], v[34+4*\\s+\\t] :: "
                       "v_dual_fmac_f32 v[65+16*\\r+4*\\s+2*\\t], v[33+4*\\r], v[35+4*\\s-\\t]\n.endr\n.endr\n.endr"
                       : "+{v[64:95]}"(sums[0]), "+{v[96:127]}"(sums[1]), "+{v[128:159]}"(sums[2]), "+{v[160:191]}"(sums[3])
                       : A(0, 32:33), A(1, 36:37), A(2, 40:41), A(3, 44:45), A(4, 48:49), A(5, 52:53), A(6, 56:57), A(7, 60:61),
                         B(0, 34:35), B(1, 38:39), B(2, 42:43), B(3, 46:47));
#endif
    }
    sync();
  }
  UNROLL for (int r = 0; r < ROWS; r++)
    UNROLL for (int s = 0; s < 8; s++) c[(top + y + r / 4 * 16 + r % 4) * N + left + x + s / 4 * 32 + s % 4] = sums[r / 4][r % 4 * 8 + s];
}
#endif
