#include "clients/physctl/interrupts.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <iostream>
#include <mutex>

namespace physd::physctl {
namespace {

constexpr int kSignals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
// A signal handler cannot wake a sleeper, which therefore looks this often.
constexpr double kLongestNap = 0.05;

std::atomic<int> caught_signal = 0;

}  // namespace

Interrupts::Interrupts() {
  for (int number : kSignals) {
    std::signal(number, [](int caught) {
      caught_signal = caught;
      // Each further write to a closed pipe raises that one again.
      if (caught != SIGPIPE) std::signal(caught, SIG_DFL);
    });
  }
}

Interrupts::~Interrupts() {
  std::cout.flush();
  for (int number : kSignals) std::signal(number, SIG_DFL);
  if (Interrupted()) std::raise(caught_signal);
}

bool Interrupted() { return caught_signal != 0; }

double Now() {
  return std::chrono::duration<double>(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

bool SleepUntil(double time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never;
  while (!Interrupted() && !stop.stop_requested()) {
    const double left = time - Now();
    if (left <= 0) return true;
    never.wait_for(lock, stop,
                   std::chrono::duration<double>(std::min(left, kLongestNap)),
                   [] { return false; });
  }
  return false;
}

}  // namespace physd::physctl
