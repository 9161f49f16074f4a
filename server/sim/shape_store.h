#ifndef PHYSD_SERVER_SIM_SHAPE_STORE_H_
#define PHYSD_SERVER_SIM_SHAPE_STORE_H_

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <tuple>

#include "absl/status/statusor.h"
#include "physd/shape.h"
#include "physd/v1/shape.pb.h"
#include "server/base/limits.h"
#include "server/base/weak_map.h"
#include "server/sim/stored_bytes.h"

namespace physd::server {

// A scale's bits, which unlike its numbers equal themselves even if one is NaN.
using ScaleKey = std::array<uint64_t, 3>;
inline ScaleKey KeyOf(const Vector3& scale) {
  return std::bit_cast<ScaleKey>(scale);
}

// Rough estimates of what it takes to build a shape at some scale.
class BuildCost {
 public:
  explicit BuildCost(const v1::Shape& shape);

  // The peak, measured as footprint.h says. A simple shape is counted with its
  // collider, unless a hull may have to stand in for it.
  size_t Bytes(const Vector3& scale) const;
  double Seconds(const Vector3& scale) const;

 private:
  size_t element_bytes_;
  bool is_box_;
};

// Gives all worlds one copy of equal geometry. It keeps nothing alive.
// Thread-safe, and no lock is held for work that grows with a shape.
class ShapeStore {
 public:
  // A serialised v1::Shape.
  using Encoded = std::shared_ptr<const StoredBytes>;
  // A shape, or why there is none. While it is held, Build returns it again. An
  // error's path is within the Shape message, or within "scale".
  using Built = std::shared_ptr<const absl::StatusOr<Shape>>;

  Encoded Intern(std::string bytes);
  Built Build(const Encoded& encoded, const ShapeOptions& options,
              const Limits& limits);
  // As Build, but a shape that was refused for lack of memory is tried again.
  Built BuildAgain(const Encoded& encoded, const ShapeOptions& options,
                   const Limits& limits);
  // Null if BuildAgain would have work to do.
  Built Find(const Encoded& encoded, const ShapeOptions& options) const;

  // The built shapes that are in use.
  size_t size() const;
  // How often a shape has been built or refused.
  uint64_t build_count() const { return build_count_; }

 private:
  using Key = std::tuple<const StoredBytes*, bool, ScaleKey>;

  Built FindAny(const Encoded& encoded, const ShapeOptions& options) const;

  mutable std::mutex mutex_;
  // By the hash of their bytes.
  WeakMap<size_t, const StoredBytes> encoded_;
  WeakMap<Key, const absl::StatusOr<Shape>> built_;
  std::atomic<uint64_t> build_count_ = 0;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_SHAPE_STORE_H_
