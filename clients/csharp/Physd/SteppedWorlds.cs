using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using Physd.V1;

namespace Physd
{
    /// <summary>The states of many worlds, as arrays with a row for each. What a world lacks is NaN.</summary>
    public sealed class SteppedWorlds
    {
        private readonly StepWorldsResponse _response;

        internal SteppedWorlds(StepWorldsResponse response) => _response = response;

        /// <summary>
        /// For each world and body, 7 numbers: x, y and z of its origin, and x, y, z and w of its rotation.
        /// </summary>
        public ReadOnlySpan<double> Poses => MemoryMarshal.Cast<byte, double>(_response.Poses.Span);

        /// <summary>For each world and body, 6 numbers: its linear and its angular velocity.</summary>
        public ReadOnlySpan<double> Velocities => MemoryMarshal.Cast<byte, double>(_response.Velocities.Span);

        /// <summary>
        /// For each world and joint, 12 numbers: its position, angles, and linear and angular velocity.
        /// </summary>
        public ReadOnlySpan<double> JointStates => MemoryMarshal.Cast<byte, double>(_response.JointStates.Span);

        /// <summary>The number of steps that each world has taken.</summary>
        public IReadOnlyList<ulong> Ticks => _response.Ticks;
    }

    /// <summary>
    /// Some worlds of a <see cref="PhysdClient.StepWorldsAsync"/> failed. The status is the first one's.
    /// </summary>
    public sealed class StepWorldsException : PhysdException
    {
        internal StepWorldsException(string firstWorld, StepWorldsResponse response)
            : base((StatusCode)response.Failures[0].Code, $"{firstWorld}: {response.Failures[0].Message}",
                response.Failures[0].Error)
        {
            Failures = response.Failures;
            Result = new SteppedWorlds(response);
        }

        /// <summary>Each world that failed.</summary>
        public IReadOnlyList<WorldFailure> Failures { get; }

        /// <summary>The states of the others, which have been stepped.</summary>
        public SteppedWorlds Result { get; }
    }
}
