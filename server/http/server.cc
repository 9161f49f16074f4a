#include "server/http/server.h"

#include <chrono>
#include <mutex>
#include <set>
#include <sstream>
#include <thread>
#include <utility>

#include "boost/asio/as_tuple.hpp"
#include "boost/asio/co_spawn.hpp"
#include "boost/asio/detached.hpp"
#include "boost/asio/ssl.hpp"
#include "boost/asio/use_awaitable.hpp"
#include "boost/beast/core.hpp"
#include "boost/beast/http.hpp"
#include "boost/beast/ssl.hpp"

namespace physd::http {

namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using asio::awaitable;
using asio::use_awaitable;
using asio::ip::tcp;
using rpc::Relay;
using Parser = beast::http::request_parser<beast::http::string_body>;

constexpr size_t kMostConnections = 512;
constexpr std::chrono::seconds kHeaderTimeout(30);
constexpr std::chrono::seconds kTransferTimeout(120);
// The body of a refused request is read if it is no larger, since closing with
// bytes unread may cost the client the refusal.
constexpr uint64_t kLargestDroppedBody = uint64_t{1} << 20;

Request RequestOf(const Parser& parser, bool certified) {
  const auto& header = parser.get();
  return {.method = header.method_string(),
          .path = header.target().substr(0, header.target().find('?')),
          .host = header["Host"],
          .origin = header["Origin"],
          .content_type = header["Content-Type"],
          .authorization = header["Authorization"],
          .content_length = parser.content_length().value_or(0),
          .certified = certified};
}

std::string HeadOf(const Response& response, bool keep_alive) {
  beast::http::response<beast::http::empty_body> head;
  head.result(response.code);
  for (const auto& [name, value] : response.headers) head.set(name, value);
  head.keep_alive(keep_alive);
  response.call ? head.chunked(true)
                : head.content_length(response.body.size());
  return (std::ostringstream() << head.base()).str();
}

// A thread that posts still uses the context after its handler may have run.
std::mutex posting;

awaitable<std::optional<std::string>> NextMessage(Relay& relay) {
  return asio::async_initiate<decltype(use_awaitable),
                              void(std::optional<std::string>)>(
      [&relay](auto handler) {
        const auto shared =
            std::make_shared<decltype(handler)>(std::move(handler));
        relay.Next([shared](std::optional<std::string> message) {
          const std::lock_guard lock(posting);
          const auto executor = asio::get_associated_executor(*shared);
          asio::post(executor, [resume = std::move(*shared),
                                message = std::move(message)]() mutable {
            resume(std::move(message));
          });
        });
      },
      use_awaitable);
}

// One connection's requests. A failure of the connection is an exception.
template <typename Stream>
class Session {
 public:
  Session(const Routes& routes, Stream& stream, bool certified)
      : routes_(routes), stream_(stream), certified_(certified) {}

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
    const uint64_t limit =
        response.call ? routes_.largest_body() : kLargestDroppedBody;
    if (request.content_length <= limit) co_await ReadBody(parser, limit);

    const bool keep_alive = parser.is_done() && parser.keep_alive();
    std::string start = HeadOf(response, keep_alive);
    if (request.method != "HEAD") start += response.body;
    co_await Send(asio::buffer(start));
    if (response.call)
      co_await Call(request, std::move(parser.get().body()), *response.call);
    co_return keep_alive;
  }

  awaitable<void> ReadBody(Parser& parser, uint64_t limit) {
    constexpr std::string_view kContinue = "HTTP/1.1 100 Continue\r\n\r\n";
    if (beast::iequals(parser.get()["Expect"], "100-continue"))
      co_await Send(asio::buffer(kContinue));
    parser.body_limit(limit);
    // Beast reads no more at a time than the buffer has room for.
    if (!parser.is_done()) buffer_.reserve(size_t{64} << 10);
    tcp().expires_after(kTransferTimeout);
    co_await beast::http::async_read(stream_, buffer_, parser, use_awaitable);
  }

  awaitable<void> Call(const Request& request, std::string body,
                       Encoding encoding) {
    const absl::StatusOr<std::string> message =
        Unframe(std::move(body), encoding);
    absl::Status status = message.status();
    if (status.ok())
      status = co_await Forward(routes_.StartCall(request, *message), encoding);
    const std::string trailers = FrameStatus(status, encoding);
    co_await Send(
        beast::buffers_cat(beast::http::make_chunk(asio::buffer(trailers)),
                           beast::http::make_chunk_last()));
  }

