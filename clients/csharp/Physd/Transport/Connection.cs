using System;
using System.Linq;
using System.Net.Http;
using System.Threading;
using System.Threading.Tasks;
using Google.Protobuf;
using Physd.V1;

namespace Physd.Transport
{
    /// <summary>Makes calls to a daemon or to a fleet's proxy, with the headers that they need.</summary>
    internal sealed class Connection : IChannel
    {
        /// <summary>How long a batch may be sent again. The daemon remembers its request id for 30 s.</summary>
        public const double RetrySeconds = 25;

        private const int MaxProbes = 5;

        private readonly Address _address;
        private readonly string _token;
        private readonly TimeSpan? _timeout;
        private readonly CancellationTokenSource _closed = new();
        private readonly string _requestPrefix = Convert.ToBase64String(Guid.NewGuid().ToByteArray(), 0, 9);
        private long _requests;

        public Connection(string server, ClientOptions options)
        {
            Server = server;
            _address = new Address(server, options.Tls is not null);
            _timeout = options.Timeout;
            _token = options.Token?.Trim() ?? "";
            if (_token.Any(letter => letter is < ' ' or > '~'))
            {
                throw new PhysdException(StatusCode.InvalidArgument, "token: must be printable ASCII");
            }
            string? forHandler =
                _address.SocketPath ?? options.Tls?.Authority ?? options.Tls?.Certificate ?? options.Tls?.Key;
            if (options.Handler is not null && forHandler is not null)
            {
                throw new PhysdException(
                    StatusCode.InvalidArgument, "handler: set certificates and Unix sockets on the handler itself");
            }
            Http = new HttpMessageInvoker(
                options.Handler ?? DefaultHandler.Create(_address, options.Tls), options.Handler is null);
        }

        public string Server { get; }

        public HttpMessageInvoker Http { get; }

        public CancellationToken Closed => _closed.Token;

        public static PhysdException ClosedFailure() => new(StatusCode.Cancelled, "the client was closed");

        /// <summary>Returns "2" for "2/match", and null for "match".</summary>
        public static string? ShardOf(string world)
        {
            int digits = 0;
            while (digits < world.Length && world[digits] is >= '0' and <= '9')
            {
                digits++;
            }
            return digits is >= 1 and <= 10 && digits < world.Length && world[digits] == '/' ? world[..digits] : null;
        }

        public void Dispose()
        {
            _closed.Cancel();
            Http.Dispose();
        }

        public CallLimits Limits(TimeSpan? timeout, CancellationToken token) => new(timeout ?? _timeout, token);

        public string NewRequestId() => $"{_requestPrefix}{Interlocked.Increment(ref _requests):x}";

        public HttpRequestMessage NewRequest(string method, string? shard, RequestBody body, TimeSpan? timeout)
        {
            var request = new HttpRequestMessage(HttpMethod.Post, new Uri(_address.Service, method))
            {
                Content = body,
                Version = new Version(2, 0),
#if NET
                VersionPolicy = HttpVersionPolicy.RequestVersionExact,
#endif
            };
            request.Headers.TryAddWithoutValidation("te", "trailers");
            if (_token.Length > 0)
            {
                request.Headers.TryAddWithoutValidation("authorization", $"Bearer {_token}");
            }
            if (shard is not null)
            {
                request.Headers.TryAddWithoutValidation("physd-shard", shard);
            }
            if (timeout is TimeSpan time)
            {
                // The header takes at most eight digits.
                long milliseconds = (long)time.TotalMilliseconds + 1;
                request.Headers.TryAddWithoutValidation(
                    "grpc-timeout", milliseconds < 1e8 ? $"{milliseconds}m" : $"{(milliseconds / 1000) + 1}S");
            }
            return request;
        }

        /// <summary>Prepares the call that takes this request: GetWorld for a GetWorldRequest.</summary>
        public GrpcCall Open(IMessage request, string? shard, CallLimits limits) =>
            new(this, request.GetType().Name[..^"Request".Length], shard, RequestBody.Of(RequestBody.Packet(request)),
                limits);

