#ifndef PHYSD_SERVER_FORMATS_INITIAL_STATE_H_
#define PHYSD_SERVER_FORMATS_INITIAL_STATE_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/sim/simulation.h"

namespace physd::server {

// What a world was created from, kept so that it can be reset. Worlds share
// the pieces that they have in common, such as a mesh.
class InitialState {
 public:
  InitialState() = default;
  // `bytes` is a serialised Scene, or a snapshot file.
  InitialState(std::string_view bytes, ShapeStore& store);

  std::string Bytes() const;
  size_t size() const;
  // It was within the limits once, and is held again only to that on memory.
  absl::StatusOr<std::unique_ptr<Simulation>> Load(
      v1::CreateWorldResponse& loaded, const Context& context) const;

 private:
  std::vector<ShapeStore::Encoded> pieces_;
};

struct NewWorld {
  std::unique_ptr<Simulation> simulation;
  InitialState start;
};

// Loads the request's scene or snapshot, and fills in the ids and the warnings.
absl::StatusOr<NewWorld> LoadNewWorld(const v1::CreateWorldRequest& request,
                                      v1::CreateWorldResponse& response,
                                      const Context& context);

}  // namespace physd::server

#endif  // PHYSD_SERVER_FORMATS_INITIAL_STATE_H_
