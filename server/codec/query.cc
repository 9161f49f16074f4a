#include "server/codec/query.h"

#include "server/codec/vectors.h"

namespace physd::server {

QueryFilter Read(const v1::QueryFilter& message) {
  QueryFilter filter = {.include_sensors = message.include_sensors(),
                        .exclude_static = message.exclude_static(),
                        .exclude_kinematic = message.exclude_kinematic(),
                        .exclude_dynamic = message.exclude_dynamic()};
  if (message.has_mask()) filter.mask = message.mask();
  for (const uint64_t id : message.excluded_bodies()) {
    filter.excluded_bodies.push_back(BodyId{id});
  }
  filter.excluded_groups.assign(message.excluded_groups().begin(),
                                message.excluded_groups().end());
  filter.as_body = BodyId{message.as_body()};
  return filter;
}

void Write(const QueryHit& hit, v1::QueryHit* message) {
  message->set_body(Number(hit.body));
  message->set_collider(Number(hit.collider));
  Write(hit.point, message->mutable_point());
  Write(hit.normal, message->mutable_normal());
  message->set_distance(hit.distance);
  if (hit.triangle) message->set_triangle(*hit.triangle);
  if (hit.material) message->set_material(*hit.material);
}

}  // namespace physd::server
