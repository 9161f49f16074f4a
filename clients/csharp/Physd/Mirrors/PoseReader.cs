using System;
using Physd.V1;

namespace Physd.Mirrors
{
    /// <summary>Goes through a frame's poses, exact or compact. frame.proto describes both forms.</summary>
    internal struct PoseReader
    {
        private readonly Poses _poses;
        private int _count;
        private long _x, _y, _z;

        public PoseReader(Poses poses) : this() => _poses = poses;

        public ulong Id { get; private set; }

        /// <summary>The body's place in the frame's arrays.</summary>
        public readonly int Index => _count - 1;

        public bool Next(out RigidPose pose)
        {
            pose = default;
            if (_count == (_poses.Compact?.IdSteps ?? _poses.Ids).Count)
            {
                return false;
            }
            int i = _count++;
            if (_poses.Compact is CompactPoses compact)
            {
                ReadCompact(compact, i, ref pose);
                return true;
            }
            Id = _poses.Ids[i];
            (pose.X, pose.Y, pose.Z) =
                (_poses.Positions[3 * i], _poses.Positions[(3 * i) + 1], _poses.Positions[(3 * i) + 2]);
            (pose.RotationX, pose.RotationY) = (_poses.Rotations[4 * i], _poses.Rotations[(4 * i) + 1]);
            (pose.RotationZ, pose.RotationW) = (_poses.Rotations[(4 * i) + 2], _poses.Rotations[(4 * i) + 3]);
            return true;
        }

        private static void Unpack(ReadOnlySpan<byte> bytes, int bits, ref RigidPose pose)
        {
            ulong packed = 0;
            for (int i = 0; i < bytes.Length; i++)
            {
                packed |= (ulong)bytes[i] << (8 * i);
            }
            int largest = (int)(packed & 3);
            packed >>= 2;
            Span<float> parts = stackalloc float[4];
            double middle = (1 << (bits - 1)) - 1;
            double squares = 0;
            for (int axis = 0; axis < 4; axis++)
            {
                if (axis != largest)
                {
                    double part = (((packed & ((1UL << bits) - 1)) / middle) - 1) / Math.Sqrt(2);
                    packed >>= bits;
                    parts[axis] = (float)part;
                    squares += part * part;
                }
            }
            parts[largest] = (float)Math.Sqrt(Math.Max(0, 1 - squares));
            (pose.RotationX, pose.RotationY, pose.RotationZ, pose.RotationW) = (parts[0], parts[1], parts[2], parts[3]);
        }

        private void ReadCompact(CompactPoses compact, int i, ref RigidPose pose)
        {
            Id += compact.IdSteps[i];
            _x += compact.PositionSteps[3 * i];
            _y += compact.PositionSteps[(3 * i) + 1];
            _z += compact.PositionSteps[(3 * i) + 2];
            (pose.X, pose.Y, pose.Z) =
                (_x * compact.PositionUnit, _y * compact.PositionUnit, _z * compact.PositionUnit);
            int bits = (int)compact.RotationBits;
            int size = ((3 * bits) + 9) / 8;
            Unpack(compact.Rotations.Span.Slice(size * i, size), bits, ref pose);
        }
    }
}
