using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;
using System.Threading.Tasks;
using Google.Protobuf;
using Physd.Transport;
using Physd.V1;

namespace Physd
{
    /// <summary>Splits a StepWorlds request among its worlds' shards, and joins their responses.</summary>
    internal static class ShardSteps
    {
        public static async Task<SteppedWorlds> RunAsync(
            IChannel connection, StepWorldsRequest request, CallLimits limits)
        {
            Task<StepWorldsResponse> Step(StepWorldsRequest part) => connection.CallAsync<StepWorldsResponse>(
                part, Connection.ShardOf(part.Worlds.FirstOrDefault() ?? ""), limits);

            int[][] parts = Enumerable.Range(0, request.Worlds.Count)
                .GroupBy(row => Connection.ShardOf(request.Worlds[row]), (_, rows) => rows.ToArray()).ToArray();
            StepWorldsResponse response =
                await (parts.Length > 1 ? StepEachAsync(Step, request, parts) : Step(request)).ConfigureAwait(false);
            return response.Failures.Count == 0
                ? new SteppedWorlds(response)
                : throw new StepWorldsException(request.Worlds[(int)response.Failures[0].Index], response);
        }

        /// <summary>A call that fails counts as a failure of each of its worlds, unless every call does.</summary>
        private static async Task<StepWorldsResponse> StepEachAsync(
            Func<StepWorldsRequest, Task<StepWorldsResponse>> step, StepWorldsRequest request, int[][] parts)
        {
            CheckRows(request);
            Task<StepWorldsResponse>[] calls = parts.Select(rows => step(PartOf(request, rows))).ToArray();
            var answered = new List<(int[] Rows, StepWorldsResponse Response)>();
            var failures = new List<WorldFailure>();
            foreach ((int[] rows, Task<StepWorldsResponse> call) in parts.Zip(calls, ValueTuple.Create))
            {
                try
                {
                    answered.Add((rows, await call.ConfigureAwait(false)));
                }
                catch (PhysdException error)
                {
                    failures.AddRange(rows.Select(row => FailureOf(row, error)));
                }
            }
            return answered.Count > 0
                ? Join(answered, failures, request.Worlds.Count)
                : await calls[0].ConfigureAwait(false);
        }

        /// <summary>Finds the faults that a daemon could not, since it sees only its own worlds.</summary>
        private static void CheckRows(StepWorldsRequest request)
        {
            int count = request.Worlds.Count;
            long needed = (long)count * request.Actions.Sum(action => action.Fields.Count);
            if (request.Values.Length != needed * sizeof(double))
            {
                throw Invalid("values", $"must have {needed} numbers");
            }
            for (int place = 0; place < request.Resets.Count; place++)
            {
                if (request.Resets[place].Index >= count)
                {
                    throw Invalid($"resets[{place}].index", $"must be below {count}");
                }
            }
        }

        private static PhysdException Invalid(string field, string problem) =>
            new(StatusCode.InvalidArgument, $"{field}: {problem}", new ErrorInfo { Metadata = { ["field"] = field } });

        private static WorldFailure FailureOf(int row, PhysdException error) =>
            new() { Index = (uint)row, Code = (int)error.Code, Message = error.Message, Error = error.ToInfo() };

        /// <summary>The rows are in rising order.</summary>
        private static StepWorldsRequest PartOf(StepWorldsRequest request, int[] rows)
        {
            int width = request.Values.Length / request.Worlds.Count;
            byte[] values = new byte[rows.Length * width];
            for (int place = 0; place < rows.Length; place++)
            {
                request.Values.Span.Slice(rows[place] * width, width).CopyTo(values.AsSpan(place * width));
            }
            StepWorldsRequest part = request.Clone();
            part.Values = ByteString.CopyFrom(values);
            part.Worlds.Clear();
            part.Worlds.AddRange(rows.Select(row => request.Worlds[row]));
            part.Fences.Clear();
            part.Fences.AddRange(rows.Select(request.Fences.ElementAtOrDefault));
            Reset[] resets = part.Resets.ToArray();
            part.Resets.Clear();
            foreach (Reset reset in resets)
            {
                if (Array.BinarySearch(rows, (int)reset.Index) is >= 0 and int place)
                {
                    reset.Index = (uint)place;
                    part.Resets.Add(reset);
                }
            }
            return part;
        }

        private static StepWorldsResponse Join(
            List<(int[] Rows, StepWorldsResponse Response)> answered, List<WorldFailure> failures, int count)
        {
            ulong[] ticks = new ulong[count];
            foreach ((int[] rows, StepWorldsResponse response) in answered)
            {
                for (int place = 0; place < rows.Length; place++)
                {
                    ticks[rows[place]] = response.Ticks[place];
                }
                foreach (WorldFailure failure in response.Failures)
                {
                    failure.Index = (uint)rows[failure.Index];
                    failures.Add(failure);
                }
            }
            return new StepWorldsResponse
            {
                Poses = JoinRows(answered, response => response.Poses, count),
                Velocities = JoinRows(answered, response => response.Velocities, count),
                JointStates = JoinRows(answered, response => response.JointStates, count),
                Ticks = { ticks },
                Failures = { failures.OrderBy(failure => failure.Index) },
            };
        }

        private static ByteString JoinRows(
            List<(int[] Rows, StepWorldsResponse Response)> answered, Func<StepWorldsResponse, ByteString> array,
            int count)
        {
            int width = array(answered[0].Response).Length / answered[0].Rows.Length;
            byte[] all = new byte[count * width];
            MemoryMarshal.Cast<byte, double>(all.AsSpan()).Fill(double.NaN);
            foreach ((int[] rows, StepWorldsResponse response) in answered)
            {
                for (int place = 0; place < rows.Length; place++)
                {
                    array(response).Span.Slice(place * width, width).CopyTo(all.AsSpan(rows[place] * width));
                }
            }
            return ByteString.CopyFrom(all);
        }
    }
}
