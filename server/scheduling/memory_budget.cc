#include "server/scheduling/memory_budget.h"

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <string>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "server/base/limits.h"

namespace physd::server {

namespace {

constexpr std::chrono::milliseconds kSamplePeriod(10);
// A world is small if it takes at most this part of the limit, and a message
// if it takes at most that.
constexpr size_t kSmallWorldShare = 16;
constexpr size_t kSmallMessageShare = 64;
// The room for messages in a daemon that is full: a part of the limit, or this.
constexpr size_t kMessageRoomShare = 32;
constexpr size_t kLeastMessageRoom = size_t{2} << 20;
constexpr size_t kWorthTrimming = size_t{8} << 20;

}  // namespace

// The file stays open, so that it can be read when descriptors have run out.
uint64_t ResidentBytes() {
  static const int kFile = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  std::array<char, 128> text = {};
  std::ignore = pread(kFile, text.data(), text.size() - 1, 0);
  size_t pages = 0;
  std::sscanf(text.data(), "%*u %zu", &pages);
  return pages * getpagesize();
}

// Left to itself, glibc raises both thresholds as it sees large blocks, until
// each thread's arena keeps up to 64 MiB that malloc_trim does not release.
MemoryBudget::MemoryBudget(int64_t limit_mib)
    : limit_(static_cast<size_t>(limit_mib) << 20) {
  mallopt(M_MMAP_THRESHOLD, 2 << 20);
  mallopt(M_TRIM_THRESHOLD, 4 << 20);
}

void MemoryBudget::Sample() {
  resident_ = ResidentBytes();
  released_ = 0;
  next_sample_ = Clock::now() + kSamplePeriod;
}

size_t MemoryBudget::UsedBytes() {
  if (Clock::now() > next_sample_.load()) {
    const std::lock_guard lock(mutex_);
    Sample();
  }
  return resident_ + reserved_;
}

size_t MemoryBudget::AvailableBytes() {
  return NewWorkCeiling() - std::min(UsedBytes(), NewWorkCeiling());
}

// Only a fresh sample can refuse.
bool MemoryBudget::TryReserve(size_t bytes, size_t ceiling) {
  const std::lock_guard lock(mutex_);
  const auto fits = [&] {
    return resident_ + released_ + reserved_ + bytes <= ceiling;
  };
  if (!fits() || Clock::now() > next_sample_.load()) Sample();
  if (!fits()) return false;
  reserved_ += bytes;
  return true;
}

void MemoryBudget::Release(size_t bytes) {
  const std::lock_guard lock(mutex_);
  reserved_ -= bytes;
  released_ += bytes;
}

absl::StatusOr<Reservation> MemoryBudget::ReserveBelow(size_t bytes,
                                                       size_t ceiling,
                                                       bool frees_much) {
  if (bytes > ceiling) return Refusal(bytes);
  if (!TryReserve(bytes, ceiling)) {
    Trim();
    if (!TryReserve(bytes, ceiling)) return Refusal(bytes);
  }
  return Reservation(this, [this, bytes, frees_much](void* /*self*/) {
    Release(bytes);
    if (frees_much) NoteFreed();
  });
}

absl::StatusOr<Reservation> MemoryBudget::Reserve(size_t bytes,
                                                  size_t world_bytes) {
  const size_t most = limit_ / kSmallWorldShare;
  const bool small = world_bytes <= most && world_bytes + bytes <= most;
  return ReserveBelow(bytes, small ? limit_ : NewWorkCeiling(),
                      /*frees_much=*/bytes > kWorthTrimming);
}

absl::StatusOr<Reservation> MemoryBudget::ReserveMessage(size_t bytes) {
  const size_t room = std::max(limit_ / kMessageRoomShare, kLeastMessageRoom);
  if (message_bytes_ + bytes <= room) return HoldMessage(bytes);
  return ReserveBelow(
      bytes, bytes <= limit_ / kSmallMessageShare ? limit_ : NewWorkCeiling(),
      /*frees_much=*/false);
}

Reservation MemoryBudget::HoldMessage(size_t bytes) {
  message_bytes_ += bytes;
  return {this, [this, bytes](void* /*self*/) {
            message_bytes_ -= bytes;
            if (bytes > kWorthTrimming) NoteFreed();
          }};
}

absl::Status MemoryBudget::CheckRoom() {
  return AvailableBytes() > 0 ? absl::OkStatus() : Refusal(0);
}

absl::Status MemoryBudget::Refusal(size_t bytes) const {
  const std::string need =
      bytes >> 20 == 0 ? "" : absl::StrCat(" about ", bytes >> 20, " MiB");
  return PastLimit(
      absl::StrCat("the daemon uses ", (resident_ + reserved_) >> 20,
                   " of its ", limit_ >> 20,
                   " MiB of memory, and has no room for", need, " more"),
      "memory-mib");
}

void MemoryBudget::Trim() {
  if (!freed_.exchange(false) &&
      ResidentBytes() < resident_after_trim_ + kWorthTrimming)
    return;
  malloc_trim(0);
  const std::lock_guard lock(mutex_);
  Sample();
  resident_after_trim_ = resident_.load();
}

}  // namespace physd::server
