// A dot product for each lane, whose elements are a row apart from the next lane's or next to them. The start of the vector is in LDS.
KERNEL(64)(global double *matrix, global double *x, global double *result, int length) {
  // The vector has a 64th of the published length, and so has its part in LDS, of which as much is claimed as there.
  local double start[CACHED + !CACHED];
  int row = GROUP * 64 + ITEM;
  for (int i = ITEM; i < CACHED / 64; i += 64) start[i] = x[i];
  KEEP(&start[0]);
  double sum = 0;
  LOOP for (int i = 0; i < length; i++) sum += matrix[ADJACENT ? i * 4096 + row : row * length + i] * (i < CACHED / 64 ? start[i] : x[i]);
  __scoped_atomic_fetch_add(result, sum, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
}
