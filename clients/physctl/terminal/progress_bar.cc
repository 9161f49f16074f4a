#include "clients/physctl/terminal/progress_bar.h"

#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <utility>

#include "absl/strings/str_format.h"
#include "clients/physctl/base/clock.h"

namespace physd::physctl {
namespace {

constexpr double kRedrawSeconds = 0.25;
constexpr int kBarCells = 30;

}  // namespace

ProgressBar::ProgressBar(std::string label, std::function<double()> share_done)
    : label_(std::move(label)) {
  if (isatty(STDERR_FILENO) == 0) return;
  drawer_ = std::jthread(
      [this, share_done = std::move(share_done)](const std::stop_token& stop) {
        const double start = Now();
        while (SleepUntil(Now() + kRedrawSeconds, stop))
          Draw(std::clamp(share_done(), 0.0, 1.0), Now() - start);
      });
}

ProgressBar::~ProgressBar() {
  drawer_ = {};
  Hide().unlock();
}

std::unique_lock<std::mutex> ProgressBar::Hide() {
  std::unique_lock lock(mutex_);
  if (std::exchange(shown_, false)) std::cerr << "\r\x1b[K";
  return lock;
}

void ProgressBar::Draw(double share, double elapsed) {
  std::string line = absl::StrFormat(
      "%s [%-*s] %3.0f%%", label_, kBarCells,
      std::string(static_cast<size_t>(share * kBarCells), '#'), 100 * share);
  if (share > 0)
    absl::StrAppendFormat(&line, ", %.0f s left", elapsed / share - elapsed);
  const std::lock_guard lock(mutex_);
  std::cerr << "\r" + line + "\x1b[K";
  shown_ = true;
}

}  // namespace physd::physctl
