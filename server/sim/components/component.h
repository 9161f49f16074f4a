// A component is something that a body may also be, such as a character. It has
// settings among the body's properties, and may have a state that steps change,
// commands and events. All that the server knows of one is in a single file of
// this folder; docs/architecture.md says how to add another.
#ifndef PHYSD_SERVER_SIM_COMPONENTS_COMPONENT_H_
#define PHYSD_SERVER_SIM_COMPONENTS_COMPONENT_H_

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "physd/v1/body.pb.h"
#include "physd/v1/event.pb.h"
#include "physd/v1/frame.pb.h"
#include "server/sim/commands/edit.h"

namespace physd::server {

// Part of an edit of a body, whose id may be known only once it has been added.
using BodyEdit = std::function<absl::Status(Model&, BodyId)>;

// What a Body message is for. Each may be combined with the other.
struct BodyDetail {
  // Settings that follow from the world's are written as their values. A scene
  // leaves them absent, so that they go on following.
  bool filled_in = false;
  // What commands last asked of it. Frames leave that out, since they do not
  // keep it up to date.
  bool with_inputs = false;
};

// Each method is called for every body, command or event, and passes over those
// that are not its own. One that has no settings, commands or events leaves
// those out.
class Component {
 public:
  virtual ~Component() = default;

  // As ReadInto and Write in codec/fields.h.
  virtual absl::Status ReadSettings(const v1::Body& /*from*/,
                                    BodyProperties& /*to*/) const {
    return absl::OkStatus();
  }
  virtual void WriteSettings(const BodyProperties& /*from*/,
                             v1::Body* /*to*/) const {}

  // Checks the state that `message` gives, and adds the edit that sets it.
  virtual absl::Status PlanState(const v1::Body& /*message*/,
                                 const BodyProperties& /*properties*/,
                                 const Overlay& /*overlay*/,
                                 std::vector<BodyEdit>& /*edits*/) const {
    return absl::OkStatus();
  }
  // Absent if the command is not its own. An edit that changes a state must
  // reach the world through Model::Steer, so that frames tell of it.
  virtual std::optional<PlannedEdit> PlanCommand(
      const v1::Command& /*command*/, const Overlay& /*overlay*/) const {
    return std::nullopt;
  }

  // Adds its state to a message that already has the body's settings.
  virtual void Describe(const World& world, BodyId id, BodyDetail detail,
                        v1::Body* message) const = 0;
  // The bodies whose state the last step changed. One may be listed twice.
  virtual std::span<const BodyId> ChangedInStep(const World& world) const = 0;
  // Adds the body's state to the frame's list of those that have changed.
  virtual void WriteState(const World& world, BodyId id,
                          v1::Frame* frame) const = 0;
  virtual void WriteEvent(const Event& /*event*/,
                          v1::Event* /*message*/) const {}
};

const Component* CharacterComponent();
const Component* VehicleComponent();
const Component* AttachmentComponent();
const Component* ForcesComponent();
const Component* SubmersionComponent();

// In the order of ComponentKind.
inline std::span<const Component* const> Components() {
  static const std::array kAll = {CharacterComponent(), VehicleComponent(),
                                  AttachmentComponent(), ForcesComponent(),
                                  SubmersionComponent()};
  return kAll;
}

// A body's properties, with the settings of all its components.
absl::Status ReadInto(const v1::Body& from, BodyProperties& to);
void Write(const BodyProperties& from, v1::Body* to);

}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_COMPONENTS_COMPONENT_H_
