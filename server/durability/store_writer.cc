#include "server/durability/store_writer.h"

#include <algorithm>
#include <chrono>

#include "absl/strings/str_cat.h"
#include "server/base/error_details.h"
#include "server/base/names.h"
#include "server/durability/stored_items.h"

namespace physd::server {

StoreWriter::StoreWriter(Services& services, const WorldStatus& world,
                         std::shared_ptr<CostMeter> meter,
                         const storage::Status& stored,
                         const OnFailure& on_failure)
    : services_(services),
      world_(world),
      meter_(std::move(meter)),
      on_failure_(on_failure),
      status_(stored) {
  chain_->stored_tick = stored.tick();
}

void StoreWriter::Append(const storage::Entry& entry) {
  edit_.items[JournalKey(status_.next_entry())] = entry.SerializeAsString();
  status_.set_next_entry(status_.next_entry() + 1);
}

void StoreWriter::DeferPause() {
  status_.set_paused(world_.paused);
  status_.set_stop_reason(world_.stop_reason);
}

void StoreWriter::StoreTick() {
  NoteTick();
  Submit();
}

void StoreWriter::StoreTickIfDue() {
  constexpr std::chrono::milliseconds kTickStoringPeriod(250);
  if (!deleted_ && world_.tick != status_.tick() &&
      Clock::now() - submitted_at_ >= kTickStoringPeriod)
    StoreTick();
}

void StoreWriter::Submit(Done done) {
  if (deleted_) {
    return Send({}, [gone = NoWorld("world", world_.name),
                     done = std::move(done)](const absl::Status& status) {
      done(status.ok() ? gone : status);
    });
  }
  if (std::exchange(tick_is_news_, false) || !edit_.empty() ||
      status_.paused() != world_.paused ||
      status_.stop_reason() != world_.stop_reason) {
    status_.set_tick(world_.tick);
    DeferPause();
    edit_.items[kStatusKey] = status_.SerializeAsString();
    submitted_at_ = Clock::now();
    // Of two items with one key, this keeps the later.
    edit_.items.merge(deferred_.items);
    edit_.erased.insert(edit_.erased.end(), deferred_.erased.begin(),
                        deferred_.erased.end());
    deferred_ = {};
  } else if (chain_->unstored_writes == 0) {
    return done(absl::OkStatus());
  }
  Send(std::exchange(edit_, {}), std::move(done));
}

void StoreWriter::Delete(Done done) {
  if (std::exchange(deleted_, true)) return Submit(std::move(done));
  Send(storage::Edit::Deletion(world_.name), std::move(done));
}

void StoreWriter::Send(storage::Edit edit, Done done) {
  edit.world = world_.name;
  ++chain_->unstored_writes;
  auto report = [&metrics = services_.metrics, chain = chain_,
                 tick = status_.tick(), on_failure = on_failure_,
                 done = std::move(done)](const absl::Status& status) {
    if (status.ok()) {
      chain->stored_tick = tick;
      done(status);
      --chain->unstored_writes;
      return;
    }
    metrics.storage_failures.Increment();
    absl::Status failure(
        status.code(),
        absl::StrCat("the data folder cannot be written: ", status.message()));
    if (absl::IsResourceExhausted(status))
      failure = WithReason(failure, "DISK_FULL");
    on_failure ? on_failure(chain, failure, done) : done(failure);
  };
  services_.store->Submit(
      {chain_, std::move(edit), std::move(report), /*optional=*/false, meter_});
}

uint64_t StoreWriter::TicksBeyond(uint64_t tick, double rate_hz) const {
  const uint64_t last = tick + static_cast<uint64_t>(rate_hz);
  return last - std::min(last, world_.tick);
}

uint64_t StoreWriter::TicksAllowed(double rate_hz) const {
  return deleted_ ? UINT64_MAX : TicksBeyond(chain_->stored_tick, rate_hz);
}

void StoreWriter::CatchUp(double rate_hz) {
  if (TicksBeyond(status_.tick(), rate_hz) == 0) StoreTick();
}

}  // namespace physd::server
