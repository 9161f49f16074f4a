#include "clients/physctl/preview/updates.h"

#include <algorithm>
#include <set>
#include <string>

#include "google/protobuf/util/message_differencer.h"

namespace physd::physctl::preview {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using Fields = std::set<std::string>;

Fields ChangedFields(const Message& before, const Message& after,
                     const Fields& ignored) {
  Fields changed;
  google::protobuf::util::MessageDifferencer differencer;
  for (int i = 0; i < after.GetDescriptor()->field_count(); ++i) {
    const FieldDescriptor* field = after.GetDescriptor()->field(i);
    const bool presence_differs =
        field->has_presence() &&
        before.GetReflection()->HasField(before, field) !=
            after.GetReflection()->HasField(after, field);
    if (!ignored.contains(field->name()) &&
        (presence_differs ||
         !differencer.CompareWithFields(before, after, {field}, {field}))) {
      changed.insert(field->name());
    }
  }
  return changed;
}

// If any of `causes` has changed, `effects` are sent too.
void Link(const Fields& causes, const Fields& effects, Fields& changed) {
  if (std::ranges::any_of(causes, [&](const std::string& name) {
        return changed.contains(name);
      })) {
    changed.insert(effects.begin(), effects.end());
  }
}

// Leaves only the id and the changed fields in `update`. Nested messages merge,
// so those fields first go back to their defaults, where they have any.
std::optional<v1::Command> KeepOnly(const Fields& changed, Message& update,
                                    v1::Command& command) {
  if (changed.empty()) return std::nullopt;
  // Nor has the state of a body's component, such as character_state.
  const Fields no_default = {"shape", "shape_name", "kinematic_target"};
  for (int i = 0; i < update.GetDescriptor()->field_count(); ++i) {
    const FieldDescriptor* field = update.GetDescriptor()->field(i);
    if (!changed.contains(field->name())) {
      if (field->name() != "id")
        update.GetReflection()->ClearField(&update, field);
    } else if (!no_default.contains(field->name()) &&
               !field->name().ends_with("_state")) {
      command.mutable_restore_defaults()->add_paths(field->name());
    }
  }
  return std::move(command);
}

}  // namespace

std::optional<v1::Command> UpdateOf(const v1::Body& before,
                                    const v1::Body& after) {
  Fields changed =
      ChangedFields(before, after,
                    {"colliders", "sleeping", "mass_properties", "submersion"});
  // A body that fell out of the world's bounds was disabled there.
  Link({"position", "rotation"},
       {"position", "rotation", "linear_velocity", "angular_velocity",
        "disabled"},
       changed);
  Link({"character", "attachment"}, {"type"}, changed);
  Link({"type"}, {"linear_velocity", "angular_velocity"}, changed);
  v1::Command command;
  return KeepOnly(changed, *command.mutable_update_body() = after, command);
}

std::optional<v1::Command> UpdateOf(const v1::Collider& before,
                                    const v1::Collider& after) {
  Fields changed = ChangedFields(before, after, {"body_id", "shape_omitted"});
  Link({"water", "field"}, {"sensor"}, changed);
  v1::Command command;
  return KeepOnly(changed, *command.mutable_update_collider() = after, command);
}

std::optional<v1::Command> UpdateOf(const v1::Joint& before,
                                    const v1::Joint& after) {
  v1::Command command;
  return KeepOnly(ChangedFields(before, after, {"force", "torque", "state"}),
                  *command.mutable_update_joint() = after, command);
}

std::optional<v1::Command> UpdateOf(const v1::WorldSettings& before,
                                    const v1::WorldSettings& after) {
  Fields changed = ChangedFields(before, after, {"planar"});
  const Fields schedule = {"substeps", "velocity_iterations"};
  Link(schedule, schedule, changed);
  v1::Command command;
  return KeepOnly(changed, *command.mutable_update_settings() = after, command);
}

}  // namespace physd::physctl::preview
