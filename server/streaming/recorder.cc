#include "server/streaming/recorder.h"

#include <chrono>
#include <cstddef>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "physd/v1/stream.pb.h"
#include "server/base/errors.h"
#include "server/sim/footprint.h"
#include "server/streaming/packets.h"

namespace physd::server {
namespace {

constexpr std::chrono::milliseconds kRecordingPeriod(100);
constexpr size_t kMostUnsentBytes = size_t{256} << 20;
constexpr size_t kMostUnsentUnderPressure = size_t{1} << 20;

}  // namespace

void Recorder::Add(std::shared_ptr<Subscription> subscription) {
  Outbox& outbox = subscription->outbox();
  const auto memory =
      ReserveToSend("world", SnapshotLength(simulation_), simulation_.model());
  if (!memory.ok()) return outbox.End(memory.status());
  Continue(false);
  absl::StatusOr<std::string> start = StartRecording(simulation_);
  if (!start.ok()) return outbox.End(start.status());
  RecordingWriter opening;
  subscriptions_ = WriteSubscriptions({}, opening);
  membership_version_ = publisher_.membership_version();
  *start += opening.TakeContinuation(simulation_);
  if (!writer_) writer_.emplace();
  Send(readers_.emplace_back(
      Reader{std::move(subscription), *std::move(start)}));
}

v1::RecordedRead Recorder::ReadOfNow(uint64_t subscription) const {
  v1::RecordedRead read;
  read.set_tick(simulation_.world().tick());
  read.set_subscription(subscription);
  return read;
}

void Recorder::AddQuery(const v1::QueryWorldRequest& request) {
  if (empty()) return;
  v1::RecordedRead read = ReadOfNow(0);
  *read.mutable_query() = request;
  read.mutable_query()->clear_world();
  writer_->Add(read);
  Continue(true);
}

std::set<uint64_t> Recorder::WriteSubscriptions(std::set<uint64_t> known,
                                                RecordingWriter& writer) const {
  std::set<uint64_t> present;
  publisher_.ForEachSubscription([&](const Subscription& subscription,
                                     const v1::WatchWorldsRequest& options) {
    present.insert(subscription.id());
    if (known.erase(subscription.id()) > 0) return;
    v1::RecordedRead read = ReadOfNow(subscription.id());
    *read.mutable_subscribed() = options;
    writer.Add(read);
  });
  for (const uint64_t ended : known) {
    v1::RecordedRead read = ReadOfNow(ended);
    read.set_unsubscribed(true);
    writer.Add(read);
  }
  return present;
}

void Recorder::Continue(bool may_wait) {
  if (empty()) return;
  if (std::exchange(membership_version_, publisher_.membership_version()) !=
      publisher_.membership_version())
    subscriptions_ = WriteSubscriptions(std::move(subscriptions_), *writer_);
  if (may_wait && Clock::now() < next_) return;
  next_ = Clock::now() + kRecordingPeriod;
  const std::string more = writer_->TakeContinuation(simulation_);
  for (Reader& reader : readers_) {
    reader.unsent += more;
    Send(reader);
  }
  std::erase_if(readers_, [](const Reader& reader) {
    return reader.subscription->outbox().ended();
  });
}

void Recorder::Send(Reader& reader) const {
  Outbox& outbox = reader.subscription->outbox();
  if (reader.subscription->HasRoom()) {
    outbox.Push(
        PackInParts(std::exchange(reader.unsent, {}), publisher_.meter()),
        Clock::now());
  } else if (reader.unsent.size() > kMostUnsentBytes) {
    outbox.End(absl::ResourceExhaustedError(absl::StrCat(
        "the reader is over ", kMostUnsentBytes >> 20, " MiB behind")));
  } else if (reader.unsent.size() > kMostUnsentUnderPressure &&
             memory_.under_pressure()) {
    outbox.End(AtField("the reader is behind", memory_.Refusal(0)));
  }
}

void Recorder::OnLogEntry(const LogEntry& entry) {
  if (!empty()) writer_->Add(entry);
}

void Recorder::OnChanges(const Publication& publication) {
  publication.stop.ok() ? Continue(publication.more_to_come)
                        : OnClose(publication.stop);
}

void Recorder::OnReplacing() {
  OnClose(AtField(
      "world",
      absl::AbortedError("was restored, which a recording cannot follow")));
}

void Recorder::OnClose(const absl::Status& reason) {
  Continue(false);
  for (const Reader& reader : std::exchange(readers_, {})) {
    Outbox& outbox = reader.subscription->outbox();
    outbox.Push(PackInParts(reader.unsent, publisher_.meter()), Clock::now());
    outbox.EndAfterSending(reason);
  }
}

}  // namespace physd::server
