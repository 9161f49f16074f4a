#include "server/sim/shape_cache.h"

#include <algorithm>
#include <utility>

#include "absl/hash/hash.h"

namespace physd::server {

std::shared_ptr<const ShapeSource> ShapeCache::Intern(
    const v1::Shape& message) {
  ForgetUnused();
  std::string encoded = message.SerializeAsString();
  auto& entry = sources_[absl::Hash<std::string>()(encoded)];
  std::shared_ptr<const ShapeSource> source = entry.lock();
  if (source == nullptr || !source->encoded->Equals(encoded)) {
    source = std::make_shared<ShapeSource>(
        ShapeSource{.encoded = store_->Intern(std::move(encoded))});
    entry = source;
  }
  return source;
}

absl::StatusOr<std::shared_ptr<const PreparedShape>> ShapeCache::Prepare(
    const std::shared_ptr<const ShapeSource>& source, const Vector3& scale,
    const Limits& limits) {
  const std::tuple key(source.get(), scale.x, scale.y, scale.z);
  if (const auto entry = prepared_.find(key); entry != prepared_.end()) {
    if (auto prepared = entry->second.lock()) return prepared;
  }
  auto shape = store_->Build(source->encoded, {scale, planar_}, limits);
  if (!shape.ok()) return shape.status();
  auto prepared = std::make_shared<const PreparedShape>(
      PreparedShape{source, scale, **shape, *shape});
  ForgetUnused();
  prepared_[key] = prepared;
  largest_source_bytes_ =
      std::max(largest_source_bytes_, source->encoded->size());
  return prepared;
}

// Runs each time the tables have doubled, so its cost per entry is constant.
void ShapeCache::ForgetUnused() {
  if (sources_.size() + prepared_.size() < next_cleaning_) return;
  const auto unused = [](const auto& entry) { return entry.second.expired(); };
  absl::erase_if(sources_, unused);
  absl::erase_if(prepared_, unused);
  next_cleaning_ = 2 * (sources_.size() + prepared_.size()) + 16;
}

}  // namespace physd::server
