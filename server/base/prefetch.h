#ifndef PHYSD_SERVER_BASE_PREFETCH_H_
#define PHYSD_SERVER_BASE_PREFETCH_H_

#include <cstddef>

namespace physd::server {

// Asks for all of an object's cache lines at once, so that their waits overlap.
template <typename Object>
void PrefetchWhole(const Object& object) {
  for (size_t offset = 0; offset < sizeof(Object); offset += 64)
    __builtin_prefetch(reinterpret_cast<const char*>(&object) + offset);
  // GCC drops the calls to a function that only prefetches.
  asm volatile("");
}

}  // namespace physd::server

#endif  // PHYSD_SERVER_BASE_PREFETCH_H_
