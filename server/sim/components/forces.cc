// The forces that commands put on a body, as a component that has only a state.
#include <variant>

#include "physd/validation.h"
#include "server/codec/fields.h"
#include "server/sim/commands/packed.h"
#include "server/sim/components/component.h"

namespace physd::server {

template <>
void Take(const v1::ApplyForce& from, Force& to) {
  PHYSD_TAKE(force);
  PHYSD_TAKE(torque);
  PHYSD_TAKE(point);
  PHYSD_TAKE(ticks);
  to.local = from.local();
  to.slot = from.slot();
}

static void Write(const Force& from, v1::ApplyForce* to) {
  PHYSD_WRITE(force);
  PHYSD_WRITE(torque);
  PHYSD_WRITE_IF_GIVEN(point);
  PHYSD_SET(local);
  PHYSD_SET(ticks);
  PHYSD_SET(slot);
}

// Without the force of the next step.
static void Write(const ForcesState& from, v1::ForcesState* to) {
  PHYSD_WRITE_LIST(slots);
}

namespace {

PlannedEdit PlanForce(const v1::ApplyForce& message, const Overlay& overlay) {
  Force force;
  Take(message, force);
  PHYSD_RETURN_IF_ERROR(Validate(force));
  const BodyId id{message.id()};
  PHYSD_RETURN_IF_ERROR(CheckExists(overlay, id));
  return EditOf([id, force](Model& model) {
    if (model.world().FindProperties(id)->type != BodyType::kDynamic)
      model.warnings().AddNoEffect(id, "a force", "dynamic");
    if (force.ticks != 1) model.Steer(id, ComponentKind::kForces);
    return model.Move(id).ApplyForce(id, force);
  });
}

PlannedEdit PlanForces(const v1::ApplyForces& all, const Overlay& overlay) {
  v1::ApplyForce one;
  one.set_local(all.local());
  const auto plan = [&](int i) {
    one.set_id(all.ids(i));
    if (!all.forces().empty()) Unpack(all.forces(), i, one.mutable_force());
    if (!all.torques().empty()) Unpack(all.torques(), i, one.mutable_torque());
    if (!all.points().empty()) Unpack(all.points(), i, one.mutable_point());
    return PlanForce(one, overlay);
  };
  return PlanEach(all.ids_size(),
                  {{"forces", "force", all.forces_size(), 3},
                   {"torques", "torque", all.torques_size(), 3},
                   {"points", "point", all.points_size(), 3}},
                  overlay, plan);
}

class Forces final : public Component {
 public:
  absl::Status PlanState(const v1::Body& message,
                         const BodyProperties& /*properties*/,
                         const Overlay& /*overlay*/,
                         std::vector<BodyEdit>& edits) const override {
    if (!message.has_forces_state()) return absl::OkStatus();
    const v1::ForcesState& given = message.forces_state();
    ForcesState state = {{}, Read(given.force()), Read(given.torque())};
    TakeList(given.slots(), state.slots);
    PHYSD_RETURN_IF_ERROR(InField("forces_state", Validate(state)));
    edits.emplace_back([state](Model& model, BodyId id) {
      return model.Steer(id, ComponentKind::kForces).SetForcesState(id, state);
    });
    return absl::OkStatus();
  }

  std::optional<PlannedEdit> PlanCommand(
      const v1::Command& command, const Overlay& overlay) const override {
    if (command.has_apply_forces())
      return PlanForces(command.apply_forces(), overlay);
    if (!command.has_apply_force()) return std::nullopt;
    return PlanForce(command.apply_force(), overlay);
  }

  void Describe(const World& world, BodyId id, BodyDetail detail,
                v1::Body* message) const override {
    const ForcesState state = *world.GetForcesState(id);
    if (!state.slots.empty()) Write(state, message->mutable_forces_state());
    if (!detail.with_inputs ||
        (state.force == Vector3() && state.torque == Vector3()))
      return;
    Write(state.force, message->mutable_forces_state()->mutable_force());
    Write(state.torque, message->mutable_forces_state()->mutable_torque());
  }

  std::span<const BodyId> ChangedInStep(const World& world) const override {
    return world.changed_forces();
  }

  void WriteState(const World& world, BodyId id,
                  v1::Frame* frame) const override {
    v1::ForcesState* message = frame->add_forces();
    message->set_id(Number(id));
    Write(*world.GetForcesState(id), message);
    const BodyProperties& body = *world.FindProperties(id);
    if (body.force != Vector3())
      Write(body.force, message->mutable_body_force());
    if (body.torque != Vector3())
      Write(body.torque, message->mutable_body_torque());
  }
};

}  // namespace

const Component* ForcesComponent() {
  static const Forces kForces;
  return &kForces;
}

}  // namespace physd::server
