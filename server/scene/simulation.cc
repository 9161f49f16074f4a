#include "server/scene/simulation.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/scene/batch.h"
#include "server/scene/errors.h"
#include "server/scene/read_messages.h"
#include "server/scene/records.h"

namespace physd::scene {
namespace {

constexpr size_t kMostQueuedBytes = size_t{64} << 20;
// About what the queue spends on a batch, besides its commands.
constexpr size_t kQueueEntryBytes = 128;

using IdList = google::protobuf::RepeatedField<uint64_t>;
using WarningList = google::protobuf::RepeatedPtrField<std::string>;

void MoveWarnings(Model& model, WarningList& warnings) {
  for (std::string& warning : model.TakeWarnings()) {
    warnings.Add(std::move(warning));
  }
}

template <typename Outcome>
absl::Status ApplyBatch(Model& model, const Commands& commands,
                        bool skip_missing, Outcome& outcome) {
  Batch batch(model);
  PHYSD_RETURN_IF_ERROR(batch.Plan(commands, skip_missing));
  PHYSD_RETURN_IF_ERROR(batch.Commit(*outcome.mutable_results()));
  MoveWarnings(model, *outcome.mutable_warnings());
  return absl::OkStatus();
}

std::string ShapePath(const std::string& name) {
  return absl::StrCat("shapes[", Quote(name), "]");
}

// A shape is first prepared at the scale of the collider that uses it, since
// preparing a large mesh twice would double the time to load it.
absl::Status LoadShapes(const v1::Scene& scene, Model& model) {
  for (const auto& [name, shape] : scene.shapes()) {
    const auto source = ReadNamedShape(name, shape);
    PHYSD_RETURN_IF_ERROR(InField(ShapePath(name), source.status()));
    model.AddShape({*source});
  }
  return absl::OkStatus();
}

absl::Status PrepareUnusedShapes(Model& model) {
  for (const auto& [name, shape] : model.shapes()) {
    if (shape.prepared != nullptr) continue;
    const auto prepared = model.shape_cache().Prepare(shape.source, {1, 1, 1});
    PHYSD_RETURN_IF_ERROR(InField(ShapePath(name), prepared.status()));
    model.AddShape({shape.source, *prepared});
  }
  return absl::OkStatus();
}

// A world that fails to load is thrown away, so each item is a batch of its own
// and nothing is held for a rollback.
template <typename Messages>
absl::Status LoadEach(const char* field, const Messages& messages, Model& model,
                      IdList& ids) {
  CommandResults results;
  for (int i = 0; i < messages.size(); ++i) {
    Batch batch(model);
    PHYSD_RETURN_IF_ERROR(InField(field, i, batch.PlanAdd(messages[i])));
    PHYSD_RETURN_IF_ERROR(batch.Commit(results));
    ids.Add(results[0].id());
    results.Clear();
    model.TakeChanges();
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<Simulation>> Simulation::Load(
    const v1::Scene& scene, v1::CreateWorldResponse& loaded) {
  WorldSettings settings;
  PHYSD_RETURN_IF_ERROR(
      InField("settings", Overlay(scene.settings(), settings)));
  absl::StatusOr<World> world = World::Create(settings);
  PHYSD_RETURN_IF_ERROR(InField("settings", FromEngine(world.status())));
  auto simulation = std::make_unique<Simulation>(*std::move(world));
  Model& model = simulation->model_;
  PHYSD_RETURN_IF_ERROR(LoadShapes(scene, model));
  PHYSD_RETURN_IF_ERROR(
      LoadEach("bodies", scene.bodies(), model, *loaded.mutable_body_ids()));
  PHYSD_RETURN_IF_ERROR(
      LoadEach("joints", scene.joints(), model, *loaded.mutable_joint_ids()));
  PHYSD_RETURN_IF_ERROR(PrepareUnusedShapes(model));
  PHYSD_RETURN_IF_ERROR(simulation->LoadScript(scene));
  MoveWarnings(model, *loaded.mutable_warnings());
  model.TakeChanges();
  return simulation;
}

absl::Status Simulation::LoadScript(const v1::Scene& scene) {
  std::vector<int> order(scene.script_size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(
      order, {}, [&](int i) { return std::pair(scene.script(i).tick(), i); });
  Batch rehearsal(model_);
  for (const int i : order) {
    const v1::ScriptEntry& entry = scene.script(i);
    PHYSD_RETURN_IF_ERROR(
        InField("script", i,
                entry.tick() == 0
                    ? absl::InvalidArgumentError(
                          "tick: is required; the first step is 1")
                    : rehearsal.Plan(entry.commands(), entry.skip_missing())));
    queue_.emplace(entry.tick(), QueuedBatch{0, entry.SerializeAsString()});
  }
  return absl::OkStatus();
}

absl::Status Simulation::Apply(const v1::ApplyCommandsRequest& request,
                               v1::ApplyCommandsResponse& response) {
  if (request.tick() != 0) return Enqueue(request, response);
  response.set_tick(world().tick() + 1);
  return ApplyBatch(model_, request.commands(), request.skip_missing(),
                    response);
}

absl::Status Simulation::Enqueue(const v1::ApplyCommandsRequest& request,
                                 v1::ApplyCommandsResponse& response) {
  if (request.tick() <= world().tick()) {
    return absl::OutOfRangeError(absl::StrCat("tick: step ", request.tick(),
                                              " has been taken; the next is ",
                                              world().tick() + 1));
  }
  // Ids may come and go before its tick, but a bad value will stay bad.
  absl::Status rehearsed = Batch(model_).Plan(request.commands(), true);
  if (absl::IsInvalidArgument(rehearsed)) return rehearsed;
  v1::ScriptEntry entry;
  *entry.mutable_commands() = request.commands();
  entry.set_skip_missing(request.skip_missing());
  std::string encoded = entry.SerializeAsString();
  const size_t bytes = encoded.size() + kQueueEntryBytes;
  if (queued_bytes_ + bytes > kMostQueuedBytes) {
    return absl::ResourceExhaustedError(
        absl::StrCat("tick: a world queues at most ", kMostQueuedBytes >> 20,
                     " MiB of commands"));
  }
  queued_bytes_ += bytes;
  queue_.emplace(request.tick(),
                 QueuedBatch{++last_batch_id_, std::move(encoded)});
  response.set_tick(request.tick());
  response.set_batch_id(last_batch_id_);
  return absl::OkStatus();
}

void Simulation::ApplyQueued(const QueuedBatch& queued) {
  if (queued.id != 0) queued_bytes_ -= queued.encoded.size() + kQueueEntryBytes;
  v1::ScriptEntry entry;
  entry.ParseFromString(queued.encoded);
  auto outcome = std::make_shared<v1::BatchFinished>();
  const absl::Status status =
      ApplyBatch(model_, entry.commands(), entry.skip_missing(), *outcome);
  if (queued.id == 0 && status.ok() && outcome->warnings().empty()) return;
  outcome->set_batch_id(queued.id);
  outcome->set_code(status.raw_code());
  outcome->set_message(std::string(status.message()));
  model_.AddEvent({world().tick() + 1, std::move(outcome)});
}

double Simulation::Step(Executor* executor) {
  while (!queue_.empty() && queue_.begin()->first == world().tick() + 1) {
    ApplyQueued(queue_.extract(queue_.begin()).mapped());
  }
  const double seconds = model_.Step(executor);
  AddToProfile(seconds);
  return seconds;
}

uint64_t Simulation::IdleTicks() const {
  if (!world().idle() || model_.changed()) return 0;
  return queue_.empty() ? kForEver : queue_.begin()->first - world().tick() - 1;
}

void Simulation::AddToProfile(double seconds) {
  const StepProfile& step = world().profile();
  v1::Profile& sum = profile_;
  sum.set_steps(sum.steps() + 1);
  sum.set_step_seconds(sum.step_seconds() + seconds);
  sum.set_slowest_step_seconds(std::max(sum.slowest_step_seconds(), seconds));
  sum.set_broad_phase_seconds(sum.broad_phase_seconds() +
                              step.broad_phase_seconds);
  sum.set_narrow_phase_seconds(sum.narrow_phase_seconds() +
                               step.narrow_phase_seconds);
  sum.set_prepare_seconds(sum.prepare_seconds() + step.prepare_seconds);
  sum.set_solve_seconds(sum.solve_seconds() + step.solve_seconds);
  sum.set_write_back_seconds(sum.write_back_seconds() +
                             step.write_back_seconds);
  sum.set_sweep_seconds(sum.sweep_seconds() + step.sweep_seconds);
  sum.set_event_seconds(sum.event_seconds() + step.event_seconds);
  sum.set_sleep_seconds(sum.sleep_seconds() + step.sleep_seconds);
  sum.set_awake_bodies(step.awake_bodies);
  sum.set_pairs(step.pairs);
  sum.set_contacts(step.contacts);
  sum.set_joints(step.joints);
  sum.set_colors(step.colors);
}

}  // namespace physd::scene
