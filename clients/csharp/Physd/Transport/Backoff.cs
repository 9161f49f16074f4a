using System;

namespace Physd.Transport
{
    /// <summary>The waits between attempts: none at first, and then doubling up to half a second.</summary>
    internal sealed class Backoff
    {
        private const double FirstSeconds = 0.05;
        private const double LongestSeconds = 0.5;

        private readonly Random _random = new();
        private readonly TimeSpan? _patience;
        private double _seconds;
        private double? _connectedAt;
        private double? _brokenAt;

        public Backoff(TimeSpan? patience) => _patience = patience;

        /// <summary>Notes that the daemon has answered.</summary>
        public void Connected()
        {
            _connectedAt ??= Clock.Now;
            _brokenAt = null;
        }

        /// <summary>Notes a failure. Returns how long to wait, or null to give up.</summary>
        public TimeSpan? Next()
        {
            // A stream that breaks as soon as it opens must not be opened again in a tight loop.
            if (Clock.Now - _connectedAt > LongestSeconds)
            {
                _seconds = 0;
            }
            _connectedAt = null;
            _brokenAt ??= Clock.Now;
            if (_patience >= TimeSpan.Zero && Clock.Now - _brokenAt >= _patience.Value.TotalSeconds)
            {
                return null;
            }
            // The jitter spreads out the clients of a daemon that has restarted.
            var wait = TimeSpan.FromSeconds(_seconds * (1 + _random.NextDouble()) / 2);
            _seconds = Math.Clamp(2 * _seconds, FirstSeconds, LongestSeconds);
            return wait;
        }
    }
}
