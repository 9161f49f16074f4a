// The calls that are fed by worlds. They work on bytes, so that frames are not
// serialised again for each stream.
#ifndef PHYSD_SERVER_TRANSPORT_GATE_STREAMS_H_
#define PHYSD_SERVER_TRANSPORT_GATE_STREAMS_H_

#include <memory>

#include "server/transport/gate/handler.h"

namespace physd::gate {

std::unique_ptr<Handler> MakeWatchHandler(const Handler::Setting& setting);
std::unique_ptr<Handler> MakeRecordingHandler(const Handler::Setting& setting);
std::unique_ptr<Handler> MakeExchangeHandler(const Handler::Setting& setting);

}  // namespace physd::gate

#endif  // PHYSD_SERVER_TRANSPORT_GATE_STREAMS_H_
