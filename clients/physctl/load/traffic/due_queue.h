#ifndef PHYSD_CLIENTS_PHYSCTL_LOAD_TRAFFIC_DUE_QUEUE_H_
#define PHYSD_CLIENTS_PHYSCTL_LOAD_TRAFFIC_DUE_QUEUE_H_

#include <condition_variable>
#include <map>
#include <mutex>
#include <stop_token>
#include <vector>

namespace physd::physctl::load {

// Indices that each come due at a time. Any thread may add, and one takes.
class DueQueue {
 public:
  void Add(double time, size_t index);
  // Waits until some are due, and takes all of those. Gives none after a stop.
  std::vector<size_t> TakeDue(const std::stop_token& stop);

 private:
  std::mutex mutex_;
  std::condition_variable_any added_;
  std::multimap<double, size_t> waiting_;
};

}  // namespace physd::physctl::load

#endif  // PHYSD_CLIENTS_PHYSCTL_LOAD_TRAFFIC_DUE_QUEUE_H_
