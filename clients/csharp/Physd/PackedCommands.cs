using System;
using Google.Protobuf.Collections;
using Physd.V1;

namespace Physd
{
    /// <summary>
    /// Makes the commands that act on many bodies or joints from flat arrays, with no object for each. A vector takes
    /// three numbers and a rotation four. The message of the same name says what an empty array means.
    /// </summary>
    public static class PackedCommands
    {
        /// <summary>See <see cref="V1.DriveVehicles"/>.</summary>
        public static Command DriveVehicles(
            ReadOnlySpan<ulong> ids, ReadOnlySpan<float> throttles = default, ReadOnlySpan<float> steers = default,
            ReadOnlySpan<float> brakes = default, ReadOnlySpan<float> handbrakes = default,
            ReadOnlySpan<int> gears = default, uint ticks = 0)
        {
            var packed = new DriveVehicles { Ticks = ticks };
            Fill(packed.Ids, ids);
            Fill(packed.Throttles, throttles);
            Fill(packed.Steers, steers);
            Fill(packed.Brakes, brakes);
            Fill(packed.Handbrakes, handbrakes);
            Fill(packed.Gears, gears);
            return new Command { DriveVehicles = packed };
        }

        /// <summary>See <see cref="V1.MoveCharacters"/>.</summary>
        public static Command MoveCharacters(
            ReadOnlySpan<ulong> ids, ReadOnlySpan<float> velocities = default, ReadOnlySpan<float> jumpSpeeds = default,
            ReadOnlySpan<bool> crouches = default, ReadOnlySpan<float> rotations = default,
            ReadOnlySpan<ulong> numbers = default, uint ticks = 0)
        {
            var packed = new MoveCharacters { Ticks = ticks };
            Fill(packed.Ids, ids);
            Fill(packed.Velocities, velocities);
            Fill(packed.JumpSpeeds, jumpSpeeds);
            Fill(packed.Crouches, crouches);
            Fill(packed.Rotations, rotations);
            Fill(packed.Numbers, numbers);
            return new Command { MoveCharacters = packed };
        }

        /// <summary>See <see cref="V1.ApplyForces"/>.</summary>
        public static Command ApplyForces(
            ReadOnlySpan<ulong> ids, ReadOnlySpan<float> forces = default, ReadOnlySpan<float> torques = default,
            ReadOnlySpan<float> points = default, bool local = false)
        {
            var packed = new ApplyForces { Local = local };
            Fill(packed.Ids, ids);
            Fill(packed.Forces, forces);
            Fill(packed.Torques, torques);
            Fill(packed.Points, points);
            return new Command { ApplyForces = packed };
        }

        /// <summary>See <see cref="V1.SetKinematicTargets"/>.</summary>
        public static Command SetKinematicTargets(
            ReadOnlySpan<ulong> ids, ReadOnlySpan<double> positions = default, ReadOnlySpan<float> rotations = default,
            int ticks = 1)
        {
            var packed = new SetKinematicTargets { Ticks = ticks };
            Fill(packed.Ids, ids);
            Fill(packed.Positions, positions);
            Fill(packed.Rotations, rotations);
            return new Command { SetKinematicTargets = packed };
        }

        /// <summary>See <see cref="V1.DriveJoints"/>.</summary>
        public static Command DriveJoints(
            ReadOnlySpan<ulong> ids, ReadOnlySpan<float> targets = default, ReadOnlySpan<float> targetSpins = default,
            ReadOnlySpan<float> strengths = default)
        {
            var packed = new DriveJoints();
            Fill(packed.Ids, ids);
            Fill(packed.Targets, targets);
            Fill(packed.TargetSpins, targetSpins);
            Fill(packed.Strengths, strengths);
            return new Command { DriveJoints = packed };
        }

        private static void Fill<T>(RepeatedField<T> field, ReadOnlySpan<T> values)
        {
            field.Capacity = values.Length;
            foreach (T value in values)
            {
                field.Add(value);
            }
        }
    }
}
