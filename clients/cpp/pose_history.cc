#include "clients/cpp/pose_history.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace physd::client {
namespace {

constexpr int kMostSamples = 16;

// Turns at an even rate, the shorter way round.
std::array<double, 4> Slerp(const std::array<double, 4>& from,
                            const std::array<double, 4>& to, double share) {
  const double cosine =
      std::inner_product(from.begin(), from.end(), to.begin(), 0.0);
  const double angle = std::acos(std::min(1.0, std::abs(cosine)));
  const auto weight = [angle](double part) {
    return angle < 1e-6 ? part : std::sin(part * angle) / std::sin(angle);
  };
  const double of_from = std::copysign(weight(1 - share), cosine);
  const double of_to = weight(share);
  std::array<double, 4> between = {};
  for (size_t i = 0; i < between.size(); ++i)
    between[i] = of_from * from[i] + of_to * to[i];
  return between;
}

}  // namespace

void PoseHistory::Add(const v1::Body& body, uint64_t tick, uint64_t before) {
  if (!samples_.empty() && samples_.back().tick < before) {
    samples_.push_back(samples_.back());
    samples_.back().tick = before;
  }
  // An edit to a paused world moves a body within a tick.
  if (!samples_.empty() && samples_.back().tick == tick) samples_.pop_back();
  const v1::Vector3& position = body.position();
  const v1::Quaternion& rotation = body.rotation();
  samples_.push_back({tick,
                      {position.x(), position.y(), position.z()},
                      {rotation.x(), rotation.y(), rotation.z(),
                       body.has_rotation() ? rotation.w() : 1}});
  if (std::ssize(samples_) > kMostSamples)
    samples_.erase(samples_.begin(), samples_.end() - kMostSamples);
}

v1::Pose PoseHistory::At(double tick) const {
  const auto after = std::ranges::find_if(samples_, [&](const Sample& sample) {
    return static_cast<double>(sample.tick) > tick;
  });
  if (after == samples_.begin()) return Blend(*after, *after, 1);
  const Sample& before = after[-1];
  if (after == samples_.end()) return Blend(before, before, 1);
  return Blend(before, *after,
               (tick - static_cast<double>(before.tick)) /
                   static_cast<double>(after->tick - before.tick));
}

v1::Pose PoseHistory::Blend(const Sample& from, const Sample& to,
                            double share) {
  v1::Pose pose;
  v1::Vector3& position = *pose.mutable_position();
  position.set_x(std::lerp(from.position[0], to.position[0], share));
  position.set_y(std::lerp(from.position[1], to.position[1], share));
  position.set_z(std::lerp(from.position[2], to.position[2], share));
  const auto [x, y, z, w] = Slerp(from.rotation, to.rotation, share);
  v1::Quaternion& rotation = *pose.mutable_rotation();
  rotation.set_x(x);
  rotation.set_y(y);
  rotation.set_z(z);
  rotation.set_w(w);
  return pose;
}

}  // namespace physd::client
