// Every trip loads the same eight elements, which therefore hit in the first cache.
KERNEL(1024)(global TYPE *a, global void *b, global TYPE *out, int trips) {
  global TYPE *p = a + ITEM % 64 * STRIDE;
  TYPE sum = 0;
  LOOP for (int trip = 0; trip < trips; trip++) {
    __asm__ volatile("" : "+v"(p));
    UNROLL for (int i = 0; i < 32; i += 8) sum += p[i] * p[i + 4];
  }
  out[ITEM] = sum;
}
