#include "physd/session.h"

#include "absl/cleanup/cleanup.h"
#include "clients/cpp/session_core.h"

namespace physd {

template <typename Value>
typename Future<Value>::Result Future<Value>::Get() const {
  const absl::StatusOr<v1::Reply>& reply = ticket_->Outcome();
  if (!reply.ok()) return reply.status();
  if constexpr (std::is_same_v<Value, v1::ApplyCommandsResponse>) {
    return reply->applied();
  } else if constexpr (std::is_same_v<Value, v1::QueryWorldResponse>) {
    return reply->answered();
  } else if constexpr (std::is_same_v<Value, v1::Moment>) {
    return reply->reached();
  } else {
    return absl::OkStatus();
  }
}

template <typename Value>
bool Future<Value>::WaitFor(std::chrono::milliseconds timeout) const {
  return ticket_->WaitUntil(client::Clock::now() + timeout);
}

template <typename Value>
void Future<Value>::Cancel() const {
  ticket_->Cancel();
}

template class Future<v1::ApplyCommandsResponse>;
template class Future<v1::QueryWorldResponse>;
template class Future<v1::Moment>;
template class Future<void>;

Subscription& Subscription::operator=(Subscription other) noexcept {
  core_.swap(other.core_);
  state_.swap(other.state_);
  return *this;
}

Subscription::~Subscription() {
  if (state_) Close();
}

uint64_t Subscription::id() const { return state_->id; }
Future<void> Subscription::accepted() const {
  return Future<void>(state_->first_watch);
}
const Mirror& Subscription::mirror() const { return state_->mirror; }

std::optional<v1::Frame> Subscription::Next(client::Timeout timeout) {
  return core_->Next(state_, timeout);
}

bool Subscription::ended() const { return core_->EndOf(*state_).has_value(); }
absl::Status Subscription::status() const {
  return core_->EndOf(*state_).value_or(absl::OkStatus());
}

Future<void> Subscription::Update(v1::WatchWorldsRequest options,
                                  const CallOptions& call) {
  return Future<void>(core_->Update(*state_, std::move(options), call));
}

Future<void> Subscription::Close() {
  return Future<void>(core_->Unsubscribe(*state_));
}

absl::StatusOr<std::string> Subscription::SaveCursor() const {
  return core_->SaveCursor(*state_);
}

namespace {

template <typename Value>
Future<Value> SendTo(client::SessionCore& core, const WorldHandle& world,
                     v1::Input input) {
  return Future<Value>(
      core.Send(world.name(), std::move(input), world.call_options()));
}

}  // namespace

Session::Session(const Client& client, SessionOptions options)
    : core_(std::make_shared<client::SessionCore>(client.connection_,
                                                  std::move(options))) {}

Session::~Session() {
  core_->Close();
  core_->Join();
}

Future<v1::ApplyCommandsResponse> Session::Apply(
    const WorldHandle& world, v1::ApplyCommandsRequest batch) {
  v1::Input input;
  *input.mutable_apply() = world.Address(std::move(batch));
  return SendTo<v1::ApplyCommandsResponse>(*core_, world, std::move(input));
}

Future<v1::ApplyCommandsResponse> Session::Apply(const WorldHandle& world,
                                                 v1::Command command) {
  v1::ApplyCommandsRequest batch;
  *batch.add_commands() = std::move(command);
  return Apply(world, std::move(batch));
}

Future<v1::QueryWorldResponse> Session::Query(const WorldHandle& world,
                                              v1::QueryWorldRequest queries) {
  v1::Input input;
  *input.mutable_query() = world.Address(std::move(queries));
  return SendTo<v1::QueryWorldResponse>(*core_, world, std::move(input));
}

Future<v1::Moment> Session::Step(const WorldHandle& world, int ticks) {
  v1::Input input;
  (*input.mutable_step() = world.Address<v1::StepInput>()).set_ticks(ticks);
  return SendTo<v1::Moment>(*core_, world, std::move(input));
}

Future<v1::Moment> Session::Save(const WorldHandle& world,
                                 const std::string& save) {
  v1::Input input;
  (*input.mutable_save() = world.Address<v1::SaveInput>()).set_save(save);
  return SendTo<v1::Moment>(*core_, world, std::move(input));
}

Future<v1::Moment> Session::Restore(const WorldHandle& world,
                                    const std::string& save) {
  v1::Input input;
  (*input.mutable_restore() = world.Address<v1::RestoreInput>()).set_save(save);
  return SendTo<v1::Moment>(*core_, world, std::move(input));
}

Future<v1::Moment> Session::Pause(const WorldHandle& world) {
  v1::Input input;
  *input.mutable_pause() = world.Address<v1::PauseInput>();
  return SendTo<v1::Moment>(*core_, world, std::move(input));
}

Future<v1::Moment> Session::Resume(const WorldHandle& world) {
  v1::Input input;
  (*input.mutable_pause() = world.Address<v1::PauseInput>()).set_resume(true);
  return SendTo<v1::Moment>(*core_, world, std::move(input));
}

void Session::Together(const std::function<void()>& make_inputs) {
  core_->Hold();
  const absl::Cleanup release = [this] { core_->Release(); };
  make_inputs();
}

Subscription Session::Watch(const WorldHandle& world,
                            v1::WatchWorldsRequest options) {
  v1::SavedCursor start;
  *start.mutable_watch() = std::move(options);
  return {core_, core_->Subscribe(world.name(), std::move(start),
                                  world.call_options())};
}

absl::StatusOr<Subscription> Session::TakeOver(const std::string& saved_cursor,
                                               const CallOptions& call) {
  v1::SavedCursor saved;
  if (!saved.ParseFromString(saved_cursor) ||
      saved.watch().worlds_size() != 1 || saved.watch().cursors_size() > 1)
    return absl::InvalidArgumentError("those bytes are not a saved cursor");
  for (v1::Cursor& cursor : *saved.mutable_watch()->mutable_cursors())
    cursor.set_handed_over(true);
  const std::string world = saved.watch().worlds(0);
  return Subscription(core_, core_->Subscribe(world, std::move(saved), call));
}

std::optional<v1::Frame> Session::Next(client::Timeout timeout) {
  return core_->Next(nullptr, timeout);
}

absl::Status Session::status() const { return core_->status(); }
void Session::Close() { core_->Close(); }

}  // namespace physd
