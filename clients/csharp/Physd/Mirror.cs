using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.ExceptionServices;
using System.Threading;
using System.Threading.Tasks;
using Google.Protobuf;
using Physd.Mirrors;
using Physd.Transport;
using Physd.V1;

namespace Physd
{
    /// <summary>
    /// A copy of a world. It changes only as you take its frames, and on the thread or synchronization context that
    /// takes them. Only <see cref="Dispose"/> may be called from a second thread. Every collision that starts in those
    /// frames ends exactly once.
    /// </summary>
    public sealed class Mirror : WorldState, IAsyncEnumerable<Frame>, IDisposable
    {
        private readonly WatchState _watch;
        private readonly FrameQueue _queue;
        private readonly System.Action _stop;

        // Of the last frame that was applied.
        private Cursor? _cursor;

        // A first frame that has been applied, and not yet handed to the caller.
        private Frame? _loaded;

        internal Mirror(WatchState watch, FrameQueue queue, System.Action stop) : base(watch.InheritedContacts) =>
            (_watch, _queue, _stop, _cursor) = (watch, queue, stop, watch.Cursor);

        /// <summary>The world's name.</summary>
        public string World => _watch.World;

        /// <summary>Has an embedded engine add the frame that it held back while the queue was full.</summary>
        internal System.Action? CatchUp { get; set; }

        /// <summary>Stops watching. What it holds stays readable.</summary>
        public void Dispose()
        {
            _stop();
            lock (_queue.Inbox.Gate)
            {
                _queue.Close();
            }
        }

        /// <summary>
        /// Waits for a frame, takes it in and returns it. The first is the whole world. It returns null once the world
        /// is deleted or the mirror closed, and throws if the stream cannot be resumed.
        /// </summary>
        public ValueTask<Frame?> NextAsync(TimeSpan? timeout = null, CancellationToken cancellationToken = default) =>
            NextAsync(new CallLimits(timeout, cancellationToken));

        /// <summary>
        /// Takes in and returns the frames that have arrived, without waiting. Call it from a game's main loop.
        /// </summary>
        public IReadOnlyList<Frame> Poll()
        {
            CatchUp?.Invoke();
            int count;
            lock (_queue.Inbox.Gate)
            {
                // Counting first keeps a fast world from holding the caller here.
                count = _queue.Count + (_loaded is null ? 0 : 1);
                if (count == 0)
                {
                    ThrowIfFailed();
                    return Array.Empty<Frame>();
                }
            }
            var frames = new List<Frame>(count);
            while (frames.Count < count && TryTake() is Frame frame)
            {
                frames.Add(frame);
            }
            return frames;
        }

        /// <summary>
        /// Yields what <see cref="NextAsync(TimeSpan?, CancellationToken)"/> returns. Leaving the loop does not close
        /// the mirror.
        /// </summary>
        public async IAsyncEnumerator<Frame> GetAsyncEnumerator(CancellationToken cancellationToken = default)
        {
            while (await NextAsync(null, cancellationToken) is Frame frame)
            {
                yield return frame;
            }
        }

        /// <summary>
        /// Returns a <see cref="SavedCursor"/> as of the last frame taken, for <see cref="Session.TakeOverAsync"/> in
        /// any process.
        /// </summary>
        public byte[] SaveCursor()
        {
            if (Deleted)
            {
                throw new PhysdException(
                    StatusCode.FailedPrecondition, $"\"{World}\" was deleted, so it has no cursor");
            }
            IEnumerable<Contact> pairs = Contacts.Select(contact => new Contact
            {
                BodyA = contact.BodyA,
                BodyB = contact.BodyB,
                ColliderA = contact.ColliderA,
                ColliderB = contact.ColliderB,
                Sensor = contact.Sensor,
            });
            return new SavedCursor { Watch = _watch.RequestFrom(_cursor), Contacts = { pairs } }.ToByteArray();
        }

        /// <summary>Waits for the whole world, and keeps that frame to be taken first.</summary>
        internal async Task LoadAsync(CallLimits limits) =>
            _loaded = await NextAsync(limits).ConfigureAwait(false) ?? throw Connection.ClosedFailure();

        internal Frame Accept(Arrival arrival)
        {
            Apply(arrival);
            _cursor = _watch.CursorAt(arrival.Frame);
            return arrival.Frame;
        }

        private async ValueTask<Frame?> NextAsync(CallLimits limits)
        {
            limits.Token.ThrowIfCancellationRequested();
            while (true)
            {
                if (TryTake() is Frame frame)
                {
                    return frame;
                }
                // With no ConfigureAwait, the frame is applied on the caller's context, such as Unity's main thread.
                if (!await WaitAsync(limits))
                {
                    return null;
                }
            }
        }

        /// <summary>Returns true once a frame waits, or false if none will come.</summary>
        private async Task<bool> WaitAsync(CallLimits limits)
        {
            using CancellationTokenSource stop = limits.Start();
            while (true)
            {
                Task changed;
                lock (_queue.Inbox.Gate)
                {
                    if (_queue.Count > 0)
                    {
                        return true;
                    }
                    if (_queue.Ended)
                    {
                        ThrowIfFailed();
                        return false;
                    }
                    changed = stop.IsCancellationRequested
                        ? throw limits.Failure()
                        : _queue.Changed.WaitAsync(stop.Token);
                }
                await changed.ConfigureAwait(false);
            }
        }

        private Frame? TryTake()
        {
            if (_loaded is Frame first)
            {
                _loaded = null;
                return first;
            }
            CatchUp?.Invoke();
            Arrival? arrival;
            lock (_queue.Inbox.Gate)
            {
                arrival = _queue.Take();
            }
            return arrival is null ? null : Accept(arrival);
        }

        private void ThrowIfFailed()
        {
            if (_queue.Failure is Exception failure)
            {
                ExceptionDispatchInfo.Throw(failure);
            }
        }
    }
}
