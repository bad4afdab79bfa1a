; The load is in fetch, in scale, in the kernel; the multiplication is in a part of scale that another file holds.
target triple = "amdgcn-amd-amdhsa"

define internal float @fetch(ptr addrspace(1) %p) !dbg !12 {
  %x = load volatile float, ptr addrspace(1) %p, !dbg !DILocation(line: 3, column: 9, scope: !12)
  ret float %x, !dbg !DILocation(line: 3, column: 2, scope: !12)
}

define internal float @scale(ptr addrspace(1) %p) !dbg !11 {
  %x = call float @fetch(ptr addrspace(1) %p), !dbg !DILocation(line: 700, column: 5, scope: !11)
  %y = fmul float %x, 3.0, !dbg !DILocation(line: 1, column: 7, scope: !14)
  ret float %y, !dbg !DILocation(line: 702, column: 2, scope: !11)
}

define amdgpu_kernel void @first(ptr addrspace(1) %p, ptr addrspace(1) %q) !dbg !10 {
  %x = call float @scale(ptr addrspace(1) %p), !dbg !DILocation(line: 41, column: 4, scope: !10)
  %y = call float @scale(ptr addrspace(1) %q), !dbg !DILocation(line: 42, column: 4, scope: !10)
  store volatile float %x, ptr addrspace(1) %q, !dbg !DILocation(line: 43, column: 4, scope: !10)
  store volatile float %y, ptr addrspace(1) %p, !dbg !DILocation(line: 44, column: 4, scope: !10)
  ret void, !dbg !DILocation(line: 45, column: 1, scope: !10)
}

define amdgpu_kernel void @plain() {
  ret void
}

define amdgpu_kernel void @second() section "other" !dbg !13 {
  ret void, !dbg !DILocation(line: 51, column: 1, scope: !13)
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!4}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "main.hip", directory: "/src")
!2 = !DIFile(filename: "caf\C3\A9 \22util\22.h", directory: "/include")
!3 = !DIFile(filename: "body.inc", directory: "/src")
!4 = !{i32 2, !"Debug Info Version", i32 3}
!5 = !DISubroutineType(types: !{})
!10 = distinct !DISubprogram(name: "first", file: !1, line: 40, type: !5, spFlags: DISPFlagDefinition, unit: !0)
!11 = distinct !DISubprogram(name: "scale", file: !2, line: 699, type: !5, spFlags: DISPFlagDefinition, unit: !0)
!12 = distinct !DISubprogram(name: "fetch", linkageName: "_Z5fetchPf", file: !2, line: 2, type: !5, spFlags: DISPFlagDefinition, unit: !0)
!13 = distinct !DISubprogram(name: "second", file: !1, line: 50, type: !5, spFlags: DISPFlagDefinition, unit: !0)
!14 = !DILexicalBlockFile(scope: !11, file: !3, discriminator: 0)
