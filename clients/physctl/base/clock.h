#ifndef PHYSD_CLIENTS_PHYSCTL_BASE_CLOCK_H_
#define PHYSD_CLIENTS_PHYSCTL_BASE_CLOCK_H_

#include <stop_token>
#include <thread>

namespace physd::physctl {

// Seconds on the steady clock.
double Now();
// Returns false, early, on an interrupt or a stop.
bool SleepUntil(double time, const std::stop_token& stop = {});

// Cancels the stream after a time, or when the thread is destroyed.
template <typename Stream>
std::jthread CancelAfter(double seconds, Stream& stream) {
  return std::jthread(
      [end = Now() + seconds, &stream](const std::stop_token& stop) {
        SleepUntil(end, stop);
        stream.Cancel();
      });
}

}  // namespace physd::physctl

#endif  // PHYSD_CLIENTS_PHYSCTL_BASE_CLOCK_H_
