#include "server/runtime/feed.h"

#include <algorithm>
#include <utility>

namespace physd::runtime {
namespace {

// What may queue behind a write before the worlds start to merge their frames.
constexpr size_t kRoomBytes = size_t{64} << 10;
constexpr size_t kRoomBytesPerWorld = size_t{16} << 10;
// At about 130 bytes an event, these bound what a stalled reader costs.
constexpr size_t kMostOwedByWorld = 100'000;
constexpr size_t kMostOwedInAll = 1'000'000;
constexpr std::chrono::seconds kBeatPeriod(5);

}  // namespace

Feed::Feed(FeedWriter& writer, Scheduler& scheduler, std::vector<Wake> wakes)
    : writer_(writer),
      scheduler_(scheduler),
      wakes_(std::move(wakes)),
      room_bytes_(kRoomBytes + kRoomBytesPerWorld * wakes_.size()),
      is_waiting_(wakes_.size()),
      worlds_left_(wakes_.size()) {}

void Feed::StartHeartbeats() {
  const Time release = Clock::now() + kBeatPeriod;
  scheduler_.Run(release, release + kBeatPeriod, [weak = weak_from_this()] {
    if (const std::shared_ptr<Feed> feed = weak.lock()) feed->Beat();
  });
}

void Feed::Beat() {
  std::unique_lock lock(mutex_);
  if (ending_) return;
  if (!wrote_since_beat_ && !writing_ && queue_.empty()) {
    queue_.push_back(std::make_shared<Packet>());
  }
  wrote_since_beat_ = false;
  Pump(std::move(lock));
  StartHeartbeats();
}

size_t Feed::most_owed() const {
  return std::min(kMostOwedByWorld, kMostOwedInAll / wakes_.size());
}

bool Feed::HasRoom(size_t seat) {
  const std::lock_guard lock(mutex_);
  if (!writing_ || queued_bytes_ <= room_bytes_) return true;
  if (!is_waiting_[seat]) waiting_seats_.push_back(seat);
  is_waiting_[seat] = true;
  return false;
}

void Feed::Push(const Packets& packets, Time deadline) {
  std::unique_lock lock(mutex_);
  if (ending_) return;
  for (const auto& packet : packets) {
    queue_.push_back(packet);
    queued_bytes_ += packet->bytes.size();
  }
  wrote_since_beat_ = true;
  if (wakes_.size() == 1 || queued_bytes_ > kMostMessageBytes) {
    return Pump(std::move(lock));
  }
  if (std::exchange(flush_posted_, true)) return;
  lock.unlock();
  scheduler_.Run(Time::min(), deadline, [feed = shared_from_this()] {
    std::unique_lock flush_lock(feed->mutex_);
    feed->flush_posted_ = false;
    feed->Pump(std::move(flush_lock));
  });
}

void Feed::Leave() {
  std::unique_lock lock(mutex_);
  if (--worlds_left_ == 0 && !ending_) ending_ = absl::OkStatus();
  Pump(std::move(lock));
}

void Feed::End(const absl::Status& status) {
  std::unique_lock lock(mutex_);
  if (finished_ || (ending_ && !ending_->ok())) return;
  ending_ = status;
  queue_.clear();
  queued_bytes_ = 0;
  Pump(std::move(lock));
  for (const Wake& wake : wakes_) wake();
}

bool Feed::ended() const {
  const std::lock_guard lock(mutex_);
  return ending_.has_value();
}

void Feed::WriteDone(bool ok) {
  if (!ok) End(absl::CancelledError("the stream was closed"));
  std::unique_lock lock(mutex_);
  writing_ = false;
  Pump(std::move(lock));
}

void Feed::Pump(std::unique_lock<std::mutex> lock) {
  if (writing_ || finished_) return;
  if (queue_.empty()) {
    if (!ending_) return;
    finished_ = true;
    lock.unlock();
    return writer_.Finish(*ending_);
  }
  const Packets message = TakeMessage();
  writing_ = true;
  std::vector<size_t> seats;
  if (queued_bytes_ <= room_bytes_) seats.swap(waiting_seats_);
  for (const size_t seat : seats) is_waiting_[seat] = false;
  lock.unlock();
  writer_.Write(message);
  for (const size_t seat : seats) wakes_[seat]();
}

Packets Feed::TakeMessage() {
  Packets message;
  size_t bytes = 0;
  do {
    bytes += queue_.front()->bytes.size();
    message.push_back(std::move(queue_.front()));
    queue_.pop_front();
  } while (!queue_.empty() && !message.back()->is_part &&
           !queue_.front()->is_part &&
           bytes + queue_.front()->bytes.size() <= kMostMessageBytes);
  queued_bytes_ -= bytes;
  return message;
}

}  // namespace physd::runtime
