#include "physd/mirror.h"

#include <algorithm>
#include <set>

#include "clients/cpp/pose_history.h"
#include "physd/streams.h"

namespace physd {
namespace {

// Copies an edit's values, if it has any, into a grid of `width` columns.
template <typename Values>
void WriteRectangle(const v1::HeightFieldEdit& edit, const Values& values,
                    size_t width, Values& grid) {
  if (values.empty()) return;
  for (size_t row = 0; row < edit.rows(); ++row) {
    std::copy_n(values.begin() + row * edit.columns(), edit.columns(),
                grid.begin() + (edit.row() + row) * width + edit.column());
  }
}

// Whether `count` values are none, or fill a rectangle that lies in the grid.
bool Fits(const v1::HeightFieldEdit& edit, size_t count, size_t width,
          size_t height) {
  return count == 0 || (count == size_t{edit.columns()} * edit.rows() &&
                        size_t{edit.column()} + edit.columns() <= width &&
                        size_t{edit.row()} + edit.rows() <= height);
}

// An edit that is not for a field of this size is left out, since a caller may
// have skipped the frame that replaced the field.
void Rewrite(const v1::HeightFieldEdit& edit, v1::HeightField& field) {
  const size_t columns = field.columns();
  const size_t rows = field.rows();
  if (!Fits(edit, edit.heights_size(), columns, rows) ||
      !Fits(edit, edit.materials().size(), columns - 1, rows - 1))
    return;
  WriteRectangle(edit, edit.heights(), columns, *field.mutable_heights());
  if (edit.materials().empty()) return;
  field.mutable_materials()->resize((columns - 1) * (rows - 1));
  WriteRectangle(edit, edit.materials(), columns - 1,
                 *field.mutable_materials());
}

}  // namespace

struct Mirror::State {
  // A world at rest sends no frames, so its last one may be long past.
  void Begin(const v1::Frame& frame) {
    still_until =
        awake.empty() && frame.tick() > tick ? frame.tick() - 1 : tick;
  }

  void EditHeightFields(const v1::Frame& frame) {
    for (const v1::HeightFieldEdit& edit : frame.height_field_edits()) {
      const auto found = colliders.find(edit.id());
      if (found == colliders.end()) continue;
      v1::Collider& collider = found->second;
      if (collider.has_shape_name()) {
        const auto named = shapes.find(collider.shape_name());
        if (named != shapes.end()) *collider.mutable_shape() = named->second;
      }
      if (collider.shape().has_height_field())
        Rewrite(edit, *collider.mutable_shape()->mutable_height_field());
    }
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
  }

  // Calls keep(body, state) for each state whose body is known.
  template <typename States, typename Keep>
  void WithBodies(const States& states, Keep keep) {
    for (const auto& state : states) {
      if (const auto body = bodies.find(state.id()); body != bodies.end())
        keep(body->second, state);
    }
  }

  void PutStates(const v1::Frame& frame) {
    WithBodies(frame.characters(), [](v1::Body& body, const auto& state) {
      *body.mutable_character_state() = state;
    });
    WithBodies(frame.vehicles(), [](v1::Body& body, const auto& state) {
      *body.mutable_vehicle_state() = state;
    });
    WithBodies(frame.attachments(), [](v1::Body& body, const auto& state) {
      *body.mutable_attachment_state() = state;
    });
    WithBodies(frame.forces(), [](v1::Body& body, const auto& state) {
      *body.mutable_forces_state() = state;
      if (state.slots().empty()) body.clear_forces_state();
    });
    WithBodies(frame.submersions(), [](v1::Body& body, const auto& state) {
      *body.mutable_submersion() = state;
      if (state.water() == 0) body.clear_submersion();
    });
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
  state_->EditHeightFields(frame);
  state_->Remove(frame);
  state_->Put(frame);
  state_->PutStates(frame);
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
