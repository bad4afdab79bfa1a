// Package bench holds the benchmarks of the whole compiler: beside LLVM, and as inputs grow.
package bench
