#include "server/streaming/recorder.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/formats/recording.h"
#include "server/formats/snapshot.h"
#include "server/sim/footprint.h"

namespace physd::server {

namespace {

constexpr std::chrono::milliseconds kRecordingPeriod(100);
constexpr size_t kMostUnsentBytes = size_t{256} << 20;
constexpr size_t kMostUnsentUnderPressure = size_t{1} << 20;

}  // namespace

void Recorder::Add(std::shared_ptr<Subscription> seat) {
  const auto memory = server::ReserveToSend(
      "world", server::SnapshotLength(simulation_), simulation_.model());
  if (!memory.ok()) return seat->outbox().End(memory.status());
  Continue(false);
  absl::StatusOr<std::string> start = server::StartRecording(simulation_);
  if (!start.ok()) return seat->outbox().End(start.status());
  listeners_.push_back({std::move(seat), *std::move(start)});

  Continue(false);
}

void Recorder::Continue(bool may_wait) {
  if (listeners_.empty() || (may_wait && Clock::now() < next_)) return;
  next_ = Clock::now() + kRecordingPeriod;
  const std::string more = writer_.TakeContinuation(simulation_);
  for (Listener& listener : listeners_) {
    Outbox& outbox = listener.seat->outbox();
    listener.unsent += more;
    if (listener.seat->HasRoom()) {
      outbox.Push(PackInParts(std::exchange(listener.unsent, {})),
                  Clock::now());
    } else if (listener.unsent.size() > kMostUnsentBytes) {
      outbox.End(absl::ResourceExhaustedError(absl::StrCat(
          "the reader is over ", kMostUnsentBytes >> 20, " MiB behind")));
    } else if (listener.unsent.size() > kMostUnsentUnderPressure &&
               outbox.memory().under_pressure()) {
      outbox.End(
          server::AtField("the reader is behind", outbox.memory().Refusal(0)));
    }
  }
  std::erase_if(listeners_, [](const Listener& listener) {
    return listener.seat->outbox().ended();
  });
}

void Recorder::Close(const absl::Status& status) {
  Continue(false);
  for (const Listener& listener : std::exchange(listeners_, {})) {
    listener.seat->outbox().Push(PackInParts(listener.unsent), Clock::now());
    listener.seat->outbox().EndAfterSending(status);
  }
}

}  // namespace physd::server
