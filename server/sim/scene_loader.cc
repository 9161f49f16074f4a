#include "server/sim/scene_loader.h"

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "physd/validation.h"
#include "server/base/errors.h"
#include "server/codec/settings.h"
#include "server/sim/commands/batch.h"
#include "server/sim/commands/shapes.h"
#include "server/sim/footprint.h"

namespace physd::server {
namespace {

// A shape is first prepared at the scale of the collider that uses it, since
// preparing a large mesh twice would double the time to load it.
absl::Status LoadShapes(const v1::Scene& scene, Model& model) {
  const auto& names = scene.progress().inline_shapes();
  const absl::flat_hash_set<std::string> inlined(names.begin(), names.end());
  for (const auto& [name, shape] : scene.shapes()) {
    PHYSD_RETURN_IF_ERROR(
        InField(ShapePath(name), CheckSize(shape, model.limits())));
    const auto source = inlined.contains(name)
                            ? model.shape_cache().Intern(shape)
                            : ReadNamedShape(name, shape, model.shape_cache());
    PHYSD_RETURN_IF_ERROR(InField(ShapePath(name), source.status()));
    model.AddShape(name, {*source});
  }
  return absl::OkStatus();
}

// An exported scene may have been edited since, so a pair that has lost a
// collider is passed over.
absl::Status LoadTouches(const v1::Progress& progress, Model& model) {
  const auto& ids = progress.touching_colliders();
  if (ids.size() % 2 != 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("must come in twos, but has ", ids.size(), " entries"));
  }
  std::vector<std::pair<ColliderId, ColliderId>> pairs;
  for (int i = 0; i < ids.size(); i += 2) {
    const ColliderId a{ids[i]};
    const ColliderId b{ids[i + 1]};
    if (model.world().Contains(a) && model.world().Contains(b))
      pairs.emplace_back(a, b);
  }
  return pairs.empty() ? absl::OkStatus() : model.RestoreTouches(pairs);
}

// Likewise, a body that has been removed or set moving is passed over.
absl::Status LoadSleepers(const v1::Progress& progress, Model& model) {
  for (const uint64_t number : progress.bodies_put_to_sleep()) {
    const BodyId id{number};
    const absl::StatusOr<BodyState> state = model.world().GetState(id);
    if (state.ok() && state->linear_velocity == Vector3() &&
        state->angular_velocity == Vector3())
      PHYSD_RETURN_IF_ERROR(model.Move(id).Sleep(id));
  }
  return absl::OkStatus();
}

absl::Status PrepareUnusedShapes(Model& model, const Context& context) {
  for (const auto& [name, shape] : model.shapes()) {
    if (shape.prepared != nullptr) continue;
    if (context.cancelled()) return absl::CancelledError();
    const auto prepared =
        model.shape_cache().Prepare(shape.source, kUnscaled, model.limits());
    PHYSD_RETURN_IF_ERROR(InField(ShapePath(name), prepared.status()));
    model.AddShape(name, {shape.source, *prepared});
  }
  return absl::OkStatus();
}

// A world that fails to load is thrown away, so each item is a batch of its own
// and nothing is held for a rollback.
template <typename Messages>
absl::Status LoadEach(const char* field, const Messages& messages, Model& model,
                      const Progress& progress, const Context& context,
                      google::protobuf::RepeatedField<uint64_t>& ids) {
  CommandResults results;
  for (int i = 0; i < messages.size(); ++i) {
    if (context.cancelled()) return absl::CancelledError();
    Batch batch(model, progress);
    PHYSD_RETURN_IF_ERROR(InField(field, i, batch.PlanAdd(messages[i])));
    PHYSD_RETURN_IF_ERROR(batch.Commit(results));
    ids.Add(results[0].id());
    results.Clear();
    model.TakeChanges();
  }
  return absl::OkStatus();
}

absl::Status LoadGameState(const v1::Scene& scene, GameState& state) {
  for (const auto& [key, value] : scene.game_state()) {
    PHYSD_RETURN_IF_ERROR(GameState::CheckKey(key));
    state.Set(key, value);
  }
  return GameState::CheckTotal(state.bytes());
}

absl::Status LoadContents(const v1::Scene& scene, Model& model,
                          const Context& context,
                          v1::CreateWorldResponse& loaded) {
  const Progress progress = Read(scene.progress());
  PHYSD_RETURN_IF_ERROR(
      AtField("game_state", LoadGameState(scene, model.game_state())));
  PHYSD_RETURN_IF_ERROR(LoadShapes(scene, model));
  PHYSD_RETURN_IF_ERROR(LoadEach("bodies", scene.bodies(), model, progress,
                                 context, *loaded.mutable_body_ids()));
  PHYSD_RETURN_IF_ERROR(LoadEach("joints", scene.joints(), model, progress,
                                 context, *loaded.mutable_joint_ids()));
  for (const std::string& name : scene.progress().inline_shapes())
    model.RemoveShape(name);
  PHYSD_RETURN_IF_ERROR(PrepareUnusedShapes(model, context));
  PHYSD_RETURN_IF_ERROR(AtField("progress.touching_colliders",
                                LoadTouches(scene.progress(), model)));
  // This comes last, since an edit would wake them.
  return LoadSleepers(scene.progress(), model);
}

// The indices of the script's entries, in the order in which they fall due.
std::vector<int> ScriptOrder(const v1::Scene& scene) {
  std::vector<int> order(scene.script_size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(
      order, {}, [&](int i) { return std::pair(scene.script(i).tick(), i); });
  return order;
}

absl::Status CheckTick(const v1::ScriptEntry& entry, const World& world) {
  if (entry.tick() > world.tick()) return absl::OkStatus();
  return InvalidField("tick", "is required; the first step is ",
                      world.tick() + 1);
}

absl::Status LoadScript(const v1::Scene& scene, Model& model,
                        const Context& context, BatchQueue& queue) {
  Batch rehearsal(model);
  for (const int i : ScriptOrder(scene)) {
    const v1::ScriptEntry& entry = scene.script(i);
    PHYSD_RETURN_IF_ERROR(
        InField("script", i, CheckTick(entry, model.world())));
    ShapeBuilds shapes = queue.ShapesFor(model, entry.commands(), entry.tick());
    shapes.Run(context.cancelled);
    if (shapes.seconds() > 0) return absl::CancelledError();
    // What a live world had queued may name what is gone, or is yet to get its
    // id.
    if (!scene.has_progress()) {
      PHYSD_RETURN_IF_ERROR(InField(
          "script", i, rehearsal.Plan(entry.commands(), entry.skip_missing())));
    }
    PHYSD_RETURN_IF_ERROR(InField("script", i, shapes.CheckMemory()));
    queue.Add(entry, shapes);
  }
  return absl::OkStatus();
}

absl::Status ReadSettings(const v1::WorldSettings& message,
                          const Limits& limits, WorldSettings& settings) {
  PHYSD_RETURN_IF_ERROR(ReadInto(message, settings));
  PHYSD_RETURN_IF_ERROR(Validate(settings));
  return CheckHistory(message, limits);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Simulation>> LoadScene(
    const v1::Scene& scene, v1::CreateWorldResponse& loaded,
    const Context& context) {
  PHYSD_RETURN_IF_ERROR(CheckCounts(scene, context.limits));
  const absl::StatusOr<Reservation> memory =
      context.limits.Reserve("bodies", BytesToLoad(scene));
  if (!memory.ok()) return memory.status();
  WorldSettings settings;
  PHYSD_RETURN_IF_ERROR(InField(
      "settings", ReadSettings(scene.settings(), context.limits, settings)));
  absl::StatusOr<World> world = World::Create(settings, Read(scene.progress()));
  PHYSD_RETURN_IF_ERROR(InField("progress", world.status()));

  Model model(*std::move(world), context);
  BatchQueue queue;
  PHYSD_RETURN_IF_ERROR(LoadContents(scene, model, context, loaded));
  PHYSD_RETURN_IF_ERROR(LoadScript(scene, model, context, queue));
  model.MoveWarningsTo(*loaded.mutable_warnings());
  model.TakeChanges();
  return std::make_unique<Simulation>(std::move(model), std::move(queue),
                                      scene.progress().last_batch_id());
}

}  // namespace physd::server
