#include "server/transport/http/server.h"

#include <array>
#include <chrono>
#include <future>
#include <sstream>
#include <thread>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "boost/asio/co_spawn.hpp"
#include "boost/asio/executor_work_guard.hpp"
#include "boost/asio/ssl.hpp"
#include "boost/asio/use_awaitable.hpp"
#include "boost/beast/core.hpp"
#include "boost/beast/http.hpp"
#include "boost/beast/ssl.hpp"
#include "server/transport/access/listener.h"
#include "server/transport/access/sockets.h"
#include "server/transport/http/connections.h"
#include "server/transport/http/web_call.h"

namespace physd::http {

namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using asio::awaitable;
using asio::use_awaitable;
using asio::ip::tcp;
using Parser = beast::http::request_parser<beast::http::string_body>;

constexpr std::chrono::seconds kHeaderTimeout(30);
constexpr std::chrono::seconds kTransferTimeout(120);
constexpr size_t kReadBytes = size_t{64} << 10;

Request RequestOf(const Parser& parser, bool certified) {
  const auto& header = parser.get();
  return {.method = header.method_string(),
          .path = header.target().substr(0, header.target().find('?')),
          .host = header["Host"],
          .origin = header["Origin"],
          .content_type = header["Content-Type"],
          .accept = header["Accept"],
          .authorization = header["Authorization"],
          .timeout = header["Grpc-Timeout"],
          .asked_headers = header["Access-Control-Request-Headers"],
          .certified = certified};
}

std::string HeadOf(const Response& response, bool keep_alive) {
  beast::http::response<beast::http::empty_body> head;
  head.result(response.code);
  for (const auto& [name, value] : response.headers) head.set(name, value);
  head.keep_alive(keep_alive);
  response.call ? head.chunked(true)
                : head.content_length(response.body->size());
  return (std::ostringstream() << head.base()).str();
}

awaitable<std::optional<std::string>> NextMessage(WebCall& call) {
  return asio::async_initiate<decltype(use_awaitable),
                              void(std::optional<std::string>)>(
      [&call](auto handler) {
        const auto shared =
            std::make_shared<decltype(handler)>(std::move(handler));
        call.Next([shared](std::optional<std::string> message) {
          const auto executor = asio::get_associated_executor(*shared);
          asio::post(executor, [resume = std::move(*shared),
                                message = std::move(message)]() mutable {
            resume(std::move(message));
          });
        });
      },
      use_awaitable);
}

// The executor's thread runs for as long as the result lives.
std::function<void(WebCall::Task)> PosterFor(
    const asio::any_io_executor& executor) {
  return [tracked = asio::prefer(executor,
                                 asio::execution::outstanding_work.tracked)](
             WebCall::Task task) { asio::post(tracked, std::move(task)); };
}

struct Connection {
  Connection(tcp::socket socket, Connections& all)
      : stream(std::move(socket)),
        entry(all, stream.socket().native_handle(),
              [this] { stream.close(); }) {}

  beast::tcp_stream stream;
  Connections::Entry entry;
};

// Closing with bytes unread would reset the connection, which may cost the
// client its answer. So what it still sends is thrown away until it closes.
awaitable<void> CloseAfterClient(beast::tcp_stream& stream) {
  static std::array<char, kReadBytes> discarded;
  stream.socket().shutdown(tcp::socket::shutdown_send);
  stream.expires_after(kTransferTimeout);
  for (;;)
    co_await stream.async_read_some(asio::buffer(discarded), use_awaitable);
}

// One connection's requests. A failure of the connection is an exception.
template <typename Stream>
class Session {
 public:
  Session(const Routes& routes, Connections::Entry& entry, Stream& stream,
          bool certified)
      : routes_(routes),
        entry_(entry),
        stream_(stream),
        certified_(certified) {}

  awaitable<void> Run() {
    for (bool keep_alive = true; keep_alive;) keep_alive = co_await ServeOne();
  }

 private:
  beast::tcp_stream& tcp() { return beast::get_lowest_layer(stream_); }

  template <typename Buffers>
  awaitable<void> Send(Buffers buffers) {
    tcp().expires_after(kTransferTimeout);
    co_await asio::async_write(stream_, buffers, use_awaitable);
  }

