#include "embedded/prediction/smoother.h"

#include <optional>

#include "embedded/prediction/pose_math.h"

namespace physd::embedded {

void Smoother::Correct(BodyId id, const Pose& was, const Pose& is,
                       double snap_distance) {
  Pose& error = errors_[id];
  error =
      MakePose(ToGlm(error.position) + ToGlm(was.position) - ToGlm(is.position),
               ToGlm(error.rotation) * ToGlm(was.rotation) *
                   conjugate(ToGlm(is.rotation)));
  if (Distance(error.position, {}) > snap_distance) errors_.erase(id);
}

void Smoother::Fade(double kept) {
  for (auto& [id, error] : errors_) error = MixPoses({}, error, kept);
  absl::erase_if(errors_, [](const auto& entry) {
    constexpr double kUnseen = 1e-6;
    const auto& [shift, turn] = entry.second;
    return Distance(shift, {}) < kUnseen &&
           Distance({turn.x, turn.y, turn.z}, {}) < kUnseen;
  });
}

void Smoother::Draw(const PoseTable& before, const PoseTable& after,
                    double share, const server::IdSet<BodyId>& jumped,
                    PoseTable& drawn) const {
  drawn = before;
  for (size_t row = 0; row < drawn.size(); ++row) {
    const BodyId id{drawn.ids[row]};
    Pose pose = drawn.pose(row);
    if (const std::optional<size_t> next = after.Find(drawn.ids[row]);
        next && share > 0 && !jumped.contains(id))
      pose = MixPoses(pose, after.pose(*next), share);
    if (const auto error = errors_.find(id); error != errors_.end())
      pose = MakePose(ToGlm(pose.position) + ToGlm(error->second.position),
                      ToGlm(error->second.rotation) * ToGlm(pose.rotation));
    drawn.set_pose(row, pose);
  }
}

}  // namespace physd::embedded
