// Steps many worlds at once, which may be on several shards.
#include <bit>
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

absl::Status CheckPlan(size_t worlds, const v1::StepWorldsRequest& plan,
                       size_t values) {
  if (worlds == 0) return absl::InvalidArgumentError("worlds: there are none");
  size_t fields = 0;
  for (const v1::Action& action : plan.actions())
    fields += action.fields_size();
  if (values != worlds * fields) {
    return absl::InvalidArgumentError(
        absl::StrCat("values: ", worlds, " worlds with ", fields,
                     " fields need ", worlds * fields, ", not ", values));
  }
  for (const v1::Reset& reset : plan.resets()) {
    if (reset.index() >= worlds)
      return absl::InvalidArgumentError(
          absl::StrCat("resets: there is no world at index ", reset.index()));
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
  all.resize(count * width);
  for (size_t i = 0; i < rows.size(); ++i) {
    std::memcpy(&all[rows[i] * width], &bytes[i * width * sizeof(double)],
                width * sizeof(double));
  }
}

absl::Status StepShard(const Client& client, const ShardStep& step,
                       WorldStates& states) {
  const auto response = client.StepWorlds(step.request);
  if (!response.ok()) return response.status();
  if (!response->failures().empty()) {
    const v1::WorldFailure& first = response->failures(0);
    return MakeStatus(
        first.code(),
        absl::StrCat(step.request.worlds(first.index()), ": ", first.message()),
        first.error());
  }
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
                                       std::span<const double> values) {
  absl::Status status = CheckPlan(worlds.size(), plan, values.size());
  if (!status.ok()) return status;
  WorldStates states = {.ticks = std::vector<uint64_t>(worlds.size())};
  for (const auto& [route, step] : SplitByShard(worlds, plan, values))
    status.Update(StepShard(client, step, states));
  if (!status.ok()) return status;
  return states;
}

}  // namespace physd
