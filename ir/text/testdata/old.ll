; Text from before opaque pointers and debug records.
target triple = "amdgcn-amd-amdhsa"

%list = type { i32, %list addrspace(1)* }

@table = addrspace(1) global i8* bitcast (void (%list addrspace(1)*, i32 (i32)*)* @walk to i8*)

define void @walk(%list addrspace(1)* nocapture %l, i32 (i32)* %fn) !dbg !2 {
  %slot = alloca i32, align 4, addrspace(5)
  call void @llvm.lifetime.start.p5i32(i64 4, i32 addrspace(5)* %slot)
  %field = getelementptr %list, %list addrspace(1)* %l, i64 0, i32 0
  %bytes = bitcast i32 addrspace(1)* %field to i8 addrspace(1)*
  call void @llvm.memset.p1i8.i64(i8 addrspace(1)* %bytes, i8 0, i64 4, i32 4, i1 false)
  %x = call i32 %fn(i32 1)
  call void @llvm.dbg.value(metadata i32 %x, metadata !4, metadata !DIExpression()), !dbg !5
  %n = call i32 @llvm.ctlz.i32(i32 %x)
  ret void
}

declare void @llvm.lifetime.start.p5i32(i64, i32 addrspace(5)*)
declare void @llvm.memset.p1i8.i64(i8 addrspace(1)*, i8, i64, i32, i1)
declare void @llvm.dbg.value(metadata, metadata, metadata)
declare i32 @llvm.ctlz.i32(i32)

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!6}

!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "old.c", directory: "/")
!2 = distinct !DISubprogram(name: "walk", file: !1, type: !3, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!3 = !DISubroutineType(types: !{null})
!4 = !DILocalVariable(name: "x", scope: !2)
!5 = !DILocation(line: 1, scope: !2)
!6 = !{i32 2, !"Debug Info Version", i32 3}
