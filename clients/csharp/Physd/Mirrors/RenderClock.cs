using System;
using System.Collections.Generic;
using System.Linq;

namespace Physd.Mirrors
{
    /// <summary>Relates the daemon's clock to this process's, by the quickest of the latest frames to arrive.</summary>
    internal sealed class RenderClock
    {
        private const int Samples = 120;

        private readonly Queue<double> _offsets = new();
        private double _serverTime;

        public void Add(double arrivalTime, double serverTime, bool restart)
        {
            if (restart)
            {
                _offsets.Clear();
            }
            if (_offsets.Count == Samples)
            {
                _offsets.Dequeue();
            }
            _offsets.Enqueue(arrivalTime - serverTime);
            _serverTime = serverTime;
        }

        /// <summary>
        /// Returns by how many seconds a local time is before the last frame's tick, or 0 if it is after.
        /// </summary>
        public double SecondsBeforeLastFrame(double time) =>
            _offsets.Count == 0 ? 0 : Math.Max(0, _serverTime - (time - _offsets.Min()));
    }
}
