#ifndef PHYSD_SERVER_SIM_CONTEXT_H_
#define PHYSD_SERVER_SIM_CONTEXT_H_

#include <functional>
#include <memory>

#include "server/base/limits.h"
#include "server/sim/shape_store.h"

namespace physd::server {

// What a scene is read and loaded under.
struct Context {
  // For what was accepted once, which is held again only to the limit on
  // memory. The loaded model must then be given `limits`, for its later edits.
  Context ForStored() const {
    return {shapes, Limits::Widest(limits.memory), cancelled};
  }

  // Worlds with one store share their shapes.
  std::shared_ptr<ShapeStore> shapes = std::make_shared<ShapeStore>();
  Limits limits;
  // Long work asks it often, and gives up with CANCELLED.
  std::function<bool()> cancelled = [] { return false; };
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_CONTEXT_H_
