#ifndef PHYSD_SERVER_BASE_LIMITS_H_
#define PHYSD_SERVER_BASE_LIMITS_H_

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "physd/v1/scene.pb.h"
#include "server/base/memory_limit.h"

namespace physd::server {

// What one world or one request may hold. Each has a flag, --max-NAME, and
// docs/limits.md has the table.
struct Limits {
  // The most that the engine takes. What is stored already is loaded with
  // these.
  static constexpr Limits Widest(MemoryLimit* memory = nullptr) {
    return {INT32_MAX, INT32_MAX, INT32_MAX, INT32_MAX, 16'000'000, 100'000,
            INT32_MAX, INT32_MAX, 10,        INT32_MAX, INT32_MAX,  memory};
  }

  // As MemoryLimit::Reserve, with `field` as the error's path.
  absl::StatusOr<Reservation> Reserve(
      std::string_view field, size_t bytes,
      size_t world_bytes = MemoryLimit::kNewWork) const;

  int64_t bodies = 500'000;
  int64_t colliders = 1'000'000;
  int64_t joints = 1'000'000;
  int64_t contacts = 2'000'000;
  int64_t triangles = 8'000'000;
  int64_t hull_points = 100'000;
  int64_t commands = 100'000;
  int64_t queue_mib = 64;
  int64_t history_seconds = 10;
  int64_t decoded_mib = 2048;
  int64_t nesting = 256;
  // With none, memory is not limited.
  MemoryLimit* memory = nullptr;
};

// RESOURCE_EXHAUSTED, naming the flag --max-`flag`.
absl::Status PastLimit(absl::string_view problem, absl::string_view flag);
// Whether it is from PastLimit with this flag, wherever its field has been put.
bool IsPastLimit(const absl::Status& status, absl::string_view flag);

// `what` is as in "a batch". These errors have no field.
absl::Status CheckLimit(absl::string_view what, int64_t count, int64_t most,
                        absl::string_view flag);
absl::Status CheckMebibytes(absl::string_view what, size_t bytes, int64_t most,
                            absl::string_view flag);

// These take no longer for what is far past the limit.
absl::Status CheckCounts(const v1::Scene& scene, const Limits& limits);
absl::Status CheckSize(const v1::Shape& shape, const Limits& limits);
absl::Status CheckHistory(const v1::WorldSettings& settings,
                          const Limits& limits);

}  // namespace physd::server

#endif  // PHYSD_SERVER_BASE_LIMITS_H_
