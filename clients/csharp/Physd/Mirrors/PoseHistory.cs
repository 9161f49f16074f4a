namespace Physd.Mirrors
{
    /// <summary>One body's recent poses, in a ring that stops growing once it spans the look-back.</summary>
    internal sealed class PoseHistory
    {
        private Sample[] _ring = new Sample[1];
        private int _first;
        private int _count;

        /// <summary>
        /// Adds the pose of a tick. The body was where it had been until <paramref name="leftAt"/>, or until its last
        /// pose if that is later, and moved evenly from then on. Nothing before <paramref name="oldest"/> is needed.
        /// </summary>
        public void Add(in RigidPose pose, ulong tick, ulong leftAt, double oldest)
        {
            while (_count > 1 && this[1].Tick <= oldest)
            {
                _first = (_first + 1) & (_ring.Length - 1);
                _count--;
            }
            // Edits to a paused world all have one tick. Only where the body arrived and where it is now matter.
            if (_count > 1 && this[_count - 2].Tick == tick)
            {
                _count--;
            }
            if (_count == _ring.Length)
            {
                Grow();
            }
            if (_count > 0 && this[_count - 1].Tick > leftAt)
            {
                leftAt = this[_count - 1].Tick;
            }
            this[_count++] = new Sample { Pose = pose, Tick = tick, LeftAt = leftAt };
        }

        /// <summary>Outside what it holds, this gives the nearest pose.</summary>
        public RigidPose At(double tick)
        {
            int i = _count - 1;
            while (i > 0 && this[i].Tick > tick)
            {
                i--;
            }
            if (i == _count - 1 || tick <= this[i + 1].LeftAt)
            {
                return this[i].Pose;
            }
            ref Sample next = ref this[i + 1];
            return RigidPose.Between(this[i].Pose, next.Pose, (tick - next.LeftAt) / (next.Tick - next.LeftAt));
        }

        // The ring's length is a power of two.
        private ref Sample this[int i] => ref _ring[(_first + i) & (_ring.Length - 1)];

        private void Grow()
        {
            var larger = new Sample[2 * _ring.Length];
            for (int i = 0; i < _count; i++)
            {
                larger[i] = this[i];
            }
            (_ring, _first) = (larger, 0);
        }

        private struct Sample
        {
            public RigidPose Pose;
            public ulong Tick;
            public ulong LeftAt;
        }
    }
}
