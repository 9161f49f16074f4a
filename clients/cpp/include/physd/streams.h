// The streams of physd::Client. Destroying one ends it.
//
// Every collision that starts in a stream's frames ends exactly once. To that
// end, a whole frame's `events` are added here: the ends and starts that lead
// from the pairs known so far to those now touching. They are `synthetic`.
#ifndef PHYSD_STREAMS_H_
#define PHYSD_STREAMS_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "physd/v1/frame.pb.h"
#include "physd/v1/stream.pb.h"

namespace physd {

// A frame's poses, exact or compact, in order of id.
std::vector<v1::BodyState> StatesOf(const v1::Poses& poses);

// The frames of some worlds, in order. Large shapes travel only once, and are
// put in place of their keys.
class FrameStream {
 public:
  FrameStream(FrameStream&&) noexcept;
  FrameStream& operator=(FrameStream&&) noexcept;
  ~FrameStream();

  // Waits for a frame. Returns nothing once the stream has ended.
  std::optional<v1::Frame> Next();
  // Why it ended: OK if its worlds were deleted, CANCELLED after Cancel.
  const absl::Status& status() const;
  // Ends the stream. It alone may be called while another thread is in Next.
  void Cancel();
  // Opens it again, to go on after the last frame that Next returned. See
  // also WatchOptions::reconnect.
  void Reconnect();

 private:
  friend class Client;
  class Reader;
  explicit FrameStream(std::unique_ptr<Reader> reader);

  std::unique_ptr<Reader> reader_;
};

// The messages of Exchange, for a program that wants less than a Session does.
// One thread may send while another is in Next. The daemon stops reading from a
// client that does not.
class ExchangeStream {
 public:
  ExchangeStream(ExchangeStream&&) noexcept;
  ExchangeStream& operator=(ExchangeStream&&) noexcept;
  ~ExchangeStream();

  // Returns false if the stream has ended.
  bool Send(const v1::ExchangeRequest& request);
  // The stream then ends once all is answered and no world is watched.
  void FinishSending();

  // These are as in FrameStream.
  std::optional<v1::Output> Next();
  const absl::Status& status() const;
  void Cancel();
  // Opens it again, and watches each world from its last frame, with a tag of
  // 0. A watch that was refused is not tried again. A world that has gone gives
  // a `deleted` frame. Batches that had no reply are yours to send again, with
  // their request ids. No other thread may be using the stream.
  void Reconnect();

 private:
  friend class Client;
  class State;
  explicit ExchangeStream(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

// The bytes of a recording, as it grows.
class RecordingStream {
 public:
  RecordingStream(RecordingStream&&) noexcept;
  RecordingStream& operator=(RecordingStream&&) noexcept;
  ~RecordingStream();

  // Append them to a file, which is then a whole recording. The rest is as in
  // FrameStream.
  std::optional<std::string> Next();
  const absl::Status& status() const;
  void Cancel();

 private:
  friend class Client;
  class Reader;
  explicit RecordingStream(std::unique_ptr<Reader> reader);

  std::unique_ptr<Reader> reader_;
};

}  // namespace physd

#endif  // PHYSD_STREAMS_H_
