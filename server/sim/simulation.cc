#include "server/sim/simulation.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "physd/validation.h"
#include "server/base/errors.h"
#include "server/codec/read_messages.h"
#include "server/sim/commands/batch.h"
#include "server/sim/commands/records.h"
#include "server/sim/footprint.h"

namespace physd::server {
namespace {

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

absl::Status PrepareUnusedShapes(Model& model, const Context& context) {
  for (const auto& [name, shape] : model.shapes()) {
    if (shape.prepared != nullptr) continue;
    if (context.cancelled()) return absl::CancelledError();
    const auto prepared =
        model.shape_cache().Prepare(shape.source, {1, 1, 1}, model.limits());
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
                      IdList& ids) {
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

absl::Status LoadContents(const v1::Scene& scene, Model& model,
                          const Context& context,
                          v1::CreateWorldResponse& loaded) {
  const Progress progress = Read(scene.progress());
  PHYSD_RETURN_IF_ERROR(LoadShapes(scene, model));
  PHYSD_RETURN_IF_ERROR(LoadEach("bodies", scene.bodies(), model, progress,
                                 context, *loaded.mutable_body_ids()));
  PHYSD_RETURN_IF_ERROR(LoadEach("joints", scene.joints(), model, progress,
                                 context, *loaded.mutable_joint_ids()));
  for (const std::string& name : scene.progress().inline_shapes())
    model.RemoveShape(name);
  PHYSD_RETURN_IF_ERROR(PrepareUnusedShapes(model, context));
  return AtField("progress.touching_colliders",
                 LoadTouches(scene.progress(), model));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Simulation>> Simulation::Load(
    const v1::Scene& scene, v1::CreateWorldResponse& loaded,
    const Context& context) {
  PHYSD_RETURN_IF_ERROR(CheckCounts(scene, context.limits));
  const absl::StatusOr<Reservation> memory =
      context.limits.Reserve("bodies", BytesToLoad(scene));
  if (!memory.ok()) return memory.status();
  WorldSettings settings;
  PHYSD_RETURN_IF_ERROR(
      InField("settings", Overlay(scene.settings(), settings)));
  PHYSD_RETURN_IF_ERROR(InField("settings", FromEngine(Validate(settings))));
  PHYSD_RETURN_IF_ERROR(
      InField("settings", CheckHistory(scene.settings(), context.limits)));
  absl::StatusOr<World> world = World::Create(settings, Read(scene.progress()));
  PHYSD_RETURN_IF_ERROR(InField("progress", world.status()));

  auto simulation =
      std::make_unique<Simulation>(Model(*std::move(world), context));
  simulation->last_batch_id_ = scene.progress().last_batch_id();
  Model& model = simulation->model_;
  PHYSD_RETURN_IF_ERROR(LoadContents(scene, model, context, loaded));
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
    if (entry.tick() <= world().tick()) {
      return InField(
          "script", i,
          absl::InvalidArgumentError(absl::StrCat(
              "tick: is required; the first step is ", world().tick() + 1)));
    }
    // What a live world had queued may name what is gone, or is yet to get its
    // id.
    if (!scene.has_progress()) {
      PHYSD_RETURN_IF_ERROR(InField(
          "script", i, rehearsal.Plan(entry.commands(), entry.skip_missing())));
    }
    const auto queued = queue_.emplace(
        entry.tick(), QueuedBatch{entry.batch_id(), entry.SerializeAsString()});
    if (entry.batch_id() != 0)
      queued_bytes_ += queued->second.encoded.size() + kQueueEntryBytes;
  }
  return absl::OkStatus();
}

std::string Simulation::StateHash() const {
  return absl::StrCat(absl::Hex(world().StateHash(), absl::kZeroPad16));
}

void Simulation::ForEachQueuedBatch(
    absl::FunctionRef<void(std::string_view)> visit) const {
  for (const auto& [tick, queued] : queue_) visit(queued.encoded);
}

size_t Simulation::ScriptBytes() const {
  size_t bytes = 0;
  for (const auto& [tick, queued] : queue_)
    bytes += queued.encoded.size() + kQueueEntryBytes;
  return bytes;
}

absl::Status Simulation::Apply(const v1::ApplyCommandsRequest& request,
                               v1::ApplyCommandsResponse& response,
                               CommandLog log) {
  if (!v1::LatePolicy_IsValid(request.if_late()))
    return absl::InvalidArgumentError(
        absl::StrCat("if_late: has the unknown value ", request.if_late()));
  const bool queued = request.tick() > world().tick();
  PHYSD_RETURN_IF_ERROR(queued ? Enqueue(request, response)
                               : ApplyNow(request, response));
  log({world().tick(), AcceptedBatch{request, queued}});
  return absl::OkStatus();
}

absl::Status Simulation::ApplyNow(const v1::ApplyCommandsRequest& request,
                                  v1::ApplyCommandsResponse& response) {
  if (request.tick() != 0 && request.if_late() != v1::LATE_POLICY_APPLY_NOW) {
    return absl::OutOfRangeError(absl::StrCat("tick: step ", request.tick(),
                                              " has been taken; the next is ",
                                              world().tick() + 1));
  }
  response.set_late(request.tick() != 0);
  response.set_tick(world().tick() + 1);
  return ApplyBatch(model_, request.commands(), request.skip_missing(),
                    response);
}

absl::Status Simulation::Enqueue(const v1::ApplyCommandsRequest& request,
                                 v1::ApplyCommandsResponse& response) {
  // Ids may come and go before its tick, but a bad value will stay bad.
  absl::Status rehearsed = Batch(model_).Plan(request.commands(), true);
  if (absl::IsInvalidArgument(rehearsed) ||
      absl::IsResourceExhausted(rehearsed))
    return rehearsed;
  v1::ScriptEntry entry;
  *entry.mutable_commands() = request.commands();
  entry.set_skip_missing(request.skip_missing());
  entry.set_tick(request.tick());
  entry.set_batch_id(last_batch_id_ + 1);
  std::string encoded = entry.SerializeAsString();
  const size_t bytes = encoded.size() + kQueueEntryBytes;
  PHYSD_RETURN_IF_ERROR(CheckMebibytes("tick: a world's queue of batches",
                                       queued_bytes_ + bytes,
                                       model_.limits().queue_mib, "queue-mib"));
  PHYSD_RETURN_IF_ERROR(
      model_.limits()
          .Reserve("tick", bytes, BytesOf(world()) + queued_bytes_)
          .status());
  queued_bytes_ += bytes;
  queue_.emplace(request.tick(),
                 QueuedBatch{++last_batch_id_, std::move(encoded)});
  response.set_tick(request.tick());
  response.set_batch_id(last_batch_id_);
  return absl::OkStatus();
}

std::optional<v1::ScriptEntry> Simulation::TakeDueBatch() {
  if (queue_.empty() || queue_.begin()->first != world().tick() + 1)
    return std::nullopt;
  const QueuedBatch queued = std::move(queue_.extract(queue_.begin()).mapped());
  if (queued.id != 0) queued_bytes_ -= queued.encoded.size() + kQueueEntryBytes;
  v1::ScriptEntry entry;
  entry.ParseFromString(queued.encoded);
  return entry;
}

bool Simulation::ApplyQueued(const v1::ScriptEntry& entry) {
  auto outcome = std::make_shared<v1::BatchFinished>();
  const std::string& expected = entry.expected_state_hash();
  const absl::Status status =
      expected.empty() || absl::EqualsIgnoreCase(expected, StateHash())
          ? ApplyBatch(model_, entry.commands(), entry.skip_missing(), *outcome)
          : absl::DataLossError(
                absl::StrCat("expected_state_hash: is ", Quote(expected),
                             ", but the world's is ", StateHash()));

  if (entry.batch_id() == 0 && status.ok() && outcome->warnings().empty())
    return true;
  outcome->set_batch_id(entry.batch_id());
  outcome->set_code(status.raw_code());
  outcome->set_message(std::string(status.message()));
  model_.AddEvent({world().tick() + 1, std::move(outcome)});
  return status.ok();
}

void Simulation::ApplyDueBatches(CommandLog log) {
  for (uint32_t place = 0; const auto entry = TakeDueBatch(); ++place)
    log({world().tick(), DueBatch{*entry, place, !ApplyQueued(*entry)}});
}

absl::StatusOr<double> Simulation::Step(Executor* executor, AdmitPairs admit,
                                        CommandLog log) {
  ApplyDueBatches(log);
  absl::StatusOr<double> seconds = model_.Step(executor, admit);
  if (!seconds.ok()) return seconds;
  AddToProfile(*seconds);
  log({world().tick() - 1, TakenStep{model_.changes().events, *seconds}});
  return seconds;
}

uint64_t Simulation::IdleTicks() const {
  return world().idle() && !model_.changed() ? TicksWithNoBatch() : 0;
}

uint64_t Simulation::TicksWithNoBatch() const {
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
  sum.set_direct_seconds(sum.direct_seconds() + step.direct_seconds);
  sum.set_direct_bodies(step.direct_bodies);
  sum.set_factorizations(step.factorizations);
  sum.set_substepped_bodies(step.substepped_bodies);
  sum.set_most_substeps(step.most_substeps);
}

}  // namespace physd::server
