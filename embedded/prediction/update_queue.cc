#include "embedded/prediction/update_queue.h"

#include <iterator>
#include <utility>

namespace physd::embedded {
namespace {

constexpr double kLongestReordering = 0.5;
constexpr size_t kMostEarlyUpdates = 1024;

}  // namespace

void UpdateQueue::Restart(uint64_t position, double time) {
  position_ = position;
  stuck_since_ = time;
}

void UpdateQueue::Push(v1::PlayerUpdate update, double time) {
  if (early_.empty()) stuck_since_ = time;
  if (early_.size() == kMostEarlyUpdates) early_.erase(early_.begin());
  const uint64_t position = update.position();
  early_.emplace(position, std::move(update));
}

std::optional<UpdateQueue::Next> UpdateQueue::Pop(double time) {
  while (position_ && !early_.empty() && early_.begin()->first <= *position_) {
    v1::PlayerUpdate update =
        std::move(early_.extract(early_.begin()).mapped());
    const uint64_t end =
        update.position() + update.length() + update.log().size();
    if (end <= *position_) continue;
    stuck_since_ = time;
    const uint64_t known = std::exchange(*position_, end) - update.position();
    return Next{std::move(update), known};
  }
  return std::nullopt;
}

bool UpdateQueue::HasGap(double time) const {
  return !early_.empty() && time - stuck_since_ > kLongestReordering;
}

}  // namespace physd::embedded
