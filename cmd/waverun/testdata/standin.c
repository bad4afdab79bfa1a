// A stand-in for libamdhip64.so. Each call goes, with the types of HIP's own header, to the test's table.
#include <stddef.h>

void *standin[32];

#define CALL(n, name, parameters, arguments) \
  int name parameters { return ((int (*) parameters)standin[n]) arguments; }

CALL(0, hipGetDeviceProperties, (void *properties, int device), (properties, device))
CALL(1, hipModuleLoadData, (void **module, const void *image), (module, image))
CALL(2, hipModuleGetFunction, (void **function, void *module, const char *name), (function, module, name))
CALL(3, hipModuleGetGlobal, (void **address, size_t *size, void *module, const char *name), (address, size, module, name))
CALL(4, hipMalloc, (void **address, size_t size), (address, size))
CALL(5, hipMemcpyHtoD, (void *to, void *from, size_t size), (to, from, size))
CALL(6, hipMemcpyDtoH, (void *to, void *from, size_t size), (to, from, size))
CALL(7, hipModuleLaunchKernel,
     (void *f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned lds,
      void *stream, void **parameters, void **extra),
     (f, gx, gy, gz, bx, by, bz, lds, stream, parameters, extra))
CALL(8, hipEventRecord, (void *event, void *stream), (event, stream))
CALL(9, hipEventElapsedTime, (float *milliseconds, void *start, void *stop), (milliseconds, start, stop))

int hipInit(unsigned flags) { return flags; }
int hipGetDeviceCount(int *count) { return *count = 1, 0; }
int hipSetDevice(int device) { return device; }
int hipRuntimeGetVersion(int *version) { return *version = 60342134, 0; }
int hipEventSynchronize(void *event) { return !event; }
const char *hipGetErrorString(int status) { return status ? "refused by the stand-in" : "no error"; }

int hipEventCreate(void **event) {
  static size_t made;
  return *event = (void *)++made, 0;
}
