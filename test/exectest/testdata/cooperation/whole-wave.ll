; gfx803 gfx900 gfx942 gfx1030 gfx1100:+wavefrontsize64 gfx1200 gfx1250

; The lanes that take the other side hold values of their own meanwhile.
define amdgpu_kernel void @both_sides(ptr addrspace(1) %out, ptr addrspace(1) %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %bit = and i32 %x, 4
  %takes = icmp eq i32 %bit, 0
  br i1 %takes, label %then, label %else
then:
  %a0 = call i32 @llvm.amdgcn.set.inactive(i32 %x, i32 0)
  %a1 = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %a0, i32 273, i32 15, i32 15, i1 false)
  %a2 = add i32 %a0, %a1
  %a3 = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %a2, i32 274, i32 15, i32 15, i1 false)
  %a4 = add i32 %a2, %a3
  %a = call i32 @llvm.amdgcn.strict.wwm(i32 %a4)
  br label %join
else:
  %y = xor i32 %x, %id
  %b0 = call i32 @llvm.amdgcn.set.inactive(i32 %y, i32 0)
  %b1 = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %b0, i32 273, i32 15, i32 15, i1 false)
  %b2 = add i32 %b0, %b1
  %b3 = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %b2, i32 274, i32 15, i32 15, i1 false)
  %b4 = add i32 %b2, %b3
  %b = call i32 @llvm.amdgcn.strict.wwm(i32 %b4)
  br label %join
join:
  %r = phi i32 [ %a, %then ], [ %b, %else ]
  store i32 %r, ptr addrspace(1) %to
  ret void
}

define amdgpu_kernel void @total(ptr addrspace(1) %out, ptr addrspace(1) %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %bit = and i32 %x, 4
  %takes = icmp eq i32 %bit, 0
  br i1 %takes, label %then, label %else
then:
  %s0 = call i32 @llvm.amdgcn.set.inactive(i32 %x, i32 0)
  %s1 = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %s0, i32 273, i32 15, i32 15, i1 false)
  %s2 = add i32 %s0, %s1
  %s3 = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %s2, i32 274, i32 15, i32 15, i1 false)
  %s4 = add i32 %s2, %s3
  %s = call i32 @llvm.amdgcn.strict.wwm(i32 %s4)
  %last = call i32 @llvm.amdgcn.readlane(i32 %s4, i32 7)
  %twice = shl i32 %last, 1
  %sum = call i32 @llvm.amdgcn.strict.wwm(i32 %twice)
  %a = sub i32 %sum, %s
  br label %join
else:
  %b = mul i32 %x, 77
  br label %join
join:
  %r = phi i32 [ %a, %then ], [ %b, %else ]
  store i32 %r, ptr addrspace(1) %to
  ret void
}

define amdgpu_kernel void @wide_and_chosen(ptr addrspace(1) %out, ptr addrspace(1) %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %bit = and i32 %x, 4
  %takes = icmp eq i32 %bit, 0
  br i1 %takes, label %then, label %else
then:
  %w = sext i32 %x to i64
  %s0 = call i64 @llvm.amdgcn.set.inactive(i64 %w, i64 0)
  %s1 = call i64 @llvm.amdgcn.update.dpp(i64 0, i64 %s0, i32 273, i32 15, i32 15, i1 false)
  %s2 = add i64 %s0, %s1
  %s3 = call i64 @llvm.amdgcn.update.dpp(i64 0, i64 %s2, i32 274, i32 15, i32 15, i1 false)
  %s4 = add i64 %s2, %s3
  %s = call i64 @llvm.amdgcn.strict.wwm(i64 %s4)
  %high = lshr i64 %s, 20
  %h = trunc i64 %high to i32
  %m0 = call i32 @llvm.amdgcn.set.inactive(i32 %h, i32 1000)
  %lane = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %early = icmp ult i32 %lane, 9
  %m1 = select i1 %early, i32 %m0, i32 %lane
  %m2 = call i32 @llvm.amdgcn.ds.swizzle(i32 %m1, i32 1055)
  %a = call i32 @llvm.amdgcn.strict.wwm(i32 %m2)
  br label %join
else:
  %b = mul i32 %x, 77
  br label %join
join:
  %r = phi i32 [ %a, %then ], [ %b, %else ]
  store i32 %r, ptr addrspace(1) %to
  ret void
}

