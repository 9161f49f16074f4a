#include "server/transport/http/connections.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/scheduling/services.h"
#include "server/transport/access/sockets.h"

namespace physd::http {

namespace {

// Calls that are not streams.
constexpr int64_t kMostShortCalls = 1000;
// So that probes that come together do not close each other.
constexpr int64_t kLeastIdle = 8;

// With TLS a connection takes about 0.1 MiB, and one with no call needs no
// token, so these get about a tenth of the memory.
int64_t MostIdle(const server::Capacity& capacity) {
  return std::max(kLeastIdle,
                  std::min(std::clamp<int64_t>(capacity.memory_mib, 64, 4096),
                           access::DescriptorLimit() / 8));
}

}  // namespace

// The other half of the descriptors is for the gRPC port and idle connections.
Connections::Connections(const server::Capacity& capacity,
                         gate::PortMetrics& metrics)
    : most_calls_(std::min(capacity.streams + kMostShortCalls,
                           access::DescriptorLimit() / 2)),
      most_idle_(MostIdle(capacity)),
      metrics_(metrics) {}

void Connections::CloseAll() {
  while (!idle_.empty()) idle_.front()->Close();
  while (!calling_.empty()) calling_.front()->Close();
}

void Connections::MakeRoom(bool short_of_descriptors) {
  const int64_t most = short_of_descriptors ? kLeastIdle : most_idle_;
  if (std::ssize(idle_) < most) return;
  idle_.front()->Close();
  metrics_.CountRefusal(
      gate::PortMetrics::kWebIdle,
      absl::StrCat("the web port closes idle connections, since it has ",
                   most));
}

Connections::Entry::Entry(Connections& all, int socket,
                          std::function<void()> close)
    : all_(all),
      reserved_(access::IsReserved(socket)),
      close_(std::move(close)),
      list_(&all.closed_),
      place_(list_->insert(list_->end(), this)) {
  all_.MakeRoom(reserved_);
  MoveTo(all_.idle_);
  all_.metrics_.web_connections.Increment();
}

Connections::Entry::~Entry() {
  list_->erase(place_);
  all_.metrics_.web_connections.Decrement();
}

absl::Status Connections::Entry::BeginCall() {
  if (!reserved_ && std::ssize(all_.calling_) < all_.most_calls_) {
    MoveTo(all_.calling_);
    return absl::OkStatus();
  }
  const std::string problem =
      reserved_ ? absl::StrCat("the daemon is near its limit of ",
                               access::DescriptorLimit(), " open files")
                : absl::StrCat("the web port serves at most ", all_.most_calls_,
                               " calls at once (--max-streams, and ulimit -n)");
  all_.metrics_.CountRefusal(reserved_ ? gate::PortMetrics::kDescriptors
                                       : gate::PortMetrics::kWebCalls,
                             "refused a web call: " + problem);
  return absl::ResourceExhaustedError(problem);
}

void Connections::Entry::BeginWaiting() {
  if (list_ == &all_.closed_) return;
  // Many calls that end together must not push out a probe that has just come.
  if (list_ == &all_.calling_ && std::ssize(all_.idle_) >= all_.most_idle_)
    return Close();
  MoveTo(all_.idle_);
}

void Connections::Entry::MoveTo(std::list<Entry*>& list) {
  list.splice(list.end(), *list_, place_);
  list_ = &list;
}

void Connections::Entry::Close() {
  MoveTo(all_.closed_);
  close_();
}

}  // namespace physd::http
