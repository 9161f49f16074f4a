// Measures the CPU time that each world takes, on whichever thread. Wall time
// would blame a world for being preempted.
#ifndef PHYSD_SERVER_SCHEDULING_COST_METER_H_
#define PHYSD_SERVER_SCHEDULING_COST_METER_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <utility>

#include "server/scheduling/clock.h"

namespace physd::server {

// What the time was for.
enum class Activity { kStep, kCharacters, kEdit, kQuery, kPublish, kStore };
inline constexpr size_t kActivityCount = 6;

// Where it was spent. Only the first two can make the world itself late.
enum class Place {
  // In one of the world's turns.
  kTurn,
  // Reading its requests, and writing its frames and replies.
  kNetwork,
  // On other threads that joined a large step.
  kHelper,
  // Building its shapes, and writing it to the disk, while it goes on.
  kBackground,
};
inline constexpr size_t kPlaceCount = 4;

// The running totals of a world, or of a part of one. Thread-safe.
class CostMeter : public std::enable_shared_from_this<CostMeter> {
 public:
  // All that is added to this is added to `parent` too.
  explicit CostMeter(std::shared_ptr<CostMeter> parent = nullptr)
      : parent_(std::move(parent)) {}

  void Add(Activity activity, Place place, Seconds time);

  void Move(Activity from, Activity to, Seconds time);

  Seconds of(Activity activity) const;
  Seconds in(Place place) const;

 private:
  const std::shared_ptr<CostMeter> parent_;
  // In nanoseconds.
  std::array<std::atomic<int64_t>, kActivityCount> by_activity_ = {};
  std::array<std::atomic<int64_t>, kPlaceCount> by_place_ = {};
};

// Charges this thread's time to a meter for as long as it lives. Scopes nest,
// and only the innermost is charged.
class CostScope {
 public:
  CostScope(CostMeter& meter, Activity activity, Place place = Place::kTurn);
  CostScope(const CostScope&) = delete;
  CostScope& operator=(const CostScope&) = delete;
  ~CostScope();

  // Charges the time so far to another activity than the scope's own.
  void ChargeSoFar(Activity activity);

  // Returns `task`, made to charge the calling thread's scope as a helper. That
  // scope's meter must be owned by a shared_ptr.
  static std::function<void()> Share(std::function<void()> task);

 private:
  CostMeter& meter_;
  const Activity activity_;
  const Place place_;
  CostScope* const outer_;
  Time since_;
};

// The time that this thread has run, which preemption does not add to.
Seconds ThreadTime();

// The part of that which no scope has been charged since the thread's clock was
// last read.
Seconds TakeUnchargedTime();

// The same on a port's thread, where it is the cost of receiving the request in
// hand. It is bounded by the request's size, since the thread has other duties.
Seconds TakeReceiveTime(size_t bytes);

}  // namespace physd::server

#endif  // PHYSD_SERVER_SCHEDULING_COST_METER_H_
