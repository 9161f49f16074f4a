#include "server/hosting/job_queue.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace physd::server {
namespace {

Job PopJob(std::list<Job>& jobs) {
  Job job = std::move(jobs.front());
  jobs.pop_front();
  return job;
}

}  // namespace

Seconds JobQueue::TimeOf(const JobTraits& traits) const {
  return traits.expected +
         (traits.walks_world ? conditions_.walk_time : Seconds(0));
}

// A short job stays in the real-time lane even if its world overruns, so that
// such a world can always be paused.
Lane JobQueue::LaneOf(const JobTraits& traits) const {
  const Lane lane =
      std::max({LaneFor(TimeOf(traits)), traits.least_lane,
                floors_[static_cast<size_t>(traits.activity)].lane()});
  return conditions_.overrunning && lane != Lane::kRealTime ? Lane::kOverrun
                                                            : lane;
}

void JobQueue::NoteLength(const JobTraits& traits, Seconds taken) {
  floors_[static_cast<size_t>(traits.activity)].Note(TimeOf(traits), taken);
}

bool JobQueue::NeedsTurn(Lane lane) const {
  if (!reads_[static_cast<size_t>(lane)].empty()) return true;
  if (ordered_.empty() || conditions_.writes_wait ||
      LaneOf(ordered_.front().traits) != lane)
    return false;
  const bool tick_will_do =
      conditions_.next_tick >= lane && ordered_.size() <= kMostLazyJobs &&
      std::ranges::all_of(ordered_,
                          [](const Job& job) { return job.traits.lazy; });
  return !tick_will_do;
}

void JobQueue::Push(Job job) {
  if (!job.traits.ordered)
    return ReadsOf(LaneOf(job.traits)).push_back(std::move(job));
  const auto held = held_.find(job.traits.stream);
  (held == held_.end() ? ordered_ : held->second).push_back(std::move(job));
}

// Writes go first, so a read sees what was sent before it if it can. Then come
// the reads that only this lane can do.
std::optional<Job> JobQueue::Take(Lane lane) {
  if (!ordered_.empty() && !conditions_.writes_wait &&
      LaneOf(ordered_.front().traits) <= lane)
    return PopJob(ordered_);
  for (const Lane own : std::views::reverse(kLanes)) {
    for (std::list<Job>& reads = ReadsOf(own); own <= lane && !reads.empty();) {
      Job job = PopJob(reads);
      if (LaneOf(job.traits) <= lane) return job;
      // It has been found to be slower since it was posted.
      Push(std::move(job));
    }
  }
  return std::nullopt;
}

void JobQueue::Hold(const JobTraits& traits) {
  if (traits.stream == nullptr) return;
  std::list<Job>& held = held_[traits.stream];
  for (auto next = ordered_.begin(); next != ordered_.end();) {
    const auto job = next++;
    if (job->traits.stream == traits.stream)
      held.splice(held.end(), ordered_, job);
  }
}

void JobQueue::PutBack(Job job) {
  if (!job.traits.ordered)
    return ReadsOf(LaneOf(job.traits)).push_front(std::move(job));
  if (const auto held = held_.extract(job.traits.stream))
    ordered_.splice(ordered_.begin(), held.mapped());
  ordered_.push_front(std::move(job));
}

}  // namespace physd::server
