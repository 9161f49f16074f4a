#include "server/streaming/outbox.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <utility>

#include "server/base/errors.h"
#include "server/scheduling/cost_meter.h"
#include "server/scheduling/work_class.h"

namespace physd::server {

namespace {

// What may queue behind a write before the worlds start to merge their frames.
constexpr size_t kRoomBytes = size_t{64} << 10;
constexpr size_t kRoomBytesPerWorld = size_t{16} << 10;

// At about 130 bytes an event, these bound what a stalled reader costs.
constexpr size_t kMostOwedByWorld = 100'000;
constexpr size_t kMostOwedInAll = 1'000'000;
constexpr size_t kMostOwedUnderPressure = 1000;

constexpr std::chrono::seconds kBeatPeriod(5);
// About how long writing a message takes.
constexpr Seconds kFlushTime(100e-6);
// What a packet adds to a message, besides its bytes.
constexpr size_t kFramingBytes = 10;

// How long a frame may wait for other worlds' steps: half of its spare time or,
// up to a bound, of its lateness. Late frames that went one by one would cost
// the most just when time is short.
Clock::duration LongestWait(Clock::duration spare) {
  constexpr Clock::duration kLongestLateWait = std::chrono::milliseconds(8);
  return std::max(spare / 2, std::min(-spare / 2, kLongestLateWait));
}

std::atomic<uint64_t> last_subscription_id = 0;

}  // namespace

Outbox::Outbox(StreamWriter& writer, Services& services)
    : writer_(writer),
      peer_(writer.peer()),
      admission_(services.admission),
      scheduler_(services.lanes[Lane::kRealTime]),
      metrics_(services.metrics),
      memory_(services.memory) {
  admission_.Add(Admission::kStreams, 1);
}

Outbox::~Outbox() {
  admission_.Add(Admission::kStreams, -1);
  memory_.NoteFreed();
}

void Outbox::StartHeartbeats() {
  const Time release = Clock::now() + kBeatPeriod;
  scheduler_.Run(release, release + kBeatPeriod, [weak = weak_from_this()] {
    if (const std::shared_ptr<Outbox> outbox = weak.lock()) outbox->Beat();
  });
}

void Outbox::Beat() {
  std::unique_lock lock(mutex_);
  if (finished_) return;
  if (std::exchange(stalled_, writing_) && memory_.under_pressure())
    return CutOff(std::move(lock));
  if (!ending_ && !wrote_since_beat_ && !writing_ && queue_.empty()) {
    queue_.push_back(std::make_shared<Packet>());
    due_ = true;
  }
  wrote_since_beat_ = false;
  Pump(std::move(lock));
  StartHeartbeats();
}

// A reader that has taken nothing for a whole beat holds memory that others
// need.
void Outbox::CutOff(std::unique_lock<std::mutex> lock) {
  aborting_ = true;
  lock.unlock();
  End(AtField("the reader has stalled", memory_.Refusal(0)));
  writer_.Abort();
  lock.lock();
  aborting_ = false;
  Pump(std::move(lock));
}

std::shared_ptr<void> Outbox::Hold() {
  const std::lock_guard lock(mutex_);
  ++holds_;
  return {this, [outbox = shared_from_this()](void* /*self*/) {
            outbox->Release(nullptr);
          }};
}

std::shared_ptr<Subscription> Outbox::AddSubscription(Wake wake) {
  auto subscription = std::make_shared<Subscription>(shared_from_this());
  const std::lock_guard lock(mutex_);
  ++holds_;
  subscriptions_[subscription.get()] = {std::move(wake)};
  admission_.Add(Admission::kSubscribers, 1);
  return subscription;
}

void Outbox::Release(const Subscription* subscription) {
  std::unique_lock lock(mutex_);
  if (subscriptions_.erase(subscription) > 0)
    admission_.Add(Admission::kSubscribers, -1);
  if (--holds_ > 0) return;
  if (!ending_) ending_ = absl::OkStatus();
  due_ = true;
  Pump(std::move(lock));
}

size_t Outbox::subscription_count() const {
  const std::lock_guard lock(mutex_);
  return subscriptions_.size();
}

size_t Outbox::most_owed() const {
  if (memory_.under_pressure()) return kMostOwedUnderPressure;
  return std::min(kMostOwedByWorld,
                  kMostOwedInAll / std::max<size_t>(subscription_count(), 1));
}

bool Outbox::IsFull() const {
  return queued_bytes_ >
         kRoomBytes + kRoomBytesPerWorld * subscriptions_.size();
}

Subscription::Subscription(std::shared_ptr<Outbox> outbox)
    : id_(++last_subscription_id), outbox_(std::move(outbox)) {}

bool Subscription::HasRoom() const {
  const std::lock_guard lock(outbox_->mutex_);
  if (!outbox_->writing_ || !outbox_->IsFull()) return true;
  if (!std::exchange(outbox_->subscriptions_.at(this).waiting, true))
    outbox_->waiting_.push_back(this);
  return false;
}

void Outbox::Push(const Packets& packets, Time deadline) {
  std::unique_lock lock(mutex_);
  if (ending_) return;
  for (const auto& packet : packets) {
    queue_.push_back(packet);
    queued_bytes_ += packet->bytes.size();
  }
  if (queue_.empty() || deadline == kNever) return;
  wrote_since_beat_ = true;
  if (queued_bytes_ > kMostMessageBytes) {
    due_ = true;
    return Pump(std::move(lock));
  }
  if (std::exchange(flush_posted_, true)) return;
  // A slow lane writes its own frames, or the real-time one would pay for them.
  const bool shared = subscriptions_.size() > 1 && !scheduler_.IsOthersThread();
  lock.unlock();
  auto flush = [outbox = shared_from_this()] { outbox->Flush(); };
  if (shared)
    return scheduler_.Run(Time::min(), deadline, std::move(flush), kFlushTime);
  const Time now = Clock::now();
  scheduler_.Defer(now + LongestWait(deadline - now), std::move(flush));
}

void Outbox::Flush() {
  std::unique_lock lock(mutex_);
  flush_posted_ = false;
  due_ = !queue_.empty();
  Pump(std::move(lock));
}

void Outbox::End(const absl::Status& status) {
  std::unique_lock lock(mutex_);
  if (finished_ || (ending_ && !ending_->ok())) return;
  ending_ = status;
  const auto dropped = std::exchange(queue_, {});
  queued_bytes_ = 0;
  std::vector<Wake> wakes;
  for (const auto& [subscription, waker] : subscriptions_)
    wakes.push_back(waker.wake);
  Pump(std::move(lock));
  for (const Wake& wake : wakes) wake();
}

void Outbox::EndAfterSending(const absl::Status& status) {
  std::unique_lock lock(mutex_);
  if (!ending_) ending_ = status;
  due_ = true;
  Pump(std::move(lock));
}

bool Outbox::ended() const {
  const std::lock_guard lock(mutex_);
  return ending_.has_value();
}

void Outbox::WriteDone(bool ok) {
  if (!ok) End(absl::CancelledError("the stream was closed"));
  std::unique_lock lock(mutex_);
  writing_ = false;
  stalled_ = false;
  due_ |= !waiting_.empty();
  Pump(std::move(lock));
}

void Outbox::Pump(std::unique_lock<std::mutex> lock) {
  if (writing_ || aborting_ || finished_) return;
  if (queue_.empty()) {
    if (!ending_) return;
    finished_ = true;
    lock.unlock();
    return writer_.Finish(*ending_);
  }
  if (!due_) return;
  const Packets message = TakeMessage();
  writing_ = true;
  due_ = !queue_.empty();
  std::vector<Wake> wakes;
  for (; !waiting_.empty() && !IsFull(); waiting_.pop_back()) {
    const auto waker = subscriptions_.find(waiting_.back());
    if (waker != subscriptions_.end() &&
        std::exchange(waker->second.waiting, false))
      wakes.push_back(waker->second.wake);
  }
  lock.unlock();
  Write(message);
  for (const Wake& wake : wakes) wake();
}

// The packets of a message pay equal shares of what it takes to write.
void Outbox::Write(const Packets& message) {
  CostMeter writing;
  {
    const CostScope cost(writing, Activity::kPublish);
    writer_.Write(message);
  }
  const Seconds share = writing.of(Activity::kPublish) / message.size();
  for (const auto& packet : message) {
    if (packet->payer != nullptr)
      packet->payer->Add(packet->activity, Place::kNetwork, share);
  }
}

Packets Outbox::TakeMessage() {
  const auto is_part = [](const auto& packet) {
    return packet->kind == Packet::Kind::kPart;
  };
  Packets message;
  size_t bytes = 0;
  do {
    bytes += queue_.front()->bytes.size() + kFramingBytes;
    queued_bytes_ -= queue_.front()->bytes.size();
    message.push_back(std::move(queue_.front()));
    queue_.pop_front();
  } while (!queue_.empty() && !is_part(message.back()) &&
           !is_part(queue_.front()) &&
           bytes + queue_.front()->bytes.size() <= kMostMessageBytes);
  metrics_.sent_bytes.Increment(static_cast<double>(bytes));
  return message;
}

}  // namespace physd::server
