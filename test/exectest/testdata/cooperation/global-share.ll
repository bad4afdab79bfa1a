; gfx700 gfx803 gfx900

define amdgpu_kernel void @counters(ptr addrspace(1) %out, ptr addrspace(1) %in) "amdgpu-gds-size"="1024" {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %mine = getelementptr i32, ptr addrspace(2) inttoptr (i32 16 to ptr addrspace(2)), i32 %id
  %zero = atomicrmw add ptr addrspace(2) %mine, i32 %x monotonic
  %r = atomicrmw xor ptr addrspace(2) %mine, i32 5 monotonic
  store i32 %r, ptr addrspace(1) %to
  ret void
}

define amdgpu_kernel void @barrier(ptr addrspace(1) %out, ptr addrspace(1) %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %first = icmp eq i32 %id, 0
  %others = call i32 @llvm.amdgcn.wavefrontsize()
  %waves = udiv i32 128, %others
  %count = sub i32 %waves, 1
  br i1 %first, label %start, label %meet
start:
  call void @llvm.amdgcn.ds.gws.init(i32 %count, i32 3)
  br label %meet
meet:
  call void @llvm.amdgcn.s.barrier()
  call void @llvm.amdgcn.ds.gws.barrier(i32 %count, i32 3)
  call void @llvm.amdgcn.ds.gws.sema.v(i32 4)
  call void @llvm.amdgcn.ds.gws.sema.p(i32 4)
  store i32 %x, ptr addrspace(1) %to
  ret void
}
