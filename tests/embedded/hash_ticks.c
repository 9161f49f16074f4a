// Prints the hash of each tick of a scene file, until its world has come to
// rest. It uses only the C interface, so that every platform's library can be
// compared by its output.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "physd/embedded.h"

// A script may wake a world that has slept for fewer ticks.
enum { kTicksAtRest = 200, kLongestFile = 1 << 24 };

static int PrintHashes(physd_engine* engine, long ticks) {
  uint64_t last = 0;
  for (long at_rest = 0; ticks > 0 && at_rest < kTicksAtRest; --ticks) {
    uint64_t hash = 0;
    if (physd_step(engine, "w", 1) || physd_hash(engine, "w", &hash)) return 1;
    printf("%016" PRIx64 "\n", hash);
    at_rest = hash == last ? at_rest + 1 : 0;
    last = hash;
  }
  return 0;
}

int main(int argc, char** argv) {
  static char content[kLongestFile];
  FILE* file = argc == 3 ? fopen(argv[1], "rb") : NULL;
  if (file == NULL) {
    fputs("usage: hash_ticks SCENE_FILE TICKS\n", stderr);
    return 2;
  }
  const size_t size = fread(content, 1, sizeof(content), file);
  fclose(file);
  physd_engine* engine = physd_open();
  const int failed = physd_import(engine, "w", argv[1], content, size) ||
                     PrintHashes(engine, strtol(argv[2], NULL, 10));
  if (failed) fprintf(stderr, "%s: %s\n", argv[1], physd_error(engine));
  physd_close(engine);
  return failed;
}
