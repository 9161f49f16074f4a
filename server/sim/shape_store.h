#ifndef PHYSD_SERVER_SIM_SHAPE_STORE_H_
#define PHYSD_SERVER_SIM_SHAPE_STORE_H_

#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "physd/shape.h"
#include "server/base/limits.h"
#include "server/sim/stored_bytes.h"

namespace physd::server {

// Gives all worlds one copy of equal geometry. It keeps nothing alive.
// Thread-safe.
class ShapeStore {
 public:
  // A serialised v1::Shape.
  using Encoded = std::shared_ptr<const StoredBytes>;

  Encoded Intern(std::string bytes);
  // An error's path is within the Shape message, or starts with "scale".
  absl::StatusOr<std::shared_ptr<const Shape>> Build(
      const Encoded& encoded, const ShapeOptions& options,
      const Limits& limits);

  // The built shapes that are in use.
  size_t size() const;

 private:
  // Needs the mutex.
  void ForgetUnused();

  mutable std::mutex mutex_;
  // By the hash of their bytes.
  absl::flat_hash_map<size_t, std::weak_ptr<const StoredBytes>> encoded_;
  absl::flat_hash_map<
      std::tuple<const StoredBytes*, bool, double, double, double>,
      std::weak_ptr<const Shape>>
      built_;
  size_t next_cleaning_ = 0;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_SHAPE_STORE_H_
