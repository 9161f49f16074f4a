#ifndef PHYSD_SERVER_TRANSPORT_HTTP_CONNECTIONS_H_
#define PHYSD_SERVER_TRANSPORT_HTTP_CONNECTIONS_H_

#include <cstdint>
#include <functional>
#include <list>

#include "absl/status/status.h"
#include "server/transport/gate/port_metrics.h"

namespace physd::server {
struct Capacity;
}  // namespace physd::server

namespace physd::http {

// The web port's open connections. There is always room for another, so that a
// probe gets in: calls are refused well before the descriptors run out, and of
// the connections with no call, the one that has waited longest is closed.
// For one thread.
class Connections {
 public:
  class Entry;

  Connections(const server::Capacity& capacity, gate::PortMetrics& metrics);

  void CloseAll();

 private:
  void MakeRoom(bool short_of_descriptors);

  const int64_t most_calls_;
  const int64_t most_idle_;
  gate::PortMetrics& metrics_;
  // The one that has waited longest is first.
  std::list<Entry*> idle_;
  std::list<Entry*> calling_;
  std::list<Entry*> closed_;
};

// Counts a connection for as long as it lives.
class Connections::Entry {
 public:
  Entry(Connections& all, int socket, std::function<void()> close);
  Entry(const Entry&) = delete;
  Entry& operator=(const Entry&) = delete;
  ~Entry();

  // RESOURCE_EXHAUSTED if the port has no room for a call.
  absl::Status BeginCall();
  // After each request, whether or not it was a call.
  void BeginWaiting();

 private:
  friend class Connections;

  void MoveTo(std::list<Entry*>& list);
  void Close();

  Connections& all_;
  const bool reserved_;
  const std::function<void()> close_;
  std::list<Entry*>* list_;
  const std::list<Entry*>::iterator place_;
};

}  // namespace physd::http

#endif  // PHYSD_SERVER_TRANSPORT_HTTP_CONNECTIONS_H_
