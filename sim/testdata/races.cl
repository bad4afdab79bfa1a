// Each kernel runs as 8 groups of 128, with zeros in its buffers. Its comment gives the rule that it breaks, or what a[0] must be.
#define TEST(name) kernel __attribute__((reqd_work_group_size(128, 1, 1))) void name(global int *a, global int *b)
#define ID (GROUP * 128 + ITEM)
#define GROUP_SCOPE __MEMORY_SCOPE_WRKGRP
#define DEVICE __MEMORY_SCOPE_DEVICE
#define ADD(p, x, order, scope) __scoped_atomic_fetch_add(p, x, __ATOMIC_##order, scope)
#define LOAD(p, order, scope) __scoped_atomic_load_n(p, __ATOMIC_##order, scope)
#define STORE(p, x, order, scope) __scoped_atomic_store_n(p, x, __ATOMIC_##order, scope)

// race
TEST(reads_too_early) {
  local int tile[128];
  tile[ITEM] = ID;
  a[ID] = tile[127 - ITEM];
}

// race
TEST(overwrites_too_early) {
  local int tile[128];
  LOOP for (int i = 0; i < 2; i++) {
    tile[ITEM] = ID + i;
    sync();
    a[ID] += tile[127 - ITEM];
  }
}

// race
TEST(clears_while_others_count) {
  local int bins[4];
  if (ITEM < 4) bins[ITEM] = 0;
  ADD(&bins[ITEM % 4], 1, RELAXED, GROUP_SCOPE);
  sync();
  a[ID] = bins[0];
}

// race
TEST(reads_while_others_count) {
  local int bins[4];
  if (ITEM < 4) bins[ITEM] = 0;
  sync();
  ADD(&bins[ITEM % 4], 1, RELAXED, GROUP_SCOPE);
  a[ID] = bins[3 - ITEM % 4];
}

// race
TEST(groups_write_one_word) { a[ITEM] = GROUP; }

// race
TEST(groups_count_without_atomics) { a[ITEM]++; }

// race
TEST(reads_what_a_later_group_writes) { a[ID] = a[(ID + 128) % 1024] + 1; }

// race
TEST(writes_an_input_at_last) {
  LOOP for (int i = 0; i < 500; i++) a[ID] += b[(ID + i) % 1024];
  if (ID == 1023) b[5] = 1;
}

// race
TEST(one_byte_overlaps) {
  if (ITEM == 0) ((global short *)a)[GROUP] = -1;
  if (ID == 1023) ((global char *)a)[3] = 7;
}

// race-stale-cache or race-unfinished or race-write-back
TEST(last_group_sums_with_no_fence) {
  if (ITEM == 0) {
    b[8 + GROUP + ITEM] = GROUP + 1;
    if (ADD(b, 1, RELAXED, DEVICE) == 7) a[0] = ((volatile global int *)b)[1] + b[8 + ((volatile global int *)b)[2]];
  }
}

// endless-loop
TEST(waits_for_nobody) {
  while (!LOAD(b, ACQUIRE, DEVICE)) __builtin_amdgcn_s_sleep(1);
}

// 7
TEST(all_write_the_same) {
  local int found;
  found = 7;
  a[0] = ((volatile local int *)&found)[0];
}

// 50462976
TEST(groups_write_bytes_of_one_word) {
  if (ITEM == 64 * (GROUP % 2)) ((global char *)a)[GROUP] = GROUP;
}

// 500
TEST(writes_its_own_input_at_last) {
  int sum = 0;
  LOOP for (int i = 0; i < 500; i++) sum += ((volatile global int *)a)[ID] + 1, b[ID] = i;
  a[ID] = sum;
}

// 1024
TEST(counts_by_compare_and_swap) {
  int old = a[ITEM / 128];
  if (ITEM % 2) ADD(a, 1, RELAXED, DEVICE);
  else while (!__scoped_atomic_compare_exchange_n(a, &old, old + 1, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED, DEVICE));
}

// 523776
TEST(last_group_sums) {
  local int last;
  b[8 + ID] = ID;
  sync();
  if (ITEM == 0) last = ADD(b, 1, ACQ_REL, DEVICE) == 7;
  sync();
  for (int group = 0; last && group < 8; group++) ADD(a, b[8 + group * 128 + ITEM], RELAXED, DEVICE);
}

static void sync_grid(global int *count, int all) {
  sync();
  if (ITEM == 0) {
    ADD(count, 1, RELEASE, DEVICE);
    while (LOAD(count, ACQUIRE, DEVICE) < all);
  }
  sync();
}

// 603
TEST(groups_meet_at_barriers) {
  a[ID] = ID;
  for (int step = 0; step < 3; step++) {
    sync_grid(b, 16 * step + 8);
    int next = a[(ID + 200) % 1024];
    sync_grid(b, 16 * step + 16);
    a[ID] = next + 1;
  }
}

// 8
TEST(groups_wait_for_later_ones) {
  int tries = 0;
  if (ITEM != 0) return;
  while (GROUP < 7 && !LOAD(b + GROUP + 1, ACQUIRE, DEVICE)) tries++;
  a[GROUP] = a[GROUP + 1] + 1, b[16 + GROUP] = tries;
  STORE(b + GROUP, 1, RELEASE, DEVICE);
}

// 2
TEST(waves_take_tickets_in_lds) {
  local int next, serving, count;
  if (ITEM == 0) next = serving = count = 0;
  sync();
  if (ITEM % 64 == 0) {
    int ticket = ADD(&next, 1, RELAXED, GROUP_SCOPE);
    while (LOAD(&serving, ACQUIRE, GROUP_SCOPE) != ticket);
    count++;
    STORE(&serving, ticket + 1, RELEASE, GROUP_SCOPE);
  }
  sync();
  a[ID] = count;
}

// 10
TEST(waves_pass_messages_in_lds) {
  local int sent, taken, message;
  if (ITEM == 0) sent = taken = 0;
  sync();
  for (int i = 1; i <= 4; i++) {
    if (ITEM == 64) {
      while (LOAD(&taken, ACQUIRE, GROUP_SCOPE) != i - 1);
      message = i;
      STORE(&sent, i, RELEASE, GROUP_SCOPE);
    } else if (ITEM == 0) {
      while (LOAD(&sent, ACQUIRE, GROUP_SCOPE) != i);
      a[ID] += message;
      STORE(&taken, i, RELEASE, GROUP_SCOPE);
    }
  }
}
