// Turns the messages of a scene or a command into records that the engine is
// sure to accept.
#ifndef PHYSD_SERVER_SIM_COMMANDS_RECORDS_H_
#define PHYSD_SERVER_SIM_COMMANDS_RECORDS_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "google/protobuf/field_mask.pb.h"
#include "physd/v1/body.pb.h"
#include "physd/v1/joint.pb.h"
#include "physd/v1/settings.pb.h"
#include "server/sim/commands/overlay.h"

namespace physd::server {

// NOT_FOUND, for the id in `field`.
absl::Status Missing(std::string_view field, BodyId id);
absl::Status Missing(std::string_view field, ColliderId id);
absl::Status Missing(std::string_view field, JointId id);

absl::StatusOr<std::shared_ptr<const ShapeSource>> ReadNamedShape(
    const std::string& name, const v1::Shape& shape, ShapeCache& shapes);

struct NewBody {
  BodyDefinition definition;
  Label label;
  std::vector<ColliderRecord> colliders;
};

class RecordReader {
 public:
  using Mask = google::protobuf::FieldMask;

  RecordReader(const Overlay& overlay, ShapeCache& shapes)
      : overlay_(overlay), shapes_(shapes) {}

  absl::StatusOr<NewBody> ReadNew(const v1::Body& message) const;
  absl::StatusOr<ColliderRecord> ReadNew(const v1::Collider& message,
                                         BodyId body) const;
  absl::StatusOr<JointRecord> ReadNew(const v1::Joint& message) const;

  // ClearFields must accept the mask.
  absl::StatusOr<BodyRecord> ReadUpdate(const v1::Body& message,
                                        const Mask& mask) const;
  absl::StatusOr<ColliderRecord> ReadUpdate(const v1::Collider& message,
                                            const Mask& mask) const;
  absl::StatusOr<JointRecord> ReadUpdate(const v1::Joint& message,
                                         const Mask& mask) const;
  absl::StatusOr<WorldSettings> ReadUpdate(const v1::WorldSettings& message,
                                           const Mask& mask) const;

  // The shape of a collider or a query: `shape` if it is not null, and
  // otherwise the one called `name`.
  absl::StatusOr<std::shared_ptr<const PreparedShape>> ReadShape(
      const v1::Shape* shape, const std::string& name,
      const Vector3& scale) const;

 private:
  absl::StatusOr<std::shared_ptr<const PreparedShape>> Prepare(
      const std::shared_ptr<const ShapeSource>& source,
      const Vector3& scale) const;
  absl::Status Edit(const v1::Collider& message, Vector3 scale,
                    ColliderRecord& collider) const;
  absl::Status Edit(const v1::Joint& message, JointRecord& joint) const;

  const Overlay& overlay_;
  ShapeCache& shapes_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_COMMANDS_RECORDS_H_
