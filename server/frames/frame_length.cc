#include "server/frames/frame_length.h"

#include <string>

#include "server/sim/footprint.h"

namespace physd::server {

size_t WholeWorldLength(const Model& model, const InterestFilter* filter) {
  size_t length = kEncodedPerItem * ItemCount(model.world()) +
                  kEncodedPerEvent * model.world().pair_count() +
                  model.LabelBytes();
  size_t shapes = NamedShapesLength(model);
  size_t shown = 0;
  for (const auto& [id, shape] : model.collider_shapes()) {
    if (filter != nullptr && !filter->Sees(id)) continue;
    shapes += InlineLength(*shape);
    ++shown;
  }
  // A filter has about the same share of the rest as of the colliders.
  if (filter != nullptr)
    length = length / (model.collider_shapes().size() + 1) * (shown + 1);
  return length + shapes;
}

size_t FrameLength(const Model& model, const Changes& changes) {
  size_t length = kEncodedPerEvent * changes.events.size();
  const auto add_items = [&](const auto& ids) {
    for (const auto id : ids) length += kEncodedPerItem + model.LabelBytes(id);
  };
  add_items(changes.bodies);
  add_items(changes.colliders);
  add_items(changes.joints);
  for (const ColliderId id : changes.colliders) {
    const auto entry = model.collider_shapes().find(id);
    if (entry != model.collider_shapes().end())
      length += InlineLength(*entry->second);
  }
  for (const auto& [id, field] : changes.height_fields) {
    for (const GridRectangle& area : field.heights.areas())
      length += sizeof(float) * area.columns * area.rows;
    for (const GridRectangle& area : field.materials.areas())
      length += size_t{area.columns} * area.rows;
  }
  for (const std::string& name : changes.shapes) {
    const auto entry = model.shapes().find(name);
    if (entry != model.shapes().end())
      length += entry->second.source->encoded->size();
  }
  return length;
}

}  // namespace physd::server
