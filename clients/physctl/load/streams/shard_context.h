#ifndef PHYSD_CLIENTS_PHYSCTL_LOAD_STREAMS_SHARD_CONTEXT_H_
#define PHYSD_CLIENTS_PHYSCTL_LOAD_STREAMS_SHARD_CONTEXT_H_

#include "clients/physctl/load/plan/plan.h"
#include "clients/physctl/load/results/measures.h"
#include "clients/physctl/load/streams/first_failure.h"
#include "physd/client.h"

namespace physd::physctl::load {

// What the parts of one daemon's load share.
struct ShardContext {
  const Plan& plan;
  // They have a timeout.
  const ClientOptions& options;
  // For calls. Streams have connections of their own.
  const Client& client;
  Collector& collector;
  FirstFailure failure;
};

}  // namespace physd::physctl::load

#endif  // PHYSD_CLIENTS_PHYSCTL_LOAD_STREAMS_SHARD_CONTEXT_H_
