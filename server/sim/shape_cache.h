#ifndef PHYSD_SERVER_SIM_SHAPE_CACHE_H_
#define PHYSD_SERVER_SIM_SHAPE_CACHE_H_

#include <cstddef>
#include <memory>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "physd/shape.h"
#include "physd/v1/shape.pb.h"
#include "server/base/weak_map.h"
#include "server/sim/shape_store.h"

namespace physd::server {

inline constexpr Vector3 kUnscaled = {1, 1, 1};

// Geometry as the user gave it, which the engine does not keep.
struct ShapeSource {
  // Empty for a collider's own shape.
  std::string name;
  // A serialised v1::Shape, which is a fraction of the message's size.
  ShapeStore::Encoded encoded;
  BuildCost cost;
};

struct PreparedShape {
  std::shared_ptr<const ShapeSource> source;
  Vector3 scale;
  Shape shape;
  // Keeps it in the store.
  ShapeStore::Built stored;
};

// Lets colliders with equal geometry and scale share one prepared shape, and
// spares them the store's lock. It keeps nothing alive.
class ShapeCache {
 public:
  ShapeCache(std::shared_ptr<ShapeStore> store, bool planar)
      : store_(std::move(store)), planar_(planar) {}

  const std::shared_ptr<ShapeStore>& store() const { return store_; }

  std::shared_ptr<const ShapeSource> Intern(const v1::Shape& message);

  // An error's path is within the Shape message, or starts with "scale".
  absl::StatusOr<std::shared_ptr<const PreparedShape>> Prepare(
      const std::shared_ptr<const ShapeSource>& source, const Vector3& scale,
      const Limits& limits);

  // For a height field that is `before` with an edit. It is the collider's own,
  // even if that had a name.
  std::shared_ptr<const PreparedShape> Adopt(const PreparedShape& before,
                                             const Shape& edited);

  // Of any source that has been prepared.
  size_t largest_source_bytes() const { return largest_source_bytes_; }

 private:
  std::shared_ptr<ShapeStore> store_;
  bool planar_;
  // By the hash of their bytes.
  WeakMap<size_t, const ShapeSource> sources_;
  WeakMap<std::pair<const ShapeSource*, ScaleKey>, const PreparedShape>
      prepared_;
  size_t largest_source_bytes_ = 0;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_SHAPE_CACHE_H_
