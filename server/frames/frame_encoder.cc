#include "server/frames/frame_encoder.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include "server/codec/event.h"
#include "server/codec/shape.h"
#include "server/codec/vectors.h"
#include "server/codec/wire_fields.h"
#include "server/codec/wire_writer.h"
#include "server/frames/item_encoder.h"
#include "server/sim/describe.h"

namespace physd::server {
namespace {

void AppendSettings(const World& world, std::string& frame) {
  v1::WorldSettings settings;
  Describe(world, &settings);
  AppendField(v1::Frame::kSettingsFieldNumber, settings, frame);
}

// Returns whether the frame is to have only the shape's key.
bool TakeKey(const std::shared_ptr<const StoredBytes>& shape,
             KeyedShapes* keyed) {
  constexpr size_t kLongestUnsharedShape = 1024;
  if (keyed == nullptr || shape->size() <= kLongestUnsharedShape) return false;
  keyed->push_back(shape);
  return true;
}

void AppendShape(const Model& model, const std::string& name,
                 KeyedShapes* keyed, std::string& frame) {
  const auto entry = model.shapes().find(name);
  if (entry == model.shapes().end())
    return AppendField(v1::Frame::kRemovedShapesFieldNumber, name, frame);
  const auto& shape = entry->second.source->encoded;
  if (!TakeKey(shape, keyed))
    return shape->AppendAsMapEntry(v1::Frame::kShapesFieldNumber, name, frame);
  v1::Frame piece;
  (*piece.mutable_shapes())[name].set_key(shape->key());
  piece.AppendToString(&frame);
}

void AppendCollider(const Model& model, ColliderId id, ItemEncoder& items,
                    KeyedShapes* keyed, std::string& frame) {
  const ShapeSource& source = *model.collider_shapes().at(id)->source;
  source.name.empty() && TakeKey(source.encoded, keyed)
      ? items.AppendByKey(id, frame)
      : items.Append(id, frame);
}

void AppendEdit(ColliderId id, const HeightFieldEdit& edit,
                std::string& frame) {
  v1::HeightFieldEdit message;
  message.set_id(Number(id));
  Write(edit, &message);
  AppendField(v1::Frame::kHeightFieldEditsFieldNumber, message, frame);
}

// A packed list of those of `ids` that pass, unless that is empty.
template <typename Id, typename Passes>
void AppendIds(int field, const IdSet<Id>& ids, Passes passes,
               std::string& frame) {
  if (std::ranges::none_of(ids, passes)) return;
  WireWriter::Append(
      WireWriter::kHeaderRoom + WireWriter::kLongestVarint * ids.size(), frame,
      [&](WireWriter& writer) {
        writer.Delimited(field, [&](WireWriter& list) {
          for (const Id id : ids) {
            if (passes(id)) list.Varint(Number(id));
          }
        });
      });
}

// One frame of changes.
class ChangesEncoder {
 public:
  ChangesEncoder(const Model& model, const InterestFilter* filter,
                 const Changes& changes, KeyedShapes* keyed, std::string& frame)
      : model_(model),
        filter_(filter),
        tick_(filter == nullptr ? nullptr : filter->tick()),
        changes_(changes),
        keyed_(keyed),
        frame_(frame) {}

  void AppendItems() {
    if (changes_.settings) AppendSettings(model_.world(), frame_);
    for (const std::string& name : changes_.shapes)
      AppendShape(model_, name, keyed_, frame_);
    AppendBodies();
    AppendCollidersAndJoints();
    AppendHeightFieldEdits();
    for (const TimedEvent& event : changes_.events)
      items().Append(event, frame_);
  }

  void AppendMotion(const PoseFormat& format) {
    // A tick with no step lacks the poses of an earlier step.
    const bool shares = !format.listed_only && tick_ != nullptr &&
                        (tick_->changes().stepped || !changes_.stepped);
    const std::vector<BodyPose> own = shares ? PosesBesideTick() : AllPoses();
    std::span<const BodyPose* const> poses;
    if (shares) poses = filter_->poses();
    std::vector<const BodyPose*> all;
    if (!own.empty()) {
      all.reserve(poses.size() + own.size());
      all.assign(poses.begin(), poses.end());
      for (const BodyPose& pose : own) all.push_back(&pose);
      if (format.precision) std::ranges::sort(all, {}, &BodyPose::id);
      poses = all;
    }
    AppendPoses(poses, format, model_.world().settings().length_unit, frame_);
  }

 private:
  template <typename Id>
  bool IsShown(Id id) const {
    return filter_ == nullptr ? model_.world().Contains(id) : filter_->Sees(id);
  }

  ItemEncoder& items() {
    if (tick_ != nullptr) return tick_->items();
    return own_items_ ? *own_items_
                      : own_items_.emplace(model_, /*shared=*/false);
  }

  void AppendCollidersAndJoints() {
    const auto gone = [&](auto id) { return !IsShown(id); };
    for (const ColliderId id : changes_.colliders) {
      if (IsShown(id)) AppendCollider(model_, id, items(), keyed_, frame_);
    }
    AppendIds(v1::Frame::kRemovedCollidersFieldNumber, changes_.colliders, gone,
              frame_);
    for (const JointId id : changes_.joints) {
      if (IsShown(id)) items().Append(id, frame_);
    }
    AppendIds(v1::Frame::kRemovedJointsFieldNumber, changes_.joints, gone,
              frame_);
  }

