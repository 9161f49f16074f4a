using System;
using Physd.V1;

namespace Physd.Mirrors
{
    /// <summary>A position and a rotation, as a value that costs no allocation.</summary>
    internal struct RigidPose
    {
        public double X, Y, Z;
        public float RotationX, RotationY, RotationZ, RotationW;

        /// <summary>The body must have both its position and its rotation.</summary>
        public static RigidPose Of(Body body) => new()
        {
            X = body.Position.X,
            Y = body.Position.Y,
            Z = body.Position.Z,
            RotationX = (float)body.Rotation.X,
            RotationY = (float)body.Rotation.Y,
            RotationZ = (float)body.Rotation.Z,
            RotationW = (float)body.Rotation.W,
        };

        /// <summary>
        /// Goes a share of the way along a line, and turns evenly along the shorter arc (Shoemake 1985).
        /// </summary>
        public static RigidPose Between(in RigidPose a, in RigidPose b, double share)
        {
            double cosine = ((double)a.RotationX * b.RotationX) + ((double)a.RotationY * b.RotationY) +
                ((double)a.RotationZ * b.RotationZ) + ((double)a.RotationW * b.RotationW);
            double angle = Math.Acos(Math.Min(1, Math.Abs(cosine)));
            double sine = Math.Sin(angle);
            // As the angle goes to 0, the weights go to those of a line.
            double ofA = sine < 1e-6 ? 1 - share : Math.Sin((1 - share) * angle) / sine;
            double ofB = (sine < 1e-6 ? share : Math.Sin(share * angle) / sine) * (cosine < 0 ? -1 : 1);
            return new RigidPose
            {
                X = a.X + (share * (b.X - a.X)),
                Y = a.Y + (share * (b.Y - a.Y)),
                Z = a.Z + (share * (b.Z - a.Z)),
                RotationX = (float)((ofA * a.RotationX) + (ofB * b.RotationX)),
                RotationY = (float)((ofA * a.RotationY) + (ofB * b.RotationY)),
                RotationZ = (float)((ofA * a.RotationZ) + (ofB * b.RotationZ)),
                RotationW = (float)((ofA * a.RotationW) + (ofB * b.RotationW)),
            };
        }

        public readonly void CopyTo(Vector3 position, Quaternion rotation)
        {
            (position.X, position.Y, position.Z) = (X, Y, Z);
            (rotation.X, rotation.Y, rotation.Z, rotation.W) = (RotationX, RotationY, RotationZ, RotationW);
        }

        public readonly void CopyTo(Span<double> positions, Span<float> rotations, int row)
        {
            Span<double> position = positions.Slice(3 * row, 3);
            Span<float> rotation = rotations.Slice(4 * row, 4);
            (position[0], position[1], position[2]) = (X, Y, Z);
            (rotation[0], rotation[1], rotation[2], rotation[3]) = (RotationX, RotationY, RotationZ, RotationW);
        }
    }
}
