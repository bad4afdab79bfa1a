; Two parties, 0 and 1, are the first lanes of two waves of a group, or of two groups. SCOPE stands for their scope.
; Every access is at an address that may differ between lanes, so that none is a scalar one.

define internal i32 @party() alwaysinline {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %wave = lshr i32 %item, 6
  %party = add i32 %wave, %group
  %lane = and i32 %item, 63
  %first = icmp eq i32 %lane, 0
  %result = select i1 %first, i32 %party, i32 -1
  ret i32 %result
}

define internal ptr addrspace(1) @own(ptr addrspace(1) %p) alwaysinline {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %lane = and i32 %item, 63
  %result = getelementptr i32, ptr addrspace(1) %p, i32 %lane
  ret ptr addrspace(1) %result
}

; One party writes a message and raises a flag; the other waits for the flag and reads the message.
define amdgpu_kernel void @message(ptr addrspace(1) %words, ptr addrspace(1) %flags, ptr addrspace(1) %out, i32 %writer) {
entry:
  %party = call i32 @party()
  %word = call ptr addrspace(1) @own(ptr addrspace(1) %words)
  %flag = call ptr addrspace(1) @own(ptr addrspace(1) %flags)
  %role = xor i32 %party, %writer
  switch i32 %role, label %done [i32 0, label %write  i32 1, label %wait]
write:
  store i32 42, ptr addrspace(1) %word
  store atomic i32 1, ptr addrspace(1) %flag syncscope("SCOPE") release, align 4
  br label %done
wait:
  %set = load atomic i32, ptr addrspace(1) %flag syncscope("SCOPE") acquire, align 4
  %again = icmp eq i32 %set, 0
  br i1 %again, label %wait, label %read
read:
  %message = load i32, ptr addrspace(1) %word
  store i32 %message, ptr addrspace(1) %out
  br label %done
done:
  ret void
}

; Each party adds 21 to a word under a lock.
define amdgpu_kernel void @lock(ptr addrspace(1) %words, ptr addrspace(1) %flags, ptr addrspace(1) %out, i32 %unused) {
entry:
  %party = call i32 @party()
  %word = call ptr addrspace(1) @own(ptr addrspace(1) %out)
  %flag = call ptr addrspace(1) @own(ptr addrspace(1) %flags)
  %idle = icmp slt i32 %party, 0
  br i1 %idle, label %done, label %take
take:
  %tried = cmpxchg ptr addrspace(1) %flag, i32 0, i32 1 syncscope("SCOPE") acquire monotonic
  %taken = extractvalue {i32, i1} %tried, 1
  br i1 %taken, label %add, label %take
add:
  %old = load i32, ptr addrspace(1) %word
  %new = add i32 %old, 21
  store i32 %new, ptr addrspace(1) %word
  store atomic i32 0, ptr addrspace(1) %flag syncscope("SCOPE") release, align 4
  br label %done
done:
  ret void
}

; Each party raises its flag and looks at the other's. At least one must see it raised.
define amdgpu_kernel void @buffering(ptr addrspace(1) %seen, ptr addrspace(1) %flags, ptr addrspace(1) %out, i32 %unused) {
entry:
  %party = call i32 @party()
  %idle = icmp slt i32 %party, 0
  br i1 %idle, label %done, label %play
play:
  %other = xor i32 %party, 1
  %mine = getelementptr i32, ptr addrspace(1) %flags, i32 %party
  %theirs = getelementptr i32, ptr addrspace(1) %flags, i32 %other
  %result = getelementptr i32, ptr addrspace(1) %seen, i32 %party
  store atomic i32 1, ptr addrspace(1) %mine syncscope("SCOPE") seq_cst, align 4
  %raised = load atomic i32, ptr addrspace(1) %theirs syncscope("SCOPE") seq_cst, align 4
  store i32 %raised, ptr addrspace(1) %result
  br label %done
done:
  ret void
}

; One party writes a message to global memory and another to LDS, and the other reads them after a barrier.
@cell = internal addrspace(3) global i32 poison

define amdgpu_kernel void @barrier(ptr addrspace(1) %words, ptr addrspace(1) %flags, ptr addrspace(1) %out, i32 %writer) {
entry:
  %party = call i32 @party()
  %word = call ptr addrspace(1) @own(ptr addrspace(1) %words)
  %role = xor i32 %party, %writer
  %writes = icmp eq i32 %role, 0
  br i1 %writes, label %write, label %meet
write:
  store i32 40, ptr addrspace(1) %word
  store i32 2, ptr addrspace(3) @cell
  br label %meet
meet:
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %reads = icmp eq i32 %role, 1
  br i1 %reads, label %read, label %done
read:
  %far = load i32, ptr addrspace(1) %word
  %near = load i32, ptr addrspace(3) @cell
  %message = add i32 %far, %near
  store i32 %message, ptr addrspace(1) %out
  br label %done
done:
  ret void
}
