using System;
using System.Collections.Generic;
using System.Linq;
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
        private readonly Action<Exception> _onError;
        private long _lastTag;
        private int _holds;

        public SessionCore(Connection connection, SessionOptions options)
        {
            if (options.MaxWaitingFrames < 1)
            {
                throw new ArgumentException("MaxWaitingFrames must be at least 1", nameof(options));
            }
            Connection = connection;
            Inbox = new Inbox(options.MaxWaitingFrames);
            ReconnectFor = options.ReconnectFor;
            _onError = options.OnError ?? Log;
            _onClientClosed = connection.Closed.Register(Dispose);
        }

        public Connection Connection { get; }

        public Inbox Inbox { get; }

        public TimeSpan? ReconnectFor { get; }

        /// <summary>Whether inputs are being gathered for one request.</summary>
        public bool Holding => _holds > 0;

        /// <summary>Why it has ended, if it has.</summary>
        public Exception? Ending { get; private set; }

        /// <summary>Whether it was ended on purpose.</summary>
        public bool Closed { get; private set; }

        public void Dispose() => End(new PhysdException(StatusCode.Cancelled, "the session was closed"), closed: true);

        public void Fail(Exception failure) => End(failure, closed: false);

        public void Report(Exception failure) => Task.Run(() => _onError(failure));

        /// <summary>Ends one shard's stream, under the lock. The next input for that shard opens another.</summary>
        public void Drop(ShardStream stream, Exception failure)
        {
            _streams.Remove(stream.Shard ?? "");
            stream.End(failure, closed: false);
            Report(failure);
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
        /// Queues an input before it returns. <paramref name="onQueued"/> is called under the lock, just before that.
        /// </summary>
        public async Task<T> SendAsync<T>(
            PendingInput input, Func<Reply, T> result, CallLimits limits, Action<ShardStream>? onQueued = null)
        {
            using CancellationTokenSource? stop =
                limits.Token.CanBeCanceled || limits.Remaining is not null ? limits.Start() : null;
            ShardStream stream;
            lock (Inbox.Gate)
            {
                if ((stop is { IsCancellationRequested: true } ? limits.Failure() : Ending) is Exception failure)
                {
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

        /// <summary>Sees to it that a task's failure is reported, though nobody may await it.</summary>
        public Task<T> Reported<T>(Task<T> task)
        {
            task.ContinueWith(
                failed =>
                {
                    Exception failure = failed.Exception!.InnerException!;
                    if (failure != Ending)
                    {
                        _onError(failure);
                    }
                },
                CancellationToken.None, TaskContinuationOptions.OnlyOnFaulted, TaskScheduler.Default);
            return task;
        }

        private static void Log(Exception failure)
        {
            string text = failure is PhysdException known ? $"{known.Reason}: {known.Message}" : failure.ToString();
            Console.Error.WriteLine(
                $"physd: {string.Concat(text.Select(letter => char.IsControl(letter) ? ' ' : letter))}");
        }

        private void Abandon(ShardStream stream, PendingInput input, Exception failure)
        {
            lock (Inbox.Gate)
            {
                stream.Inputs.Abandon(input, failure);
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
            if (!closed)
            {
                // Once for the session, and not for each of the inputs that end with it.
                Report(failure);
            }
        }
    }
}
