#include "clients/physctl/preview/difference.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "clients/physctl/preview/updates.h"
#include "google/protobuf/util/message_differencer.h"

namespace physd::physctl::preview {
namespace {

bool Same(const google::protobuf::Message& one,
          const google::protobuf::Message& other) {
  return google::protobuf::util::MessageDifferencer::Equals(one, other);
}

// Calls visit(earlier, later) for each of `after`, with null for one that is
// new. Returns the ids that are only in `before`.
template <typename Item, typename Visit>
std::set<uint64_t> Compare(
    const google::protobuf::RepeatedPtrField<Item>& before,
    const google::protobuf::RepeatedPtrField<Item>& after, Visit visit) {
  std::map<uint64_t, const Item*> unseen;
  for (const Item& item : before) unseen[item.id()] = &item;
  for (const Item& item : after) {
    const auto earlier = unseen.extract(item.id());
    visit(earlier ? earlier.mapped() : nullptr, item);
  }
  std::set<uint64_t> gone;
  for (const auto& [id, item] : unseen) gone.insert(id);
  return gone;
}

class BatchWriter {
 public:
  BatchWriter(const v1::Scene& before, const v1::Scene& after,
              const Mirror& world)
      : before_(before), after_(after), world_(world) {}

  // Removals come last, since a joint or a collider may be leaving what goes.
  v1::ApplyCommandsRequest Write() && {
    // The simulation may remove something while the batch is on its way.
    batch_.set_skip_missing(true);
    Add(UpdateOf(before_.settings(), after_.settings()));
    AddShapes();
    const std::set<uint64_t> bodies = Compare(
        before_.bodies(), after_.bodies(),
        [&](const v1::Body* old, const v1::Body& body) { Put(old, body); });
    const std::set<uint64_t> joints = Compare(
        before_.joints(), after_.joints(),
        [&](const v1::Joint* old, const v1::Joint& joint) { Put(old, joint); });
    for (uint64_t id : joints) {
      if (world_.joints().contains(id))
        Next().mutable_remove_joint()->set_id(id);
    }
    for (uint64_t id : bodies) {
      if (world_.bodies().contains(id))
        Next().mutable_remove_body()->set_id(id);
    }
    RemoveShapes();
    return std::move(batch_);
  }

 private:
  v1::Command& Next() { return *batch_.add_commands(); }
  void Add(std::optional<v1::Command> command) {
    if (command) Next() = *std::move(command);
  }

  void AddShapes() {
    for (const auto& [name, shape] : after_.shapes()) {
      if (world_.shapes().contains(name)) continue;
      v1::AddShape& added = *Next().mutable_add_shape();
      added.set_name(name);
      *added.mutable_shape() = shape;
    }
  }

  // Leaves those that a script, or a collider from elsewhere, may need.
  void RemoveShapes() {
    if (!after_.script().empty()) return;
    std::set<uint64_t> own;
    for (const v1::Body& body : before_.bodies()) {
      for (const v1::Collider& part : body.colliders()) own.insert(part.id());
    }
    std::set<std::string> needed;
    for (const auto& [id, collider] : world_.colliders()) {
      if (!own.contains(id)) needed.insert(collider.shape_name());
    }
    for (const auto& [name, shape] : before_.shapes()) {
      if (!after_.shapes().contains(name) && !needed.contains(name))
        Next().mutable_remove_shape()->set_name(name);
    }
  }

  void Put(const v1::Body* before, const v1::Body& body) {
    if (before != nullptr && Same(*before, body)) return;
    if (before == nullptr || !world_.bodies().contains(body.id())) {
      *Next().mutable_add_body() = body;
      added_bodies_.insert(body.id());
      return;
    }
    Add(UpdateOf(*before, body));
    const std::set<uint64_t> gone =
        Compare(before->colliders(), body.colliders(),
                [&](const v1::Collider* old, const v1::Collider& collider) {
                  Put(old, collider, body.id());
                });
    for (uint64_t id : gone) Next().mutable_remove_collider()->set_id(id);
  }

  void Put(const v1::Collider* before, const v1::Collider& collider,
           uint64_t body) {
    if (before != nullptr && world_.colliders().contains(collider.id())) {
      Add(UpdateOf(*before, collider));
    } else if (before == nullptr || !Same(*before, collider)) {
      (*Next().mutable_add_collider() = collider).set_body_id(body);
    }
  }

  void Put(const v1::Joint* before, const v1::Joint& joint) {
    const bool live = before != nullptr && world_.joints().contains(joint.id());
    if (!Exists(joint.body_a()) || !Exists(joint.body_b())) {
      if (live) Next().mutable_remove_joint()->set_id(joint.id());
    } else if (live) {
      Add(UpdateOf(*before, joint));
    } else if (before == nullptr || !Same(*before, joint) ||
               added_bodies_.contains(joint.body_a()) ||
               added_bodies_.contains(joint.body_b())) {
      *Next().mutable_add_joint() = joint;
    }
  }

  bool Exists(uint64_t body) const {
    return body == 0 || world_.bodies().contains(body) ||
           added_bodies_.contains(body);
  }

  const v1::Scene& before_;
  const v1::Scene& after_;
  const Mirror& world_;
  std::set<uint64_t> added_bodies_;
  v1::ApplyCommandsRequest batch_;
};

}  // namespace

std::optional<std::string> FixedChange(const v1::Scene& before,
                                       const v1::Scene& after) {
  if (before.settings().planar() != after.settings().planar())
    return "settings.planar";
  if (!std::ranges::equal(before.script(), after.script(), Same))
    return "the script";
  if (!Same(before.progress(), after.progress())) return "progress";
  return std::nullopt;
}

v1::ApplyCommandsRequest Difference(const v1::Scene& before,
                                    const v1::Scene& after,
                                    const Mirror& world) {
  return BatchWriter(before, after, world).Write();
}

}  // namespace physd::physctl::preview
