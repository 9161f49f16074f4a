#include "clients/cpp/pose_table.h"

#include <algorithm>
#include <utility>

#include "clients/cpp/pose_decoder.h"

namespace physd::client {
namespace {

constexpr double kLookBackSeconds = 1;

template <typename Number>
void Pack(const v1::Vector3& vector, size_t index, std::vector<Number>& array) {
  array[3 * index] = static_cast<Number>(vector.x());
  array[3 * index + 1] = static_cast<Number>(vector.y());
  array[3 * index + 2] = static_cast<Number>(vector.z());
}

void Pack(const PoseHistory::Sample& pose, size_t index, PackedPoses& poses) {
  std::ranges::copy(pose.position, &poses.positions[3 * index]);
  std::ranges::copy(pose.rotation, &poses.rotations[4 * index]);
}

PoseHistory::Sample SampleOf(const v1::Body& body, uint64_t tick) {
  const v1::Vector3& position = body.position();
  const v1::Quaternion& rotation = body.rotation();
  return {tick,
          {position.x(), position.y(), position.z()},
          {static_cast<float>(rotation.x()), static_cast<float>(rotation.y()),
           static_cast<float>(rotation.z()),
           body.has_rotation() ? static_cast<float>(rotation.w()) : 1}};
}

}  // namespace

void PoseTable::Apply(const v1::Frame& frame, Bodies& bodies,
                      const Timing& timing) {
  // A world at rest sends no frames, so its last one may be long past.
  const bool was_idle = moving_ == 0 && frame.tick() > tick_ + timing.every;
  woken_at_ = was_idle ? frame.tick() - timing.every : tick_;
  tick_ = frame.tick();
  oldest_tick_ =
      static_cast<double>(tick_) - kLookBackSeconds * timing.tick_rate_hz;
  if (ChangesIds(frame)) MatchRows(bodies);

  const auto for_each_row = [&](const auto& ids, const auto& act) {
    for (const uint64_t id : ids) {
      if (const auto index = latest_.IndexOf(id)) act(rows_[*index]);
    }
  };
  // A body that is both removed and present has come back under its id.
  for (const auto* jumped :
       {&frame.teleported_bodies(), &frame.entered_bodies(),
        &frame.removed_bodies(), &frame.left_bodies()})
    for_each_row(*jumped, [&](Row& row) { row.history.HoldUntil(tick_); });
  for (const v1::Body& body : frame.bodies())
    Record(*latest_.IndexOf(body.id()));
  for (PoseDecoder decoder(frame.poses()); decoder.Next();) {
    const std::optional<size_t> index = latest_.IndexOf(decoder.id());
    if (!index) continue;
    decoder.Write(*rows_[*index].body);
    rows_[*index].body->set_sleeping(false);
    Record(*index);
  }
  for_each_row(frame.poses().sleeping_ids(), [&](Row& row) {
    row.body->set_sleeping(true);
    NoteRest(row);
  });
}

bool PoseTable::ChangesIds(const v1::Frame& frame) const {
  return !frame.removed_bodies().empty() || !frame.left_bodies().empty() ||
         std::ranges::any_of(frame.bodies(), [&](const v1::Body& body) {
           return !latest_.IndexOf(body.id());
         });
}

// Gives each body a row, which keeps its history if it had one.
void PoseTable::MatchRows(Bodies& bodies) {
  const std::vector<uint64_t> old_ids = std::exchange(latest_.ids, {});
  std::vector<Row> old_rows = std::exchange(rows_, {});
  rows_.reserve(bodies.size());
  latest_.positions.resize(3 * bodies.size());
  latest_.rotations.resize(4 * bodies.size());
  latest_.linear_velocities.resize(3 * bodies.size());
  latest_.angular_velocities.resize(3 * bodies.size());
  moving_ = 0;
  size_t old = 0;
  for (auto& [id, body] : bodies) {
    while (old < old_ids.size() && old_ids[old] < id) ++old;
    const bool is_known = old < old_ids.size() && old_ids[old] == id;
    rows_.push_back(is_known ? std::move(old_rows[old]) : Row());
    rows_.back().body = &body;
    moving_ += !rows_.back().resting;
    latest_.ids.push_back(id);
    WriteLatest(rows_.size() - 1);
  }
}

void PoseTable::Record(size_t index) {
  Row& row = rows_[index];
  if (row.resting) row.history.HoldUntil(woken_at_);
  row.history.Forget(oldest_tick_);
  row.history.Add(SampleOf(*row.body, tick_));
  WriteLatest(index);
  NoteRest(row);
}

void PoseTable::WriteLatest(size_t index) {
  const v1::Body& body = *rows_[index].body;
  Pack(SampleOf(body, tick_), index, latest_);
  Pack(body.linear_velocity(), index, latest_.linear_velocities);
  Pack(body.angular_velocity(), index, latest_.angular_velocities);
}

void PoseTable::NoteRest(Row& row) {
  const v1::Body& body = *row.body;
  moving_ -= !row.resting;
  row.resting =
      body.type() == v1::BODY_TYPE_STATIC || body.sleeping() || body.disabled();
  moving_ += !row.resting;
}

std::optional<v1::Pose> PoseTable::At(uint64_t body, double tick) const {
  const std::optional<size_t> index = latest_.IndexOf(body);
  if (!index) return std::nullopt;
  const auto [when, position, rotation] = rows_[*index].history.At(tick);
  v1::Pose pose;
  pose.mutable_position()->set_x(position[0]);
  pose.mutable_position()->set_y(position[1]);
  pose.mutable_position()->set_z(position[2]);
  pose.mutable_rotation()->set_x(rotation[0]);
  pose.mutable_rotation()->set_y(rotation[1]);
  pose.mutable_rotation()->set_z(rotation[2]);
  pose.mutable_rotation()->set_w(rotation[3]);
  return pose;
}

void PoseTable::AllAt(double tick, PackedPoses& poses) const {
  poses = latest_;
  for (size_t index = 0; index < rows_.size(); ++index)
    Pack(rows_[index].history.At(tick), index, poses);
}

}  // namespace physd::client