  // Returns whether the connection can take another.
  awaitable<bool> ServeOne() {
    Parser parser;
    parser.body_limit(UINT64_MAX);
    tcp().expires_after(kHeaderTimeout);
    co_await beast::http::async_read_header(stream_, buffer_, parser,
                                            use_awaitable);
    const Request request = RequestOf(parser, certified_);
    const Response response = routes_.Answer(request);
    if (response.call) {
      co_await Call(request, response, parser);
    } else {
      const std::string head = HeadOf(response, KeepsAlive(parser));
      const size_t size = request.method == "HEAD" ? 0 : response.body->size();
      co_await Send(beast::buffers_cat(asio::buffer(head),
                                       asio::buffer(*response.body, size)));
    }
    entry_.BeginWaiting();
    if (!parser.is_done()) co_await CloseAfterClient(tcp());
    co_return KeepsAlive(parser);
  }

  static bool KeepsAlive(const Parser& parser) {
    return parser.is_done() && parser.keep_alive();
  }

  // A body of unknown length is counted as it grows.
  awaitable<absl::Status> ReadBody(Parser& parser, gate::Upload& upload) {
    constexpr std::string_view kContinue = "HTTP/1.1 100 Continue\r\n\r\n";
    absl::Status status = upload.Hold(parser.content_length().value_or(0));
    if (status.ok() && beast::iequals(parser.get()["Expect"], "100-continue"))
      co_await Send(asio::buffer(kContinue));
    tcp().expires_after(kTransferTimeout);
    while (status.ok() && !parser.is_done()) {
      co_await beast::http::async_read_some(stream_, buffer_, parser,
                                            use_awaitable);
      if (parser.chunked()) status = upload.Hold(parser.get().body().size());
      // Beast reads no more at a time than the buffer has room for.
      buffer_.reserve(std::min(parser.get().body().size(), kReadBytes));
    }
    buffer_.shrink_to_fit();
    co_return status;
  }

  awaitable<void> Call(const Request& request, const Response& response,
                       Parser& parser) {
    const AcceptedCall& accepted = *response.call;
    const absl::StatusOr<std::shared_ptr<WebCall>> call =
        co_await StartCall(request, accepted, parser);
    const absl::Cleanup stop_if_sending_fails = [&call] {
      if (call.ok()) (*call)->Stop(absl::CancelledError());
    };
    const std::string head = HeadOf(response, KeepsAlive(parser));
    co_await Send(asio::buffer(head));
    if (call.ok()) co_await SendMessages(*call, accepted);
    const std::string trailers =
        FrameStatus(call.ok() ? (*call)->status() : call.status(),
                    accepted.response_encoding);
    co_await Send(
        beast::buffers_cat(beast::http::make_chunk(asio::buffer(trailers)),
                           beast::http::make_chunk_last()));
  }

  awaitable<absl::StatusOr<std::shared_ptr<WebCall>>> StartCall(
      const Request& request, const AcceptedCall& accepted, Parser& parser) {
    auto upload = std::make_unique<gate::Upload>(routes_.gate().uploads());
    absl::Status status = entry_.BeginCall();
    if (status.ok()) status = co_await ReadBody(parser, *upload);
    absl::StatusOr<std::string> message =
        Unframe(std::move(parser.get().body()), accepted.request_encoding);
    status.Update(message.status());
    if (!status.ok()) co_return status;
    const auto call = std::make_shared<WebCall>(
        routes_.gate(), *accepted.method,
        WebCall::Setting{PosterFor(tcp().get_executor()), request.authorization,
                         access::PeerAddress(tcp().socket().native_handle()),
                         *std::move(message), std::move(upload)});
    call->Start();
    co_return call;
  }

  awaitable<void> SendMessages(std::shared_ptr<WebCall> call,
                               const AcceptedCall& accepted) {
    asio::steady_timer deadline(tcp().get_executor());
    if (accepted.timeout) {
      deadline.expires_after(*accepted.timeout);
      deadline.async_wait([call](beast::error_code cancelled) {
        if (!cancelled)
          call->Stop(absl::DeadlineExceededError("the deadline has passed"));
      });
    }
    // A client sends nothing during a call, so anything to read means that it
    // has gone.
    tcp().socket().async_wait(tcp::socket::wait_read,
                              [call](beast::error_code /*error*/) {
                                call->Stop(absl::CancelledError());
                              });
    for (;;) {
      std::optional<std::string> message = co_await NextMessage(*call);
      if (!message) break;
      *message = FrameMessage(*message, accepted.response_encoding);
      co_await Send(beast::http::make_chunk(asio::buffer(*message)));
    }
    tcp().cancel();
  }

