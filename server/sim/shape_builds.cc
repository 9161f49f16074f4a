#include "server/sim/shape_builds.h"

#include "server/sim/commands/colliders.h"

namespace physd::server {

// Follows a request's shapes as its commands will read them.
class ShapeBuilds::Lister {
 public:
  explicit Lister(const Model& model, const QueuedShapes* queued = nullptr,
                  uint64_t tick = 0)
      : model_(model), queued_(queued), tick_(tick) {}

  ShapeBuilds List(const Commands& commands) && {
    if (commands.size() > model_.limits().commands) return {};
    for (const v1::Command& command : commands) Add(command);
    return std::move(builds_);
  }

  ShapeBuilds List(const v1::QueryWorldRequest& request) && {
    for (const v1::Query& query : request.queries()) {
      if (query.has_shape_cast())
        Need(GeometryOf(query.shape_cast()), kUnscaled);
      if (query.has_overlap()) Need(GeometryOf(query.overlap()), kUnscaled);
    }
    return std::move(builds_);
  }

 private:
  // Absent where the request will be refused, or the command skipped.
  using Found = std::optional<ShapeUse>;

  static ShapeUse UseOf(const ShapeSource& source, const Vector3& scale) {
    return {nullptr, source.encoded, source.cost, scale};
  }

  void Add(const v1::Command& command) {
    if (command.has_add_body()) {
      for (const v1::Collider& collider : command.add_body().colliders())
        Add(collider);
    } else if (command.has_add_collider()) {
      Add(command.add_collider());
    } else if (command.has_update_collider()) {
      Update(command.update_collider(), command.restore_defaults());
    } else if (command.has_add_shape()) {
      if (auto use = Need(Inline(command.add_shape().shape()), kUnscaled))
        builds_.names_[command.add_shape().name()] = std::move(use);
    }
  }

  void Add(const v1::Collider& message) {
    Define(
        message, GeometryOf(message),
        ReadScale(message, FieldMask::default_instance()).value_or(kUnscaled));
  }

  void Update(const v1::Collider& message, const FieldMask& mask) {
    const std::optional<Vector3> scale = ReadScale(message, mask);
    if (!scale && !GivesGeometry(message)) return;
    const Found before = OfCollider(ColliderId{message.id()});
    Define(message, GivesGeometry(message) ? GeometryOf(message) : before,
           scale.value_or(before ? before->scale : kUnscaled));
  }

  void Define(const v1::Collider& message, const Found& geometry,
              const Vector3& scale) {
    auto use = Need(geometry, scale);
    if (use != nullptr && message.id() != 0)
      builds_.colliders_[ColliderId{message.id()}] = std::move(use);
  }

  template <typename Message>
  Found GeometryOf(const Message& message) const {
    return message.has_shape() ? Inline(message.shape())
                               : Named(message.shape_name());
  }

  Found Inline(const v1::Shape& shape) const {
    if (!CheckSize(shape, model_.limits()).ok()) return std::nullopt;
    return ShapeUse{&shape, nullptr, BuildCost(shape)};
  }

  Found Named(const std::string& name) const {
    if (Found defined = Defined(name, builds_.names_, &QueuedShapes::names))
      return defined;
    const auto entry = model_.shapes().find(name);
    if (entry == model_.shapes().end()) return std::nullopt;
    return UseOf(*entry->second.source, kUnscaled);
  }

  Found OfCollider(ColliderId id) const {
    if (Found defined =
            Defined(id, builds_.colliders_, &QueuedShapes::colliders))
      return defined;
    const auto entry = model_.collider_shapes().find(id);
    if (entry == model_.collider_shapes().end()) return std::nullopt;
    return UseOf(*entry->second->source, entry->second->scale);
  }

  // By an earlier command of this batch, or by a batch that is queued before
  // it.
  template <typename Key, typename InBatch, typename InQueue>
  Found Defined(const Key& key, const InBatch& in_batch,
                InQueue in_queue) const {
    if (const auto entry = in_batch.find(key); entry != in_batch.end())
      return *entry->second;
    const auto queued =
        queued_ == nullptr ? nullptr : (queued_->*in_queue).Find(key);
    if (queued == nullptr || queued->tick > tick_) return std::nullopt;
    return *queued->use;
  }

  // One that is built already is listed too, so that it stays so.
  std::shared_ptr<ShapeUse> Need(const Found& geometry, const Vector3& scale) {
    if (!geometry) return nullptr;
    const void* identity =
        geometry->encoded != nullptr
            ? static_cast<const void*>(geometry->encoded.get())
            : geometry->message;
    std::shared_ptr<ShapeUse>& use = listed_[{identity, KeyOf(scale)}];
    if (use != nullptr) return use;
    if (builds_.store_ == nullptr) TakeContext();
    use = std::make_shared<ShapeUse>(
        ShapeUse{geometry->message, geometry->encoded, geometry->cost, scale});
    if (use->encoded != nullptr)
      use->built = builds_.store_->Find(use->encoded, {scale, builds_.planar_});
    if (use->built == nullptr) builds_.seconds_ += use->cost.Seconds(scale);
    return builds_.uses_.emplace_back(use);
  }

  void TakeContext() {
    builds_.store_ = model_.shape_cache().store();
    builds_.limits_ = model_.limits();
    builds_.planar_ = model_.world().settings().planar;
  }

  const Model& model_;
  const QueuedShapes* queued_;
  uint64_t tick_;
  ShapeBuilds builds_;
  absl::flat_hash_map<std::pair<const void*, ScaleKey>,
                      std::shared_ptr<ShapeUse>>
      listed_;
};

ShapeBuilds ShapeBuilds::For(const Model& model, const Commands& commands) {
  return Lister(model).List(commands);
}

ShapeBuilds ShapeBuilds::For(const Model& model,
                             const v1::QueryWorldRequest& request) {
  return Lister(model).List(request);
}

ShapeBuilds ShapeBuilds::For(const Model& model, const Commands& commands,
                             const QueuedShapes& queued, uint64_t tick) {
  return Lister(model, &queued, tick).List(commands);
}

void ShapeBuilds::Run(absl::FunctionRef<bool()> stop) {
  for (const std::shared_ptr<ShapeUse>& use : uses_) {
    if (use->built != nullptr) continue;
    if (stop()) return;
    if (use->encoded == nullptr)
      use->encoded = store_->Intern(
          std::exchange(use->message, nullptr)->SerializeAsString());
    use->built =
        store_->BuildAgain(use->encoded, {use->scale, planar_}, limits_);
  }
  seconds_ = 0;
}

absl::Status ShapeBuilds::CheckMemory() const {
  for (const std::shared_ptr<ShapeUse>& use : uses_) {
    if (absl::IsResourceExhausted(use->built->status()))
      return use->built->status();
  }
  return absl::OkStatus();
}

std::shared_ptr<const void> ShapeBuilds::Hold(uint64_t tick,
                                              QueuedShapes& queued) const {
  if (uses_.empty()) return nullptr;
  auto held = std::make_shared<std::vector<std::shared_ptr<const void>>>(
      uses_.begin(), uses_.end());
  const auto define = [&](const auto& in_batch, auto& in_queue) {
    for (const auto& [key, use] : in_batch) {
      const auto definition = std::make_shared<const QueuedShapes::Definition>(
          QueuedShapes::Definition{tick, use});
      in_queue.Set(key, definition);
      held->push_back(definition);
    }
  };
  define(names_, queued.names);
  define(colliders_, queued.colliders);
  return held;
}

}  // namespace physd::server
