// Every call for one world takes this path, whichever port or stream it came
// by.
#ifndef PHYSD_SERVER_SERVICE_DISPATCH_H_
#define PHYSD_SERVER_SERVICE_DISPATCH_H_

#include <optional>
#include <variant>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "google/protobuf/message.h"
#include "server/hosting/hosted_world.h"
#include "server/hosting/job_queue.h"
#include "server/hosting/registry.h"
#include "server/scheduling/call.h"
#include "server/scheduling/work_class.h"

namespace physd::server {

struct TaskContext {
  HostedWorld& world;
  Lane lane;
  const Call& call;
};

// A task's outcome if it has handed its call on, to be finished by another.
struct HandedOn {};
using Outcome = std::variant<absl::Status, Retry, HandedOn>;

// What a call does in its world's turn.
struct WorldTask {
  Address address;
  JobTraits traits;
  // Present for a write, which must have the world's fence, and holds its lease
  // until it is answered.
  std::optional<uint64_t> fence;
  // `run` judges the epoch and the fence, and others only keep it from the
  // lease.
  bool checks_address = false;
  absl::AnyInvocable<Outcome(const TaskContext&)> run;
};

// Runs the task if the world exists, `request` has no unknown field and the
// call still stands, and finishes the call. An ordered task is answered in
// order, once what it did is stored.
void Dispatch(const Registry& registry, WorldTask task,
              const google::protobuf::Message& request, Call call);

}  // namespace physd::server

#endif  // PHYSD_SERVER_SERVICE_DISPATCH_H_
