// Adds into random ones of SLOTS slots in LDS: by atomics, or where PRIVATE is set into slots of the lane's own.
KERNEL(256)(global void *a, global void *b, global TYPE *out, int trips) {
  local TYPE slots[PRIVATE ? 256 * SLOTS : SLOTS];
  uint random = (GROUP * 256 + ITEM) * 2654435761u;
  random = (random ^ random >> 15) * 2246822519u;
  for (int trip = 0; trip < trips; trip++) {
    random = random * 1664525 + 1013904223;
    uint slot = (random >> 20) % SLOTS;
    if (PRIVATE) ((volatile local TYPE *)slots)[slot * 256 + ITEM] += 1;
    else __scoped_atomic_fetch_add(&slots[slot], 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
  }
  sync();
  out[GROUP * 256 + ITEM] = slots[ITEM % SLOTS];
}
