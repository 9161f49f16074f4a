// The contents of frames. Their headers are the caller's. With no filter, a
// frame is of the whole world. Serialised messages that are joined parse as
// one, with their lists joined, so a frame is appended a piece at a time.
#ifndef PHYSD_SERVER_FRAMES_FRAME_ENCODER_H_
#define PHYSD_SERVER_FRAMES_FRAME_ENCODER_H_

#include <string>

#include "physd/v1/frame.pb.h"
#include "server/frames/interest_filter.h"
#include "server/frames/pose_encoder.h"
#include "server/sim/changes.h"
#include "server/sim/model.h"

namespace physd::server {

// Appends to a serialised Frame. `changes` must reach up to the model's present
// state. While the filter's tick is being published, it uses that one's work.
void AppendChanges(const Model& model, const InterestFilter* filter,
                   const Changes& changes, const PoseFormat& format,
                   std::string& frame);
// The same, merged into a message.
void WriteChanges(const Model& model, const InterestFilter* filter,
                  const Changes& changes, const PoseFormat& format,
                  v1::Frame* frame);

// Appends all that the filter sees.
void AppendWholeWorld(const Model& model, const InterestFilter* filter,
                      std::string& frame);

}  // namespace physd::server

#endif  // PHYSD_SERVER_FRAMES_FRAME_ENCODER_H_
