// Each work-item makes LOADS loads before it waits, with the lanes STRIDE elements apart. LDS_BYTES limits occupancy.
KERNEL(SIZE)(global TYPE *a, global void *b, global void *c, int zero) {
  local char ballast[LDS_BYTES];
  if (zero) ((volatile local char *)ballast)[zero] = 0;
  TYPE read[LOADS];
  UNROLL for (int i = 0; i < LOADS; i++) read[i] = a[((GROUP * LOADS + i) * SIZE + ITEM) * STRIDE];
  UNROLL for (int i = 0; i < LOADS; i++) KEEP(read[i]);
}
