// The test that universalmutator runs on each build: qops's own cases, with their expected outputs
// worked out beforehand, smallest first, up to the first failure.
#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// Each case is a Case, then its inputs, then its expected output, each padded to 8 bytes.
struct Case {
  char entry[16];
  long input_count, input_bytes[3], output_bytes, scalars[5];
};

int main() {
  void *kernel = dlopen("./qops.so", RTLD_NOW);
  int file = open("cases.bin", O_RDONLY);
  long size = lseek(file, 0, SEEK_END);
  char *at = (char *)mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0), *end = at + size;
  static char output[1 << 20];
  alarm(1);
  while (at < end) {
    const Case &next = *(Case *)at;
    at += sizeof next;
    long args[9] = {}, count = 0;
    for (; count < next.input_count; at += (next.input_bytes[count++] + 7) & ~7L) args[count] = (long)at;
    args[count++] = (long)memset(output, 0xa5, next.output_bytes);
    memcpy(args + count, next.scalars, sizeof next.scalars);
    ((void (*)(...))dlsym(kernel, next.entry))(args[0], args[1], args[2], args[3], args[4], args[5], args[6],
                                                args[7], args[8]);
    if (memcmp(output, at, next.output_bytes)) return 1;
    at += (next.output_bytes + 7) & ~7L;
  }
}
