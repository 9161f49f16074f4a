#ifndef PHYSD_SERVER_FRAMES_ITEM_ENCODER_H_
#define PHYSD_SERVER_FRAMES_ITEM_ENCODER_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "google/protobuf/arena.h"
#include "server/sim/model.h"

namespace physd::server {

// Appends a model's bodies, colliders, joints and events to serialised frames,
// one at a time. The model must not change while it lives.
class ItemEncoder {
 public:
  // One that is `shared` keeps the bytes of each item for the next frame that
  // has it.
  ItemEncoder(const Model& model, bool shared);

  // The ids must exist.
  void Append(BodyId id, std::string& frame);
  void Append(ColliderId id, std::string& frame);
  // With only the key of its inline shape.
  void AppendByKey(ColliderId id, std::string& frame);
  void Append(JointId id, std::string& frame);
  void Append(const TimedEvent& event, std::string& frame);
  void Append(const ComponentOfBody& component, std::string& frame);

 private:
  // The number of its field in a Frame, and its id.
  using Key = std::pair<int, uint64_t>;

  template <typename Message>
  Message& NewMessage();
  // Calls encode(), which appends to `frame`, unless its bytes have been kept.
  template <typename Encode>
  void AppendOnce(Key key, std::string& frame, Encode encode);
  template <typename Message, typename Id>
  void AppendDescribed(int field, Id id, std::string& frame);

  const Model& model_;
  const bool shared_;
  // The start and the length of each item in `kept_`.
  absl::flat_hash_map<Key, std::pair<size_t, size_t>> places_;
  std::string kept_;
  // Enough for a usual item, which then allocates nothing.
  alignas(8) std::array<char, size_t{8} << 10> block_;
  google::protobuf::Arena arena_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_FRAMES_ITEM_ENCODER_H_
