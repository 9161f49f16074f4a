#include "clients/cpp/pose_history.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <utility>

namespace physd::client {
namespace {

// Turns at an even rate, the shorter way round.
std::array<float, 4> Slerp(const std::array<float, 4>& from,
                           const std::array<float, 4>& to, double share) {
  const double cosine =
      std::inner_product(from.begin(), from.end(), to.begin(), 0.0);
  const double angle = std::acos(std::min(1.0, std::abs(cosine)));
  const auto weight = [angle](double part) {
    return angle < 1e-6 ? part : std::sin(part * angle) / std::sin(angle);
  };
  const double of_from = std::copysign(weight(1 - share), cosine);
  const double of_to = weight(share);
  std::array<float, 4> between = {};
  for (size_t i = 0; i < between.size(); ++i)
    between[i] = static_cast<float>(of_from * from[i] + of_to * to[i]);
  return between;
}

}  // namespace

void PoseHistory::Add(const Sample& sample) {
  if (size_ >= 2 && (*this)[size_ - 2].tick == sample.tick) --size_;
  if (size_ == ring_.size()) {
    std::ranges::rotate(ring_, ring_.begin() + std::exchange(first_, 0));
    ring_.resize(std::max<size_t>(1, 2 * size_));
  }
  ring_[(first_ + size_++) % ring_.size()] = sample;
}

void PoseHistory::HoldUntil(uint64_t tick) {
  if (size_ == 0) return;
  Sample held = (*this)[size_ - 1];
  if (std::exchange(held.tick, tick) < tick) Add(held);
}

void PoseHistory::Forget(double tick) {
  for (; size_ >= 2 && static_cast<double>((*this)[1].tick) <= tick; --size_)
    first_ = (first_ + 1) % ring_.size();
}

size_t PoseHistory::CountUpTo(double tick) const {
  const auto indices = std::views::iota(size_t{0}, size_);
  return std::ranges::partition_point(
             indices,
             [&](size_t index) {
               return static_cast<double>((*this)[index].tick) <= tick;
             }) -
         indices.begin();
}

PoseHistory::Sample PoseHistory::At(double tick) const {
  const size_t count = CountUpTo(tick);
  if (count == 0) return (*this)[0];
  Sample pose = (*this)[count - 1];
  if (count == size_) return pose;
  const Sample& next = (*this)[count];
  const double share = (tick - static_cast<double>(pose.tick)) /
                       static_cast<double>(next.tick - pose.tick);
  for (size_t i = 0; i < pose.position.size(); ++i)
    pose.position[i] = std::lerp(pose.position[i], next.position[i], share);
  pose.rotation = Slerp(pose.rotation, next.rotation, share);
  return pose;
}

}  // namespace physd::client
