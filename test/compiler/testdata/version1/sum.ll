@table = addrspace(4) constant [2 x float] [float 1.0, float 2.0]
define amdgpu_kernel void @sum(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %total = phi float [ 0.0, %entry ], [ %more, %loop ]
  %odd = and i32 %i, 1
  %from = getelementptr float, ptr addrspace(4) @table, i32 %odd
  %x = load float, ptr addrspace(4) %from
  %more = fadd float %total, %x
  %next = add i32 %i, %n
  %again = icmp ule i32 %next, %id
  br i1 %again, label %loop, label %done
done:
  %to = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %more, ptr addrspace(1) %to
  ret void
}
