#ifndef PHYSD_CLIENTS_PHYSCTL_LOAD_STREAMS_STREAM_H_
#define PHYSD_CLIENTS_PHYSCTL_LOAD_STREAMS_STREAM_H_

#include <atomic>
#include <span>
#include <thread>
#include <vector>

#include "clients/physctl/load/streams/frame_meter.h"
#include "clients/physctl/load/streams/request_meter.h"

namespace physd::physctl::load {

// One Exchange stream for some worlds of one daemon, and the thread that reads
// it. If it breaks, it notes that as the shard's failure.
class Stream {
 public:
  // With `watches`, it subscribes to the whole of each world at once.
  Stream(ShardContext& context, const Client& connection,
         const DaemonClock& clock, std::span<const v1::World> worlds,
         bool watches);
  ~Stream();

  // One thread at a time adds inputs, and flushes them as one message. `due` is
  // when the input should have been sent.
  void Add(v1::Input input, double due);
  void Flush();
  // It also frees a thread that is held up in Flush.
  void Cancel();
  // Cancels it, and waits until the meters have had their last.
  void Close();

  RequestMeter& requests() { return requests_; }
  FrameMeter& frames() { return frames_; }

 private:
  void Read();

  ShardContext& context_;
  ExchangeStream exchange_;
  RequestMeter requests_;
  FrameMeter frames_;
  v1::ExchangeRequest unsent_;
  std::vector<double> unsent_dues_;
  std::atomic<bool> cancelled_ = false;
  std::jthread reader_;
};

}  // namespace physd::physctl::load

#endif  // PHYSD_CLIENTS_PHYSCTL_LOAD_STREAMS_STREAM_H_
