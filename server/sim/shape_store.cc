#include "server/sim/shape_store.h"

#include <utility>

#include "google/protobuf/arena.h"
#include "physd/v1/shape.pb.h"
#include "server/codec/shape.h"

namespace physd::server {

namespace {

std::string KindOf(const v1::Shape& shape) {
  const auto* field =
      v1::Shape::descriptor()->FindFieldByNumber(shape.kind_case());
  return field == nullptr ? "kind" : std::string(field->name());
}

absl::StatusOr<Shape> BuildShape(const StoredBytes& encoded,
                                 const ShapeOptions& options,
                                 const Limits& limits) {
  google::protobuf::Arena arena;
  auto& message = *google::protobuf::Arena::CreateMessage<v1::Shape>(&arena);
  encoded.ParseInto(message);
  const absl::StatusOr<Reservation> memory =
      limits.Reserve(KindOf(message), BuildCost(message).Bytes(options.scale));
  if (!memory.ok()) return memory.status();
  absl::StatusOr<Shape> shape = ReadShape(message, options);
  if (shape.ok()) encoded.LeaveHeightsTo(*shape);
  return shape;
}

bool IsFinal(const ShapeStore::Built& built) {
  return built != nullptr && !absl::IsResourceExhausted(built->status());
}

size_t ElementBytes(const v1::Shape& shape) {
  const v1::TriangleMesh& mesh = shape.triangle_mesh();
  const v1::ConvexHull& hull = shape.convex_hull();
  return size_t{50} * mesh.indices_size() + size_t{140} * mesh.vertices_size() +
         size_t{45} * mesh.packed_vertices_size() +
         size_t{24} * shape.height_field().heights_size() +
         size_t{320} * shape.polyline().points_size() +
         size_t{1200} * hull.points_size() +
         size_t{400} * hull.packed_points_size();
}

}  // namespace

BuildCost::BuildCost(const v1::Shape& shape)
    : element_bytes_(ElementBytes(shape)), is_box_(shape.has_box()) {}

size_t BuildCost::Bytes(const Vector3& scale) const {
  const bool uneven = scale.x != scale.y || scale.x != scale.z;
  return element_bytes_ + (uneven && !is_box_ ? size_t{32} << 10 : 0);
}

// For every kind of shape, the time roughly follows the memory that is filled.
double BuildCost::Seconds(const Vector3& scale) const {
  constexpr double kSecondsPerShape = 2e-6;
  constexpr double kSecondsPerByte = 8e-9;
  return kSecondsPerShape + kSecondsPerByte * static_cast<double>(Bytes(scale));
}

ShapeStore::Encoded ShapeStore::Intern(std::string bytes) {
  const size_t hash = absl::Hash<std::string>()(bytes);
  std::unique_lock lock(mutex_);
  Encoded known = encoded_.Find(hash);
  if (known != nullptr) {
    lock.unlock();
    if (known->Equals(bytes)) return known;
    lock.lock();
  }
  auto added = std::make_shared<const StoredBytes>(std::move(bytes));
  encoded_.Set(hash, added);
  return added;
}

ShapeStore::Built ShapeStore::FindAny(const Encoded& encoded,
                                      const ShapeOptions& options) const {
  const std::lock_guard lock(mutex_);
  return built_.Find({encoded.get(), options.planar, KeyOf(options.scale)});
}

ShapeStore::Built ShapeStore::Find(const Encoded& encoded,
                                   const ShapeOptions& options) const {
  Built known = FindAny(encoded, options);
  return IsFinal(known) ? known : nullptr;
}

ShapeStore::Built ShapeStore::Build(const Encoded& encoded,
                                    const ShapeOptions& options,
                                    const Limits& limits) {
  Built known = FindAny(encoded, options);
  return known != nullptr ? known : BuildAgain(encoded, options, limits);
}

// Two worlds may build a shape at the same time, and then both keep the first.
ShapeStore::Built ShapeStore::BuildAgain(const Encoded& encoded,
                                         const ShapeOptions& options,
                                         const Limits& limits) {
  if (Built known = Find(encoded, options)) return known;
  ++build_count_;
  // It holds the bytes, so that no others can get their address.
  const auto both =
      std::make_shared<const std::pair<absl::StatusOr<Shape>, Encoded>>(
          BuildShape(*encoded, options, limits), encoded);
  const Key key(encoded.get(), options.planar, KeyOf(options.scale));
  const std::lock_guard lock(mutex_);
  if (Built first = built_.Find(key); IsFinal(first)) return first;
  Built built(both, &both->first);
  built_.Set(key, built);
  return built;
}

size_t ShapeStore::size() const {
  const std::lock_guard lock(mutex_);
  return built_.size();
}

}  // namespace physd::server