        public async Task<T> CallAsync<T>(IMessage request, string? shard, CallLimits limits)
            where T : class, IMessage, new()
        {
            using GrpcCall call = Open(request, shard, limits);
            return await call.ReadOnlyAsync<T>().ConfigureAwait(false);
        }

        /// <summary>Makes a call that sends something in parts, and joins them.</summary>
        public async Task<byte[]> DownloadAsync<T>(
            IMessage request, string? shard, Func<T, Part?> partOf, CallLimits limits)
            where T : class, IMessage, new()
        {
            using GrpcCall call = Open(request, shard, limits);
            var parts = new PartJoiner();
            byte[]? whole = null;
            while (await call.ReadAsync<T>().ConfigureAwait(false) is T response)
            {
                whole = parts.Add(partOf(response)) ?? whole;
            }
            return whole ?? throw new PhysdException(StatusCode.Internal, $"{Server}: a download has no last part");
        }

        /// <summary>
        /// Returns why a call that changes nothing fails, or null. A proxy may reset a call as it refuses it, and .NET
        /// then drops the status that came before the reset, so a call that is reset is made again.
        /// </summary>
        public async Task<PhysdException?> ProbeAsync(string? shard, CallLimits limits)
        {
            for (int attempt = 1; ; attempt++)
            {
                try
                {
                    await CallAsync<GetDaemonResponse>(new GetDaemonRequest(), shard, limits).ConfigureAwait(false);
                    return null;
                }
                catch (PhysdException error)
                {
                    if (attempt == MaxProbes || !GrpcCall.WasReset(error))
                    {
                        return error;
                    }
                }
            }
        }

        /// <summary>Sends a batch that has a request id, and again if its answer is lost.</summary>
        public async Task<ApplyCommandsResponse> ApplyAsync(ApplyCommandsRequest request, CallLimits limits)
        {
            byte[] packet = RequestBody.Packet(request);
            double lastTry = Clock.Now + RetrySeconds;
            Backoff? backoff = null;
            while (true)
            {
                using var call = new GrpcCall(
                    this, "ApplyCommands", ShardOf(request.World), RequestBody.Of(packet), limits);
                try
                {
                    return await call.ReadOnlyAsync<ApplyCommandsResponse>().ConfigureAwait(false);
                }
                catch (PhysdException error)
                    when (error.Code == StatusCode.Unavailable && (backoff is not null || call.Reached(error)))
                {
                    PhysdException? refusal = backoff is null && GrpcCall.WasReset(error)
                        ? await ProbeAsync(ShardOf(request.World), limits).ConfigureAwait(false)
                        : null;
                    if (refusal?.Message == GrpcCall.RefusalOfFleetProxy)
                    {
                        throw refusal.WithMessage($"{refusal.Message}; the batch may or may not have been done");
                    }
                    backoff ??= new Backoff(patience: null);
                    if (!await AwaitDaemonAsync(ShardOf(request.World), lastTry, backoff, limits).ConfigureAwait(false))
                    {
                        throw error.WithMessage($"{error.Message}; the batch may or may not have been done");
                    }
                }
            }
        }

        /// <summary>
        /// Returns whether a daemon answered in time. It asks with a call that changes nothing, since a batch that
        /// waited for a connection might arrive after the daemon has forgotten its id.
        /// </summary>
        private async Task<bool> AwaitDaemonAsync(string? shard, double lastTry, Backoff backoff, CallLimits limits)
        {
            CallLimits window = limits.AtMost(TimeSpan.FromSeconds(Math.Max(0, lastTry - Clock.Now)));
            for (bool answered = false; !answered && !window.Expired;)
            {
                TimeSpan wait = window.AtMost(backoff.Next()!.Value).Remaining!.Value;
                await Task.Delay(wait, limits.Token).ConfigureAwait(false);
                PhysdException? failure = await ProbeAsync(shard, window).ConfigureAwait(false);
                answered = failure?.Code is not (StatusCode.Unavailable or StatusCode.DeadlineExceeded);
            }
            return limits.Expired ? throw limits.Failure() : !window.Expired;
        }
    }
}
