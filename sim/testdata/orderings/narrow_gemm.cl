// A product of fp8 or fp4 matrices through LDS, 128 bytes of each row at a step. A group has a square TILE, and two rows of waves.
// LOAD is 1 for bytes, 2 for 16 bytes, 3 for straight into LDS. SHAPE is the matrix instruction's, 16 or 32.
#define SIZE (2 * TILE)
#define COLUMNS (SIZE / 128)
#define DOWN (TILE / 2 / SHAPE)
#define ACROSS (TILE / COLUMNS / SHAPE)
#define PLACE(row, chunk) ((row) * 8 + ((chunk) ^ (SWIZZLE ? (row) / 2 % 8 : 0)))

static void load(local int4 *to, global int4 *from, int rowChunks) {
#if LOAD == 1
  LOOP for (int i = ITEM; i < TILE * 128; i += SIZE) ((local char *)to)[i] = ((global char *)from)[i / 128 * rowChunks * 16 + i % 128];
#else
  UNROLL for (int i = 0; i < TILE * 8; i += SIZE) {
    int row = (i + ITEM) / 8;
    global int4 *source = from + row * rowChunks + PLACE(row, ITEM % 8) % 8;
    if (LOAD == 2) to[i + ITEM] = *source;
    else __builtin_amdgcn_global_load_lds(source, to + i + __builtin_amdgcn_readfirstlane(ITEM), 16, 0, 0);
  }
#endif
}

static int8 operand(local int4 *tile, int first, int part) {
  int row = first + ITEM % SHAPE, chunk = part * (64 / SHAPE) + ITEM % 64 / SHAPE;
  return (int8)(tile[PLACE(row, chunk)], FP4 ? (int4)0 : tile[PLACE(row, chunk + 4)]);
}

#if SHAPE == 16
typedef float4 sum;
#define MFMA __builtin_amdgcn_mfma_scale_f32_16x16x128_f8f6f4
#else
typedef float16 sum;
#define MFMA __builtin_amdgcn_mfma_scale_f32_32x32x64_f8f6f4
#endif

static void multiply(sum sums[DOWN][ACROSS], local int4 *as, local int4 *bs, int scale) {
  UNROLL for (int part = 0; part < (FP4 ? SHAPE / 8 : 1); part++)
    UNROLL for (int r = 0; r < DOWN; r++)
      UNROLL for (int s = 0; s < ACROSS; s++)
        sums[r][s] = MFMA(operand(as, (ITEM / 64 / COLUMNS * DOWN + r) * SHAPE, part), operand(bs, (ITEM / 64 % COLUMNS * ACROSS + s) * SHAPE, part),
                          sums[r][s], 4 * FP4, 4 * FP4, 0, scale, 0, scale);
}

KERNEL(SIZE)(global int4 *a, global int4 *b, global sum *c, int steps) {
  local int4 as[TILE * 8], bs[TILE * 8], otherAs[TILE * 8], otherBs[TILE * 8];
  a += GROUP / 8 * TILE * 8 * steps, b += GROUP % 8 * TILE * 8 * steps;
  sum sums[DOWN][ACROSS] = {};
  int scale = FP4 ? ITEM : 0;
  if (BUFFERS == 2) load(as, a, 8 * steps), load(bs, b, 8 * steps);
  LOOP for (int step = 0; step < steps; step += BUFFERS, a += 8 * BUFFERS, b += 8 * BUFFERS) {
    if (BUFFERS == 1) load(as, a, 8 * steps), load(bs, b, 8 * steps);
    __builtin_amdgcn_s_waitcnt(0), sync();
    if (BUFFERS == 2) load(otherAs, a + 8, 8 * steps), load(otherBs, b + 8, 8 * steps);
    multiply(sums, as, bs, scale);
    __builtin_amdgcn_s_waitcnt(0), sync();
    if (BUFFERS == 2) load(as, a + 16, 8 * steps), load(bs, b + 16, 8 * steps), multiply(sums, otherAs, otherBs, scale);
  }
  UNROLL for (int r = 0; r < DOWN; r++)
    UNROLL for (int s = 0; s < ACROSS; s++) KEEP(sums[r][s]); // beside a full K, the stores take no time
}
