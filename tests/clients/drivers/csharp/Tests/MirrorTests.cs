using System.Collections.Concurrent;
using Physd;
using Physd.V1;

internal sealed class MirrorTests : Fixture
{
    public async Task TheArraysFollowRandomEdits()
    {
        var chance = new Random(1);
        WorldHandle world = await Create();
        using Session session = Client.OpenSession();
        Mirror mirror = (await session.WatchAsync(world, new WatchWorldsRequest { IncludeVelocities = true })).Mirror;
        var ids = new HashSet<ulong>();
        for (int round = 0; round < 60; round++)
        {
            Command Toggle(ulong id) => ids.Add(id)
                ? new Command { AddBody = Ball(id, 2.0 * id, chance.Next(3)) }
                : new Command { RemoveBody = new Target { Id = ids.Remove(id) ? id : 0 } };
            Command[] edits =
                [.. Enumerable.Range(0, chance.Next(1, 9)).Select(_ => Toggle((ulong)chance.Next(1, 30)))];
            await Task.WhenAll(session.ApplyAsync(world, edits), session.StepAsync(world, chance.Next(1, 20)));
            mirror.Poll();
            Body[] bodies = [.. world.ListBodiesAsync().ToBlockingEnumerable()];
            Check(mirror.Ids.SequenceEqual([.. bodies.Select(body => body.Id)]));
            Check(mirror.Positions.SequenceEqual(
                [.. bodies.SelectMany(body => new[] { body.Position.X, body.Position.Y, body.Position.Z })]));
            Check(mirror.LinearVelocities.SequenceEqual(
                [.. bodies.SelectMany(body => new[] { 0, 0, (float)body.LinearVelocity.Z })]));
            Check(mirror.Sleeping.SequenceEqual([.. bodies.Select(body => body.Sleeping)]));
            Check(bodies.Select(body => mirror.IndexOf(body.Id)).SequenceEqual(Enumerable.Range(0, bodies.Length)));
        }
    }

    public async Task TakingAFrameAllocatesNothingForEachBody()
    {
        const int Count = 2000;
        WorldHandle world = await Create([.. Enumerable.Range(1, Count).Select(i => Ball((ulong)i, 2 * i, 60))]);
        using Session session = Client.OpenSession();
        Mirror mirror =
            (await session.WatchAsync(
                world, new WatchWorldsRequest { IncludeVelocities = true, Precision = new() })).Mirror;
        var (positions, rotations) = (new double[3 * Count], new float[4 * Count]);
        for (int tick = 1; tick <= 140; tick++)
        {
            await session.StepAsync(world);
            long before = GC.GetAllocatedBytesForCurrentThread();
            mirror.Poll();
            mirror.PosesAt(tick - 0.25, positions, rotations);
            // The history has reached its full size after a second.
            Check(tick < 70 || GC.GetAllocatedBytesForCurrentThread() - before < Count);
            Near(positions[^1], tick - 0.25, 1e-3);
        }
    }

    public async Task AFrameStaysAsItWasTaken()
    {
        WorldHandle world = await Create(Ball(1, speed: 60));
        using Mirror mirror = await world.MirrorAsync();
        Frame first = (await mirror.NextAsync())!, copy = first.Clone();
        await world.StepAsync();
        await mirror.NextAsync();
        Check(first.Equals(copy) && mirror.Bodies[1].Position.Z > 0.9);
    }

    public async Task FramesAreAppliedOnTheCallersContext()
    {
        WorldHandle world = await Create(Ball(1, speed: 60));
        using Mirror mirror = await world.MirrorAsync();
        mirror.Poll();
        var context = new QueueContext();
        SynchronizationContext.SetSynchronizationContext(context);
        ValueTask<Frame?> next = mirror.NextAsync();
        SynchronizationContext.SetSynchronizationContext(null);
        await world.StepAsync();
        await Until(() => !context.Posted.IsEmpty);
        Check(mirror.Tick == 0);
        context.Posted.Single()();
        Check((await next)!.Tick == 1 && mirror.Tick == 1);
    }

    public async Task TheRenderTickTrailsTheFramesByItsDelay()
    {
        WorldHandle world = await Create(Ball(1, speed: 60));
        using Mirror mirror = await world.MirrorAsync();
        await world.ResumeAsync();
        while (mirror.Tick < 10)
        {
            await mirror.NextAsync();
        }
        await Task.Delay(20);
        Check(mirror.RenderTick(TimeSpan.Zero) == mirror.Tick && mirror.RenderTick(TimeSpan.FromHours(1)) == 0);

        // These frames take no time to come, so that the result does not depend on the machine.
        var clock = new Physd.Mirrors.RenderClock();
        clock.Add(arrivalTime: 100.01, serverTime: 7, restart: true);
        clock.Add(arrivalTime: 101.3, serverTime: 8, restart: false);
        Near(clock.SecondsBeforeLastFrame(100.76), 0.25, 1e-9);
    }

    public async Task AMirrorGivesUpWhenToldTo()
    {
        using Mirror mirror = await (await Create()).MirrorAsync(reconnectFor: TimeSpan.FromMilliseconds(100));
        StopDaemon();
        Check((await mirror.NextAsync())!.Whole == WholeReason.First);
        await Fails(StatusCode.Unavailable, () => mirror.NextAsync().AsTask());
        await Fails(StatusCode.Unavailable, () => Task.Run(mirror.Poll));
    }

    private sealed class QueueContext : SynchronizationContext
    {
        public ConcurrentQueue<System.Action> Posted { get; } = new();

        public override void Post(SendOrPostCallback callback, object? state) => Posted.Enqueue(() => callback(state));
    }
}
