#ifndef PHYSD_CLIENTS_PHYSCTL_TIMER_H_
#define PHYSD_CLIENTS_PHYSCTL_TIMER_H_

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace physd::physctl {

// Cancels the stream after a time, unless the thread is destroyed first.
template <typename Stream>
std::jthread CancelAfter(double seconds, Stream& stream) {
  return std::jthread([seconds, &stream](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(
        lock, stop, std::chrono::duration<double>(seconds),
        [] { return false; });
    stream.Cancel();
  });
}

}  // namespace physd::physctl

#endif  // PHYSD_CLIENTS_PHYSCTL_TIMER_H_
