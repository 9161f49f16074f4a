using System;
using System.Collections.Generic;
using Google.Protobuf;
using Physd.Embedded;
using Physd.Transport;
using Physd.V1;

namespace Physd
{
    /// <summary>
    /// Runs a player's copy of a world ahead of the daemon, so that their input shows at once. Updates may be given on
    /// any thread. Times are in seconds on any steady clock, and by default on that of <see cref="Now"/>.
    /// </summary>
    public sealed class Predictor : IDisposable
    {
        private const string Name = "predictor";

        private readonly NativeEngine _engine;

        /// <summary>
        /// The options need no name. The library is found as for <see cref="PhysdClient.Embedded"/>.
        /// </summary>
        public Predictor(CreatePredictorRequest options, string? library = null)
        {
            _engine = new NativeEngine(library, () => new ObjectDisposedException(nameof(Predictor)));
            try
            {
                _engine.Call(new CreatePredictorRequest(options) { Name = Name });
            }
            catch
            {
                _engine.Dispose();
                throw;
            }
        }

        /// <summary>Seconds on a steady clock.</summary>
        public static double Now => Clock.Now;

        /// <summary>What to draw. Each <see cref="Predict"/> fills it anew.</summary>
        public PackedPoses Poses { get; } = new();

        /// <summary>Frees its worlds. The poses stay readable.</summary>
        public void Dispose() => _engine.Dispose();

        /// <summary>Takes a <see cref="Frame.PlayerUpdate"/> that the game server has relayed.</summary>
        public void Receive(ReadOnlySpan<byte> update, double? time = null) => _engine.Call(
            new ReceiveUpdateRequest { Name = Name, Update = ByteString.CopyFrom(update), Time = time ?? Now });

        /// <summary>Call it once for each picture, with what the player is doing now.</summary>
        public PredictResponse Predict(IEnumerable<Command>? input = null, double? time = null)
        {
            var request = new PredictRequest { Name = Name, Time = time ?? Now };
            request.Commands.AddRange(input ?? Array.Empty<Command>());
            lock (_engine.Gate)
            {
                PredictResponse response = _engine.Call<PredictResponse>(request);
                _engine.ReadPoses(Name, Poses);
                return response;
            }
        }

        /// <summary>Answers the queries in the predicted world, at its last whole tick.</summary>
        public QueryWorldResponse Query(params Query[] queries) =>
            _engine.Call<QueryWorldResponse>(new QueryWorldRequest { World = Name, Queries = { queries } });

        /// <summary>Returns a body of the predicted world, with its colliders.</summary>
        public Body GetBody(ulong id) =>
            _engine.Call<GetBodyResponse>(new GetBodyRequest { World = Name, Id = id }).Body;

        /// <summary>Returns every body of the predicted world, in order of id.</summary>
        public IReadOnlyList<Body> ListBodies()
        {
            var request = new ListBodiesRequest { World = Name };
            var bodies = new List<Body>();
            lock (_engine.Gate)
            {
                do
                {
                    ListBodiesResponse page = _engine.Call<ListBodiesResponse>(request);
                    bodies.AddRange(page.Bodies);
                    request.PageToken = page.NextPageToken;
                }
                while (request.PageToken.Length > 0);
            }
            return bodies;
        }
    }
}
