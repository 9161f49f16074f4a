// A large shape takes far longer to build than a tick lasts. So the shapes of a
// request are listed in the world's turn, built on another thread while the
// world goes on, and then found ready when the request is applied.
#ifndef PHYSD_SERVER_SIM_SHAPE_BUILDS_H_
#define PHYSD_SERVER_SIM_SHAPE_BUILDS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "physd/v1/query.pb.h"
#include "server/base/weak_map.h"
#include "server/sim/commands/batch.h"
#include "server/sim/model.h"

namespace physd::server {

// Some geometry at one scale, which a request needs.
struct ShapeUse {
  // The geometry is `message`, in the request, until `encoded` is set.
  const v1::Shape* message = nullptr;
  ShapeStore::Encoded encoded;
  BuildCost cost;
  Vector3 scale;
  // Null until it is built.
  ShapeStore::Built built;
};

// The shapes that queued batches will give to names and to colliders, since a
// batch for a later tick may refer to them. Each has only its latest.
struct QueuedShapes {
  struct Definition {
    uint64_t tick = 0;
    std::shared_ptr<const ShapeUse> use;
  };

  WeakMap<std::string, const Definition> names;
  WeakMap<ColliderId, const Definition> colliders;
};

// The shapes that one request needs. It may point into the request, which must
// outlive it.
class ShapeBuilds {
 public:
  // These need the world's turn. Their time follows the number of commands or
  // queries, and not the size of any shape. What the request would be refused
  // for is left to the call that applies it.
  static ShapeBuilds For(const Model& model, const Commands& commands);
  static ShapeBuilds For(const Model& model,
                         const v1::QueryWorldRequest& request);
  // For a batch that will be queued for `tick`; see Simulation::ShapesFor.
  static ShapeBuilds For(const Model& model, const Commands& commands,
                         const QueuedShapes& queued, uint64_t tick);

  // A rough estimate of Run's time, or zero if there is nothing to build. An
  // inline shape always counts, since it is slow even to look a large one up.
  double seconds() const { return seconds_; }

  // It may be called on any thread, and does not touch the model. Afterwards,
  // while this object lives, applying the request finds each shape or its
  // failure ready, unless the world has meanwhile given another shape or scale
  // to a name or a collider that the request refers to. `stop` is asked before
  // each shape, and seconds() stays above zero if it ended the work.
  void Run(absl::FunctionRef<bool()> stop = [] { return false; });

  // After Run: why there was no memory for one of the shapes, or OK.
  absl::Status CheckMemory() const;
  // After Run: notes in `queued` what the batch defines at `tick`. The result
  // keeps that and the shapes alive, and does not point into the request.
  std::shared_ptr<const void> Hold(uint64_t tick, QueuedShapes& queued) const;

 private:
  class Lister;

  std::shared_ptr<ShapeStore> store_;
  Limits limits_;
  bool planar_ = false;
  double seconds_ = 0;
  std::vector<std::shared_ptr<ShapeUse>> uses_;
  // What the batch gives to names and to colliders.
  absl::flat_hash_map<std::string, std::shared_ptr<ShapeUse>> names_;
  absl::flat_hash_map<ColliderId, std::shared_ptr<ShapeUse>> colliders_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_SHAPE_BUILDS_H_
