#include "physd/mirror.h"

#include <algorithm>

#include "clients/cpp/pose_table.h"
#include "clients/cpp/render_clock.h"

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
  void Clear() {
    shapes.clear();
    bodies.clear();
    colliders.clear();
    joints.clear();
    touching.clear();
    poses = {};
    clock = {};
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
      for (uint64_t id : *ids) bodies.erase(id);
    }
    for (uint64_t id : frame.removed_colliders()) colliders.erase(id);
    for (uint64_t id : frame.removed_joints()) joints.erase(id);
  }

  void Put(const v1::Frame& frame) {
    if (frame.has_settings()) settings = frame.settings();
    for (const auto& [name, shape] : frame.shapes()) shapes[name] = shape;
    for (const v1::Body& body : frame.bodies()) bodies[body.id()] = body;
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
      *body.mutable_force() = state.body_force();
      *body.mutable_torque() = state.body_torque();
      if (state.slots().empty()) return body.clear_forces_state();
      v1::ForcesState& kept = *body.mutable_forces_state() = state;
      kept.clear_body_force();
      kept.clear_body_torque();
    });
    WithBodies(frame.submersions(), [](v1::Body& body, const auto& state) {
      *body.mutable_submersion() = state;
      if (state.water() == 0) body.clear_submersion();
    });
  }

  void PutStatus(const v1::Frame& frame) {
    epoch = frame.epoch();
    tick = frame.tick();
    paused = frame.paused();
    deleted = frame.deleted();
    overrunning = frame.overrunning();
    stop_reason = frame.stop_reason();
    if (deleted) return;
    query_results.assign(frame.query_results().begin(),
                         frame.query_results().end());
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
  bool deleted = false;
  bool overrunning = false;
  std::string stop_reason;
  std::vector<v1::QueryResult> query_results;
  uint32_t every = 1;
  v1::WorldSettings settings;
  std::map<std::string, v1::Shape> shapes;
  std::map<uint64_t, v1::Body> bodies;
  std::map<uint64_t, v1::Collider> colliders;
  std::map<uint64_t, v1::Joint> joints;
  client::PoseTable poses;
  client::RenderClock clock;
  Contacts touching;
};

Mirror::Mirror() : state_(std::make_unique<State>()) {}
Mirror::Mirror(Mirror&&) noexcept = default;
Mirror& Mirror::operator=(Mirror&&) noexcept = default;
Mirror::~Mirror() = default;

void Mirror::Apply(const v1::Frame& frame,
                   std::chrono::steady_clock::time_point arrival) {
  State& state = *state_;
  if (frame.whole() != v1::WHOLE_REASON_UNSPECIFIED) state.Clear();
  state.EditHeightFields(frame);
  state.Remove(frame);
  state.Put(frame);
  state.PutStates(frame);
  state.poses.Apply(frame, state.bodies,
                    {state.every, state.settings.tick_rate_hz()});
  state.Touch(frame);
  state.PutStatus(frame);
  state.clock.Note(frame.server_time(), arrival);
}

void Mirror::set_every(uint32_t every) { state_->every = std::max(every, 1U); }

uint64_t Mirror::epoch() const { return state_->epoch; }
uint64_t Mirror::tick() const { return state_->tick; }
bool Mirror::paused() const { return state_->paused; }
bool Mirror::overrunning() const { return state_->overrunning; }
const std::string& Mirror::stop_reason() const { return state_->stop_reason; }
const std::vector<v1::QueryResult>& Mirror::query_results() const {
  return state_->query_results;
}
const PackedPoses& Mirror::poses() const { return state_->poses.latest(); }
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
  return state_->poses.At(body, tick);
}

void Mirror::PosesAt(double tick, PackedPoses& poses) const {
  state_->poses.AllAt(tick, poses);
}

double Mirror::RenderTick(std::chrono::duration<double> delay) const {
  const auto latest = static_cast<double>(state_->tick);
  if (state_->paused || state_->deleted) return latest;
  const double ahead = state_->clock.SecondsSinceFrame() - delay.count();
  return std::clamp(latest + ahead * state_->settings.tick_rate_hz(), 0.0,
                    latest);
}

std::optional<size_t> PackedPoses::IndexOf(uint64_t id) const {
  const auto found = std::ranges::lower_bound(ids, id);
  if (found == ids.end() || *found != id) return std::nullopt;
  return found - ids.begin();
}

std::span<const double, 3> PackedPoses::PositionOf(uint64_t id) const {
  return std::span(positions).subspan(3 * IndexOf(id).value()).first<3>();
}

}  // namespace physd
