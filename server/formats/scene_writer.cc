#include "server/formats/scene_writer.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/codec/settings.h"
#include "server/codec/vectors.h"
#include "server/codec/wire_fields.h"
#include "server/sim/describe.h"

namespace physd::server {

namespace {

// A name would save little on a shorter shape.
constexpr size_t kLongestRepeatedShape = 256;

// Numbered in the order of their colliders, so that equal worlds give equal
// files.
ShapeNames NameInlineShapes(const Model& model) {
  std::map<ColliderId, const StoredBytes*> large;
  for (const auto& [id, shape] : model.collider_shapes()) {
    const ShapeSource& source = *shape->source;
    if (source.name.empty() && source.encoded->size() > kLongestRepeatedShape)
      large[id] = source.encoded.get();
  }
  ShapeNames names;
  size_t number = 0;
  for (const auto& [id, encoded] : large) {
    std::string& name = names[encoded];
    while (name.empty() || model.shapes().contains(name))
      name = absl::StrCat("inline-", ++number);
  }
  return names;
}

// A body can fly farther and faster than a scene may say. The caches have the
// truth.
void Bound(double most, v1::Vector3* vector) {
  Write(Vector3{std::clamp(vector->x(), -most, most),
                std::clamp(vector->y(), -most, most),
                std::clamp(vector->z(), -most, most)},
        vector);
}

void WriteSceneBody(const Model& model, BodyId id, const ShapeNames& names,
                    v1::Body* body) {
  DescribeAsDefined(model, id, names, body);
  Bound(1e9, body->mutable_position());
  Bound(1e7, body->mutable_linear_velocity());
  Bound(1e7, body->mutable_angular_velocity());
}

void WriteProgress(const Simulation& simulation, const ShapeNames& names,
                   v1::Progress* progress) {
  Write(simulation.world().progress(), progress);
  progress->set_last_batch_id(simulation.last_batch_id());
  std::vector<std::pair<ColliderId, ColliderId>> pairs;
  for (const ColliderPair& pair : simulation.world().TouchingPairs())
    pairs.emplace_back(pair.collider_a, pair.collider_b);
  std::ranges::sort(pairs);
  for (const auto& [a, b] : pairs) {
    progress->add_touching_colliders(Number(a));
    progress->add_touching_colliders(Number(b));
  }
  for (const BodyId id : simulation.world().BodiesPutToSleep())
    progress->add_bodies_put_to_sleep(Number(id));
  for (const auto& [encoded, name] : names) progress->add_inline_shapes(name);
  std::sort(progress->mutable_inline_shapes()->begin(),
            progress->mutable_inline_shapes()->end());
}

std::map<std::string, const StoredBytes*> ShapesToWrite(
    const Model& model, const ShapeNames& names) {
  std::map<std::string, const StoredBytes*> shapes;
  for (const auto& [name, shape] : model.shapes())
    shapes[name] = shape.source->encoded.get();
  for (const auto& [encoded, name] : names) shapes[name] = encoded;
  return shapes;
}

std::string WithoutGameState(std::string_view bytes) {
  v1::ScriptEntry entry;
  entry.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
  auto& commands = *entry.mutable_commands();
  commands.erase(std::remove_if(commands.begin(), commands.end(),
                                std::mem_fn(&v1::Command::has_set_game_state)),
                 commands.end());
  return entry.SerializeAsString();
}

}  // namespace

// The fields come in the order of their numbers, as Protobuf would write them.
absl::Status AppendScene(const Simulation& simulation,
                         const SceneOptions& options, std::string& scene,
                         absl::FunctionRef<void()> between) {
  const Model& model = simulation.model();
  const ShapeNames names =
      options.name_inline_shapes ? NameInlineShapes(model) : ShapeNames();
  v1::Scene item;
  bool whole = true;
  const auto append_item = [&] {
    whole &= item.AppendToString(&scene);
    item.Clear();
    between();
  };
  Write(model.world().settings(), item.mutable_settings());
  append_item();
  for (const auto& [name, encoded] : ShapesToWrite(model, names)) {
    encoded->AppendAsMapEntry(v1::Scene::kShapesFieldNumber, name, scene);
    between();
  }
  for (const BodyId id : model.BodyIds()) {
    WriteSceneBody(model, id, names, item.add_bodies());
    append_item();
  }
  for (const JointId id : model.JointIds()) {
    Describe(model, id, item.add_joints());
    append_item();
  }
  if (options.script) {
    simulation.queue().ForEach([&](std::string_view entry) {
      options.game_state
          ? AppendField(v1::Scene::kScriptFieldNumber, entry, scene)
          : AppendField(v1::Scene::kScriptFieldNumber, WithoutGameState(entry),
                        scene);
      between();
    });
  }
  WriteProgress(simulation, names, item.mutable_progress());
  append_item();
  for (const auto& [key, value] : model.game_state().values()) {
    if (!options.game_state) break;
    (*item.mutable_game_state())[key] = value;
    append_item();
  }
  if (whole) return absl::OkStatus();
  return AtField(
      "world", absl::ResourceExhaustedError(
                   "one body and its colliders take over 2 GiB as a message"));
}

absl::StatusOr<std::string> ExportScene(const Simulation& simulation) {
  std::string scene;
  PHYSD_RETURN_IF_ERROR(AppendScene(simulation, {}, scene));
  return scene;
}

}  // namespace physd::server
