// Characters, as a component of bodies.
#include <variant>

#include "physd/validation.h"
#include "server/codec/fields.h"
#include "server/sim/commands/packed.h"
#include "server/sim/components/component.h"

namespace physd::server {

template <>
void Take(const v1::Character& from, CharacterSettings& to) {
  PHYSD_TAKE(max_slope);
  PHYSD_TAKE(step_height);
  PHYSD_TAKE(snap_distance);
  PHYSD_TAKE(push_force);
  PHYSD_TAKE(mass);
}

static void Write(const CharacterSettings& from, v1::Character* to) {
  PHYSD_SET(max_slope);
  PHYSD_SET_IF_GIVEN(step_height);
  PHYSD_SET_IF_GIVEN(snap_distance);
  PHYSD_SET_IF_GIVEN(push_force);
  PHYSD_SET(mass);
}

static CharacterInput Read(const v1::CharacterInput& from) {
  return {Read(from.velocity()), from.jump_speed(),
          from.crouch(),         ReadIf(from.has_rotation(), from.rotation()),
          from.number(),         from.ticks()};
}

static void Write(const CharacterInput& from, v1::CharacterInput* to) {
  PHYSD_WRITE(velocity);
  PHYSD_SET(jump_speed);
  PHYSD_SET(crouch);
  PHYSD_WRITE_IF_GIVEN(rotation);
  PHYSD_SET(number);
  PHYSD_SET(ticks);
}

template <>
void Take(const v1::CharacterContact& from, CharacterContact& to) {
  to = {BodyId{from.body()}, ColliderId{from.collider()}, Read(from.normal())};
}

static void Write(const CharacterContact& from, v1::CharacterContact* to) {
  to->set_body(Number(from.body));
  to->set_collider(Number(from.collider));
  PHYSD_WRITE(normal);
}

static CharacterState Read(const v1::CharacterState& from) {
  CharacterState to = {Read(from.input()),
                       from.input_number(),
                       from.crouching(),
                       from.grounded(),
                       BodyId{from.ground_body()},
                       ColliderId{from.ground_collider()},
                       Read(from.ground_normal()),
                       Read(from.momentum()),
                       BodyId{from.crushing_body()},
                       ColliderId{from.crushing_collider()},
                       Read(from.crush_normal()),
                       Read(from.knockback()),
                       from.swimming()};
  PHYSD_TAKE(ground_material);
  PHYSD_TAKE_LIST(contacts);
  return to;
}

// Without its input.
static void Write(const CharacterState& from, v1::CharacterState* to) {
  PHYSD_SET(input_number);
  PHYSD_SET(crouching);
  PHYSD_SET(grounded);
  to->set_ground_body(Number(from.ground_body));
  to->set_ground_collider(Number(from.ground_collider));
  if (from.grounded) PHYSD_WRITE(ground_normal);
  if (from.momentum != Vector3()) PHYSD_WRITE(momentum);
  to->set_crushing_body(Number(from.crushing_body));
  to->set_crushing_collider(Number(from.crushing_collider));
  if (from.crushing_body != BodyId{}) PHYSD_WRITE(crush_normal);
  if (from.knockback != Vector3()) PHYSD_WRITE(knockback);
  PHYSD_SET(swimming);
  PHYSD_SET_IF_GIVEN(ground_material);
  PHYSD_WRITE_LIST(contacts);
}

static void Write(const CharacterHit& from, v1::CharacterHit* to) {
  to->set_body(Number(from.body));
  PHYSD_WRITE(contact);
  PHYSD_SET(approach_speed);
}

static void Write(const CharacterCrushed& from, v1::CharacterCrushed* to) {
  to->set_body(Number(from.body));
  to->set_crushing_body(Number(from.crushing_body));
  to->set_crushing_collider(Number(from.crushing_collider));
  PHYSD_WRITE(normal);
}

namespace {

PlannedEdit PlanInput(const v1::CharacterInput& message,
                      const Overlay& overlay) {
  const CharacterInput input = Read(message);
  PHYSD_RETURN_IF_ERROR(Validate(input));
  const BodyId id{message.id()};
  const std::optional<BodyRecord> body = overlay.Find(id);
  if (!body) return Missing("id", id);
  if (!body->properties.character) return WrongKindOfBody(id, "a character");
  return EditOf([id, input](Model& model) {
    return model.Steer(id, ComponentKind::kCharacter)
        .SetCharacterInput(id, input);
  });
}

PlannedEdit PlanInputs(const v1::MoveCharacters& all, const Overlay& overlay) {
  v1::CharacterInput one;
  one.set_ticks(all.ticks());
  const auto plan = [&](int i) {
    one.set_id(all.ids(i));
    if (!all.velocities().empty())
      Unpack(all.velocities(), i, one.mutable_velocity());
    if (!all.jump_speeds().empty()) one.set_jump_speed(all.jump_speeds(i));
    if (!all.crouches().empty()) one.set_crouch(all.crouches(i));
    if (!all.rotations().empty())
      Unpack(all.rotations(), i, one.mutable_rotation());
    if (!all.numbers().empty()) one.set_number(all.numbers(i));
    return PlanInput(one, overlay);
  };
  return PlanEach(all.ids_size(),
                  {{"velocities", "velocity", all.velocities_size(), 3},
                   {"jump_speeds", "jump_speed", all.jump_speeds_size()},
                   {"crouches", "crouch", all.crouches_size()},
                   {"rotations", "rotation", all.rotations_size(), 4},
                   {"numbers", "number", all.numbers_size()}},
                  overlay, plan);
}

class Character final : public Component {
 public:
  absl::Status ReadSettings(const v1::Body& from,
                            BodyProperties& to) const override {
    if (from.has_character() && !from.has_type())
      to.type = BodyType::kKinematic;
    PHYSD_TAKE(character);
    return absl::OkStatus();
  }

