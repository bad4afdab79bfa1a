; gfx1250

@tile = internal addrspace(3) global [1024 x i32] poison, align 16
@pairs = internal addrspace(3) global [2 x target("amdgcn.named.barrier", 0)] poison

define amdgpu_kernel void @async(ptr addrspace(1) %out, ptr addrspace(1) %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %mine = getelementptr i32, ptr addrspace(3) @tile, i32 %id
  %far = getelementptr i8, ptr addrspace(1) %from, i32 64
  call void @llvm.amdgcn.global.load.async.to.lds.b32(ptr addrspace(1) %far, ptr addrspace(3) %mine, i32 16, i32 0)
  call void @llvm.amdgcn.s.wait.asynccnt(i16 0)
  call void @llvm.amdgcn.s.cluster.barrier()
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %other = xor i32 %id, 37
  %theirs = getelementptr i32, ptr addrspace(3) @tile, i32 %other
  call void @llvm.amdgcn.global.store.async.from.lds.b32(ptr addrspace(1) %to, ptr addrspace(3) %theirs, i32 16, i32 0)
  call void @llvm.amdgcn.s.wait.asynccnt(i16 0)
  ret void
}

; Each wave loads 4 rows of 8 dwords, of which 3 rows of 6 lie within the tensor.
define amdgpu_kernel void @tensor(ptr addrspace(1) %out, ptr addrspace(1) %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %wave = call i32 @llvm.amdgcn.wave.id()
  %part = getelementptr [32 x i32], ptr addrspace(3) @tile, i32 %wave
  %local = ptrtoint ptr addrspace(3) %part to i32
  %address = ptrtoint ptr addrspace(1) %in to i64
  %typed = or i64 %address, -9223372036854775808
  %half = insertelement <2 x i64> <i64 1, i64 0>, i64 %typed, i32 1
  %words = bitcast <2 x i64> %half to <4 x i32>
  %first = insertelement <4 x i32> %words, i32 %local, i32 1
  call void @llvm.amdgcn.tensor.load.to.lds.d2(<4 x i32> %first, <8 x i32> <i32 131072, i32 393216, i32 196608, i32 524288, i32 4, i32 20, i32 0, i32 0>, i32 0)
  call void @llvm.amdgcn.s.wait.tensorcnt(i16 0)
  %mine = getelementptr i32, ptr addrspace(3) @tile, i32 %id
  %r = load i32, ptr addrspace(3) %mine
  store i32 %r, ptr addrspace(1) %to
  ret void
}

define amdgpu_kernel void @named(ptr addrspace(1) %out, ptr addrspace(1) %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %wave = call i32 @llvm.amdgcn.wave.id()
  %pair = lshr i32 %wave, 1
  %barrier = getelementptr target("amdgcn.named.barrier", 0), ptr addrspace(3) @pairs, i32 %pair
  call void @llvm.amdgcn.s.barrier.join(ptr addrspace(3) %barrier)
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %mine = getelementptr i32, ptr addrspace(3) @tile, i32 %id
  store i32 %x, ptr addrspace(3) %mine
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier.signal.var(ptr addrspace(3) %barrier, i32 2)
  call void @llvm.amdgcn.s.barrier.wait(i16 1)
  fence syncscope("workgroup") acquire
  %other = xor i32 %id, 32
  %theirs = getelementptr i32, ptr addrspace(3) @tile, i32 %other
  %r = load i32, ptr addrspace(3) %theirs
  store i32 %r, ptr addrspace(1) %to
  ret void
}

define amdgpu_kernel void @loads(ptr addrspace(1) %out, ptr addrspace(1) %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %x = load i32, ptr addrspace(1) %from
  call void @llvm.amdgcn.global.prefetch(ptr addrspace(1) %from, i32 0)
  call void @llvm.amdgcn.s.prefetch.data(ptr addrspace(1) %in, i32 3)
  %row = getelementptr <4 x i32>, ptr addrspace(1) %in, i32 %id
  %a = call <4 x i32> @llvm.amdgcn.cluster.load.b128(ptr addrspace(1) %row, i32 0, i32 0)
  %b = call <4 x i32> @llvm.amdgcn.cooperative.atomic.load.8x16B(ptr addrspace(1) %row, i32 2, metadata !0)
  %c = call <8 x i16> @llvm.amdgcn.global.load.tr.b128(ptr addrspace(1) %row)
  %first = getelementptr [3 x <4 x i32>], ptr addrspace(1) %out, i32 %id
  %second = getelementptr i8, ptr addrspace(1) %first, i32 16
  %third = getelementptr i8, ptr addrspace(1) %first, i32 32
  store <4 x i32> %a, ptr addrspace(1) %first
  store <4 x i32> %b, ptr addrspace(1) %second
  store <8 x i16> %c, ptr addrspace(1) %third
  ret void
}

!0 = !{!"agent"}
