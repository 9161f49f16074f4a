using System;
using System.Runtime.InteropServices;
using Physd.Embedded;

namespace Physd
{
    /// <summary>
    /// The bodies that are not static, as parallel spans in the layout of a mirror's, which <see cref="UnityAxes"/>
    /// converts. They are copies, and hold until it is filled again.
    /// </summary>
    public sealed class PackedPoses
    {
        private long[] _ids = Array.Empty<long>();
        private double[] _positions = Array.Empty<double>();
        private float[] _rotations = Array.Empty<float>();
        private float[] _linearVelocities = Array.Empty<float>();
        private float[] _angularVelocities = Array.Empty<float>();

        /// <summary>The number of bodies.</summary>
        public int Count { get; private set; }

        /// <summary>Every body's id, rising. The other spans are in the same order.</summary>
        public ReadOnlySpan<ulong> Ids => MemoryMarshal.Cast<long, ulong>(_ids.AsSpan(0, Count));

        /// <summary>x, y and z of each body's origin.</summary>
        public ReadOnlySpan<double> Positions => _positions.AsSpan(0, 3 * Count);

        /// <summary>x, y, z and w of each body.</summary>
        public ReadOnlySpan<float> Rotations => _rotations.AsSpan(0, 4 * Count);

        /// <summary>x, y and z of each body.</summary>
        public ReadOnlySpan<float> LinearVelocities => _linearVelocities.AsSpan(0, 3 * Count);

        /// <summary>Likewise, in radians per second.</summary>
        public ReadOnlySpan<float> AngularVelocities => _angularVelocities.AsSpan(0, 3 * Count);

        /// <summary>Returns a body's place in <see cref="Ids"/>, or -1.</summary>
        public int IndexOf(ulong id) => Math.Max(Ids.BinarySearch(id), -1);

        internal void CopyFrom(in NativePoses poses)
        {
            int count = (int)poses.Count;
            if (count > _ids.Length)
            {
                int room = Math.Max(count, 2 * _ids.Length);
                (_ids, _positions, _rotations) = (new long[room], new double[3 * room], new float[4 * room]);
                (_linearVelocities, _angularVelocities) = (new float[3 * room], new float[3 * room]);
            }
            Count = count;
            // With no bodies, the pointers may be null.
            if (count > 0)
            {
                Marshal.Copy(poses.Ids, _ids, 0, count);
                Marshal.Copy(poses.Positions, _positions, 0, 3 * count);
                Marshal.Copy(poses.Rotations, _rotations, 0, 4 * count);
                Marshal.Copy(poses.LinearVelocities, _linearVelocities, 0, 3 * count);
                Marshal.Copy(poses.AngularVelocities, _angularVelocities, 0, 3 * count);
            }
        }
    }
}
