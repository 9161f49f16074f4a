// The contents of frames. Their headers are the caller's. With no filter, a
// frame is of the whole world. Serialised messages that are joined parse as
// one, with their lists joined, so a frame is appended a piece at a time.
#ifndef PHYSD_SERVER_FRAMES_FRAME_ENCODER_H_
#define PHYSD_SERVER_FRAMES_FRAME_ENCODER_H_

#include <memory>
#include <string>
#include <vector>

#include "physd/v1/frame.pb.h"
#include "server/frames/interest_filter.h"
#include "server/frames/pose_encoder.h"
#include "server/sim/changes.h"
#include "server/sim/model.h"
#include "server/sim/stored_bytes.h"

namespace physd::server {

// The large shapes for which a frame has only keys. Where this is null, a frame
// has every shape itself.
using KeyedShapes = std::vector<std::shared_ptr<const StoredBytes>>;

// Appends to a serialised Frame. `changes` must reach up to the model's present
// state. While the filter's tick is being published, it uses that one's work.
void AppendChanges(const Model& model, const InterestFilter* filter,
                   const Changes& changes, const PoseFormat& format,
                   std::string& frame, KeyedShapes* keyed = nullptr);
// The same, merged into a message.
void WriteChanges(const Model& model, const InterestFilter* filter,
                  const Changes& changes, const PoseFormat& format,
                  v1::Frame* frame);

// Appends all that the filter sees.
void AppendWholeWorld(const Model& model, const InterestFilter* filter,
                      std::string& frame, KeyedShapes* keyed = nullptr,
                      bool with_contacts = true);

}  // namespace physd::server

#endif  // PHYSD_SERVER_FRAMES_FRAME_ENCODER_H_
