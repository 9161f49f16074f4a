#include "server/streaming/resume_log.h"

#include <algorithm>
#include <utility>

namespace physd::server {
namespace {

// In ids and events, of which an entry itself counts as a few.
constexpr size_t kMostLogged = 200'000;
constexpr size_t kMostLoggedUnderPressure = 2000;
constexpr size_t kEntrySize = 2;

}  // namespace

void ResumeLog::Add(uint64_t sequence, SharedChanges changes,
                    MemoryBudget& memory) {
  const Time now = Clock::now();
  size_ += changes->size() + kEntrySize;
  entries_.push_back({sequence, now, std::move(changes)});
  const size_t most =
      size_ > kMostLoggedUnderPressure && memory.under_pressure()
          ? kMostLoggedUnderPressure
          : kMostLogged;
  for (; !entries_.empty() &&
         (size_ > most || now - entries_.front().time > kResumeWindow);
       entries_.pop_front()) {
    start_ = entries_.front().sequence;
    size_ -= entries_.front().changes->size() + kEntrySize;
  }
}

std::unique_ptr<Changes> ResumeLog::Since(uint64_t sequence) const {
  if (sequence != start_ &&
      !std::ranges::binary_search(entries_, sequence, {}, &Entry::sequence))
    return nullptr;
  auto changes = std::make_unique<Changes>();
  for (const Entry& entry : entries_) {
    if (entry.sequence > sequence) changes->Merge(*entry.changes);
  }
  return changes;
}

}  // namespace physd::server
