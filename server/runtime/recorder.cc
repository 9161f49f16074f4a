#include "server/runtime/recorder.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "server/scene/snapshot.h"

namespace physd::runtime {

namespace {

constexpr std::chrono::milliseconds kRecordingPeriod(100);
constexpr size_t kMostUnsentBytes = size_t{256} << 20;

}  // namespace

void Recorder::Add(std::shared_ptr<Seat> seat) {
  Continue(false);
  listeners_.push_back({std::move(seat), scene::StartRecording(simulation_)});
  simulation_.KeepJournal(true);
  Continue(false);
}

void Recorder::Continue(bool may_wait) {
  if (listeners_.empty() || (may_wait && Clock::now() < next_)) return;
  next_ = Clock::now() + kRecordingPeriod;
  const std::string more = scene::ContinueRecording(simulation_);
  for (Listener& listener : listeners_) {
    Feed& feed = listener.seat->feed();
    listener.unsent += more;
    if (listener.seat->HasRoom()) {
      feed.Push(PackInParts(std::exchange(listener.unsent, {})), Clock::now());
    } else if (listener.unsent.size() > kMostUnsentBytes) {
      feed.End(absl::ResourceExhaustedError(absl::StrCat(
          "the reader is over ", kMostUnsentBytes >> 20, " MiB behind")));
    }
  }
  std::erase_if(listeners_, [](const Listener& listener) {
    return listener.seat->feed().ended();
  });
  simulation_.KeepJournal(!listeners_.empty());
}

void Recorder::Close(const absl::Status& status) {
  Continue(false);
  for (const Listener& listener : std::exchange(listeners_, {})) {
    listener.seat->feed().Push(PackInParts(listener.unsent), Clock::now());
    listener.seat->feed().EndAfterSending(status);
  }
  simulation_.KeepJournal(false);
}

}  // namespace physd::runtime
