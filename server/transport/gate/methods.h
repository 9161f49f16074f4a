#ifndef PHYSD_SERVER_TRANSPORT_GATE_METHODS_H_
#define PHYSD_SERVER_TRANSPORT_GATE_METHODS_H_

#include <memory>
#include <span>
#include <string_view>

#include "server/transport/gate/handler.h"

namespace physd::gate {

// One of physd.v1.WorldService's.
struct Method {
  // `gate` and `call` must outlive the handler.
  std::unique_ptr<Handler> NewHandler(const Gate& gate, PortCall& call) const {
    return make({gate, call, name});
  }

  const char* name;
  std::unique_ptr<Handler> (*make)(const Handler::Setting&);
};

std::span<const Method> AllMethods();
// Takes an HTTP path, such as /physd.v1.WorldService/GetWorld. Null if there is
// no such method.
const Method* MethodAt(std::string_view path);

}  // namespace physd::gate

#endif  // PHYSD_SERVER_TRANSPORT_GATE_METHODS_H_
