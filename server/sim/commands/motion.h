// The parts of commands that set where a body is, and where it is going.
#ifndef PHYSD_SERVER_SIM_COMMANDS_MOTION_H_
#define PHYSD_SERVER_SIM_COMMANDS_MOTION_H_

#include <optional>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "google/protobuf/field_mask.pb.h"
#include "physd/v1/body.pb.h"
#include "physd/validation.h"
#include "server/base/errors.h"
#include "server/codec/vector_messages.h"
#include "server/sim/model.h"

namespace physd::server {

// New values for some of a body's state.
struct Motion {
  template <typename Message>
  static Motion OfPose(const Message& message) {
    return {ReadIf(message.has_position(), message.position()),
            ReadIf(message.has_rotation(), message.rotation())};
  }

  Pose Over(const Pose& pose) const;

  std::optional<Vector3> position;
  std::optional<Quaternion> rotation;
  std::optional<Vector3> linear;
  std::optional<Vector3> angular;
};

Motion ReadMotion(const v1::Body& body,
                  const google::protobuf::FieldMask& mask);
absl::Status SetMotion(Model& model, BodyId id, const Motion& motion);

template <typename Message>
absl::Status CheckPose(const Message& message, const WorldSettings& settings) {
  return FromEngine(Validate(ReadPose(message), settings.planar));
}

// A kinematic body's move to a target.
struct Journey {
  template <typename Message>
  static absl::StatusOr<Journey> Of(const Message& message,
                                    const WorldSettings& settings) {
    PHYSD_RETURN_IF_ERROR(CheckPose(message, settings));
    const int ticks = message.has_ticks() ? message.ticks() : 1;
    if (ticks >= 1) return Journey{Motion::OfPose(message), ticks};
    return absl::InvalidArgumentError(
        absl::StrCat("ticks: must be at least 1, but is ", ticks));
  }

  absl::Status Start(Model& model, BodyId id) const;

  Motion end;
  int ticks;
};

// What a Body message says that the body is in the middle of.
struct Errands {
  static absl::StatusOr<Errands> Of(const v1::Body& message,
                                    const BodyProperties& properties,
                                    const WorldSettings& settings);

  absl::Status Start(Model& model, BodyId id) const;

  std::optional<Journey> journey;
  std::optional<CharacterState> character;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_COMMANDS_MOTION_H_
