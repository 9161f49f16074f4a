using System;
using System.Buffers.Binary;
using System.IO;
using System.Net;
using System.Net.Http;
using System.Threading;
using System.Threading.Tasks;
using Google.Protobuf;

namespace Physd.Transport
{
    /// <summary>One call of any kind. It starts at the first read, and disposing of it cancels it.</summary>
    internal sealed class GrpcCall : IDisposable
    {
        /// <summary>The size of .NET's largest array, just under 2 GiB.</summary>
        public const int MaxMessageBytes = 0x7FFFFFC7;

        /// <summary>The fleet's proxy answers with HTTP status 200, so only this tells that it has no daemon.</summary>
        public const string RefusalOfFleetProxy = "the proxy cannot reach the daemon";

        private const int MaxKeptBufferBytes = 1 << 20;

        // A stream has a heartbeat at least every 10 s.
        private static readonly TimeSpan LongestSilence = TimeSpan.FromSeconds(25);

        private readonly Connection _connection;
        private readonly HttpRequestMessage _request;
        private readonly RequestBody _body;
        private readonly CallLimits _limits;
        private readonly CancellationTokenSource _stop;
        private HttpResponseMessage? _response;
        private Stream? _stream;
        private byte[] _buffer = new byte[256];
        private bool _live;

        public GrpcCall(Connection connection, string method, string? shard, RequestBody body, CallLimits limits)
        {
            _connection = connection;
            _request = connection.NewRequest(method, shard, body, limits.Remaining);
            _body = body;
            _limits = limits;
            _stop = limits.Start(connection.Closed);
        }

        /// <summary>Whether the peer reset the call with HTTP/2's CANCEL. .NET Standard has no type for that.</summary>
        public static bool WasReset(PhysdException failure) =>
            failure.InnerException is not null && failure.Message.Contains("CANCEL", StringComparison.Ordinal);

        /// <summary>Whether a daemon may have seen it: it was sent, and no proxy turned it away.</summary>
        public bool Reached(PhysdException failure) =>
            _body.Started && _response?.StatusCode != HttpStatusCode.ServiceUnavailable &&
            failure.Message != RefusalOfFleetProxy;

        public void Dispose()
        {
            _stop.Cancel();
            _stop.Dispose();
            _response?.Dispose();
            _request.Dispose();
        }

        /// <summary>Returns the only message of a unary call.</summary>
        public async Task<T> ReadOnlyAsync<T>() where T : class, IMessage, new()
        {
            T? message = await ReadAsync<T>().ConfigureAwait(false);
            if (message is null || await ReadAsync<T>().ConfigureAwait(false) is not null)
            {
                throw new PhysdException(StatusCode.Internal, $"{_connection.Server}: the answer is not one message");
            }
            return message;
        }

        /// <summary>
        /// Returns the next message of a stream that has heartbeats and is not meant to end. It notices a dead
        /// connection even through a handler that sends no pings.
        /// </summary>
        public async Task<T> ReadLiveAsync<T>() where T : class, IMessage, new()
        {
            _live = true;
            _stop.CancelAfter(LongestSilence);
            T? message = await ReadAsync<T>().ConfigureAwait(false);
            _stop.CancelAfter(Timeout.Infinite);
            return message
                ?? throw new PhysdException(StatusCode.Unavailable, $"{_connection.Server}: the stream ended");
        }

        /// <summary>Returns the next message, or null once the call has ended with OK.</summary>
        public async Task<T?> ReadAsync<T>() where T : class, IMessage, new()
        {
            try
            {
                _stream ??= await OpenAsync().ConfigureAwait(false);
                if (!await FillAsync(_buffer, RequestBody.PrefixBytes).ConfigureAwait(false))
                {
                    return GrpcStatus.Of(_response!, _connection.Server) is PhysdException failure
                        ? throw failure
                        : null;
                }
                int size = SizeInPrefix();
                byte[] bytes = BufferFor(size);
                if (!await FillAsync(bytes, size).ConfigureAwait(false))
                {
                    throw GrpcStatus.Of(_response!, _connection.Server) ?? (Exception)new EndOfStreamException();
                }
                var message = new T();
                message.MergeFrom(new ReadOnlySpan<byte>(bytes, 0, size));
                return message;
            }
            catch (Exception error) when (error is not (PhysdException or OutOfMemoryException))
            {
                // Each handler has exceptions of its own.
                throw Explain(error);
            }
        }

        private async Task<Stream> OpenAsync()
        {
            _stop.Token.ThrowIfCancellationRequested();
            _response = await _connection.Http.SendAsync(_request, _stop.Token).ConfigureAwait(false);
            if (GrpcStatus.OfForeign(_response, _connection.Server) is PhysdException failure)
            {
                throw failure;
            }
            return await _response.Content.ReadAsStreamAsync().ConfigureAwait(false);
        }

        private int SizeInPrefix()
        {
            uint size = BinaryPrimitives.ReadUInt32BigEndian(_buffer.AsSpan(1));
            if (_buffer[0] != 0)
            {
                throw new PhysdException(StatusCode.Internal, $"{_connection.Server}: a message is compressed");
            }
            return size <= MaxMessageBytes
                ? (int)size
                : throw new PhysdException(StatusCode.ResourceExhausted, $"a message of {size} bytes is too large");
        }

        private byte[] BufferFor(int size)
        {
            if (size > MaxKeptBufferBytes)
            {
                return new byte[size];
            }
            return size <= _buffer.Length ? _buffer : _buffer = new byte[2 * size];
        }

        /// <summary>Returns false if the response ends first.</summary>
        private async ValueTask<bool> FillAsync(byte[] bytes, int size)
        {
            for (int filled = 0; filled < size;)
            {
                int count = await _stream!.ReadAsync(bytes.AsMemory(filled, size - filled), _stop.Token)
                    .ConfigureAwait(false);
                if (count == 0)
                {
                    return false;
                }
                filled += count;
                if (_live && filled < size)
                {
                    // A large message on a slow link is no silence.
                    _stop.CancelAfter(LongestSilence);
                }
            }
            return true;
        }

        private Exception Explain(Exception error)
        {
            if (_connection.Closed.IsCancellationRequested)
            {
                return Connection.ClosedFailure();
            }
            if (_limits.Token.IsCancellationRequested || _limits.Expired || (_stop.IsCancellationRequested && !_live))
            {
                return _limits.Failure();
            }
            StatusCode code = error is InvalidProtocolBufferException ? StatusCode.Internal : StatusCode.Unavailable;
            string why = _stop.IsCancellationRequested ? "the stream fell silent" : error.GetBaseException().Message;
            return new PhysdException(code, $"{_connection.Server}: {why}", cause: error);
        }
    }
}
