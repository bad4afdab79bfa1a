// A stand-in for HIP's runtime. It runs the registered fat binary's code for $CHIP in the simulator, in the current folder.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct { unsigned x, y, z; } dim3;
static dim3 block;
static const char *kernel;
static size_t allocated;

static void save(const char *name, const void *data, size_t size) {
  FILE *file = fopen(name, "wb");
  fwrite(data, 1, size, file);
  fclose(file);
}

void **__hipRegisterFatBinary(const char **wrapper) {
  const char *bundle = wrapper[1], *at = bundle + strlen("__CLANG_OFFLOAD_BUNDLE__") + 8;
  uint64_t count, entry[3]; // offset, size, and the length of the name that follows
  for (memcpy(&count, at - 8, 8); count--; at += sizeof entry + entry[2]) {
    memcpy(entry, at, sizeof entry);
    size_t n = strlen(getenv("CHIP"));
    if (!memcmp(at + sizeof entry + entry[2] - n, getenv("CHIP"), n))
      save("code", bundle + entry[0], entry[1]);
  }
  return (void **)wrapper;
}

void __hipUnregisterFatBinary(void) {}
void __hipRegisterVar(void) {}
void __hipRegisterFunction(void *handle, void *stub, const char *name) { kernel = name; }
int __hipPushCallConfiguration(dim3 grid, dim3 size) { return block = size, 0; }
int __hipPopCallConfiguration(void) { return 0; }
int hipMalloc(void **data, size_t size) { return !(*data = malloc(allocated = size)); }
int hipMemcpy(void *to, const void *from, size_t size) { return !memcpy(to, from, size); }

int hipLaunchKernel(void *stub, dim3 grid, dim3 size, void ***args) {
  char launch[256];
  save("data", *args[0], allocated);
  save("launch", launch, sprintf(launch, "{\"kernel\": \"%s\", \"grid\": [%u], \"block\": [%u], "
       "\"args\": [{\"type\": \"f32\", \"file\": \"data\", \"output\": \"data\"}]}", kernel, block.x, block.x));
  return system("\"$WAVESIM\" code launch >&2") || !fread(*args[0], allocated, 1, fopen("data", "rb"));
}
