; One of everything that the reader takes.
source_filename = "a \22b\22.cl"
target triple = "amdgcn-amd-amdhsa"

module asm ".set answer, 42"

%outer = type { i8, %"in ner", [2 x %packed] }
%"in ner" = type { double, <3 x float> }
%packed = type <{ i8, i32 }>
%handle = type opaque
%0 = type { i1 }

$group = comdat any
$inline = comdat any

@0 = private unnamed_addr addrspace(4) constant [6 x i8] c"a\\\22\0A\FF\00", align 1
@words = protected addrspace(1) externally_initialized global [3 x i32] [i32 1, i32 -2, i32 3], section ".x", comdat($group), align 16, !note !0
@mixed = addrspace(1) global [3 x i16] [i16 1, i16 undef, i16 3]
@floats = addrspace(1) global { half, bfloat, [3 x float], double, fp128 } { half 1.5, bfloat 0xR7FC1, [3 x float] [float -0.0, float 0x7FF4000000000000, float 0x36A0000000000000], double 0.1, fp128 0xL00000000000000013FFF000000000000 }
@wide = addrspace(1) global { i128, i65, i64, i7 } { i128 -170141183460469231731687303715884105728, i65 18446744073709551615, i64 18446744073709551615, i7 u0x7F }
@links = addrspace(1) global { ptr, ptr addrspace(1), i64 } { ptr @callee, ptr addrspace(1) getelementptr inbounds nuw (i8, ptr addrspace(1) @"later\0Aon", i64 4), i64 add (i64 ptrtoint (ptr addrspace(1) @words to i64), i64 8) }
@"later\0Aon" = weak_odr hidden addrspace(1) global %packed <{ i8 1, i32 2 }> #1
@lds = internal addrspace(3) global [64 x %outer] poison
@flag = addrspace(3) global %0 undef
@dynamic = external dso_local addrspace(3) global [0 x i32]
@unknown = extern_weak addrspace(1) global %handle
@tls = thread_local(initialexec) addrspace(1) global {} {}
@barrier = addrspace(3) global target("amdgcn.named.barrier", 0) poison

@same = alias i32 (i32, ...), ptr @callee
@inside = internal alias i32, getelementptr (i8, ptr addrspace(1) @words, i64 4)

declare !note !0 fastcc zeroext i8 @external(ptr addrspace(5) byval(%outer) align 16, i16 signext inreg) "key"="value" nounwind

define i32 @callee(i32 range(i32 -1, 5) %n, ...) alignstack(16) section ".text.x" align 256 {
  ret i32 %n
}

define linkonce_odr amdgpu_ps <{ float, i32 }> @inline(float, i32 inreg) unnamed_addr #0 comdat {
  insertvalue <{ float, i32 }> poison, float %0, 0
  %9 = insertvalue <{ float, i32 }> %3, i32 %1, 1
  ret <{ float, i32 }> %9
}

define amdgpu_kernel void @"kernel é"(ptr addrspace(1) noalias %p, ptr addrspace(4) byref(%outer) %by, <4 x float> %v, i32 %n, ptr %fn) #0 !note !1 {
entry:
  %slot = alloca %outer, addrspace(5)
  %many = alloca i8, i32 %n, align 8, addrspace(5)
  %a = add nuw nsw i32 %n, -1 /* a comment with a } */
  %b = lshr exact i32 %a, 1 ; another }
  %c = or disjoint i32 %a, %b
  %t = trunc nuw i32 %c to i8
  %u = uitofp nneg i8 %t to half
  %w = fpext nnan half %u to float
  %cmp = icmp samesign ult i32 %a, 7
  %neg = fneg fast <4 x float> %v
  %sum = fadd reassoc nsz arcp <4 x float> %neg, splat (float 2.0)
  %order = fcmp ninf uno <4 x float> %sum, zeroinitializer
  %pick = select afn <4 x i1> %order, <4 x float> %v, <4 x float> <float 1.0, float poison, float undef, float 4.0>
  %mix = shufflevector <4 x float> %pick, <4 x float> poison, <3 x i32> <i32 3, i32 poison, i32 0>
  %lane = extractelement <3 x float> %mix, i32 %n
  %put = insertelement <3 x float> %mix, float %w, i64 1
  %cold = freeze <3 x float> %put
  %ptrs = getelementptr nusw %outer, ptr addrspace(1) %p, <2 x i64> <i64 0, i64 1>, i32 1, i32 0
  %whole = load volatile %outer, ptr addrspace(4) %by, !note !{!"inline"}
  %part = extractvalue %outer %whole, 2, 1, 0, !note !0
  %seen = load atomic volatile i32, ptr addrspace(1) %p syncscope("agent-one-as") acquire, align 4
  store atomic float %lane, ptr addrspace(1) %p release, align 4
  store ptr addrspacecast (ptr addrspace(3) @lds to ptr), ptr addrspace(1) %p
  store { ptr addrspace(4), [2 x i8] } { ptr addrspace(4) @0, [2 x i8] c"}\01" }, ptr addrspace(1) %p
  %old = atomicrmw volatile fmax ptr addrspace(1) %p, <2 x half> splat (half 1.0) syncscope("workgroup") monotonic
  %pair = cmpxchg weak volatile ptr addrspace(1) %p, i64 0, i64 1 acq_rel acquire
  fence syncscope("singlethread") seq_cst
  %r = notail call fastcc zeroext i8 @external(ptr addrspace(5) byval(%outer) align 16 %slot, i16 signext inreg 3) #1
  %s = call i32 (i32, ...) @callee(i32 1, double 2.0)
  call void %fn()
  %asm = call i32 asm sideeffect "v_mov_b32 $0, $1 ; }", "=v,s"(i32 %n)
  %over = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %a, i32 %b)
  %frexp = call nnan float @llvm.ldexp.f32.i32(float %w, i32 %b), !fpmath !{float 2.5}
  %max = call float @llvm.vector.reduce.fmax.v4f32(<4 x float> %v)
  %mode = call i32 @llvm.read_register.i32(metadata !3)
  %half = call half @llvm.fptrunc.round.f16.f32(float %w, metadata !"round.upward")
  %other = call i32 @llvm.amdgcn.s.quadmask.i32(i32 %n)
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) align 16 %slot, ptr addrspace(4) %by, i64 48, i1 false)
  switch i32 %n, label %"the end" [
    i32 0, label %loop
    i32 -1, label %loop
  ]

loop:
  %i = phi i128 [ 18446744073709551616, %entry ], [ 18446744073709551616, %entry ], [ %next, %loop ], !note !0
  %next = add i128 %i, 1
  br i1 %cmp, label %loop, label %"the end", !llvm.loop !2

dead:
  %self = add i32 %self, 1
  unreachable

"the end":
  ret void
}

attributes #0 = { convergent memory(read, argmem: readwrite) uwtable(sync) "amdgpu-flat-work-group-size"="1,64" }
attributes #1 = { "flag" }

!named\20list = !{!0, !1}

!0 = !{}
!1 = !{null, !"text", i1 true, ptr @callee, !0, !{!1}}
!2 = distinct !{!2}
!3 = !{!"m0"}
