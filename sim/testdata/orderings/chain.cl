// A chain of dependent FMAs, or eight that take turns, with or without s_delay_alu before each.
KERNEL(SIZE)(global void *a, global void *b, global void *c, int trips) {
  LOOP for (int trip = 0; trip < trips; trip++)
    __asm__ volatile(".rept 32\n.irp r,0,1,2,3,4,5,6,7\n.if %0\ns_delay_alu instid0(VALU_DEP_1)\n.endif\n"
                     "v_fma_f32 v[8+%1*\\r], v[8+%1*\\r], 1.0, 1.0\n.endr\n.endr" ::"n"(DELAY), "n"(INDEPENDENT) : "v8", "v9", "v10", "v11", "v12", "v13", "v14", "v15");
}
