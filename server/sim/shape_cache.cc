#include "server/sim/shape_cache.h"

#include <algorithm>
#include <utility>

#include "absl/hash/hash.h"

namespace physd::server {

std::shared_ptr<const ShapeSource> ShapeCache::Intern(
    const v1::Shape& message) {
  std::string encoded = message.SerializeAsString();
  const size_t hash = absl::Hash<std::string>()(encoded);
  std::shared_ptr<const ShapeSource> source = sources_.Find(hash);
  if (source != nullptr && source->encoded->Equals(encoded)) return source;
  source = std::make_shared<const ShapeSource>(
      ShapeSource{"", store_->Intern(std::move(encoded)), BuildCost(message)});
  sources_.Set(hash, source);
  return source;
}

absl::StatusOr<std::shared_ptr<const PreparedShape>> ShapeCache::Prepare(
    const std::shared_ptr<const ShapeSource>& source, const Vector3& scale,
    const Limits& limits) {
  const std::pair key(source.get(), KeyOf(scale));
  if (auto prepared = prepared_.Find(key)) return prepared;
  const ShapeStore::Built built =
      store_->Build(source->encoded, {scale, planar_}, limits);
  if (!built->ok()) return built->status();
  auto prepared = std::make_shared<const PreparedShape>(
      PreparedShape{source, scale, **built, built});
  prepared_.Set(key, prepared);
  largest_source_bytes_ =
      std::max(largest_source_bytes_, source->encoded->size());
  return prepared;
}

std::shared_ptr<const PreparedShape> ShapeCache::Adopt(
    const PreparedShape& before, const Shape& edited) {
  const auto source = std::make_shared<const ShapeSource>(ShapeSource{
      "", std::make_shared<const StoredBytes>(edited), before.source->cost});
  auto prepared = std::make_shared<const PreparedShape>(
      PreparedShape{source, before.scale, edited});
  prepared_.Set({source.get(), KeyOf(before.scale)}, prepared);
  return prepared;
}

}  // namespace physd::server
