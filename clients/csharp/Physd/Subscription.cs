using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;
using Google.Protobuf;
using Physd.Mirrors;
using Physd.Sessions;
using Physd.Transport;
using Physd.V1;

namespace Physd
{
    /// <summary>
    /// One view of one world within a session. It ends after the frame that says that its world was deleted.
    /// </summary>
    public sealed class Subscription : IAsyncEnumerable<Frame>, IDisposable
    {
        private readonly SessionCore _session;
        private ShardStream? _stream;
        private PendingInput? _lastUpdate;

        internal Subscription(SessionCore session, ulong id, WatchState watch)
        {
            (_session, Id, Watch) = (session, id, watch);
            Flow = new Flow(watch, session.MaxWaitingFrames);
            Queue = new FrameQueue(session.Inbox, this);
            Mirror = new Mirror(watch, Queue, Close);
        }

        /// <summary>The number that its frames repeat, from 1.</summary>
        public ulong Id { get; }

        /// <summary>Its copy of the world, which is empty until the first frame is taken.</summary>
        public Mirror Mirror { get; }

        internal WatchState Watch { get; }

        internal FrameQueue Queue { get; }

        internal Flow Flow { get; }

        /// <summary>Whether the daemon has agreed to it, so that it must be watched again after a break.</summary>
        internal bool Accepted { get; private set; }

        /// <summary>Unsubscribes, and drops the frames that have not been taken.</summary>
        public void Dispose() => Mirror.Dispose();

        /// <inheritdoc cref="Mirror.GetAsyncEnumerator"/>
        public IAsyncEnumerator<Frame> GetAsyncEnumerator(CancellationToken cancellationToken = default) =>
            Mirror.GetAsyncEnumerator(cancellationToken);

        /// <inheritdoc cref="Mirror.SaveCursor"/>
        public byte[] SaveCursor() => Mirror.SaveCursor();

        /// <summary>Replaces all its options. The daemon sends only the difference.</summary>
        public Future<Subscription> UpdateAsync(
            WatchWorldsRequest options, TimeSpan? timeout = null, CancellationToken cancellationToken = default)
        {
            PendingInput input = NewUpdateInput(WatchState.Normalize(options));
            Exception? Refusal() =>
                Queue.Ended ? new PhysdException(StatusCode.FailedPrecondition, $"subscription {Id} has ended") : null;
            CallLimits limits = _session.Connection.Limits(timeout, cancellationToken);
            return new Future<Subscription>(
                input, _session.SendAsync(input, _ => this, limits, _ => _lastUpdate = input, Refusal));
        }

        internal async Task<Subscription> StartAsync(PendingInput input, CallLimits limits)
        {
            try
            {
                return await _session.SendAsync(input, _ => this, limits, stream => (_stream = stream).Add(this))
                    .ConfigureAwait(false);
            }
            catch
            {
                Dispose();
                throw;
            }
        }

        /// <summary>
        /// Returns an input that watches from wherever the subscription has got to when it is written.
        /// </summary>
        internal PendingInput NewWatchInput()
        {
            ulong tag = _session.NewTag();
            ByteString Encode()
            {
                WatchWorldsRequest request = Flow.Request();
                request.Subscription = Id;
                return new Input { Tag = tag, Watch = request }.ToByteString();
            }
            return new PendingInput(tag, Watch.World, Input.KindOneofCase.Watch, Encode)
            {
                OnReply = reply => Answered(reply, Flow.NoteWatched),
            };
        }

        internal PendingInput NewUpdateInput(WatchWorldsRequest options)
        {
            WatchWorldsRequest request = Watch.RequestFrom(null, options);
            (request.Subscription, request.InPlace) = (Id, true);
            PendingInput input = _session.NewInput(Watch.World, new Input { Watch = request });
            input.OnReply = reply =>
            {
                _lastUpdate = _lastUpdate == input ? null : _lastUpdate;
                Answered(reply, () => Flow.NoteUpdated(options));
            };
            return input;
        }

        internal PendingInput NewUnsubscribeInput()
        {
            PendingInput input = _session.NewInput(
                Watch.World, new Input { Unsubscribe = new Unsubscribe { World = Watch.World, Subscription = Id } });
            input.OnReply = _ =>
            {
                Flow.NoteUnsubscribed();
                Regulate();
            };
            return input;
        }

        internal void Receive(Frame frame)
        {
            if (Flow.Admit(frame, Queue.Count))
            {
                Queue.Add(frame, Flow.Served);
            }
            Regulate();
        }

        /// <summary>Suspends or resumes it, if either is due. Call it under the lock.</summary>
        internal void Regulate()
        {
            if (!Queue.Ended)
            {
                _stream!.Carry(Flow.NextAction(Queue.Count, _lastUpdate is { Ended: false }), this);
            }
        }

        private void Answered(Reply reply, System.Action accept)
        {
            if (reply.Code == 0)
            {
                Accepted = true;
                accept();
                if (Queue.Ended)
                {
                    // It ended while the input was under way, and the daemon now has it again.
                    _stream!.Unsubscribe(this);
                }
            }
            Regulate();
        }

        private void Close()
        {
            lock (_session.Inbox.Gate)
            {
                Queue.Close();
                _stream?.Remove(this);
            }
        }
    }
}
