// A shape is only read: the message that it came from is kept to be written.
#ifndef PHYSD_SERVER_CODEC_SHAPE_H_
#define PHYSD_SERVER_CODEC_SHAPE_H_

#include "absl/status/statusor.h"
#include "physd/shape.h"
#include "physd/v1/shape.pb.h"

namespace physd::server {

// Builds it. An error's path is within the Shape message, or within "scale".
absl::StatusOr<Shape> ReadShape(const v1::Shape& message,
                                const ShapeOptions& options);

HeightFieldEdit Read(const v1::HeightFieldEdit& message);
void Write(const HeightFieldEdit& edit, v1::HeightFieldEdit* message);

}  // namespace physd::server

#endif  // PHYSD_SERVER_CODEC_SHAPE_H_
