using System.Collections.Concurrent;
using Physd;
using Physd.V1;

internal sealed class SessionTests : Fixture
{
    private readonly ConcurrentQueue<Exception> _errors = new();

    public async Task InputsThatAreMadeTogetherTravelInOneRequest()
    {
        WorldHandle world = await Create(Ball(1));
        using var handler = new Http2Handler();
        using var client = new PhysdClient(Address, new ClientOptions { Handler = handler });
        using Session session = client.OpenSession();
        await session.StepAsync(world);
        int before = handler.Flushes;
        var steps = new List<Task<Moment>>();
        session.SendTogether(() =>
        {
            for (int i = 0; i < 5; i++)
            {
                steps.Add(session.StepAsync(world));
                Thread.Sleep(10);
            }
        });
        Check((await steps[^1]).Tick == 6 && handler.Flushes == before + 1);
    }

    public async Task AnInputKeepsTheValuesThatItWasMadeWith()
    {
        WorldHandle world = await Create();
        using Session session = Client.OpenSession();
        var batch = new ApplyCommandsRequest { Commands = { new Command { AddBody = Ball(1) } } };
        session.SendTogether(() =>
        {
            for (ulong id = 1; id <= 3; id++)
            {
                batch.Commands[0].AddBody.Id = id;
                _ = id == 1 ? session.ApplyAsync(world, batch.Commands[0]) : session.ApplyAsync(world, batch);
            }
        });
        await session.StepAsync(world);
        Check((await world.GetStatusAsync()).BodyCount == 3 && batch.RequestId == "");
    }

    public async Task AFailureThatNobodyAwaitsIsReported()
    {
        WorldHandle world = await Create();
        using Session session = Client.OpenSession(new SessionOptions { OnError = _errors.Enqueue });
        _ = session.StepAsync(world, cancellationToken: new CancellationToken(canceled: true));
        _ = session.ApplyAsync(world, new Command { WakeBody = new Target { Id = 7 } });
        await Until(() => !_errors.IsEmpty);
        Check(_errors.Single() is PhysdException { Code: StatusCode.NotFound } &&
            (await session.StepAsync(world)).Tick == 1);
    }

    public async Task OneLoopOrOnePollTakesEverySubscription()
    {
        WorldHandle a = await Create(Ball(1, speed: 60)), b = await a.ForkAsync("b", paused: true);
        using Session session = Client.OpenSession();
        Subscription[] subscriptions = [await session.WatchAsync(a), await session.WatchAsync(b)];
        await Task.WhenAll(session.StepAsync(a), session.StepAsync(b));
        var seen = new List<(string, ulong)>();
        Check(session.Poll((subscription, frame) => seen.Add((frame.World, subscription.Mirror.Tick))) == 4 &&
            session.Poll() == 0);
        Check(seen.Order().SequenceEqual([("b", 0UL), ("b", 1UL), ("w", 0UL), ("w", 1UL)]));

        _ = session.StepAsync(b);
        await foreach (var (subscription, frame) in session.FramesAsync())
        {
            Check(subscription == subscriptions[1] && frame.Tick == 2);
            session.Dispose();
        }
        Check(subscriptions[1].Mirror.Tick == 2 && await subscriptions[0].Mirror.NextAsync() is null);
    }

    public async Task FramesThatAreNotTakenAreBounded()
    {
        WorldHandle world = await Create(Ball(1, speed: 60));
        using Session session = Client.OpenSession(new SessionOptions { MaxWaitingFrames = 3 });
        Mirror mirror = (await session.WatchAsync(world)).Mirror;
        for (int i = 0; i < 50; i++)
        {
            await world.StepAsync();
        }
        int waiting = mirror.Poll().Count;
        Check(waiting <= 3, $"{waiting} frames are few");
        while (mirror.Tick < 50)
        {
            await mirror.NextAsync();
        }
    }

    public async Task ManyThreadsShareASession()
    {
        WorldHandle world = await Create();
        using Session session = Client.OpenSession();
        Moment[][] moments = await Task.WhenAll(Enumerable.Range(0, 8).Select(_ =>
            Task.Run(() => Task.WhenAll(Enumerable.Range(0, 200).Select(_ => session.StepAsync(world).AsTask())))));
        Check(moments.All(own => own.Zip(own.Skip(1)).All(pair => pair.First.Tick < pair.Second.Tick)));
        Check(moments.SelectMany(own => own).Select(moment => (int)moment.Tick).Order().SequenceEqual(
            Enumerable.Range(1, 1600)));
    }

    public async Task ASessionGivesUpWhenToldTo()
    {
        WorldHandle world = await Create();
        using Session session = Client.OpenSession(
            new SessionOptions { OnError = _errors.Enqueue, ReconnectFor = TimeSpan.FromMilliseconds(100) });
        Mirror mirror = (await session.WatchAsync(world)).Mirror;
        await mirror.NextAsync();
        StopDaemon();
        await Fails(StatusCode.Unavailable, () => mirror.NextAsync().AsTask());
        await Fails(StatusCode.Unavailable, () => session.StepAsync(world));
        await Fails(StatusCode.Unavailable, () => Task.Run(() => session.Poll()));
        await Until(() => !_errors.IsEmpty);
    }

    public async Task ClosingTheClientEndsItsSessionsAndMirrors()
    {
        WorldHandle world = await Create();
        Session session = Client.OpenSession();
        Mirror[] mirrors = [(await session.WatchAsync(world)).Mirror, await world.MirrorAsync()];
        await Task.WhenAll(mirrors.Select(mirror => mirror.NextAsync().AsTask()));
        Task<Frame?[]> waiting = Task.WhenAll(mirrors.Select(mirror => mirror.NextAsync().AsTask()));
        Client.Dispose();
        Check((await waiting).All(frame => frame is null));
        await Fails(StatusCode.Cancelled, () => session.StepAsync(world));
    }

    public async Task PackedInputReachesEachKindOfBody()
    {
        Body walker = Ball(1), platform = Ball(2, 5), arm = Ball(3, 10), anchor = Ball(4, 10);
        (walker.Character, platform.Type, anchor.Type) = (new Character(), BodyType.Kinematic, BodyType.Static);
        var joint = new Joint { Id = 1, BodyA = 4, BodyB = 3, Spherical = new(), Drive = new() };
        WorldHandle world = await Client.CreateWorldAsync(
            "w", new Scene { Bodies = { walker, platform, arm, anchor }, Joints = { joint } }, paused: true);
        using Session session = Client.OpenSession();
        await session.ApplyAsync(
            world,
            PackedCommands.MoveCharacters([1], velocities: [0, 0, 2], numbers: [9]),
            PackedCommands.SetKinematicTargets([2], positions: [5, 6, 0], ticks: 120),
            PackedCommands.DriveJoints([1], targets: [0, 0.6f, 0, 0.8f]));
        await session.StepAsync(world, 60);
        Check(await world.GetBodyAsync(1) is { CharacterState.InputNumber: 9, Position.Z: > 0 });
        Near((await world.GetBodyAsync(2)).Position.Y, 3, 1e-4);
        Near((await world.GetBodyAsync(3)).Rotation.Y, 0.6, 0.02);
    }
}
