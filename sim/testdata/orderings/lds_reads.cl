// Each wave makes COUNT reads of TYPE back to back, with its lanes STRIDE bytes apart.
KERNEL(SIZE)(global void *a, global void *b, global void *c, int trips) {
  local char tile[64 * 256 + 32] __attribute__((aligned(16)));
  volatile local TYPE *from = (volatile local TYPE *)(tile + ITEM % 64 * STRIDE + OFFSET);
  LOOP for (int trip = 0; trip < trips; trip++) {
    TYPE read[COUNT];
    UNROLL for (int i = 0; i < COUNT; i++) read[i] = *from;
    UNROLL for (int i = 0; i < COUNT; i++) KEEP(read[i]);
  }
}
