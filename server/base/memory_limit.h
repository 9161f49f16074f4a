#ifndef PHYSD_SERVER_BASE_MEMORY_LIMIT_H_
#define PHYSD_SERVER_BASE_MEMORY_LIMIT_H_

#include <cstddef>
#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"

namespace physd::server {

// Memory that is set aside for some work, until the last copy is dropped. Keep
// it while the work allocates; what stays allocated is then counted by itself.
using Reservation = std::shared_ptr<void>;

// What work asks before it allocates much. Thread-safe.
class MemoryLimit {
 public:
  // As `world_bytes`, for work that has no claim on the last of the memory.
  static constexpr size_t kNewWork = SIZE_MAX;

  virtual ~MemoryLimit() = default;

  // `world_bytes` is what the world that asks already takes, since a small one
  // may go on where a large one is refused. The error is RESOURCE_EXHAUSTED,
  // and has no path.
  virtual absl::StatusOr<Reservation> Reserve(size_t bytes,
                                              size_t world_bytes) = 0;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_BASE_MEMORY_LIMIT_H_