define amdgpu_kernel void @in_loop(ptr addrspace(1) %out, ptr addrspace(1) %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %rounds = and i32 %x, 3
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %y = phi i32 [ %x, %entry ], [ %r, %loop ]
  %r0 = call i32 @llvm.amdgcn.set.inactive(i32 %y, i32 0)
  %r1 = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %r0, i32 273, i32 15, i32 15, i1 false)
  %r2 = add i32 %r0, %r1
  %r3 = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %r2, i32 274, i32 15, i32 15, i1 false)
  %r4 = add i32 %r2, %r3
  %r = call i32 @llvm.amdgcn.strict.wwm(i32 %r4)
  %next = add i32 %i, 1
  %again = icmp ult i32 %i, %rounds
  br i1 %again, label %loop, label %done
done:
  store i32 %r, ptr addrspace(1) %to
  ret void
}

define internal i32 @scan(i32 %x) noinline convergent {
  %r0 = call i32 @llvm.amdgcn.set.inactive(i32 %x, i32 0)
  %r1 = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %r0, i32 273, i32 15, i32 15, i1 false)
  %r2 = add i32 %r0, %r1
  %r3 = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %r2, i32 274, i32 15, i32 15, i1 false)
  %r4 = add i32 %r2, %r3
  %r = call i32 @llvm.amdgcn.strict.wwm(i32 %r4)
  ret i32 %r
}

define amdgpu_kernel void @across_calls(ptr addrspace(1) %out, ptr addrspace(1) %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %kept = load volatile <8 x i32>, ptr addrspace(1) %from, align 4
  %bit = and i32 %x, 4
  %takes = icmp eq i32 %bit, 0
  br i1 %takes, label %then, label %else
then:
  %s0 = call i32 @llvm.amdgcn.set.inactive(i32 %x, i32 0)
  %s1 = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %s0, i32 273, i32 15, i32 15, i1 false)
  %s2 = add i32 %s0, %s1
  %s3 = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %s2, i32 274, i32 15, i32 15, i1 false)
  %s4 = add i32 %s2, %s3
  %s = call i32 @llvm.amdgcn.strict.wwm(i32 %s4)
  %c = call i32 @scan(i32 %s)
  %a0 = call i32 @llvm.amdgcn.set.inactive(i32 %c, i32 0)
  %a1 = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %a0, i32 273, i32 15, i32 15, i1 false)
  %a2 = add i32 %a0, %a1
  %a3 = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %a2, i32 274, i32 15, i32 15, i1 false)
  %a4 = add i32 %a2, %a3
  %a = call i32 @llvm.amdgcn.strict.wwm(i32 %a4)
  br label %join
else:
  %b = call i32 @llvm.vector.reduce.xor(<8 x i32> %kept)
  br label %join
join:
  %r = phi i32 [ %a, %then ], [ %b, %else ]
  store i32 %r, ptr addrspace(1) %to
  ret void
}

define amdgpu_kernel void @with_spills(ptr addrspace(1) %out, ptr addrspace(1) %in) "amdgpu-num-vgpr"="32" {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %kept = load volatile <32 x i32>, ptr addrspace(1) %from, align 4
  %more = load volatile <32 x i32>, ptr addrspace(1) %from, align 4
  %bit = and i32 %x, 4
  %takes = icmp eq i32 %bit, 0
  br i1 %takes, label %then, label %else
then:
  %a0 = call i32 @llvm.amdgcn.set.inactive(i32 %x, i32 0)
  %a1 = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %a0, i32 273, i32 15, i32 15, i1 false)
  %a2 = add i32 %a0, %a1
  %a3 = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %a2, i32 274, i32 15, i32 15, i1 false)
  %a4 = add i32 %a2, %a3
  %a = call i32 @llvm.amdgcn.strict.wwm(i32 %a4)
  br label %join
else:
  %b = mul i32 %x, 77
  br label %join
join:
  %r = phi i32 [ %a, %then ], [ %b, %else ]
  %both = mul <32 x i32> %kept, %more
  %all = call i32 @llvm.vector.reduce.add(<32 x i32> %both)
  %sum = add i32 %all, %r
  store i32 %sum, ptr addrspace(1) %to
  ret void
}
