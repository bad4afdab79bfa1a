; all.bc is this file through llvm-as-22.
source_filename = "all"
target datalayout = "e-m:e-p:64:64-p1:64:64-p3:32:32-p4:64:64-p5:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

module asm "; hello"

%pair = type { i32, [2 x half] }

$group = comdat any

@bytes = private unnamed_addr addrspace(4) constant [3 x i8] c"ab\00", align 4
@numbers = protected addrspace(1) global [2 x i32] [i32 -1, i32 7], section "mine"
@wide = linkonce_odr addrspace(1) global i128 -18446744073709551617, comdat($group)
@mixed = addrspace(1) externally_initialized global { ptr, %pair, <2 x float> } { ptr addrspacecast (ptr addrspace(1) getelementptr inbounds (i8, ptr addrspace(1) @numbers, i64 4) to ptr), %pair zeroinitializer, <2 x float> <float 1.0, float -0.0> }
@lds = external addrspace(3) global [0 x i64], !note !1

@other = alias i32 (i32, ...), ptr @loop

define range(i32 -3, 9) i32 @loop(i32 noundef %n, ...) #0 {
entry:
  br label %head
late:
  switch i32 %next, label %head [ i32 9, label %out  i32 -1, label %dead ]
head:
  %i = phi i32 [ 0, %entry ], [ %next, %late ]
  %next = add nuw nsw i32 %i, %n
  %done = icmp samesign ult i32 %next, 100
  br i1 %done, label %late, label %out, !llvm.loop !0
dead:
  unreachable
out:
  ret i32 %i
}

define amdgpu_kernel void @kernel(ptr addrspace(1) noalias captures(none) initializes((0, 4)) %p, ptr addrspace(4) byref(%pair) align 8 %q, <2 x float> nofpclass(nan inf) %v) !note !1 {
  %slot = alloca %pair, align 16, addrspace(5)
  %field = getelementptr inbounds nuw %pair, ptr addrspace(5) %slot, i32 0, i32 1, i32 1
  %h = load volatile half, ptr addrspace(5) %field, align 2, !note !1
  %x = fpext nnan half %h to float
  %y = fneg fast float %x
  %w = insertelement <2 x float> %v, float %y, i32 1
  %s = shufflevector <2 x float> %w, <2 x float> splat (float 2.0), <3 x i32> <i32 3, i32 poison, i32 0>
  %e = extractelement <3 x float> %s, i64 0
  %c = fcmp ninf olt float %e, %x
  %m = select nsz i1 %c, float %e, float 0x7FF8000000000000
  %r = tail call contract float @llvm.fma.f32(float %m, float %m, float %x)
  %t = call half @llvm.fptrunc.round.f16.f32(float %r, metadata !"round.upward")
  store atomic float %r, ptr addrspace(1) %p syncscope("agent") release, align 4
  %old = atomicrmw volatile umax ptr addrspace(1) %p, i32 3 syncscope("workgroup-one-as") monotonic, align 4
  %both = cmpxchg weak ptr addrspace(1) %p, i32 %old, i32 4 acq_rel acquire, align 8
  %seen = extractvalue { i32, i1 } %both, 0
  %frozen = freeze i32 %seen
  %narrow = trunc nuw i32 %frozen to i8
  %agg = insertvalue %pair poison, half %t, 1, 0
  fence syncscope("wavefront") seq_cst
  %k = call i32 (i32, ...) @loop(i32 noundef %frozen, i8 %narrow) #0
  %a = call i32 asm sideeffect "v_mov_b32 $0, $1", "=v,v"(i32 %k)
  ret void
}

attributes #0 = { nounwind memory(read, argmem: readwrite) "key"="value" "flag" }

!named = !{!1}
!0 = distinct !{!0, !1}
!1 = !{!"text", i64 5, null}
