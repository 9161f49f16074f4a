#ifndef PHYSD_SERVER_SIM_BATCH_QUEUE_H_
#define PHYSD_SERVER_SIM_BATCH_QUEUE_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "physd/v1/scene.pb.h"
#include "server/sim/id_set.h"
#include "server/sim/shape_builds.h"

namespace physd::server {

// The batches that wait for a tick: those that clients have queued, and a
// script's entries. Each holds its built shapes, so that no step builds one.
class BatchQueue {
 public:
  // What the queue would spend on `entry`, apart from its shapes.
  static size_t BytesFor(const v1::ScriptEntry& entry);

  // The shapes that a batch would need at `tick`, after those before it.
  ShapeBuilds ShapesFor(const Model& model, const Commands& commands,
                        uint64_t tick) const {
    return ShapeBuilds::For(model, commands, shapes_, tick);
  }
  // `shapes` is from ShapesFor, and has been run.
  void Add(const v1::ScriptEntry& entry, const ShapeBuilds& shapes);
  // Takes the next batch of `tick`, whose shapes stay built until the next
  // call.
  std::optional<v1::ScriptEntry> Take(uint64_t tick);

  // The ids of those that clients have queued.
  IdSet<uint64_t> ClientIds() const;
  void Cancel(const IdSet<uint64_t>& ids);

  std::optional<uint64_t> next_tick() const;
  // In order, each as a serialised v1::ScriptEntry.
  void ForEach(absl::FunctionRef<void(std::string_view)> visit) const;
  size_t bytes() const { return bytes_; }
  // Of those, what clients have queued.
  size_t client_bytes() const { return client_bytes_; }

 private:
  struct Queued {
    // A serialised v1::ScriptEntry, which is a fraction of the message's size.
    std::string encoded;
    std::shared_ptr<const void> shapes;
    // Zero for a script's entry.
    uint64_t id = 0;
  };

  // By tick, and in order of arrival within one.
  std::multimap<uint64_t, Queued> batches_;
  QueuedShapes shapes_;
  std::shared_ptr<const void> taken_shapes_;
  size_t bytes_ = 0;
  size_t client_bytes_ = 0;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_BATCH_QUEUE_H_
