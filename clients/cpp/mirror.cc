#include "physd/mirror.h"

#include <set>

#include "clients/cpp/pose_history.h"
#include "physd/streams.h"

namespace physd {

struct Mirror::State {
  // A world at rest sends no frames, so its last one may be long past.
  void Begin(const v1::Frame& frame) {
    still_until =
        awake.empty() && frame.tick() > tick ? frame.tick() - 1 : tick;
  }

  void Remove(const v1::Frame& frame) {
    for (const std::string& name : frame.removed_shapes()) shapes.erase(name);
    for (const auto* ids : {&frame.removed_bodies(), &frame.left_bodies()}) {
      for (uint64_t id : *ids) {
        bodies.erase(id);
        histories.erase(id);
        awake.erase(id);
      }
    }
    for (uint64_t id : frame.removed_colliders()) colliders.erase(id);
    for (uint64_t id : frame.removed_joints()) joints.erase(id);
  }

  void Put(const v1::Frame& frame) {
    if (frame.has_settings()) settings = frame.settings();
    for (const auto& [name, shape] : frame.shapes()) shapes[name] = shape;
    for (const v1::Body& body : frame.bodies())
      Track(bodies[body.id()] = body, frame);
    for (const v1::Collider& collider : frame.colliders())
      colliders[collider.id()] = collider;
    for (const v1::Joint& joint : frame.joints()) joints[joint.id()] = joint;
    for (const v1::CharacterState& character : frame.characters()) {
      if (const auto body = bodies.find(character.id()); body != bodies.end())
        *body->second.mutable_character_state() = character;
    }
  }

  void Move(const v1::Frame& frame) {
    for (const v1::BodyState& state : StatesOf(frame.poses())) {
      const auto found = bodies.find(state.id());
      if (found == bodies.end()) continue;
      v1::Body& body = found->second;
      *body.mutable_position() = state.position();
      *body.mutable_rotation() = state.rotation();
      if (state.has_linear_velocity()) {
        *body.mutable_linear_velocity() = state.linear_velocity();
        *body.mutable_angular_velocity() = state.angular_velocity();
      }
      body.set_sleeping(state.sleeping());
      Track(body, frame);
    }
  }

  void Track(const v1::Body& body, const v1::Frame& frame) {
    histories[body.id()].Add(body, frame.tick(), still_until);
    if (body.type() == v1::BODY_TYPE_STATIC || body.sleeping()) {
      awake.erase(body.id());
    } else {
      awake.insert(body.id());
    }
  }

  void Touch(const v1::Frame& frame) {
    const auto key = [](const auto& pair) {
      return std::pair(pair.collider_a(), pair.collider_b());
    };
    for (const v1::Event& event : frame.events()) {
      if (event.has_collision_started()) {
        touching[key(event.collision_started())] = event.collision_started();
      } else if (event.has_collision_ended()) {
        touching.erase(key(event.collision_ended()));
      }
    }
    for (const v1::Contact& contact : frame.contacts())
      touching[key(contact)] = contact;
  }

  uint64_t epoch = 0;
  uint64_t tick = 0;
  bool paused = false;
  // The tick from which the frame that is being applied moves its bodies.
  uint64_t still_until = 0;
  std::set<uint64_t> awake;
  v1::WorldSettings settings;
  std::map<std::string, v1::Shape> shapes;
  std::map<uint64_t, v1::Body> bodies;
  std::map<uint64_t, v1::Collider> colliders;
  std::map<uint64_t, v1::Joint> joints;
  std::map<uint64_t, client::PoseHistory> histories;
  Contacts touching;
};

Mirror::Mirror() : state_(std::make_unique<State>()) {}
Mirror::Mirror(Mirror&&) noexcept = default;
Mirror& Mirror::operator=(Mirror&&) noexcept = default;
Mirror::~Mirror() = default;

void Mirror::Apply(const v1::Frame& frame) {
  if (frame.whole() != v1::WHOLE_REASON_UNSPECIFIED) *state_ = State();
  state_->Begin(frame);
  state_->Remove(frame);
  state_->Put(frame);
  state_->Move(frame);
  state_->Touch(frame);
  state_->epoch = frame.epoch();
  state_->tick = frame.tick();
  state_->paused = frame.paused();
}

uint64_t Mirror::epoch() const { return state_->epoch; }
uint64_t Mirror::tick() const { return state_->tick; }
bool Mirror::paused() const { return state_->paused; }
const v1::WorldSettings& Mirror::settings() const { return state_->settings; }
const std::map<std::string, v1::Shape>& Mirror::shapes() const {
  return state_->shapes;
}
const std::map<uint64_t, v1::Body>& Mirror::bodies() const {
  return state_->bodies;
}
const std::map<uint64_t, v1::Collider>& Mirror::colliders() const {
  return state_->colliders;
}
const std::map<uint64_t, v1::Joint>& Mirror::joints() const {
  return state_->joints;
}
const Mirror::Contacts& Mirror::touching() const { return state_->touching; }

std::optional<v1::Pose> Mirror::PoseAt(uint64_t body, double tick) const {
  const auto history = state_->histories.find(body);
  if (history == state_->histories.end()) return std::nullopt;
  return history->second.At(tick);
}

}  // namespace physd
