using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;
using Google.Protobuf;
using Physd.Mirrors;
using Physd.Transport;
using Physd.V1;

namespace Physd.Sessions
{
    /// <summary>
    /// What a session's streams and subscriptions share: it routes inputs, reports failures, and ends them all.
    /// </summary>
    internal sealed class SessionCore : IDisposable
    {
        private readonly Dictionary<string, ShardStream> _streams = new();
        private readonly CancellationTokenSource _stop = new();
        private readonly CancellationTokenRegistration _onClientClosed;
        private readonly FailureReporter _reporter;
        private long _lastTag;
        private int _holds;

        public SessionCore(Connection connection, SessionOptions options)
        {
            if (options.MaxWaitingFrames < 1)
            {
                throw new ArgumentException("MaxWaitingFrames must be at least 1", nameof(options));
            }
            Connection = connection;
            MaxWaitingFrames = options.MaxWaitingFrames;
            ReconnectFor = options.ReconnectFor;
            _reporter = new FailureReporter(options.OnError);
            _onClientClosed = connection.Closed.Register(Dispose);
        }

        public Connection Connection { get; }

        public Inbox Inbox { get; } = new();

        public int MaxWaitingFrames { get; }

        public TimeSpan? ReconnectFor { get; }

        /// <summary>Whether inputs are being gathered for one request.</summary>
        public bool Holding => _holds > 0;

        /// <summary>Why it has ended, if it has.</summary>
        public Exception? Ending { get; private set; }

        /// <summary>Whether it was ended on purpose.</summary>
        public bool Closed { get; private set; }

        public void Dispose()
        {
            End(new PhysdException(StatusCode.Cancelled, "the session was closed"), closed: true);
            _reporter.Flush();
        }

        public void Fail(Exception failure) => End(failure, closed: false);

        public void ReportSubscription(Exception failure) => _reporter.ReportSubscription(failure);

        /// <summary>Ends one shard's stream, under the lock. The next input for that shard opens another.</summary>
        public void Drop(ShardStream stream, Exception failure)
        {
            _streams.Remove(stream.Shard ?? "");
            stream.End(failure, closed: false);
        }

        public ulong NewTag() => (ulong)Interlocked.Increment(ref _lastTag);

        /// <summary>Serialises the input at once, so that the caller is free to use its messages again.</summary>
        public PendingInput NewInput(string world, Input input)
        {
            input.Tag = NewTag();
            ByteString bytes = input.ToByteString();
            return new PendingInput(input.Tag, world, input.KindCase, () => bytes);
        }

        public void SendTogether(System.Action send)
        {
            lock (Inbox.Gate)
            {
                _holds++;
            }
            try
            {
                send();
            }
            finally
            {
                lock (Inbox.Gate)
                {
                    _holds--;
                    foreach (ShardStream stream in _streams.Values)
                    {
                        stream.WakeWriter();
                    }
                }
            }
        }

        /// <summary>
        /// Queues an input before it returns. Just before that and under the lock, <paramref name="refusal"/> may give
        /// a reason not to, and then <paramref name="onQueued"/> is called.
        /// </summary>
        public async Task<T> SendAsync<T>(
            PendingInput input, Func<Reply, T> result, CallLimits limits, Action<ShardStream>? onQueued = null,
            Func<Exception?>? refusal = null)
        {
            using CancellationTokenSource? stop =
                limits.Token.CanBeCanceled || limits.Remaining is not null ? limits.Start() : null;
            ShardStream stream;
            lock (Inbox.Gate)
            {
                input.OnFailure = _reporter.NoteFailure;
                if (((stop is { IsCancellationRequested: true } ? limits.Failure() : refusal?.Invoke()) ?? Ending)
                    is Exception failure)
                {
                    input.Fail(failure);
                    throw failure;
                }
                stream = StreamOf(input.World);
                onQueued?.Invoke(stream);
                stream.Send(input);
            }
            using (stop?.Token.Register(() => Abandon(stream, input, limits.Failure())))
            {
                return result(await input.Outcome.ConfigureAwait(false));
            }
        }

        private void Abandon(ShardStream stream, PendingInput input, Exception failure)
        {
            lock (Inbox.Gate)
            {
                stream.Inputs.Abandon(input, failure);
                // It may have been a large input, which held back those after it.
                stream.WakeWriter();
            }
        }

        private ShardStream StreamOf(string world)
        {
            string? shard = Connection.ShardOf(world);
            if (!_streams.TryGetValue(shard ?? "", out ShardStream? stream))
            {
                ShardStream opened = stream = _streams[shard ?? ""] = new ShardStream(this, shard);
                _ = Task.Run(() => opened.RunAsync(_stop.Token));
            }
            return stream;
        }

        private void End(Exception failure, bool closed)
        {
            lock (Inbox.Gate)
            {
                if (Ending is not null)
                {
                    return;
                }
                (Ending, Closed) = (failure, closed);
                foreach (ShardStream stream in _streams.Values)
                {
                    stream.End(failure, closed);
                }
                Inbox.Arrived.Raise();
            }
            _stop.Cancel();
            _onClientClosed.Dispose();
        }
    }
}