  void AppendBodies() {
    const World& world = model_.world();
    for (const BodyId id : changes_.bodies) {
      if (IsShown(id)) items().Append(id, frame_);
    }
    AppendIds(
        v1::Frame::kEnteredBodiesFieldNumber, changes_.entered,
        [&](BodyId id) { return IsShown(id); }, frame_);
    AppendIds(
        v1::Frame::kTeleportedBodiesFieldNumber, changes_.teleported,
        [&](BodyId id) { return IsShown(id); }, frame_);
    AppendIds(
        v1::Frame::kLeftBodiesFieldNumber, changes_.bodies,
        [&](BodyId id) { return !IsShown(id) && world.Contains(id); }, frame_);
    AppendIds(
        v1::Frame::kRemovedBodiesFieldNumber, changes_.bodies,
        [&](BodyId id) { return !world.Contains(id); }, frame_);
    for (const ComponentOfBody& component : changes_.component_states) {
      if (IsShown(component.body)) items().Append(component, frame_);
    }
  }

  // A collider that is sent whole has its present heights already.
  void AppendHeightFieldEdits() {
    for (const auto& [id, field] : changes_.height_fields) {
      if (!IsShown(id) || changes_.colliders.contains(id)) continue;
      const Shape& shape = model_.collider_shapes().at(id)->shape;
      for (const GridRectangle& area : field.heights.areas())
        AppendEdit(id, {area, shape.Heights(area)}, frame_);
      for (const GridRectangle& area : field.materials.areas())
        AppendEdit(id, {area, {}, shape.Materials(area)}, frame_);
    }
  }

  // Those of Changes::moved that are shown, and that `skips` does not.
  template <typename Skips>
  void AddListed(std::vector<BodyPose>& poses, Skips skips) const {
    for (const BodyId id : changes_.moved) {
      if (!skips(id) && IsShown(id))
        poses.push_back(BodyPose::Of(*model_.world().GetState(id)));
    }
  }

  // Those from earlier ticks that were merged in.
  std::vector<BodyPose> PosesBesideTick() const {
    const ChangedBodies& changed = tick_->tables().bodies;
    std::vector<BodyPose> poses;
    AddListed(poses, [&](BodyId id) {
      const uint32_t row = changed.Find(id);
      return row != ChangedBodies::kNoRow && changed.rows()[row].moved();
    });
    return poses;
  }

  std::vector<BodyPose> AllPoses() const {
    const World& world = model_.world();
    std::vector<BodyPose> poses;
    if (changes_.stepped) {
      poses.reserve(world.profile().awake_bodies + changes_.moved.size());
      world.ForEachMovedBody([&](const BodyState& state) {
        if ((filter_ == nullptr || filter_->Sees(state.id)) &&
            !changes_.moved.contains(state.id))
          poses.push_back(BodyPose::Of(state));
      });
    }
    AddListed(poses, [](BodyId /*id*/) { return false; });
    return poses;
  }

  const Model& model_;
  const InterestFilter* filter_;
  const std::shared_ptr<TickChanges> tick_;
  const Changes& changes_;
  KeyedShapes* keyed_;
  std::string& frame_;
  std::optional<ItemEncoder> own_items_;
};

}  // namespace

void AppendChanges(const Model& model, const InterestFilter* filter,
                   const Changes& changes, const PoseFormat& format,
                   std::string& frame, KeyedShapes* keyed) {
  // Enough for a usual frame's items. The poses come last, in one piece.
  constexpr size_t kUsualItemBytes = 1000;
  if (!changes.bodies.empty() || !changes.events.empty())
    frame.reserve(frame.size() + kUsualItemBytes);
  ChangesEncoder encoder(model, filter, changes, keyed, frame);
  encoder.AppendItems();
  encoder.AppendMotion(format);
}

void WriteChanges(const Model& model, const InterestFilter* filter,
                  const Changes& changes, const PoseFormat& format,
                  v1::Frame* frame) {
  std::string bytes;
  AppendChanges(model, filter, changes, format, bytes);
  frame->MergeFromString(bytes);
}

void AppendWholeWorld(const Model& model, const InterestFilter* filter,
                      std::string& frame, KeyedShapes* keyed,
                      bool with_contacts) {
  const World& world = model.world();
  AppendSettings(world, frame);
  for (const auto& [name, shape] : model.shapes())
    AppendShape(model, name, keyed, frame);
  ItemEncoder items(model, /*shared=*/false);
  for (const BodyId body :
       filter == nullptr ? world.BodyIds() : filter->BodyIds()) {
    items.Append(body, frame);
    for (const ColliderId collider : model.CollidersOf(body))
      AppendCollider(model, collider, items, keyed, frame);
  }
  for (const JointId joint :
       filter == nullptr ? world.JointIds() : filter->JointIds())
    items.Append(joint, frame);
  if (!with_contacts) return;
  v1::Contact contact;
  for (const Touch& touch :
       filter == nullptr ? world.Touches() : filter->Touches()) {
    Write(touch, &contact);
    AppendField(v1::Frame::kContactsFieldNumber, contact, frame);
  }
}

}  // namespace physd::server
