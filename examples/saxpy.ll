; y[i] = a * x[i] + y[i] for each i below n, in work-groups of 64.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @saxpy(i32 %n, float %a, ptr addrspace(1) noalias readonly %x, ptr addrspace(1) noalias %y) {
entry:
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %first = shl i32 %group, 6
  %i = add i32 %first, %item
  %inside = icmp ult i32 %i, %n
  br i1 %inside, label %body, label %done

body:
  %index = zext i32 %i to i64
  %px = getelementptr inbounds float, ptr addrspace(1) %x, i64 %index
  %py = getelementptr inbounds float, ptr addrspace(1) %y, i64 %index
  %xi = load float, ptr addrspace(1) %px
  %yi = load float, ptr addrspace(1) %py
  %sum = call float @llvm.fma.f32(float %a, float %xi, float %yi)
  store float %sum, ptr addrspace(1) %py
  br label %done

done:
  ret void
}