  // A client sends nothing during a call, so anything to read means it has
  // gone.
  awaitable<absl::Status> Forward(std::shared_ptr<Relay> relay,
                                  Encoding encoding) {
    tcp().socket().async_wait(
        tcp::socket::wait_read,
        [relay](beast::error_code /*error*/) { relay->Cancel(); });
    for (;;) {
      const std::optional<std::string> message = co_await NextMessage(*relay);
      if (!message) break;
      const std::string frame = FrameMessage(*message, encoding);
      try {
        co_await Send(beast::http::make_chunk(asio::buffer(frame)));
      } catch (const beast::system_error&) {
        relay->Cancel();
      }
    }
    tcp().cancel();
    co_return relay->status();
  }

  const Routes& routes_;
  Stream& stream_;
  const bool certified_;
  beast::flat_buffer buffer_;
};

class BeastServer final : public Server {
 public:
  explicit BeastServer(Routes routes) : routes_(std::move(routes)) {}

  ~BeastServer() override {
    asio::post(context_, [this] {
      acceptor_.close();
      for (beast::tcp_stream* connection : connections_) connection->close();
    });
    if (thread_.joinable()) thread_.join();
    const std::lock_guard lock(posting);
  }

  // Probes have no certificate, so the routes decide who needs one.
  void Secure(const access::Tls& tls) {
    tls_.emplace(asio::ssl::context::tls_server);
    SSL_CTX_set_min_proto_version(tls_->native_handle(), TLS1_2_VERSION);
    SSL_CTX_set_session_id_context(
        tls_->native_handle(), reinterpret_cast<const unsigned char*>("physd"),
        5);
    tls_->use_certificate_chain(asio::buffer(tls.certificate));
    tls_->use_private_key(asio::buffer(tls.key), asio::ssl::context::pem);
    mutual_ = !tls.client_authority.empty();
    if (!mutual_) return;
    tls_->add_certificate_authority(asio::buffer(tls.client_authority));
    tls_->set_verify_mode(asio::ssl::verify_peer);
  }

  void Listen(const access::Endpoint& endpoint) {
    const auto addresses = tcp::resolver(context_).resolve(
        endpoint.host, std::to_string(endpoint.port), tcp::resolver::passive);
    acceptor_ = tcp::acceptor(context_, addresses.begin()->endpoint());
    endpoint_ = {endpoint.host, acceptor_.local_endpoint().port()};
    asio::co_spawn(context_, Accept(), asio::detached);
    thread_ = std::jthread([this] { context_.run(); });
  }

  const access::Endpoint& endpoint() const override { return endpoint_; }

 private:
  awaitable<void> Accept() {
    while (acceptor_.is_open()) {
      auto [error, socket] =
          co_await acceptor_.async_accept(asio::as_tuple(use_awaitable));
      if (error == asio::error::operation_aborted) break;
      if (error) {
        // Such as having no descriptors left.
        asio::steady_timer pause(context_, std::chrono::milliseconds(100));
        co_await pause.async_wait(use_awaitable);
      } else if (connections_.size() < kMostConnections) {
        const auto connection =
            std::make_shared<beast::tcp_stream>(std::move(socket));
        connections_.insert(connection.get());
        asio::co_spawn(
            context_, Serve(*connection),
            [this, connection](const std::exception_ptr& /*failure*/) {
              connections_.erase(connection.get());
            });
      }
    }
  }

  awaitable<void> Serve(beast::tcp_stream& connection) {
    if (!acceptor_.is_open()) co_return;
    connection.socket().set_option(tcp::no_delay(true));
    if (!tls_) {
      Session session(routes_, connection, true);
      co_return co_await session.Run();
    }
    beast::ssl_stream<beast::tcp_stream&> stream(connection, *tls_);
    connection.expires_after(kHeaderTimeout);
    co_await stream.async_handshake(asio::ssl::stream_base::server,
                                    use_awaitable);
    Session session(routes_, stream,
                    !mutual_ || SSL_get0_peer_certificate(
                                    stream.native_handle()) != nullptr);
    co_await session.Run();
    co_await stream.async_shutdown(use_awaitable);
  }

  const Routes routes_;
  std::optional<asio::ssl::context> tls_;
  bool mutual_ = false;
  access::Endpoint endpoint_;
  asio::io_context context_;
  tcp::acceptor acceptor_{context_};
  std::set<beast::tcp_stream*> connections_;
  std::jthread thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(
    Routes routes, const access::Endpoint& endpoint, const access::Tls& tls) {
  auto server = std::make_unique<BeastServer>(std::move(routes));
  try {
    if (!tls.certificate.empty()) server->Secure(tls);
    server->Listen(endpoint);
  } catch (const beast::system_error&) {
    return endpoint.CannotListen();
  }
  return server;
}

}  // namespace physd::http
