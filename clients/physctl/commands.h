// physctl's commands. usage.cc has checked their flags and counted their words.
#ifndef PHYSD_CLIENTS_PHYSCTL_COMMANDS_H_
#define PHYSD_CLIENTS_PHYSCTL_COMMANDS_H_

#include <span>
#include <string>

#include "absl/status/status.h"
#include "clients/physctl/arguments.h"
#include "physd/client.h"

namespace physd::physctl {

struct Invocation {
  Client client;
  ClientOptions options;
  Arguments arguments;

  // The words after the command's name.
  std::span<const std::string> words() const {
    return std::span(arguments.words()).subspan(1);
  }
  bool json() const { return arguments.Has("json"); }
};

// worlds.cc
absl::Status Create(const Invocation& call);
absl::Status Delete(const Invocation& call);
absl::Status Pause(const Invocation& call);
absl::Status Resume(const Invocation& call);
// Fills in the request's scene from `file`, prints warnings, and sends it.
absl::StatusOr<v1::CreateWorldResponse> CreateFromFile(
    const Invocation& call, const std::string& file,
    v1::CreateWorldRequest request);

// Has the daemon convert a scene file, and prints its warnings.
absl::StatusOr<ImportedScene> ImportFile(const Invocation& call,
                                         const std::string& file,
                                         bool include_nodes = false);
// Makes an error about a file's contents name the file.
absl::Status AboutFile(const std::string& file, const absl::Status& status);
// The flags that create and fork share.
template <typename Request>
void ReadLifetimeFlags(const Arguments& arguments, Request& request) {
  request.set_paused(arguments.Has("paused"));
  request.set_lease_seconds(arguments.Seconds("lease").value_or(0));
  request.set_durable(arguments.Has("durable"));
  request.set_recover_paused(arguments.Has("recover-paused"));
}

// inspect.cc
absl::Status List(const Invocation& call);
absl::Status Get(const Invocation& call);
absl::Status Profile(const Invocation& call);
// Every page of a world's bodies.
absl::StatusOr<v1::ListBodiesResponse> AllBodies(const Client& client,
                                                 const std::string& world);

// batches.cc
absl::Status Apply(const Invocation& call);
absl::Status Query(const Invocation& call);

// snapshots.cc
absl::Status Save(const Invocation& call);
absl::Status Forget(const Invocation& call);
absl::Status Snapshot(const Invocation& call);
absl::Status Restore(const Invocation& call);
absl::Status Fork(const Invocation& call);
absl::Status Export(const Invocation& call);
absl::Status Record(const Invocation& call);
// Nothing if the file is not a snapshot or a recording.
std::optional<std::string> ReadIfSnapshot(const std::string& file);

// An earlier file of that name stays until the new one is whole.
absl::Status ReplaceFile(const std::string& file, const std::string& bytes);

// watch.cc
absl::Status Watch(const Invocation& call);

// stepping.cc
absl::Status Step(const Invocation& call);
absl::Status Simulate(const Invocation& call);

// daemons.cc
absl::Status Health(const Invocation& call);
absl::Status Drain(const Invocation& call);

// top.cc, completion.cc, preview/preview.cc and load/load.cc
absl::Status Top(const Invocation& call);
absl::Status Completion(const Invocation& call);
absl::Status Preview(const Invocation& call);
absl::Status Load(const Invocation& call);

}  // namespace physd::physctl

#endif  // PHYSD_CLIENTS_PHYSCTL_COMMANDS_H_
