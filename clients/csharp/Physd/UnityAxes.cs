using System;
using Physd.V1;

namespace Physd
{
    /// <summary>
    /// Converts between physd's right-handed space and Unity's left-handed one, by mirroring x as UnityGLTF does.
    /// A vector is a point, a velocity or a force. A spin is an angular velocity, a torque or an angular impulse,
    /// which a mirror turns the other way. Sizes and scales need no conversion.
    /// </summary>
    public static class UnityAxes
    {
        /// <summary>Returns physd's form of a Unity vector.</summary>
        public static Vector3 VectorFromUnity(float x, float y, float z) => new() { X = -x, Y = y, Z = z };

        /// <summary>Returns physd's form of a Unity spin.</summary>
        public static Vector3 SpinFromUnity(float x, float y, float z) => new() { X = x, Y = -y, Z = -z };

        /// <summary>Returns physd's form of a Unity rotation.</summary>
        public static Quaternion RotationFromUnity(float x, float y, float z, float w) =>
            new() { X = x, Y = -y, Z = -z, W = w };

        /// <summary>Returns Unity's form of a vector. An absent one is 0.</summary>
        public static (float X, float Y, float Z) VectorToUnity(Vector3? vector) =>
            vector is null ? default : ((float)-vector.X, (float)vector.Y, (float)vector.Z);

        /// <summary>Returns Unity's form of a spin. An absent one is 0.</summary>
        public static (float X, float Y, float Z) SpinToUnity(Vector3? spin) =>
            spin is null ? default : ((float)spin.X, (float)-spin.Y, (float)-spin.Z);

        /// <summary>Returns Unity's form of a rotation. An absent one is no rotation.</summary>
        public static (float X, float Y, float Z, float W) RotationToUnity(Quaternion? rotation) => rotation is null
            ? (0, 0, 0, 1)
            : ((float)rotation.X, (float)-rotation.Y, (float)-rotation.Z, (float)rotation.W);

        /// <summary>Converts packed positions, such as a mirror's, to Unity's floats.</summary>
        public static void PositionsToUnity(ReadOnlySpan<double> positions, Span<float> result)
        {
            CheckSizes(positions.Length, result.Length, 3);
            for (int i = 0; i < positions.Length; i++)
            {
                result[i] = (float)(i % 3 == 0 ? -positions[i] : positions[i]);
            }
        }

        /// <summary>Converts Unity's packed positions to physd's doubles.</summary>
        public static void PositionsFromUnity(ReadOnlySpan<float> positions, Span<double> result)
        {
            CheckSizes(positions.Length, result.Length, 3);
            for (int i = 0; i < positions.Length; i++)
            {
                result[i] = i % 3 == 0 ? -positions[i] : positions[i];
            }
        }

        /// <summary>Converts packed vectors, either way. The result may be the same array.</summary>
        public static void ConvertVectors(ReadOnlySpan<float> vectors, Span<float> result) =>
            Multiply(vectors, stackalloc float[] { -1, 1, 1 }, result);

        /// <summary>Converts packed spins, either way. The result may be the same array.</summary>
        public static void ConvertSpins(ReadOnlySpan<float> spins, Span<float> result) =>
            Multiply(spins, stackalloc float[] { 1, -1, -1 }, result);

        /// <summary>Converts packed rotations, either way. The result may be the same array.</summary>
        public static void ConvertRotations(ReadOnlySpan<float> rotations, Span<float> result) =>
            Multiply(rotations, stackalloc float[] { 1, -1, -1, 1 }, result);

        private static void Multiply(ReadOnlySpan<float> values, ReadOnlySpan<float> signs, Span<float> result)
        {
            CheckSizes(values.Length, result.Length, signs.Length);
            for (int i = 0; i < values.Length; i++)
            {
                result[i] = signs[i % signs.Length] * values[i];
            }
        }

        private static void CheckSizes(int values, int room, int width)
        {
            if (values % width != 0 || room < values)
            {
                throw new ArgumentException(
                    $"each item needs {width} numbers and room, but there are {values} with room for {room}");
            }
        }
    }
}
