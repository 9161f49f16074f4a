using System.Collections.Generic;
using System.Linq;
using Physd.Mirrors;
using Physd.V1;

namespace Physd.Embedded
{
    /// <summary>
    /// Feeds the mirrors of an embedded engine, whose subscriptions are polled. The engine's lock guards it, and is
    /// taken before a queue's.
    /// </summary>
    internal sealed class Watchers
    {
        // Once this many frames wait for a mirror, the engine merges the rest, as the daemon would.
        private const int MaxWaitingFrames = 64;

        private readonly NativeEngine _engine;
        private readonly Dictionary<string, List<Watcher>> _byWorld = new();
        private ulong _lastSubscription;

        public Watchers(NativeEngine engine) => _engine = engine;

        /// <summary>Returns a mirror for which the whole world waits.</summary>
        public Mirror Open(WatchState watch)
        {
            lock (_engine.Gate)
            {
                var watcher = new Watcher(watch, ++_lastSubscription);
                Fetch(watcher);
                _byWorld.TryAdd(watch.World, new List<Watcher>());
                _byWorld[watch.World].Add(watcher);
                return new Mirror(watch, watcher.Queue, () => Leave(watcher)) { CatchUp = () => CatchUp(watcher) };
            }
        }

        /// <summary>Call it under the lock, after a write to the world.</summary>
        public void Feed(string world)
        {
            foreach (Watcher watcher in _byWorld.GetValueOrDefault(world) ?? Enumerable.Empty<Watcher>())
            {
                lock (watcher.Queue.Inbox.Gate)
                {
                    watcher.Behind = watcher.Queue.Count >= MaxWaitingFrames;
                }
                if (!watcher.Behind)
                {
                    Fetch(watcher);
                }
            }
        }

        /// <summary>Makes the call, and gives the world's mirrors their last frames. Call it under the lock.</summary>
        public byte[] Delete(DeleteWorldRequest request)
        {
            if (!_byWorld.TryGetValue(request.Name, out List<Watcher>? watchers))
            {
                return _engine.Call(request);
            }
            watchers.ForEach(Fetch);
            World world = _engine.Call<GetWorldResponse>(new GetWorldRequest { Name = request.Name }).World;
            byte[] response = _engine.Call(request);
            _byWorld.Remove(request.Name);
            foreach (Watcher watcher in watchers)
            {
                var last = new Frame { World = world.Name, Paused = true, Deleted = true };
                (last.Epoch, last.Sequence, last.Tick) = (world.Epoch, world.Sequence + 1, world.Tick);
                watcher.Add(last);
            }
            return response;
        }

        /// <summary>Call it under the lock, as the engine is closed.</summary>
        public void CloseAll()
        {
            foreach (Watcher watcher in _byWorld.Values.SelectMany(watchers => watchers))
            {
                watcher.Behind = false;
                lock (watcher.Queue.Inbox.Gate)
                {
                    watcher.Queue.Close();
                }
            }
            _byWorld.Clear();
        }

        private void Fetch(Watcher watcher)
        {
            foreach (Frame frame in _engine.Call<WatchWorldsResponse>(watcher.Request).Frames)
            {
                watcher.Add(frame);
            }
            watcher.Behind = false;
        }

        /// <summary>Only a mirror that is behind waits for another thread's call.</summary>
        private void CatchUp(Watcher watcher)
        {
            if (!watcher.Behind)
            {
                return;
            }
            lock (_engine.Gate)
            {
                if (watcher.Behind)
                {
                    Fetch(watcher);
                }
            }
        }

        private void Leave(Watcher watcher)
        {
            string world = watcher.Request.Worlds[0];
            lock (_engine.Gate)
            {
                if (!_byWorld.TryGetValue(world, out List<Watcher>? watchers) || !watchers.Remove(watcher))
                {
                    return;
                }
                if (watchers.Count == 0)
                {
                    _byWorld.Remove(world);
                }
                watcher.Behind = false;
                _engine.Call(new Unsubscribe { World = world, Subscription = watcher.Request.Subscription });
            }
        }

        private sealed class Watcher
        {
            private readonly WatchWorldsRequest _options;
            private volatile bool _behind;

            public Watcher(WatchState watch, ulong subscription)
            {
                (_options, Request) = (watch.Options, watch.RequestFrom(null));
                Request.Subscription = subscription;
            }

            public WatchWorldsRequest Request { get; }

            public FrameQueue Queue { get; } = new(new Inbox());

            /// <summary>Whether the engine holds a frame for which there was no room.</summary>
            public bool Behind
            {
                get => _behind;
                set => _behind = value;
            }

            public void Add(Frame frame)
            {
                // As over the network, a mirror outside a session has no number.
                frame.Subscription = 0;
                lock (Queue.Inbox.Gate)
                {
                    Queue.Add(frame, _options);
                }
            }
        }
    }
}
