using Google.Protobuf;
using Physd;
using Physd.V1;

/// <summary>A predictor follows a real daemon, whose paused world is stepped on a simulated clock.</summary>
internal sealed class PredictorTests : Fixture
{
    private const ulong Own = 3, Crate = 2;

    public async Task KnownInputsNeedNoCorrection()
    {
        using Match match = await Match.StartAsync(Client);
        await match.PlayAsync(1200);
        await CheckEndAsync(match);
        Check(match.Last.CorrectionCount == 0, $"{match.Last.CorrectionCount} corrections are none");
        Check(match.Last.LateInputCount == 0 && match.Inputs > 1100 && match.Restarts == 0);
        Event[] happened = [.. match.Outcomes(EventOutcome.Confirmed).Select(each => each.Event)];
        Check(happened.Any(each => each.CollisionStarted is not null));
        Check(match.Events.Count(each => each.First) == happened.Length);
        Check(match.Outcomes(EventOutcome.Predicted).Any() && !match.Outcomes(EventOutcome.Withdrawn).Any());
    }

    public async Task AnInputShowsInTheNextPicture()
    {
        using Match match = await Match.StartAsync(Client);
        await match.PlayAsync(60);
        PackedPoses poses = match.Predictor.Poses;
        double before = poses.Positions[3 * poses.IndexOf(Crate)];
        var shove = new Command { SetVelocity = new() { Id = Crate, Linear = Vector(30, 0, 0) } };
        PredictResponse result = match.Predictor.Predict([shove], match.Time + (1.5 / 60));
        Check(result.InputTick > result.ConfirmedTick + 9);
        float[] unity = new float[3 * poses.Count];
        UnityAxes.PositionsToUnity(poses.Positions, unity);
        Check(-unity[3 * poses.IndexOf(Crate)] > before + 0.4);
    }

    public async Task ItRecoversFromASurpriseAndFromALostUpdate()
    {
        using Match match = await Match.StartAsync(Client);
        await match.PlayAsync(60);
        await match.World.ApplyAsync(new Command { SetVelocity = new() { Id = Crate, Linear = Vector(0, 5, 0) } });
        await match.PlayAsync(60);
        Check(match.Last.CorrectionCount > 0 && match.Restarts == 0);
        match.LoseAnUpdate();
        await match.PlayAsync(180);
        Check(match.Restarts == 1, $"{match.Restarts} restarts are one");
        await CheckEndAsync(match);
    }

    public async Task MistakesAreErrors()
    {
        PhysdException error = await Throws<PhysdException>(
            () => Task.FromResult(new Predictor(new CreatePredictorRequest { Radius = -1 })));
        Check(error is { Code: StatusCode.InvalidArgument, Field: "radius" });
        var predictor = new Predictor(new CreatePredictorRequest());
        Check(!predictor.Predict().Started && predictor.Poses.Count == 0);
        await Fails(StatusCode.InvalidArgument, () => Task.Run(() => predictor.Receive([255, 255])));
        await Fails(StatusCode.FailedPrecondition, () => Task.FromResult(predictor.GetBody(1)));
        predictor.Dispose();
        await Throws<ObjectDisposedException>(() => Task.FromResult(predictor.Predict()));
    }

    private static async Task CheckEndAsync(Match match)
    {
        await match.EndAsync();
        World world = await match.World.GetStatusAsync(includeStateHash: true);
        Check(match.Last.ConfirmedTick == world.Tick && match.Last.ConfirmedHash == world.StateHash);
        Check(match.Predictor.ListBodies().SequenceEqual(match.World.ListBodiesAsync().ToBlockingEnumerable()));
        Body own = await match.World.GetBodyAsync(Own);
        Check(match.Predictor.GetBody(Own).Equals(own));
        PackedPoses poses = match.Predictor.Poses;
        Near(poses.Positions[3 * poses.IndexOf(Own)], own.Position.X, 1e-3);
        var ray = new RayCast { Origin = Vector(own.Position.X, 50, own.Position.Z), Direction = Vector(0, -1, 0) };
        var query = new Query { RayCast = ray };
        Check(match.Predictor.Query(query).Results.Equals((await match.World.QueryAsync(query)).Results));
    }

