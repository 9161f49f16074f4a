#include "tests/server/mirror.h"

#include "gtest/gtest.h"

namespace physd::test {
namespace {

template <typename Table, typename Keys>
void EraseEach(Table& table, const Keys& keys) {
  for (const auto& key : keys) table.erase(key);
}

template <typename Table, typename Messages>
void PutEach(Table& table, const Messages& messages) {
  for (const auto& message : messages) table[message.id()] = message;
}

template <typename Message>
std::pair<uint64_t, uint64_t> PairOf(const Message& message) {
  return {message.collider_a(), message.collider_b()};
}

void TakePoses(const v1::Poses& poses, Mirror& mirror) {
  ASSERT_EQ(poses.positions_size(), 3 * poses.ids_size());
  ASSERT_EQ(poses.rotations_size(), 4 * poses.ids_size());
  std::set<uint64_t> seen;
  for (int i = 0; i < poses.ids_size(); ++i) {
    ASSERT_TRUE(seen.insert(poses.ids(i)).second);
    ASSERT_TRUE(mirror.bodies.contains(poses.ids(i)));
    v1::Body& body = mirror.bodies[poses.ids(i)];
    body.mutable_position()->set_x(poses.positions(3 * i));
    body.mutable_position()->set_y(poses.positions(3 * i + 1));
    body.mutable_position()->set_z(poses.positions(3 * i + 2));
    body.mutable_rotation()->set_x(poses.rotations(4 * i));
    body.mutable_rotation()->set_y(poses.rotations(4 * i + 1));
    body.mutable_rotation()->set_z(poses.rotations(4 * i + 2));
    body.mutable_rotation()->set_w(poses.rotations(4 * i + 3));
    body.set_sleeping(false);
  }
  for (const uint64_t id : poses.sleeping_ids()) {
    mirror.bodies[id].set_sleeping(true);
  }
}

template <typename States, typename Field>
void TakeStates(const States& states, Field field, Mirror& mirror) {
  for (const auto& state : states)
    (*(mirror.bodies.at(state.id()).*field)() = state).clear_id();
}

void TakeOwnForces(const v1::ForcesState& state, v1::Body& body) {
  *body.mutable_force() = state.body_force();
  *body.mutable_torque() = state.body_torque();
  body.mutable_forces_state()->clear_body_force();
  body.mutable_forces_state()->clear_body_torque();
  if (state.slots().empty()) body.clear_forces_state();
}

void TakeEdit(const v1::HeightFieldEdit& edit, Mirror& mirror) {
  v1::Collider& collider = mirror.colliders.at(edit.id());
  if (collider.has_shape_name()) {
    const v1::Shape named = mirror.shapes.at(collider.shape_name());
    *collider.mutable_shape() = named;
  }
  v1::HeightField& field = *collider.mutable_shape()->mutable_height_field();
  if (!edit.materials().empty())
    field.mutable_materials()->resize(size_t{field.columns() - 1} *
                                      (field.rows() - 1));
  for (uint32_t i = 0; i < edit.columns() * edit.rows(); ++i) {
    const uint32_t row = edit.row() + i / edit.columns();
    const uint32_t sample =
        row * field.columns() + edit.column() + i % edit.columns();
    if (!edit.heights().empty()) field.set_heights(sample, edit.heights(i));
    if (!edit.materials().empty())
      (*field.mutable_materials())[sample - row] = edit.materials()[i];
  }
}

void TakeEvent(const v1::Event& event, Mirror& mirror) {
  if (event.has_collision_started()) {
    ++mirror.starts;
    EXPECT_TRUE(
        mirror.touching.insert(PairOf(event.collision_started())).second)
        << "started twice: " << event.ShortDebugString();
  } else if (event.has_collision_ended()) {
    EXPECT_EQ(mirror.touching.erase(PairOf(event.collision_ended())), 1)
        << "never started: " << event.ShortDebugString();
  }
}

}  // namespace

void Mirror::Take(const v1::Frame& frame) {
  EXPECT_GT(frame.sequence(), sequence);
  EXPECT_GE(frame.tick(), tick);
  EXPECT_EQ(frames++ == 0, frame.whole() == v1::WHOLE_REASON_FIRST);
  sequence = frame.sequence();
  tick = frame.tick();
  if (frame.whole() != v1::WHOLE_REASON_UNSPECIFIED) {
    whole_frames.push_back(frame.whole());
    shapes.clear();
    bodies.clear();
    colliders.clear();
    joints.clear();
    touching.clear();
  }
  for (const v1::HeightFieldEdit& edit : frame.height_field_edits())
    TakeEdit(edit, *this);
  EraseEach(shapes, frame.removed_shapes());
  EraseEach(bodies, frame.removed_bodies());
  EraseEach(bodies, frame.left_bodies());
  EraseEach(colliders, frame.removed_colliders());
  EraseEach(joints, frame.removed_joints());
  if (frame.has_settings()) settings = frame.settings();
  for (const auto& [name, shape] : frame.shapes()) shapes[name] = shape;
  PutEach(bodies, frame.bodies());
  PutEach(colliders, frame.colliders());
  PutEach(joints, frame.joints());
  TakeStates(frame.characters(), &v1::Body::mutable_character_state, *this);
  TakeStates(frame.vehicles(), &v1::Body::mutable_vehicle_state, *this);
  TakeStates(frame.attachments(), &v1::Body::mutable_attachment_state, *this);
  TakeStates(frame.forces(), &v1::Body::mutable_forces_state, *this);
  for (const v1::ForcesState& state : frame.forces())
    TakeOwnForces(state, bodies.at(state.id()));
  TakeStates(frame.submersions(), &v1::Body::mutable_submersion, *this);
  TakePoses(frame.poses(), *this);
  for (const auto& contact : frame.contacts()) touching.insert(PairOf(contact));
  for (const v1::Event& event : frame.events()) TakeEvent(event, *this);
}

}  // namespace physd::test
