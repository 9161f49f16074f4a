#include "server/sim/observations.h"

#include <array>
#include <cstring>
#include <limits>
#include <string>

#include "server/base/errors.h"

namespace physd::server {
namespace {

using PoseRow = std::array<double, 7>;
using VelocityRow = std::array<Vector3, 2>;
using JointRow = std::array<Vector3, 4>;
static_assert(sizeof(Vector3) == 3 * sizeof(double));

template <typename Row>
void Put(const Row& row, char* array, size_t place) {
  std::memcpy(array + sizeof(Row) * place, &row, sizeof(Row));
}

// A double whose bytes are all ones is a NaN.
constexpr char kNanByte = '\xFF';

template <typename Row>
void PutNans(char* array, size_t row, size_t count) {
  std::memset(array + sizeof(Row) * count * row, kNanByte, sizeof(Row) * count);
}

}  // namespace

absl::Status SizeObservations(const v1::StepWorldsRequest& request,
                              v1::StepWorldsResponse& response) {
  constexpr size_t kMostBytes = size_t{3} << 20;
  const size_t worlds = request.worlds_size();
  const size_t bodies = worlds * request.bodies_size();
  const size_t joints = worlds * request.joints_size();
  const size_t bytes = bodies * (sizeof(PoseRow) + sizeof(VelocityRow)) +
                       joints * sizeof(JointRow);
  if (bytes > kMostBytes)
    return AtField("bodies",
                   absl::ResourceExhaustedError(absl::StrCat(
                       "the arrays of one call take at most ", kMostBytes,
                       " bytes, but these make ", bytes)));
  response.mutable_poses()->assign(bodies * sizeof(PoseRow), kNanByte);
  response.mutable_velocities()->assign(bodies * sizeof(VelocityRow), kNanByte);
  response.mutable_joint_states()->assign(joints * sizeof(JointRow), kNanByte);
  response.mutable_ticks()->Resize(request.worlds_size(), 0);
  return absl::OkStatus();
}

ObservationWriter::ObservationWriter(const v1::StepWorldsRequest& request,
                                     v1::StepWorldsResponse& response)
    : request_(request),
      poses_(response.mutable_poses()->data()),
      velocities_(response.mutable_velocities()->data()),
      joint_states_(response.mutable_joint_states()->data()),
      ticks_(response.mutable_ticks()->mutable_data()) {}

void ObservationWriter::Write(const World& world, size_t row) const {
  ticks_[row] = world.tick();
  size_t place = row * request_.bodies_size();
  for (const uint64_t id : request_.bodies()) {
    if (const absl::StatusOr<BodyState> body = world.GetState(BodyId{id});
        body.ok()) {
      const auto& [at, turn] = body->pose;
      Put(PoseRow{at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w}, poses_,
          place);
      Put(VelocityRow{body->linear_velocity, body->angular_velocity},
          velocities_, place);
    }
    ++place;
  }
  place = row * request_.joints_size();
  for (const uint64_t id : request_.joints()) {
    if (const absl::StatusOr<JointState> joint =
            world.GetJointState(JointId{id});
        joint.ok())
      Put(JointRow{joint->pose.position, joint->angles, joint->linear_velocity,
                   joint->angular_velocity},
          joint_states_, place);
    ++place;
  }
}

void ObservationWriter::Clear(size_t row) const {
  PutNans<PoseRow>(poses_, row, request_.bodies_size());
  PutNans<VelocityRow>(velocities_, row, request_.bodies_size());
  PutNans<JointRow>(joint_states_, row, request_.joints_size());
}

}  // namespace physd::server
