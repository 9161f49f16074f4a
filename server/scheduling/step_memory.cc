#include "server/scheduling/step_memory.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/base/limits.h"
#include "server/sim/footprint.h"

namespace physd::server {

namespace {

// No world is stopped for so few.
constexpr size_t kFreePairs = 256;
// What a step takes for a pair, beyond what the world holds of it between
// steps.
constexpr size_t kScratchPerPair = 1400;
// A world is blamed for an exceeded limit if it has added this part of it.
constexpr size_t kBlamedShare = 32;
constexpr size_t kPairsWorthTrimming = 4096;

// A page faults when it is first written, so this counts the memory that the
// calling thread has made resident, and none of other threads'.
size_t BytesFaultedIn() {
  rusage usage = {};
  getrusage(RUSAGE_THREAD, &usage);
  return static_cast<size_t>(usage.ru_minflt) * getpagesize();
}

}  // namespace

StepMemory::Outcome StepMemory::Step(Simulation& simulation, Executor& executor,
                                     CommandLog log) {
  const World& world = simulation.world();
  world_bytes_ = BytesOf(world);
  // Pairs that came with a load, a fork or a restore have no scratch space yet.
  const size_t pairs = world.pair_count();
  if (absl::Status status = ReservePairs(
          pairs, (pairs - std::min(pairs, held_pairs_)) * kScratchPerPair);
      !status.ok())
    return {.status = status};
  const bool measured = budget_.under_pressure();
  const size_t before = measured ? BytesFaultedIn() : 0;
  Outcome outcome = TryStep(simulation, executor, log);
  reservations_.clear();
  FollowPairs(world);
  if (!measured) growth_ = 0;
  if (measured) outcome.status.Update(CheckGrowth(BytesFaultedIn() - before));
  return outcome;
}

StepMemory::Outcome StepMemory::TryStep(Simulation& simulation,
                                        Executor& executor, CommandLog log) {
  const World& world = simulation.world();
  Outcome outcome;
  const absl::StatusOr<double> seconds = simulation.Step(
      &executor,
      [&](const NewPairs& found) {
        outcome.status =
            ReservePairs(world.pair_count() + found.count, found.bytes);
        return outcome.status.ok();
      },
      log);
  outcome.status.Update(seconds.status());
  if (seconds.ok()) outcome.seconds = *seconds;
  if (seconds.ok() && world.profile().deferred_pairs) {
    outcome.status.Update(PastLimit(
        "too many pairs of colliders are near each other", "contacts"));
  }
  outcome.replayable = outcome.status.ok();
  return outcome;
}

absl::Status StepMemory::ReservePairs(size_t total, size_t bytes) {
  if (total <= std::max(held_pairs_, kFreePairs)) return absl::OkStatus();
  auto reservation = budget_.Reserve(bytes, world_bytes_);
  if (!reservation.ok()) {
    return AtField(
        absl::StrCat(total, " pairs of colliders are near each other"),
        reservation.status());
  }
  reservations_.push_back(*std::move(reservation));
  return absl::OkStatus();
}

absl::Status StepMemory::CheckGrowth(size_t bytes) {
  growth_ += bytes;
  if (growth_ < budget_.limit_bytes() / kBlamedShare || !budget_.exceeded())
    return absl::OkStatus();
  budget_.Trim();
  if (!budget_.exceeded()) return absl::OkStatus();
  // Once resumed, it stops again only if it goes on growing.
  growth_ = budget_.limit_bytes() / kBlamedShare / 2;
  return AtField("its steps keep taking more memory", budget_.Refusal(0));
}

// The engine frees what it no longer needs once most pairs have gone.
void StepMemory::FollowPairs(const World& world) {
  const size_t pairs = world.pair_count();
  if (pairs > held_pairs_ / 2) {
    held_pairs_ = std::max(held_pairs_, pairs);
    return;
  }
  if (held_pairs_ > kPairsWorthTrimming) budget_.NoteFreed();
  held_pairs_ = pairs;
}

}  // namespace physd::server