  void WriteSettings(const BodyProperties& from, v1::Body* to) const override {
    PHYSD_WRITE_IF_GIVEN(character);
  }

  absl::Status PlanState(const v1::Body& message,
                         const BodyProperties& properties,
                         const Overlay& /*overlay*/,
                         std::vector<BodyEdit>& edits) const override {
    if (!message.has_character_state()) return absl::OkStatus();
    if (!properties.character)
      return InvalidField("character_state", "needs a character");
    const CharacterState state = Read(message.character_state());
    PHYSD_RETURN_IF_ERROR(InField("character_state", Validate(state)));
    edits.emplace_back([state](Model& model, BodyId id) {
      return model.Steer(id, ComponentKind::kCharacter)
          .SetCharacterState(id, state);
    });
    return absl::OkStatus();
  }

  std::optional<PlannedEdit> PlanCommand(
      const v1::Command& command, const Overlay& overlay) const override {
    if (command.has_move_characters())
      return PlanInputs(command.move_characters(), overlay);
    if (!command.has_move_character()) return std::nullopt;
    return PlanInput(command.move_character(), overlay);
  }

  void Describe(const World& world, BodyId id, BodyDetail detail,
                v1::Body* message) const override {
    if (!message->has_character()) return;
    const CharacterState state = *world.GetCharacterState(id);
    Write(state, message->mutable_character_state());
    if (detail.with_inputs)
      Write(state.input, message->mutable_character_state()->mutable_input());
    if (detail.filled_in)
      Write(EffectiveSettings(*world.GetProperties(id)->character,
                              world.settings().length_unit),
            message->mutable_character());
  }

  std::span<const BodyId> ChangedInStep(const World& world) const override {
    return world.changed_characters();
  }

  void WriteState(const World& world, BodyId id,
                  v1::Frame* frame) const override {
    const absl::StatusOr<CharacterState> state = world.GetCharacterState(id);
    if (!state.ok()) return;
    v1::CharacterState* message = frame->add_characters();
    message->set_id(Number(id));
    Write(*state, message);
  }

  void WriteEvent(const Event& event, v1::Event* message) const override {
    if (const auto* crushed = std::get_if<CharacterCrushed>(&event))
      Write(*crushed, message->mutable_character_crushed());
    if (const auto* hit = std::get_if<CharacterHit>(&event))
      Write(*hit, message->mutable_character_hit());
  }
};

}  // namespace

const Component* CharacterComponent() {
  static const Character kCharacter;
  return &kCharacter;
}

}  // namespace physd::server