  const Routes& routes_;
  Connections::Entry& entry_;
  Stream& stream_;
  const bool certified_;
  beast::flat_buffer buffer_;
};

// Probes have no certificate, so the routes decide who needs one.
std::shared_ptr<asio::ssl::context> TlsContextOf(const access::Tls& tls) {
  if (tls.certificate.empty()) return nullptr;
  auto context =
      std::make_shared<asio::ssl::context>(asio::ssl::context::tls_server);
  SSL_CTX_set_min_proto_version(context->native_handle(), TLS1_2_VERSION);
  SSL_CTX_set_session_id_context(
      context->native_handle(), reinterpret_cast<const unsigned char*>("physd"),
      5);
  context->use_certificate_chain(asio::buffer(tls.certificate));
  context->use_private_key(asio::buffer(tls.key), asio::ssl::context::pem);
  if (tls.client_authority.empty()) return context;
  context->add_certificate_authority(asio::buffer(tls.client_authority));
  context->set_verify_mode(asio::ssl::verify_peer);
  return context;
}

class BeastServer final : public Server {
 public:
  BeastServer(Routes routes, std::unique_ptr<access::Listener> listener,
              const access::Tls& tls)
      : routes_(std::move(routes)),
        mutual_(!tls.client_authority.empty()),
        tls_(TlsContextOf(tls)),
        connections_(routes_.MakeConnections()),
        listener_(std::move(listener)) {
    // It waits, so that room is made for each connection before the next.
    listener_->Start([this](int socket) { RunAndWait([&] { Take(socket); }); },
                     routes_.log());
  }

  ~BeastServer() override {
    listener_.reset();
    RunAndWait([this] { connections_.CloseAll(); });
    running_.reset();
    thread_.join();
  }

  const access::Endpoint& endpoint() const override {
    return listener_->endpoint();
  }

  void Renew(const access::Tls& tls) override {
    RunAndWait([&] { tls_ = TlsContextOf(tls); });
  }

 private:
  // On the server's thread.
  void RunAndWait(const std::function<void()>& work) {
    std::packaged_task<void()> task(work);
    const std::future<void> done = task.get_future();
    asio::post(context_, [task = std::move(task)]() mutable { task(); });
    done.wait();
  }

  // Asio uses the protocol only to name a socket's addresses.
  void Take(int socket) {
    const auto connection = std::make_shared<Connection>(
        tcp::socket(context_, tcp::v6(), socket), connections_);
    asio::co_spawn(context_, Serve(*connection, tls_),
                   [connection](const std::exception_ptr& /*failure*/) {});
  }

  awaitable<void> Serve(Connection& connection,
                        std::shared_ptr<asio::ssl::context> tls) {
    if (tls == nullptr) {
      Session session(routes_, connection.entry, connection.stream, true);
      co_return co_await session.Run();
    }
    beast::ssl_stream<beast::tcp_stream&> stream(connection.stream, *tls);
    connection.stream.expires_after(kHeaderTimeout);
    co_await stream.async_handshake(asio::ssl::stream_base::server,
                                    use_awaitable);
    Session session(routes_, connection.entry, stream,
                    !mutual_ || SSL_get0_peer_certificate(
                                    stream.native_handle()) != nullptr);
    co_await session.Run();
    co_await stream.async_shutdown(use_awaitable);
  }

  const Routes routes_;
  const bool mutual_;
  std::shared_ptr<asio::ssl::context> tls_;
  Connections connections_;
  std::unique_ptr<access::Listener> listener_;
  asio::io_context context_;
  asio::executor_work_guard<asio::io_context::executor_type> running_{
      context_.get_executor()};
  // It makes Asio open its own descriptors now, while there are some.
  const asio::steady_timer first_user_{context_};
  std::thread thread_{[this] { context_.run(); }};
};

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(
    Routes routes, const access::Endpoint& endpoint, const access::Tls& tls) {
  auto listener = access::Listener::Bind(endpoint);
  if (!listener.ok()) return listener.status();
  return std::make_unique<BeastServer>(std::move(routes), *std::move(listener),
                                       tls);
}

}  // namespace physd::http