    /// <summary>One way of a link that keeps the order, and takes 75 to 95 ms.</summary>
    private sealed class Relay<T>(int seed)
    {
        private readonly Queue<(double Due, T Item)> _underWay = new();
        private readonly Random _jitter = new(seed);

        public void Send(T item, double time) =>
            _underWay.Enqueue((time + 0.075 + (0.02 * _jitter.NextDouble()), item));

        public IEnumerable<T> Take(double time)
        {
            while (_underWay.TryPeek(out (double Due, T Item) next) && next.Due <= time)
            {
                yield return _underWay.Dequeue().Item;
            }
        }
    }

    /// <summary>A game server and its one player, who rolls a ball to and fro.</summary>
    private sealed class Match(Session session, WorldHandle world) : IDisposable
    {
        private readonly Relay<ApplyCommandsRequest> _up = new(1);
        private readonly Relay<ByteString> _down = new(2);
        private Subscription? _subscription;
        private bool _losing;

        public WorldHandle World => world;

        public Predictor Predictor { get; } = new(new CreatePredictorRequest { Player = 1, Body = Own });

        public PredictResponse Last { get; private set; } = new();

        public List<PlayerEvent> Events { get; } = [];

        public double Time { get; private set; }

        public int Inputs { get; private set; }

        public int Restarts { get; private set; }

        public static async Task<Match> StartAsync(PhysdClient client)
        {
            ImportedScene file = await client.ImportSceneAsync("examples/scenes/drop.json");
            var match = new Match(client.OpenSession(), await client.CreateWorldAsync("w", file.Scene, paused: true));
            await match.WatchAsync();
            return match;
        }

        public void Dispose()
        {
            Predictor.Dispose();
            session.Dispose();
        }

        public IEnumerable<PlayerEvent> Outcomes(EventOutcome outcome) => Events.Where(each => each.Outcome == outcome);

        public void LoseAnUpdate() => _losing = true;

        public async Task PlayAsync(int ticks)
        {
            for (int i = 0; i < ticks; i++)
            {
                await ServeAsync();
                Vector3 force = Vector(-6 * Math.Cos(Time), 0, 0.5 * Math.Cos(3 * Time));
                await DrawAsync([new Command { ApplyForce = new() { Id = Own, Force = force } }]);
            }
        }

        /// <summary>The player lets go. The world takes the inputs that were under way, and then stops.</summary>
        public async Task EndAsync()
        {
            for (int i = 0; i < 120; i++)
            {
                await (i < 40 ? ServeAsync() : Task.CompletedTask);
                await DrawAsync([]);
            }
        }

        private async Task WatchAsync()
        {
            _subscription?.Dispose();
            _subscription = await session.WatchAsync(world, new() { ForPlayer = new() { Player = 1 } });
        }

        private async Task ServeAsync()
        {
            foreach (ApplyCommandsRequest input in _up.Take(Time))
            {
                await session.ApplyAsync(world, input);
                Inputs++;
            }
            await session.StepAsync(world);
            session.Poll((_, frame) =>
            {
                if (!_losing)
                {
                    _down.Send(frame.PlayerUpdate, Time);
                }
            });
            _losing = false;
        }

        private async Task DrawAsync(Command[] input)
        {
            Time += 1.0 / 60;
            foreach (ByteString update in _down.Take(Time))
            {
                Predictor.Receive(update.Span, Time);
            }
            Last = Predictor.Predict(input, Time);
            Events.AddRange(Last.Events);
            if (Last.InputTick != 0)
            {
                var batch = new ApplyCommandsRequest { Player = 1, Tick = Last.InputTick, Commands = { input } };
                batch.IfLate = LatePolicy.ApplyNow;
                _up.Send(batch, Time);
            }
            if (Last.NeedsRestart)
            {
                Restarts++;
                await WatchAsync();
            }
        }
    }
}
