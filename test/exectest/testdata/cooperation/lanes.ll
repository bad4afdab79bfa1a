; gfx803 gfx942 gfx1030 gfx1100:+wavefrontsize64 gfx1250

define amdgpu_kernel void @shuffle(ptr addrspace(1) %out, ptr addrspace(1) %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %lane = lshr i32 %x, 27
  %r = call i32 @llvm.amdgcn.wave.shuffle(i32 %x, i32 %lane)
  store i32 %r, ptr addrspace(1) %to
  ret void
}

define amdgpu_kernel void @vote(ptr addrspace(1) %out, ptr addrspace(1) %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %bit = and i32 %x, 4
  %takes = icmp eq i32 %bit, 0
  br i1 %takes, label %then, label %else
then:
  %any = call i1 @llvm.amdgcn.wqm.vote(i1 true)
  %mask = call i32 @llvm.read_register.i32(metadata !0) convergent
  %quads = call i32 @llvm.amdgcn.s.quadmask(i32 %mask)
  %a = select i1 %any, i32 %quads, i32 %mask
  br label %join
else:
  %b = mul i32 %x, 77
  br label %join
join:
  %r = phi i32 [ %a, %then ], [ %b, %else ]
  store i32 %r, ptr addrspace(1) %to
  ret void
}

define amdgpu_kernel void @steps(ptr addrspace(1) %out, ptr addrspace(1) %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %steps = call <4 x i8> @llvm.stepvector()
  %base = and i32 %x, 7
  %on = call <4 x i1> @llvm.get.active.lane.mask(i32 %base, i32 6)
  %kept = select <4 x i1> %on, <4 x i8> %steps, <4 x i8> splat (i8 9)
  store <4 x i8> %kept, ptr addrspace(1) %to
  ret void
}

!0 = !{!"exec_lo"}
