// Steps many worlds at once, which may be on several shards.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <map>

#include "absl/strings/str_cat.h"
#include "clients/cpp/connection.h"
#include "physd/error_details.h"
#include "physd/world_handle.h"

namespace physd {
namespace {

static_assert(std::endian::native == std::endian::little,
              "the arrays are copied as they are on the wire");

// The worlds of one shard.
struct ShardStep {
  v1::StepWorldsRequest request;
  // Each one's place among all the worlds.
  std::vector<size_t> rows;
};
using ShardSteps = std::map<client::Route, ShardStep>;

v1::ErrorInfo InfoOf(const ErrorDetails& details) {
  v1::ErrorInfo info;
  info.set_reason(details.reason);
  info.mutable_metadata()->insert(details.metadata.begin(),
                                  details.metadata.end());
  return info;
}

absl::Status InvalidField(const std::string& field,
                          const std::string& problem) {
  return MakeStatus(
      static_cast<int>(absl::StatusCode::kInvalidArgument),
      absl::StrCat(field, ": ", problem),
      InfoOf({.reason = "INVALID_ARGUMENT", .metadata = {{"field", field}}}));
}

// Finds the faults that a daemon could not, since it sees only its own worlds.
absl::Status CheckPlan(size_t worlds, const v1::StepWorldsRequest& plan,
                       size_t values) {
  if (worlds == 0) return InvalidField("worlds", "must not be empty");
  size_t needed = 0;
  for (const v1::Action& action : plan.actions())
    needed += worlds * action.fields_size();
  if (values != needed)
    return InvalidField("values",
                        absl::StrCat("must have ", needed, " numbers"));
  for (int place = 0; place < plan.resets_size(); ++place) {
    if (plan.resets(place).index() >= worlds) {
      return InvalidField(absl::StrCat("resets[", place, "].index"),
                          absl::StrCat("must be below ", worlds));
    }
  }
  return absl::OkStatus();
}

ShardSteps SplitByShard(std::span<const WorldHandle> worlds,
                        v1::StepWorldsRequest plan,
                        std::span<const double> values) {
  const auto resets = std::exchange(*plan.mutable_resets(), {});
  plan.clear_worlds();
  plan.clear_fences();
  plan.clear_values();
  const size_t width = values.size() / worlds.size();
  ShardSteps steps;
  std::vector<uint32_t> places;
  for (size_t row = 0; row < worlds.size(); ++row) {
    ShardStep& step = steps[client::RouteOf(worlds[row].name())];
    if (step.rows.empty()) step.request = plan;
    places.push_back(step.rows.size());
    step.rows.push_back(row);
    step.request.add_worlds(worlds[row].name());
    step.request.add_fences(worlds[row].fence());
    const auto bytes = std::as_bytes(values.subspan(row * width, width));
    step.request.mutable_values()->append(
        reinterpret_cast<const char*>(bytes.data()), bytes.size());
  }
  for (const v1::Reset& reset : resets) {
    ShardStep& step = steps[client::RouteOf(worlds[reset.index()].name())];
    (*step.request.add_resets() = reset).set_index(places[reset.index()]);
  }
  return steps;
}

// Copies a shard's rows to their places among those of all `count` worlds.
void PlaceRows(const std::string& bytes, std::span<const size_t> rows,
               size_t count, std::vector<double>& all) {
  const size_t width = bytes.size() / sizeof(double) / rows.size();
  if (width == 0) return;
  all.resize(count * width, NAN);
  for (size_t i = 0; i < rows.size(); ++i) {
    std::memcpy(&all[rows[i] * width], &bytes[i * width * sizeof(double)],
                width * sizeof(double));
  }
}

// A call that fails counts as a failure of each of its worlds.
absl::Status StepShard(const Client& client, const ShardStep& step,
                       WorldStates& states) {
  const auto response = client.StepWorlds(step.request);
  if (!response.ok()) {
    v1::WorldFailure failure;
    failure.set_code(response.status().raw_code());
    failure.set_message(std::string(response.status().message()));
    *failure.mutable_error() = InfoOf(DetailsOf(response.status()));
    for (const size_t row : step.rows)
      states.failures.emplace_back(failure).set_index(row);
    return response.status();
  }
  for (const v1::WorldFailure& failure : response->failures())
    states.failures.emplace_back(failure).set_index(
        step.rows.at(failure.index()));
  const size_t count = states.ticks.size();
  PlaceRows(response->poses(), step.rows, count, states.poses);
  PlaceRows(response->velocities(), step.rows, count, states.velocities);
  PlaceRows(response->joint_states(), step.rows, count, states.joint_states);
  for (int i = 0; i < response->ticks_size(); ++i)
    states.ticks[step.rows.at(i)] = response->ticks(i);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<WorldStates> StepWorlds(const Client& client,
                                       std::span<const WorldHandle> worlds,
                                       const v1::StepWorldsRequest& plan,
                                       std::span<const double> values,
                                       WorldStates* partial) {
  if (absl::Status status = CheckPlan(worlds.size(), plan, values.size());
      !status.ok())
    return status;
  WorldStates states = {.ticks = std::vector<uint64_t>(worlds.size())};
  bool answered = false;
  for (const auto& [route, step] : SplitByShard(worlds, plan, values))
    answered |= StepShard(client, step, states).ok();
  if (states.failures.empty()) return states;
  std::ranges::sort(states.failures, {}, &v1::WorldFailure::index);
  const v1::WorldFailure first = states.failures.front();
  if (!answered)
    return MakeStatus(first.code(), first.message(), first.error());
  if (partial != nullptr) *partial = std::move(states);
  return MakeStatus(
      first.code(),
      absl::StrCat(worlds[first.index()].name(), ": ", first.message()),
      first.error());
}

}  // namespace physd
