using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;
using Physd.Transport;
using Physd.V1;

namespace Physd.Mirrors
{
    /// <summary>A frame that has not been taken, with the options that it was sent under and when it came.</summary>
    internal sealed class Arrival
    {
        public Arrival(FrameQueue queue, Frame frame, WatchWorldsRequest options) =>
            (Queue, Frame, Options) = (queue, frame, options);

        public FrameQueue Queue { get; }

        public Frame Frame { get; }

        public WatchWorldsRequest Options { get; }

        public double Time { get; } = Clock.Now;
    }

    /// <summary>
    /// The frames that wait for any of a session's mirrors, or for a lone one, in the order of their arrival.
    /// </summary>
    internal sealed class Inbox
    {
        private readonly LinkedList<Arrival> _waiting = new();
        private readonly Signal _removed = new();

        /// <summary>The lock that guards the inbox, its queues, and the session that they belong to.</summary>
        public object Gate { get; } = new();

        /// <summary>Raised when a frame arrives.</summary>
        public Signal Arrived { get; } = new();

        public int Count => _waiting.Count;

        public Arrival? Oldest => _waiting.First?.Value;

        public LinkedListNode<Arrival> Add(Arrival arrival)
        {
            Arrived.Raise();
            return _waiting.AddLast(arrival);
        }

        public void Remove(LinkedListNode<Arrival> node)
        {
            _waiting.Remove(node);
            _removed.Raise();
        }

        /// <summary>Holds a lone mirror's reader while it is behind, so that the daemon merges what follows.</summary>
        public async ValueTask WaitForRoomAsync(int capacity, CancellationToken token)
        {
            while (true)
            {
                token.ThrowIfCancellationRequested();
                Task changed;
                lock (Gate)
                {
                    if (_waiting.Count < capacity)
                    {
                        return;
                    }
                    changed = _removed.WaitAsync(token);
                }
                await changed.ConfigureAwait(false);
            }
        }
    }

    /// <summary>One mirror's share of an inbox. Use it under the inbox's lock.</summary>
    internal sealed class FrameQueue
    {
        private readonly Queue<LinkedListNode<Arrival>> _waiting = new();

        public FrameQueue(Inbox inbox, Subscription? subscription = null) =>
            (Inbox, Subscription) = (inbox, subscription);

        public Inbox Inbox { get; }

        public Subscription? Subscription { get; }

        /// <summary>Raised when a frame arrives, and at the end.</summary>
        public Signal Changed { get; } = new();

        public int Count => _waiting.Count;

        /// <summary>Whether no more frames will come. Some may still wait.</summary>
        public bool Ended { get; private set; }

        public Exception? Failure { get; private set; }

        public void Add(Frame frame, WatchWorldsRequest options)
        {
            if (!Ended)
            {
                _waiting.Enqueue(Inbox.Add(new Arrival(this, frame, options)));
                Ended = frame.Deleted;
                Changed.Raise();
            }
        }

        public Arrival? Take()
        {
            if (!_waiting.TryDequeue(out LinkedListNode<Arrival>? node))
            {
                return null;
            }
            Inbox.Remove(node);
            Subscription?.Regulate();
            return node.Value;
        }

        /// <summary>The frames that wait can still be taken, and then the failure is thrown.</summary>
        public void Fail(Exception failure)
        {
            if (!Ended)
            {
                (Ended, Failure) = (true, failure);
                Changed.Raise();
            }
        }

        /// <summary>Ends it at once, and drops the frames that wait.</summary>
        public void Close()
        {
            (Ended, Failure) = (true, null);
            while (Count > 0)
            {
                Take();
            }
            Changed.Raise();
        }
    }
}
